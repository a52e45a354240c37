# Tools that apt cannot supply are installed below .tools/.
export PATH := $(PATH):$(CURDIR)/.tools/bin

RUN_TOOLS := llc-22
TEST_TOOLS := $(RUN_TOOLS) FileCheck-22 llc-19 llc-16 llc-14

.PHONY: run test bench goldens

run:
	@scripts/install-tools $(RUN_TOOLS)
	cargo run --locked --release -- run $(ARGS)

test:
	@scripts/install-tools $(TEST_TOOLS) $(if $(TEST_FLAGS),lit-22)
	cargo test --locked -- $(TEST_FLAGS)

# TESTS names a folder of lit files, such as LLVM's llvm/test/CodeGen/AMDGPU.
bench:
	@scripts/install-tools $(RUN_TOOLS) FileCheck-22 lit-22
	cargo bench --locked --bench $(or $(BENCH),'*') -- $(TESTS)

goldens:
	@scripts/install-tools llc-22 llc-19
	cargo run --locked --release -- bless --llc llc-22
	cargo run --locked --release -- bless --llc llc-19
