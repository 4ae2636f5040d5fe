# Reading a GC log of 200 MB, beside md5sum. GCVIEWER and GARBAGECAT are those tools' class paths,
# such as a jar each; without them, they are left out.

DEBIAN_BENCH += default-jdk-headless
BENCHMARKS += bench-gclog

.PHONY: bench-gclog
bench-gclog: $(BUILD)/gcscope $(BUILD)/tests/bench/measure
	@BUILD=$(BUILD) GCVIEWER='$(GCVIEWER)' GARBAGECAT='$(GARBAGECAT)' tests/bench/gclog/run $(GC_LOG)
