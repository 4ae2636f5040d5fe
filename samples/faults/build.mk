# One lesson for each of the doctor's rules.

FAULTS := $(patsubst %.c,$(BUILD)/%,$(wildcard samples/faults/*.c))

$(FAULTS): %: %.o $(LIBGC_STATIC)
	$(LINK) $< $(LIBGC_STATIC) $(LIBGC_LIBS) -o $@

.PHONY: faults
faults: $(FAULTS)
test-programs: faults
test-programs: $(if $(DOTNET_SDK),$(BUILD)/samples/faults/dotnet/Faults.dll)
