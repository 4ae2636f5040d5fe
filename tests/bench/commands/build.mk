# Every command on real programs' files of three sizes, and the C API's less common calls.
# `make bench-commands SOURCES='hprof v8'` takes only those.

BENCHMARKS += bench-commands bench-calls
DEBIAN_BENCH += python3 default-jdk-headless openjdk-17-source nodejs npm libgc-dev

$(BENCH)/commands/write_gcdump.o: FOLDER_CFLAGS = $(TOOL_CFLAGS)
$(BENCH)/commands/write_gcdump: $(BENCH)/commands/write_gcdump.o $(TOOL_OBJECTS)
	$(LINK) $^ $(TOOL_LIBS) -o $@

$(BENCH)/commands/time_calls: $(call objects_of,$(wildcard tests/bench/commands/calls/*.c)) | $(LIBGC_SHARED)
	$(LINK) $^ -L$(BUILD) -Wl,-rpath,$(abspath $(BUILD)) -lgcscope -lgc -o $@

.PHONY: bench-commands-programs bench-commands bench-calls
bench-commands-programs: all $(BENCH)/measure $(BENCH)/commands/write_gcdump $(BENCH)/commands/time_calls

bench-commands: bench-commands-programs
	@BUILD=$(abspath $(BUILD)) DOTNET_ROOT=$(DOTNET_SDK) python3 -B tests/bench/commands/run.py $(SOURCES)

bench-calls: $(BENCH)/commands/time_calls
	@$<
