# The library that `gcscope record` preloads, to observe programs on Boehm's collector.

DEBIAN_BUILD += libgc-dev
PRELOAD := $(BUILD)/libgcscope-boehm.so
PRELOAD_SOURCES := $(call files_under,preload libgc/observe libgc/os,*.c)
PRELOAD_OBJECTS := $(patsubst %.c,$(BUILD)/preload/objects/%.o,$(PRELOAD_SOURCES))

# It is loaded into programs that have no sanitizer, so it never has one.
$(PRELOAD) $(PRELOAD_OBJECTS): SANITIZER_FLAGS :=
$(BUILD)/preload/objects/%.o: %.c | $(BUILD)/generated/version.h
	@mkdir -p $(@D)
	$(COMPILE) -fPIC -fvisibility=hidden -ftls-model=initial-exec -fno-strict-aliasing \
	    -fexceptions -fno-lto -DGCS_LOOPS_ARE_SAFE -c $< -o $@

# Lazy binding could need the loader's lock while a stopped thread holds it.
$(PRELOAD): $(PRELOAD_OBJECTS) preload/exports.map
	$(LINK) -shared -Wl,-z,now -Wl,--version-script=preload/exports.map $(PRELOAD_OBJECTS) -lm -o $@

$(BUILD)/gcscope: | $(PRELOAD)
