# One lesson for each of the doctor's rules.

FAULTS := $(patsubst %.c,$(BUILD)/%,$(wildcard samples/faults/*.c))

$(FAULTS): %: %.o $(LIBGC_STATIC)
	$(LINK) $< $(LIBGC_STATIC) $(LIBGC_LIBS) -o $@

.PHONY: faults
faults: $(FAULTS)
test-programs: faults
test-programs: $(if $(DOTNET_SDK),$(BUILD)/samples/faults/dotnet/Faults.dll)

# The lessons on Boehm's collector. AddressSanitizer's own memory would be among its roots.
BOEHM_FAULTS := $(patsubst %.c,$(BUILD)/%,$(wildcard samples/faults/boehm/*.c))

$(BUILD)/samples/faults/boehm/%: SANITIZER_FLAGS :=
$(BOEHM_FAULTS): %: %.o
	$(LINK) $< -lgc -o $@
faults: $(BOEHM_FAULTS)
