# The BPF programs, compiled once for any kernel (CO-RE) and embedded by loader.c.

DEBIAN_BUILD += clang libbpf-dev libelf-dev
TOOL_MODULES += libbpf libelf

BPF_CC ?= clang
BPF_OBJECT := $(BUILD)/tracer/bpf/programs.bpf.o
# The kernel's asm/ headers are in a folder that is named after the host.
BPF_CFLAGS = -target bpf -Wno-missing-prototypes \
             -idirafter $(PKG_CONFIG_SYSROOT_DIR)/usr/include/$(shell $(CC) -print-multiarch)

# Without -g there is no BTF, and without -O2 the verifier refuses the code.
$(BPF_OBJECT): tracer/bpf/programs.bpf.c
	@mkdir -p $(@D)
	$(BPF_CC) -I. $(filter-out -pthread,$(OWN_CFLAGS)) $(BPF_CFLAGS) $(TOOL_CFLAGS) -O2 -g \
	    -fdebug-compilation-dir=. -MMD -MP -c $< -o $@

$(BUILD)/tracer/bpf/loader.o: $(BPF_OBJECT)
$(BUILD)/tracer/bpf/loader.o: private OWN_CPPFLAGS += -Wa,-I$(BUILD)/tracer/bpf
$(BUILD)/tidy/tracer/bpf/programs.bpf.ok: TIDY_CFLAGS = $(BPF_CFLAGS)

# The rows of the table leave out the fields that they do not use.
$(BUILD)/tracer/bpf/runtimes.o $(BUILD)/tidy/tracer/bpf/runtimes.ok: OWN_CFLAGS += -Wno-missing-field-initializers
