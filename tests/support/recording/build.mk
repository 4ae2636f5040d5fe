# Programs for the end-to-end tests of recording. `emitter` has the event machinery and no collector.

RECORDING := $(BUILD)/tests/support/recording
TRACE_OBJECTS := $(call objects_of,$(wildcard \
    $(addprefix libgc/observe/,trace.c ring*.c control*.c stack*.c) libgc/os/*.c))

$(RECORDING)/emitter: $(RECORDING)/emitter.o $(TRACE_OBJECTS)
	$(LINK) $^ $(LIBGC_LIBS) -o $@

# The tests look for inlined frames and lines, whatever CFLAGS says.
$(RECORDING)/subject.o: override CFLAGS += -O2 -g
$(RECORDING)/emitter.o: override CFLAGS += -g
$(RECORDING)/subject: $(RECORDING)/subject.o $(LIBGC_STATIC)
	$(LINK) $^ $(LIBGC_LIBS) -o $@

$(RECORDING)/first-plugin.so: PLUGIN_FLAGS := -DNAME=first_plugin -DFRAME_BYTES=16
$(RECORDING)/second-plugin.so: PLUGIN_FLAGS := -DNAME=second_plugin -DFRAME_BYTES=80
$(RECORDING)/%-plugin.so: tests/support/recording/plugin.c
	@mkdir -p $(@D)
	$(CC) -O2 -g -fPIC -shared $(PLUGIN_FLAGS) $< -o $@

test-programs: $(addprefix $(RECORDING)/,emitter subject first-plugin.so second-plugin.so)

# `make endurance SECONDS=600` records at full rate for that long, and fails if the recorder grows.
# OPTIONS go to `gcscope record`.
.PHONY: endurance
endurance: $(BUILD)/gcscope $(RECORDING)/subject
	@tests/support/recording/endurance $(abspath $(BUILD)) $(or $(SECONDS),600) $(OPTIONS)
