# Reading values from a dump of 15 million objects, beside the time of its import.

DEBIAN_BENCH += default-jdk-headless
BENCHMARKS += bench-values

.PHONY: bench-values
bench-values: $(BUILD)/gcscope $(BENCH)/measure
	@BUILD=$(BUILD) tests/bench/values/run
