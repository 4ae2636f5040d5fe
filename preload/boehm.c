#include "preload/boehm.h"

#include <dlfcn.h>
#include <gnu/libc-version.h>
#include <link.h>
#include <unwind.h>

struct boehm boehm;

struct extent {
    uintptr_t inside, start, end;
};

static struct extent boehm_extent, own_extent, libc_extent;

static bool holds(const struct extent *extent, uintptr_t address)
{
    return address - extent->start < extent->end - extent->start;
}

bool is_in_boehm(const void *address)
{
    return holds(&boehm_extent, (uintptr_t)address);
}

bool is_in_observer(const void *address)
{
    return holds(&own_extent, (uintptr_t)address);
}

static int measure_module(struct dl_phdr_info *module, size_t size, void *data)
{
    struct extent *extent = data;

    (void)size;
    extent->start = UINTPTR_MAX;
    for (size_t i = 0; i < module->dlpi_phnum; i++) {
        const ElfW(Phdr) *segment = &module->dlpi_phdr[i];
        if (segment->p_type == PT_LOAD) {
            extent->start = min_size(extent->start, module->dlpi_addr + segment->p_vaddr);
            extent->end = module->dlpi_addr + segment->p_vaddr + segment->p_memsz;
        }
    }
    return holds(extent, extent->inside);
}

static struct extent extent_around(const void *address)
{
    struct extent extent = { .inside = (uintptr_t)address };
    dl_iterate_phdr(measure_module, &extent);
    return extent;
}

/* A plug-in may have loaded Boehm for itself alone, so each module is asked in turn. The handle is
 * never closed, which keeps Boehm loaded. */
static void *open_module_with(const char *name)
{
    for (const struct link_map *module = _r_debug.r_map; module; module = module->l_next) {
        void *handle = *module->l_name ? dlopen(module->l_name, RTLD_LAZY | RTLD_NOLOAD) : NULL;
        void *function = handle ? dlsym(handle, name) : NULL;
        if (function && !is_in_observer(function))
            return handle;
        if (handle)
            dlclose(handle);
    }
    return NULL;
}

/* Another library may happen to use one of Boehm's shorter names. Its calls are then passed on. */
static void *open_boehm(void)
{
    static const char *const names[] = { "GC_malloc", "GC_init", "GC_free", "GC_realloc" };

    for (size_t i = 0; i < sizeof names / sizeof *names; i++) {
        void *handle = open_module_with(names[i]);
        if (handle)
            return handle;
    }
    FATAL("the program called Boehm's collector, which it has not loaded");
}

static void *find_needed(void *library, const char *name)
{
    void *found = dlsym(library, name);
    if (!found && !boehm.missing)
        boehm.missing = name;
    return found;
}

/* A program that names a variable has a copy of it, and Boehm then uses that. */
static void *find_variable(void *library, const char *name)
{
    void *copy = dlsym(RTLD_DEFAULT, name);
    return copy ? copy : find_needed(library, name);
}

/* Stands in for GC_malloc_kind in an old Boehm, so that the wrappers need not test for it. */
static void *allocate_plainly(size_t size, int kind)
{
    return kind == BOEHM_NORMAL ? boehm.malloc(size) : boehm.malloc_atomic(size);
}

void boehm_find(void)
{
    own_extent = extent_around(&boehm);
    libc_extent = extent_around(gnu_get_libc_version());
    void *library = open_boehm();

#define FIND_NEEDED(name) boehm.name = find_needed(library, "GC_" #name);
#define FIND_WRAPPED(name) boehm.name = dlsym(library, "GC_" #name);
    NEEDED_FUNCTIONS(FIND_NEEDED)
    WRAPPED_FUNCTIONS(FIND_WRAPPED)
    if (!boehm.malloc_kind)
        boehm.malloc_kind = allocate_plainly;
    boehm.parallel = find_variable(library, "GC_parallel");
    boehm.least_heap_address = find_variable(library, "GC_least_plausible_heap_addr");
    boehm.greatest_heap_address = find_variable(library, "GC_greatest_plausible_heap_addr");
    boehm.arrays = dlsym(library, "GC_arrays");
    boehm_extent = extent_around((const void *)boehm.malloc);
    dlerror(); /* the program must not find our failures there */
}

struct interruption_search {
    bool is_below_handler, is_found;
};

/* What counts is the first frame below a handler that is not the C library's. A thread that waits
 * in GC_pthread_join does so without the lock. */
static _Unwind_Reason_Code look_below_handlers(struct _Unwind_Context *context, void *data)
{
    struct interruption_search *search = data;
    int was_interrupted = 0;
    uintptr_t address = _Unwind_GetIPInfo(context, &was_interrupted);

    search->is_below_handler |= was_interrupted != 0;
    if (!search->is_below_handler || holds(&libc_extent, address))
        return _URC_NO_REASON;
    search->is_below_handler = false;
    search->is_found = holds(&boehm_extent, address) &&
                       _Unwind_GetRegionStart(context) != (uintptr_t)boehm.pthread_join;
    return search->is_found ? _URC_END_OF_STACK : _URC_NO_REASON;
}

bool boehm_is_interrupted(void)
{
    struct interruption_search search = { 0 };

    _Unwind_Backtrace(look_below_handlers, &search);
    return search.is_found;
}
