# libgcscope, static and shared, from one set of objects.

LIBGC_ABI := 2
LIBGC_OBJECTS := $(call objects_of,$(call files_under,libgc,*.c))
# For the tests: the same, with its assertions on.
LIBGC_CHECKED_OBJECTS := $(patsubst $(BUILD)/libgc/%,$(BUILD)/libgc/checked/%,$(LIBGC_OBJECTS))
LIBGC_LIBS := -lm
LIBGC_STATIC := $(BUILD)/libgcscope.a
LIBGC_SHARED := $(BUILD)/libgcscope.so
DEBIAN_BUILD += systemtap-sdt-dev valgrind

# gcc tests a thread-local's address with the flags of an instruction that the linker replaces.
LIBGC_SANITIZER_FLAGS := $(if $(SANITIZE),-fno-sanitize=null)

# objcopy cannot make names local in the intermediate code of link-time optimisation.
$(BUILD)/libgc/%.o: FOLDER_CFLAGS = -fPIC -fvisibility=hidden -fno-semantic-interposition \
                                    -ftls-model=initial-exec -fno-strict-aliasing -fexceptions \
                                    -fno-lto -DGCS_LOOPS_ARE_SAFE $(LIBGC_SANITIZER_FLAGS)

$(BUILD)/libgc/checked/%.o: libgc/%.c | $(BUILD)/generated/version.h
	@mkdir -p $(@D)
	$(COMPILE) $(FOLDER_CFLAGS) -DGCS_ASSERTIONS -c $< -o $@

# What a program is compiled with, given the path of gcc.specs. Each compiler's loop optimiser can
# replace an array's address by one outside it, and is turned off.
loop_flags = -specs=$(1) -mllvm -disable-lsr -Wno-unused-command-line-argument -DGCS_LOOPS_ARE_SAFE
PROGRAM_CFLAGS := $(call loop_flags,libgc/gcc.specs)
$(BUILD)/samples/%.o: FOLDER_CFLAGS = $(PROGRAM_CFLAGS)

all: $(LIBGC_STATIC) $(LIBGC_SHARED)

# One object with its internal names made local, so that they cannot clash with a program's.
$(LIBGC_STATIC): $(LIBGC_OBJECTS)
	$(CC) -r -nostdlib $^ -o $(BUILD)/libgcscope.o
	$(or $(OBJCOPY),$(shell $(CC) -print-prog-name=objcopy)) --localize-hidden $(BUILD)/libgcscope.o
	rm -f $@
	$(AR) rcs $@ $(BUILD)/libgcscope.o

# Its threads and its signal handler outlive a dlclose. Lazy binding could need the loader's lock
# while a stopped thread holds it.
$(LIBGC_SHARED).$(VERSION): $(LIBGC_OBJECTS)
	$(LINK) -shared -Wl,-soname,libgcscope.so.$(LIBGC_ABI) -Wl,-z,nodelete -Wl,-z,now \
	    -Wl,-Bsymbolic-functions $^ $(LIBGC_LIBS) -o $@

$(LIBGC_SHARED): $(LIBGC_SHARED).$(VERSION)
	ln -sf $(<F) $@.$(LIBGC_ABI)
	ln -sf $(<F) $@
