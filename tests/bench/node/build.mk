# What default recording costs a Node program. npm fetches the two programs that are measured.

DEBIAN_BENCH += nodejs npm
BENCHMARKS += bench-node

.PHONY: bench-node
bench-node: $(BUILD)/gcscope
	@BUILD=$(BUILD) tests/bench/node/run
