# The programs that tests/e2e/dotnet_live.bats records, if there is an SDK to compile them with.

DEBIAN_TEST += mount procps util-linux
test-programs: $(if $(DOTNET_SDK),dotnet-samples $(BUILD)/tests/support/dotnet/Subject.dll)

# The same for tests/e2e/dotnet_cores.bats.
DEBIAN_TEST += gdb
FAULTY_READER := $(BUILD)/tests/support/dotnet/faulty_reader.so
test-programs: $(FAULTY_READER) $(if $(DOTNET_SDK),$(BUILD)/tests/support/dotnet/Dumped.dll)

# And for tests/e2e/dotnet_values.bats.
test-programs: $(if $(DOTNET_SDK),$(BUILD)/tests/support/dotnet/Contents.dll)

$(FAULTY_READER): tests/support/dotnet/faulty_reader.c
	@mkdir -p $(@D)
	$(CC) $(OWN_CFLAGS) -shared -fPIC $< -o $@

# `make matrix-dotnet DOTNETS='ROOT...'` runs those tests, and one of a core from the kernel, on each
# of these installations. They need no SDK of their own.
DOTNETS ?= $(DOTNET_SDK)
.PHONY: matrix-dotnet
matrix-dotnet: $(BUILD)/gcscope $(FAULTY_READER)
	@set -e; export BUILD='$(abspath $(BUILD))' DOTNET_SYSTEM_GLOBALIZATION_INVARIANT=1; \
	export DUMPED=$$BUILD/matrix/dotnet/Dumped.dll TARGET_DOTNET_ROOT; \
	export CONTENTS=$$BUILD/matrix/dotnet/Contents.dll; \
	for TARGET_DOTNET_ROOT in $(DOTNETS); do \
	    tests/bench/collector/dotnet/build $(DOTNET_SDK) tests/support/dotnet/Dumped.cs "$$DUMPED"; \
	    tests/bench/collector/dotnet/build $(DOTNET_SDK) tests/support/dotnet/Contents.cs "$$CONTENTS"; \
	    bats tests/e2e/dotnet_cores.bats tests/e2e/dotnet_values.bats tests/support/dotnet/kernel_core.bats; \
	done
