# What the observer costs a program on stock Boehm. See ./run.

DEBIAN_BENCH += guile-3.0 ecl w3m heaptrack
BENCHMARKS += bench-boehm

$(BENCH)/boehm/costs: $(BENCH)/boehm/costs.o
	$(LINK) $< -lgc -o $@

.PHONY: bench-boehm bench-boehm-programs
bench-boehm-programs: $(BUILD)/gcscope $(BENCH)/measure $(addprefix $(BENCH)/boehm/,costs gcbench lru splay threads)
bench-boehm: bench-boehm-programs
	@BUILD=$(BUILD) tests/bench/boehm/run
