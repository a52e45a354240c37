# Tools that apt cannot supply are installed below .tools/.
export PATH := $(PATH):$(CURDIR)/.tools/bin

RUN_TOOLS := llc-22
MLIR_TOOLS := opt-22 mlir-opt-22 mlir-translate-22 spirv-val llvm-spirv-15
TEST_TOOLS := $(RUN_TOOLS) $(MLIR_TOOLS) FileCheck-22 lli-22 clang-22 ld.lld-22 \
  clang-offload-bundler-22 llc-19 llc-16 llc-14 llc-13 chromium actionlint oclgrind

# The release against which the benchmarks `execute` and `bless` measure.
PEER := 586d0cf
PEER_FOLDER := $(CURDIR)/target/peer/$(PEER)
PEER_PROGRAM := $(PEER_FOLDER)/target/release/gfxcheck

.PHONY: run device-libs test test-llvm corpus unfiltered next-llvm mutants wait-mutants hazard-mutants ordering-mutants matrix-mutants graphics-mutants mir-tests blame planted bench goldens docs image fuzz

run:
	@scripts/install-tools $(RUN_TOOLS)
	@scripts/install-tools $(MLIR_TOOLS) || echo "the MLIR suites will be skipped"
	cargo run --locked --release -- run $(ARGS)

# For OpenCL and HIP, on a machine without ROCm.
device-libs:
	@scripts/install-tools $(RUN_TOOLS) clang-22
	@scripts/install-device-libs

test: device-libs
	@scripts/install-tools $(TEST_TOOLS) $(if $(TEST_FLAGS),lit-22)
	@tests/next-llvm/build
	cargo test --locked -- $(TEST_FLAGS)

# GFXCHECK_LLVM_PROJECT names a checkout of LLVM 22.
test-llvm:
	@scripts/install-tools $(TEST_TOOLS) lit-22
	cargo test --locked --test it -- --ignored upstream::

# These five measure on the corpus: the files of measurements/corpus.txt, from that checkout.
corpus:
	@scripts/install-tools $(RUN_TOOLS)
	GFXCHECK_WHOLE_CORPUS=1 cargo test --locked --release --test it -- --ignored --nocapture corpus::most_results

# The same in four cells with LLVM 23.
next-llvm:
	@tests/next-llvm/build
	GFXCHECK_WHOLE_CORPUS=1 cargo test --locked --release --test it -- --include-ignored --nocapture next_llvm::

mutants:
	@scripts/install-tools $(RUN_TOOLS) clang-22
	GFXCHECK_MUTANTS=2000 cargo test --locked --release --test it -- --ignored --nocapture corpus_mutants::

# Judges LLVM's MIR tests, and 500 mutants of what their passes print.
mir-tests:
	@scripts/install-tools $(RUN_TOOLS)
	GFXCHECK_WHOLE_CORPUS=1 GFXCHECK_MUTANTS=500 cargo test --locked --release --test it -- --ignored --nocapture mir_corpus::

# Triages each reproducer of the suite `miscompiles`, and compares the pass with the recorded one.
blame:
	@scripts/install-tools $(RUN_TOOLS) llc-19 llc-16 llc-14 llc-13
	GFXCHECK_WHOLE_CORPUS=1 cargo test --locked --release --test it -- --nocapture blame::

wait-mutants:
	@scripts/install-tools $(RUN_TOOLS)
	GFXCHECK_MUTANTS=1000 cargo test --locked --release --test it -- --ignored --nocapture wait_mutants::

hazard-mutants:
	@scripts/install-tools $(RUN_TOOLS)
	GFXCHECK_MUTANTS=500 cargo test --locked --release --test it -- --ignored --nocapture hazard_mutants::

ordering-mutants:
	@scripts/install-tools $(RUN_TOOLS)
	GFXCHECK_MUTANTS=500 cargo test --locked --release --test it -- --ignored --nocapture ordering_mutants::

# These two measure on the files of measurements/unfiltered.txt.
unfiltered:
	@scripts/install-tools $(RUN_TOOLS)
	GFXCHECK_WHOLE_CORPUS=1 cargo test --locked --release --test it -- --ignored --nocapture unfiltered::

graphics-mutants:
	@scripts/install-tools $(RUN_TOOLS)
	GFXCHECK_MUTANTS=300 cargo test --locked --release --test it -- --ignored --nocapture graphics_mutants::

# This one mutates the GEMM and attention kernels of ../shared/deployed.
matrix-mutants:
	@scripts/install-tools $(RUN_TOOLS) clang-22
	GFXCHECK_MUTANTS=300 cargo test --locked --release --test it -- --ignored --nocapture matrix_mutants::

# Plants each fault of tests/fixtures/planted-faults.txt in llc, and hunts it for a minute.
# What a hunt finds in that time depends on its speed, so this takes the benchmarks' profile.
planted:
	@scripts/install-tools $(RUN_TOOLS)
	GFXCHECK_ALL_FAULTS=1 cargo test --locked --profile dist --test it -- --include-ignored --nocapture planted_fault

# The benchmarks take the corpus and the files of measurements/sample.txt from that checkout too.
# TESTS names another folder of lit files. All are built with the settings of the profile `dist`.
bench: $(if $(filter execute bless,$(or $(BENCH),execute)),$(PEER_PROGRAM))
	@scripts/install-tools $(RUN_TOOLS) FileCheck-22 lit-22 clang-22 oclgrind
	@scripts/install-device-libs
	GFXCHECK_PEER=$(PEER_PROGRAM) cargo bench --locked --features benchmarks --bench $(or $(BENCH),'*') -- $(TESTS)

# That release's own release profile has the settings of `dist`.
$(PEER_PROGRAM):
	mkdir -p $(PEER_FOLDER)
	git archive $(PEER) | tar -x -C $(PEER_FOLDER)
	cargo build --locked --release --manifest-path $(PEER_FOLDER)/Cargo.toml --target-dir $(PEER_FOLDER)/target

goldens:
	@scripts/install-tools llc-22 llc-19
	cargo run --locked --release -- bless --llc llc-22
	cargo run --locked --release -- bless --llc llc-22 --target gfx1250
	cargo run --locked --release -- bless --llc llc-19

# Rewrites docs/known-deviations.md from the suites' known-deviations.yaml.
docs:
	INSTA_UPDATE=always cargo test --locked --test it known_deviations::

# Builds docker/Dockerfile and runs the suites in it, without a container engine.
image:
	docker/test-image

# TARGET names a file of .fuzz/fuzz_targets. Without a sanitizer, the stable compiler is enough.
fuzz:
	@command -v cargo-fuzz >/dev/null || cargo install --locked cargo-fuzz
	RUSTC_BOOTSTRAP=1 cargo fuzz run --fuzz-dir .fuzz -s none $(or $(TARGET),directives) -- -max_total_time=$(or $(FOR),600) -timeout=10
