# What benchmarks share. `measure COMMAND...` prints wall time, CPU time and peak RSS.

BENCH := $(BUILD)/tests/bench

$(BENCH)/measure: $(BENCH)/measure.o
	$(LINK) $^ -o $@

# The tests link the programs that need no peer, so that `make bench` cannot break unnoticed.
ifndef SANITIZE
build-tests: $(addprefix $(BENCH)/,commands/write_gcdump dotnet/raw_dump events/ours kernel/costs \
                                   heaps/write_shape recording/trees viewer/shop)
endif
