# Heap dumps from file to answer: beside VisualVM and DevTools (./peers), and on hard shapes and
# large sizes (./shapes). ./doctor times the diagnosis of two large dumps beside their import.

DEBIAN_BENCH += visualvm default-jdk-headless nodejs
BENCHMARKS += bench-heap-peers bench-heap-shapes bench-heap-doctor

$(BENCH)/heaps/write_shape: $(BENCH)/heaps/write_shape.o
	$(LINK) $^ -o $@

.PHONY: bench-heap-programs bench-heap-peers bench-heap-shapes bench-heap-doctor
bench-heap-programs: $(BUILD)/gcscope $(BENCH)/measure $(BENCH)/heaps/write_shape \
                     $(BUILD)/tests/support/heaps/compiled
bench-heap-peers bench-heap-shapes bench-heap-doctor: bench-heap-%: bench-heap-programs
	@BUILD=$(BUILD) tests/bench/heaps/$*
