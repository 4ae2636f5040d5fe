# `make dotnet-samples` compiles these with the SDK that DOTNET_ROOT names, or else the one whose
# `dotnet` is on the PATH. DOTNET_SDK is empty if there is none.

DOTNET_SDK := $(patsubst %/sdk/,%,$(dir $(firstword $(wildcard \
    $(addsuffix /sdk/*.*,$(DOTNET_ROOT) $(dir $(realpath $(shell command -v dotnet))))))))

$(BUILD)/%.dll: %.cs
	$(if $(DOTNET_SDK),,$(error $@ needs a .NET SDK: set DOTNET_ROOT))
	DOTNET_SYSTEM_GLOBALIZATION_INVARIANT=1 tests/bench/collector/dotnet/build $(DOTNET_SDK) $< $@

.PHONY: dotnet-samples
dotnet-samples: $(BUILD)/samples/dotnet/Leak.dll $(BUILD)/samples/dotnet/Pauses.dll
