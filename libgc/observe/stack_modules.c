/* Tells readers which file lies behind each address, so that they can name frames even after the
 * library has been unloaded or the program has ended. */
#include <gnu/libc-version.h>
#include <limits.h>
#include <link.h>
#include <stdlib.h>
#include <string.h>

#include "libgc/observe/ring.h"
#include "libgc/observe/stack.h"
#include "libgc/os/elf_file.h"
#include "libgc/os/locks.h"

struct load_counts {
    unsigned long long loads, unloads;
};

struct module_listing {
    size_t position;
    size_t known; /* the loader appends, so so many at the head of its list are defined */
};

_Atomic uint32_t stack_epoch;

enum { MOST_PERMANENT = 256 };

/* Guarded by definitions_lock. */
static struct {
    uintptr_t start, end;
} permanent[MOST_PERMANENT];
static size_t permanent_count;
static size_t modules_at_start = 1; /* the program comes first */

static struct definition_module describe(const struct dl_phdr_info *info)
{
    struct definition_module module = { .start = UINT64_MAX };

    for (size_t i = 0; i < info->dlpi_phnum; i++) {
        const ElfW(Phdr) *segment = &info->dlpi_phdr[i];
        uintptr_t start = info->dlpi_addr + segment->p_vaddr;
        if (segment->p_type == PT_NOTE && !module.build_id_bytes)
            module.build_id_bytes = (uint8_t)elf_file_build_id(
                (const char *)start, segment->p_memsz, module.build_id, sizeof module.build_id);
        if (segment->p_type == PT_LOAD) {
            module.start = start < module.start ? start : module.start;
            module.end = start + segment->p_memsz;
        }
    }
    return module;
}

static bool contains(const struct definition_module *module, uintptr_t address)
{
    return address >= module->start && address < module->end;
}

static int define_module(struct dl_phdr_info *info, size_t size, void *context)
{
    static char resolved[PATH_MAX];
    struct module_listing *listing = context;
    (void)size;

    if (listing->position++ < listing->known)
        return 0;
    struct definition_module module = describe(info);
    if ((listing->position <= modules_at_start ||
         contains(&module, (uintptr_t)gnu_get_libc_version())) &&
        !stack_module_is_permanent(module.start) && permanent_count < MOST_PERMANENT) {
        permanent[permanent_count].start = module.start;
        permanent[permanent_count++].end = module.end;
    }

    const char *path = *info->dlpi_name ? info->dlpi_name : "/proc/self/exe";
    path = realpath(path, resolved) ? resolved : info->dlpi_name;
    struct definition *definition =
        definition_begin(DEFINITION_MODULE, sizeof module + strlen(path) + 1);
    if (definition) {
        definition->large = info->dlpi_addr;
        memcpy(mempcpy(definition + 1, &module, sizeof module), path, strlen(path) + 1);
        definition_publish(definition);
    }
    return 0;
}

/* A callback for the first module, so that the loader's lock is taken before definitions_lock, as
 * it is when the program allocates in a callback of its own. The loader's lock is recursive, and
 * guards the variables here. */
static int refresh(struct dl_phdr_info *first, size_t size, void *unused)
{
    static struct load_counts seen;
    static size_t known;
    struct load_counts now = { first->dlpi_adds, first->dlpi_subs };

    (void)size, (void)unused;
    if (now.loads == seen.loads && now.unloads == seen.unloads)
        return 1;
    DEFER_CANCELLATION();
    lock_counted(&definitions_lock);
    if (now.unloads != seen.unloads) {
        known = 0;
        stack_forget_rules();
        stack_epoch++;
    }
    struct module_listing listing = { .known = known };
    dl_iterate_phdr(define_module, &listing);
    unlock_counted(&definitions_lock);
    known = listing.position;
    seen = now;
    return 1;
}

void stack_modules_refresh(void)
{
    dl_iterate_phdr(refresh, NULL);
}

static int count_module(struct dl_phdr_info *info, size_t size, void *unused)
{
    (void)info, (void)size, (void)unused;
    modules_at_start++;
    return 0;
}

void stack_modules_note_start(void)
{
    modules_at_start = 0;
    dl_iterate_phdr(count_module, NULL);
}

bool stack_module_is_permanent(uintptr_t address)
{
    for (size_t i = 0; i < permanent_count; i++) {
        if (address >= permanent[i].start && address < permanent[i].end)
            return true;
    }
    return false;
}
