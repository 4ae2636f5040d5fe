# The same workloads over libgcscope and over Boehm, each a shared library, and over no collector.
# See ./run.

DEBIAN_BENCH += libgc-dev
BENCHMARKS += bench-collector

WORKLOAD_NAMES := $(basename $(notdir $(wildcard tests/bench/workloads/*.c)))
BOEHM_SHIM := tests/bench/collector/boehm
FLOOR := tests/bench/collector/floor

# bench_side NAME, compiler flags, further sources, libraries to build, linker flags
define bench_side
$(BENCH)/$(1)/objects/%.o: %.c
	@mkdir -p $$(@D)
	$$(CC) $(2) $$(OWN_CPPFLAGS) $$(OWN_CFLAGS) $$(SANITIZER_FLAGS) $$(CFLAGS) $$(LENGTHS) -MMD -MP \
	    -c $$< -o $$@

$(BENCH)/$(1)/objects/samples/lisp/%.o: LENGTHS := -DGCS_BOEHM_LENGTHS

$(addprefix $(BENCH)/$(1)/,$(WORKLOAD_NAMES)): $(BENCH)/$(1)/%: $(BENCH)/$(1)/objects/tests/bench/workloads/%.o
$(addprefix $(BENCH)/$(1)/,live young wide snapshot): $(BENCH)/$(1)/%: $(BENCH)/$(1)/objects/tests/bench/collector/probes/%.o
$(BENCH)/$(1)/lisp: $(patsubst %.c,$(BENCH)/$(1)/objects/%.o,$(call files_under,samples/lisp,*.c))
$(addprefix $(BENCH)/$(1)/,$(WORKLOAD_NAMES) lisp live young wide snapshot): \
        $(patsubst %.c,$(BENCH)/$(1)/objects/%.o,tests/bench/collector/pauses.c $(3)) | $(4)
	$$(LINK) $$^ $(5) -lm -o $$@
endef

LINK_SHARED_LIBGC := -L$(BUILD) -Wl,-rpath,$(abspath $(BUILD)) -lgcscope

$(eval $(call bench_side,gcscope,$(PROGRAM_CFLAGS),,$(LIBGC_SHARED),$$(LINK_SHARED_LIBGC)))
$(eval $(call bench_side,boehm,-I$(BOEHM_SHIM),$(BOEHM_SHIM)/shim.c,,-lgc))
$(eval $(call bench_side,boehm-lists,-I$(BOEHM_SHIM) -DGCS_BOEHM_FREE_LISTS,$(BOEHM_SHIM)/shim.c,,-lgc))
$(eval $(call bench_side,floor,-I$(FLOOR),$(BOEHM_SHIM)/shim.c $(FLOOR)/floor.c,,-lgc))

$(BENCH)/gcscope/init: $(BENCH)/collector/probes/init.o | $(LIBGC_SHARED)
	@mkdir -p $(@D)
	$(LINK) $^ $(LINK_SHARED_LIBGC) -o $@

$(BENCH)/empty: $(BENCH)/collector/probes/empty.o
	$(LINK) $^ -o $@

# The SDK that DOTNET_ROOT names, or else the one whose `dotnet` is on the PATH.
BENCH_DOTNET := $(patsubst %/sdk/,%,$(dir $(firstword $(wildcard \
    $(addsuffix /sdk/10.*,$(DOTNET_ROOT) $(dir $(realpath $(shell command -v dotnet))))))))

$(BENCH)/dotnet/%.dll: tests/bench/collector/dotnet/%.cs
	DOTNET_SYSTEM_GLOBALIZATION_INVARIANT=1 tests/bench/collector/dotnet/build $(BENCH_DOTNET) $< $@

.PHONY: bench-collector bench-collector-programs workloads
workloads: $(addprefix $(BENCH)/gcscope/,$(WORKLOAD_NAMES) lisp)

bench-collector-programs: workloads $(BUILD)/gcscope $(BENCH)/measure $(BENCH)/empty \
    $(addprefix $(BENCH)/gcscope/,live young wide snapshot init) $(BENCH)/boehm/live \
    $(foreach side,boehm boehm-lists floor,$(addprefix $(BENCH)/$(side)/,$(WORKLOAD_NAMES) lisp)) \
    $(if $(BENCH_DOTNET),$(BENCH)/dotnet/Trees.dll $(BENCH)/dotnet/Lru.dll)

bench-collector: bench-collector-programs
	@BUILD=$(BUILD) DOTNET_ROOT=$(BENCH_DOTNET) tests/bench/collector/run

# The Lisp sample uses more of the API than the workloads do, and can outgrow the shim.
run-lint: $(BENCH)/boehm/lisp
