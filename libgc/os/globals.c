#include "libgc/os/globals.h"

#include <dlfcn.h>
#include <errno.h>
#include <fcntl.h>
#include <link.h>
#include <stdatomic.h>
#include <stdio.h>
#include <string.h>
#include <sys/auxv.h>
#include <sys/mman.h>
#include <unistd.h>

#include "libgc/os/elf_file.h"
#include "libgc/os/locks.h"
#include "libgc/os/pages.h"
#include "libgc/os/starter.h"
#include "libgc/os/words.h"

struct data_segment {
    uintptr_t low, high, bias;
    const char *path;
};

enum { SEGMENT_WORDS = sizeof(struct data_segment) / sizeof(uintptr_t) };

/* Those who use the loader's lock are its readers, and a fork is its writer. A reader may hold the
 * loader's lock already, and another may be waiting for that. So readers must never queue behind a
 * writer that waits, which is how glibc's lock behaves by default. */
static pthread_rwlock_t loader_gate = PTHREAD_RWLOCK_INITIALIZER;
static _Atomic uint32_t waiting_forks;

static _Atomic uint32_t loader_is_in_doubt;
static _Atomic uint64_t probe_deadline_ns; /* 0 until the probe has been ordered */

static struct words segments;

static void add_module(const struct link_map *module, uintptr_t headers, size_t count)
{
    ElfW(Phdr) header;

    for (size_t i = 0; i < count && pages_read(&header, headers + i * sizeof header, sizeof header);
         i++) {
        uintptr_t low = module->l_addr + header.p_vaddr;
        struct data_segment segment = { round_up(low, sizeof low), low + header.p_memsz,
                                        module->l_addr, module->l_name };
        if (header.p_type == PT_LOAD && header.p_flags & PF_W)
            words_append(&segments, (const uintptr_t *)&segment, SEGMENT_WORDS);
    }
}

/* This reads the loader's list as a debugger does, since a stopped thread may hold its lock. That
 * thread may have unmapped a library that is still listed, so the reads go through the kernel. */
void globals_locate(void)
{
    struct link_map module;
    ElfW(Ehdr) elf;

    words_clear(&segments);
    for (const struct link_map *at = _r_debug.r_map;
         at && pages_read(&module, (uintptr_t)at, sizeof module); at = module.l_next) {
        if (at == _r_debug.r_map)
            add_module(&module, getauxval(AT_PHDR), getauxval(AT_PHNUM));
        else if (pages_read(&elf, module.l_addr, sizeof elf) &&
                 memcmp(elf.e_ident, ELFMAG, SELFMAG) == 0)
            add_module(&module, module.l_addr + elf.e_phoff, elf.e_phnum);
    }
}

void globals_visit(void (*visit)(uintptr_t low, uintptr_t high))
{
    for (size_t at = 0; at < segments.count; at += SEGMENT_WORDS) {
        const struct data_segment *segment = (const struct data_segment *)(segments.items + at);
        uintptr_t page = segment->low & ~(os_page_bytes() - 1);
        /* The library may be half unloaded. */
        if (msync((void *)page, segment->high - page, MS_ASYNC) == 0)
            visit(segment->low, segment->high);
    }
}

static int name_variable(const char *path, uintptr_t value, char *text, size_t size)
{
    int fd = open(path, O_RDONLY | O_CLOEXEC), length = 0;
    if (fd < 0)
        return 0;
    size_t bytes = lseek(fd, 0, SEEK_END);
    void *file = mmap(NULL, bytes, PROT_READ, MAP_PRIVATE, fd, 0);
    close(fd);
    if (file != MAP_FAILED) {
        length = elf_file_name_variable(file, bytes, value, text, size);
        munmap(file, bytes);
    }
    return length;
}

void globals_describe(uintptr_t address, char *text, size_t size)
{
    const struct data_segment *segment = (const struct data_segment *)segments.items;
    while (address < segment->low || address >= segment->high)
        segment++;

    bool is_program = !*segment->path;
    size_t length = snprintf(text, size, "the global ");
    length += name_variable(is_program ? "/proc/self/exe" : segment->path, address - segment->bias,
                            text + length, size - length);
    snprintf(text + length, size - length, "at %p (%s+%#zx)", (void *)address,
             is_program ? program_invocation_short_name : segment->path, address - segment->bias);
}

void globals_keep_loaded(const void *function)
{
    struct link_map *module;
    Dl_info unused;

    if (function && dladdr1(function, &unused, (void **)&module, RTLD_DL_LINKMAP) &&
        *module->l_name)
        dlopen(module->l_name, RTLD_LAZY | RTLD_NOLOAD | RTLD_NODELETE);
}

void globals_enter_loader(void)
{
    uint32_t forks = waiting_forks;

    /* Without this moment's delay, busy readers could keep a fork waiting for ever. */
    if (forks)
        os_wait(&waiting_forks, forks, NS_PER_SECOND / 1000);
    locks_held++;
    pthread_rwlock_rdlock(&loader_gate);
}

void globals_leave_loader(void)
{
    pthread_rwlock_unlock(&loader_gate);
    locks_held--;
}

void globals_before_fork(void)
{
    locks_held++;
    waiting_forks++;
    pthread_rwlock_wrlock(&loader_gate);
    waiting_forks--;
}

void globals_after_fork(bool in_child)
{
    if (in_child) {
        /* The lock knows its writer by a thread id, which the fork has changed. */
        pthread_rwlock_init(&loader_gate, NULL);
        waiting_forks = 0;
        loader_is_in_doubt = true;
        probe_deadline_ns = 0;
    } else {
        pthread_rwlock_unlock(&loader_gate);
    }
    locks_held--;
}

static int stop_listing(struct dl_phdr_info *module, size_t size, void *unused)
{
    (void)module, (void)size, (void)unused;
    return 1;
}

/* The loader's lock cannot be tried, so a thread that nothing depends on waits for it. */
static void *probe_loader(void *unused)
{
    dl_iterate_phdr(stop_listing, NULL);
    os_started_threads--;
    loader_is_in_doubt = false;
    os_wake_all(&loader_is_in_doubt);
    return unused;
}

bool globals_loader_is_usable(void)
{
    static struct crew probe = { .name = "gcs/probe", .run = probe_loader };

    if (!loader_is_in_doubt)
        return true;
    globals_enter_loader();
    if (atomic_compare_exchange_strong(&probe_deadline_ns, &(uint64_t){ 0 },
                                       os_now_ns() + NS_PER_SECOND))
        starter_order(&probe, 1);
    for (uint64_t now_ns; loader_is_in_doubt && (now_ns = os_now_ns()) < probe_deadline_ns;)
        os_wait(&loader_is_in_doubt, true, probe_deadline_ns - now_ns);
    globals_leave_loader();
    return !loader_is_in_doubt;
}

struct block_search {
    size_t to_skip;
    uintptr_t low, high;
};

static int find_block(struct dl_phdr_info *module, size_t size, void *data)
{
    struct block_search *search = data;

    (void)size;
    if (!module->dlpi_tls_data || search->to_skip-- > 0)
        return false;
    search->low = search->high = (uintptr_t)module->dlpi_tls_data;
    for (size_t i = 0; i < module->dlpi_phnum; i++)
        if (module->dlpi_phdr[i].p_type == PT_TLS)
            search->high += module->dlpi_phdr[i].p_memsz;
    return true;
}

bool globals_find_thread_locals(size_t index, uintptr_t *low, uintptr_t *high)
{
    struct block_search search = { .to_skip = index };

    globals_enter_loader();
    bool found = dl_iterate_phdr(find_block, &search);
    globals_leave_loader();
    *low = search.low;
    *high = search.high;
    return found;
}
