# libgcscope, static and shared, from one set of objects.

LIBGC_ABI := 1
LIBGC_OBJECTS := $(call objects_of,$(call files_under,libgc,*.c))
LIBGC_LIBS := -lm
LIBGC_STATIC := $(BUILD)/libgcscope.a
LIBGC_SHARED := $(BUILD)/libgcscope.so
DEBIAN_BUILD += systemtap-sdt-dev

# gcc tests a thread-local's address with the flags of an instruction that the linker replaces.
LIBGC_SANITIZER_FLAGS := $(if $(SANITIZE),-fno-sanitize=null)

# objcopy cannot make names local in the intermediate code of link-time optimisation.
$(BUILD)/libgc/%.o: FOLDER_CFLAGS = -fPIC -fvisibility=hidden -fno-semantic-interposition \
                                    -ftls-model=initial-exec -fno-strict-aliasing -fexceptions \
                                    -fno-lto -DGCS_KEEP_IVOPTS $(LIBGC_SANITIZER_FLAGS)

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
