# Programs that make heaps, for tests/e2e/heap*.bats and tests/bench/heaps.

DEBIAN_TEST += default-jdk-headless nodejs

$(BUILD)/tests/heaps/compiled: $(wildcard tests/heaps/*.java)
	javac -d $(@D) $^
	@touch $@

HEAP_PROGRAMS := $(BUILD)/tests/heaps/owners $(BUILD)/tests/heaps/scalars
$(HEAP_PROGRAMS): %: %.o $(LIBGC_STATIC)
	$(LINK) $^ $(LIBGC_LIBS) -o $@

test-programs: $(BUILD)/tests/heaps/compiled $(HEAP_PROGRAMS)
