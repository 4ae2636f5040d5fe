#include "libgc/os/globals.h"

#include <dlfcn.h>
#include <errno.h>
#include <fcntl.h>
#include <link.h>
#include <stdio.h>
#include <sys/mman.h>
#include <unistd.h>

#include "libgc/os/elf_file.h"
#include "libgc/os/words.h"

struct data_segment {
    uintptr_t low, high, bias;
    const char *path;
};

enum { SEGMENT_WORDS = sizeof(struct data_segment) / sizeof(uintptr_t) };

pthread_mutex_t globals_search_lock = PTHREAD_MUTEX_INITIALIZER;

static struct words segments;

static int add_module(struct dl_phdr_info *module, size_t size, void *unused)
{
    (void)size, (void)unused;
    for (size_t i = 0; i < module->dlpi_phnum; i++) {
        const ElfW(Phdr) *header = &module->dlpi_phdr[i];
        uintptr_t low = module->dlpi_addr + header->p_vaddr;
        struct data_segment segment = { round_up(low, sizeof low), low + header->p_memsz,
                                        module->dlpi_addr, module->dlpi_name };
        if (header->p_type == PT_LOAD && header->p_flags & PF_W)
            words_append(&segments, (const uintptr_t *)&segment, SEGMENT_WORDS);
    }
    return 0;
}

void globals_locate(void)
{
    words_clear(&segments);
    dl_iterate_phdr(add_module, NULL);
}

void globals_visit(void (*visit)(uintptr_t low, uintptr_t high))
{
    for (size_t at = 0; at < segments.count; at += SEGMENT_WORDS) {
        const struct data_segment *segment = (const struct data_segment *)(segments.items + at);
        uintptr_t page = segment->low & ~(os_page_bytes() - 1);
        /* A library may have been unloaded since it was located. */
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

    pthread_mutex_lock(&globals_search_lock);
    bool found = dl_iterate_phdr(find_block, &search);
    pthread_mutex_unlock(&globals_search_lock);
    *low = search.low;
    *high = search.high;
    return found;
}
