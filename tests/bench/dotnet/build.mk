# Importing a .NET trace against md5sum, and a live snapshot against reading its raw stream.

BENCHMARKS += bench-dotnet
DEBIAN_BENCH += jq

$(BENCH)/dotnet/raw_dump: $(BENCH)/dotnet/raw_dump.o $(TOOL_OBJECTS)
	$(LINK) $^ $(TOOL_LIBS) -o $@

.PHONY: bench-dotnet
bench-dotnet: $(BUILD)/gcscope $(BENCH)/measure $(BENCH)/dotnet/raw_dump \
    $(if $(DOTNET_SDK),$(BUILD)/tests/support/dotnet/Subject.dll)
	@BUILD=$(abspath $(BUILD)) DOTNET_ROOT=$(DOTNET_SDK) tests/bench/dotnet/run
