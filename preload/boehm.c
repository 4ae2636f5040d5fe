#include "preload/boehm.h"

#include <dlfcn.h>
#include <link.h>

struct boehm boehm;

struct extent {
    uintptr_t inside, start, end;
};

static struct extent boehm_extent, own_extent;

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
static void *open_boehm(void)
{
    for (const struct link_map *module = _r_debug.r_map; module; module = module->l_next) {
        void *handle = *module->l_name ? dlopen(module->l_name, RTLD_LAZY | RTLD_NOLOAD) : NULL;
        void *function = handle ? dlsym(handle, "GC_malloc") : NULL;
        if (function && !is_in_observer(function))
            return handle;
        if (handle)
            dlclose(handle);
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

void boehm_find(void)
{
    own_extent = extent_around(&boehm);
    void *library = open_boehm();

#define FIND_NEEDED(name) boehm.name = find_needed(library, "GC_" #name);
#define FIND_WRAPPED(name) boehm.name = dlsym(library, "GC_" #name);
    NEEDED_FUNCTIONS(FIND_NEEDED)
    WRAPPED_FUNCTIONS(FIND_WRAPPED)
    boehm.parallel = find_variable(library, "GC_parallel");
    boehm.least_heap_address = find_variable(library, "GC_least_plausible_heap_addr");
    boehm.greatest_heap_address = find_variable(library, "GC_greatest_plausible_heap_addr");
    boehm.arrays = dlsym(library, "GC_arrays");
    boehm_extent = extent_around((const void *)boehm.malloc);
    dlerror(); /* the program must not find our failures there */
}
