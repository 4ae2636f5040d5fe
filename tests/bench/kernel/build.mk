# What `record --kernel` costs the program, and its start and end beside bpftrace's. See ./run.

DEBIAN_BENCH += bpftrace strace
BENCHMARKS += bench-kernel

$(BENCH)/kernel/costs: $(BENCH)/kernel/costs.o $(LIBGC_STATIC)
	$(LINK) $^ $(LIBGC_LIBS) -o $@

.PHONY: bench-kernel bench-kernel-programs
bench-kernel-programs: workloads $(BUILD)/gcscope $(BENCH)/measure $(BENCH)/kernel/costs
bench-kernel: bench-kernel-programs
	@BUILD=$(BUILD) tests/bench/kernel/run
