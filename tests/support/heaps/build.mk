# Programs that make heaps, for tests/e2e/heap*.bats and tests/bench/heaps.

DEBIAN_TEST += default-jdk-headless nodejs

$(BUILD)/tests/support/heaps/compiled: $(wildcard tests/support/heaps/*.java)
	javac -d $(@D) $^
	@touch $@

HEAP_PROGRAMS := $(addprefix $(BUILD)/tests/support/heaps/,forms owners scalars)
$(HEAP_PROGRAMS): %: %.o $(LIBGC_STATIC)
	$(LINK) $^ $(LIBGC_LIBS) -o $@

test-programs: $(BUILD)/tests/support/heaps/compiled $(HEAP_PROGRAMS)
