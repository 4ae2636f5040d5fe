# `make bench-viewer DUMP=FILE` times a dump of your own in place of the generated heap.

BENCHMARKS += bench-viewer
DEBIAN_BENCH += chromium chromium-driver python3-selenium sqlite3

$(BUILD)/tests/bench/viewer/shop: $(BUILD)/tests/bench/viewer/shop.o $(LIBGC_STATIC)
	$(LINK) $^ $(LIBGC_LIBS) -o $@

.PHONY: bench-viewer
bench-viewer: $(BUILD)/gcscope $(BUILD)/tests/bench/viewer/shop
	@BUILD=$(abspath $(BUILD)) PYTHONPATH=tests/support/pages /usr/bin/python3 -B tests/bench/viewer/run.py $(DUMP)

# `make bench-explorer DUMP=FILE` does the same for the explorer's clicks.
BENCHMARKS += bench-explorer
.PHONY: bench-explorer
bench-explorer: $(BUILD)/gcscope $(BUILD)/tests/bench/viewer/shop
	@BUILD=$(abspath $(BUILD)) python3 -B tests/bench/viewer/clicks.py $(DUMP)
