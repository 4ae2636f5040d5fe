# Programs for the end-to-end tests of recording. `emitter` has the event machinery and no collector.

RECORDING := $(BUILD)/tests/recording
TRACE_OBJECTS := $(call objects_of,$(wildcard $(addprefix libgc/observe/,trace.c ring*.c control*.c stack*.c)))

$(RECORDING)/emitter: $(RECORDING)/emitter.o $(TRACE_OBJECTS)
	$(LINK) $^ $(LIBGC_LIBS) -o $@

test-programs: $(RECORDING)/emitter
