# Questions about a very long history. `make bench-history COLLECTIONS=100000` takes a shorter one.

BENCHMARKS += bench-history
COLLECTIONS ?= 1500000

$(BENCH)/history/restless: $(BENCH)/history/restless.o $(LIBGC_STATIC)
	$(LINK) $^ $(LIBGC_LIBS) -o $@

ifndef SANITIZE
build-tests: $(BENCH)/history/restless
endif

.PHONY: bench-history
bench-history: $(BUILD)/gcscope $(BENCH)/measure $(BENCH)/history/restless
	@BUILD=$(abspath $(BUILD)) tests/bench/history/run $(COLLECTIONS)
