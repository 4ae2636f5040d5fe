# What benchmarks share. `measure COMMAND...` prints wall time, CPU time and peak RSS.

BENCH := $(BUILD)/tests/bench

$(BENCH)/measure: $(BENCH)/measure.o
	$(LINK) $^ -o $@
