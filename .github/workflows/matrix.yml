name: Target matrix

on:
  push:
    branches: [main]
  pull_request:

permissions:
  contents: read

defaults:
  run:
    shell: bash

jobs:
  test:
    runs-on: ubuntu-latest
    container: rust:1.95-bookworm
    steps:
      - uses: actions/checkout@v4
      # Debian 12 has no actionlint, so `make test` takes it from conda-forge.
      - uses: mamba-org/setup-micromamba@v2
      - run: rustup component add rustfmt clippy
      - name: Run gfxcheck's own tests
        run: .ci/run

  build:
    runs-on: ubuntu-latest
    # The jobs that run the program use the same image, so that they have its C library.
    container: rust:1.95-bookworm
    steps:
      - uses: actions/checkout@v4
      - name: Build gfxcheck
        run: cargo build --locked --release
      - uses: actions/upload-artifact@v4
        with:
          name: gfxcheck
          path: target/release/gfxcheck
          if-no-files-found: error

  shard:
    needs: build
    runs-on: ubuntu-latest
    container: rust:1.95-bookworm
    strategy:
      fail-fast: false
      matrix:
        llvm: [19, 22]
        shard: [1, 2, 3]
    env:
      LLVM: ${{ matrix.llvm }}
      SHARD: ${{ matrix.shard }}
      GFXCHECK_CACHE_DIR: .gfxcheck-cache
    steps:
      - uses: actions/checkout@v4
      - uses: actions/cache@v4
        with:
          path: .gfxcheck-cache
          key: gfxcheck-${{ matrix.llvm }}-${{ matrix.shard }}-${{ github.sha }}
          restore-keys: gfxcheck-${{ matrix.llvm }}-${{ matrix.shard }}-
      - name: Install LLVM
        run: scripts/install-tools "llc-$LLVM" opt-22 mlir-opt-22 mlir-translate-22 spirv-val llvm-spirv-15
      - uses: actions/download-artifact@v4
        with:
          name: gfxcheck
      # An artifact does not keep its executable bit.
      - name: Install gfxcheck
        run: install -m 755 gfxcheck /usr/local/bin/
      - name: Run this shard
        run: gfxcheck run --llc "llc-$LLVM" --shard "$SHARD/3" --json "shard-$SHARD.json"
      - uses: actions/upload-artifact@v4
        if: ${{ !cancelled() }}
        with:
          name: shard-${{ matrix.llvm }}-${{ matrix.shard }}
          path: shard-*.json

  merge:
    needs: [build, shard]
    # Also after a failed shard: the merge says what failed, or which shard is missing.
    if: ${{ !cancelled() && needs.build.result == 'success' }}
    runs-on: ubuntu-latest
    container: rust:1.95-bookworm
    strategy:
      fail-fast: false
      matrix:
        llvm: [19, 22]
    steps:
      - uses: actions/checkout@v4
      - uses: actions/download-artifact@v4
        with:
          pattern: shard-${{ matrix.llvm }}-*
          merge-multiple: true
      - uses: actions/download-artifact@v4
        with:
          name: gfxcheck
      # An artifact does not keep its executable bit.
      - name: Install gfxcheck
        run: install -m 755 gfxcheck /usr/local/bin/
      - name: Merge the shards
        run: gfxcheck report shard-*.json --github --markdown "$GITHUB_STEP_SUMMARY" --junit junit.xml --html report.html
      - uses: actions/upload-artifact@v4
        if: ${{ !cancelled() }}
        with:
          name: report-${{ matrix.llvm }}
          path: |
            junit.xml
            report.html
