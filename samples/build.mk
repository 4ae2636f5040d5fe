# The samples, linked statically so that they run from the build folder.

SAMPLES := $(addprefix $(BUILD)/samples/,hello service files lisp/lisp)

$(filter-out %/lisp,$(SAMPLES)): %: %.o
$(BUILD)/samples/lisp/lisp: $(call objects_of,$(call files_under,samples/lisp,*.c))
$(SAMPLES): $(LIBGC_STATIC)
	$(LINK) $(filter %.o,$^) $(LIBGC_STATIC) $(LIBGC_LIBS) -lm -o $@

all: $(SAMPLES)

.PHONY: run-demo
run-demo: all
	@samples/demo $(BUILD) $(BUILD)/demo
