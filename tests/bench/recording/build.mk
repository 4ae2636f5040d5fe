# What recording costs: by default on every workload, and in exact mode beside heaptrack.

DEBIAN_BENCH += heaptrack
BENCHMARKS += bench-recording bench-exact

$(BENCH)/recording/trees-malloc.o: tests/bench/recording/trees.c
	@mkdir -p $(@D)
	$(COMPILE) -DON_MALLOC -c $< -o $@

$(BENCH)/recording/trees: $(BENCH)/recording/trees.o | $(LIBGC_SHARED)
	$(LINK) $^ $(LINK_SHARED_LIBGC) -o $@

$(BENCH)/recording/trees-malloc: %: %.o
	$(LINK) $^ -o $@

.PHONY: bench-recording bench-exact bench-recording-programs
bench-recording-programs: workloads $(BUILD)/gcscope $(BENCH)/measure \
                          $(addprefix $(BENCH)/recording/,trees trees-malloc)
bench-recording: bench-recording-programs
	@BUILD=$(BUILD) tests/bench/recording/overhead
bench-exact: bench-recording-programs
	@BUILD=$(BUILD) tests/bench/recording/exact
