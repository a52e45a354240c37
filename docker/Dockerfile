# From the repository's root:
#   docker build -f docker/Dockerfile -t gfxcheck .
#   docker run --rm -u "$(id -u):$(id -g)" -v "$PWD:/work" gfxcheck run
ARG BUILD_BASE=rust:1.95-bookworm
ARG RUNTIME_BASE=debian:bookworm-slim

FROM ${BUILD_BASE} AS build
WORKDIR /source
COPY . .
# The profile `dist` is the slowest to build and the fastest to run.
RUN cargo install --locked --profile dist --path . --root /installed

FROM ${RUNTIME_BASE}
ARG LLVM_VERSION=22
ARG MLIR_PACKAGES="llvm-22 mlir-22-tools spirv-tools llvm-spirv-15"
RUN apt-get update \
 && apt-get install -y --no-install-recommends "llvm-${LLVM_VERSION}" ${MLIR_PACKAGES} \
 && rm -rf /var/lib/apt/lists/* \
 && useradd --create-home gfxcheck
COPY --from=build /installed/bin/gfxcheck /usr/local/bin/
# /tmp, so that it also works under a user id that has no home.
ENV GFXCHECK_LLC=llc-${LLVM_VERSION} GFXCHECK_CACHE_DIR=/tmp/gfxcheck
USER gfxcheck
WORKDIR /work
ENTRYPOINT ["gfxcheck"]
CMD ["run"]
