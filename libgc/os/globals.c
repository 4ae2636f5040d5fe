#include "libgc/os/globals.h"

#include <errno.h>
#include <fcntl.h>
#include <link.h>
#include <stdio.h>
#include <sys/mman.h>
#include <unistd.h>

#include "libgc/os/words.h"

struct data_segment {
    uintptr_t low, high, bias;
    const char *path;
};

enum { SEGMENT_WORDS = sizeof(struct data_segment) / sizeof(uintptr_t) };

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

/* dladdr knows only exported names, and a global rarely is one. */
static int name_from_symbols(const char *file, size_t file_bytes, uintptr_t value, char *text,
                             size_t size)
{
    const ElfW(Ehdr) *elf = (const ElfW(Ehdr) *)file;
    if (file_bytes < sizeof *elf || elf->e_shoff + elf->e_shnum * sizeof(ElfW(Shdr)) > file_bytes)
        return 0;
    const ElfW(Shdr) *sections = (const ElfW(Shdr) *)(file + elf->e_shoff);

    for (size_t i = 0; i < elf->e_shnum; i++) {
        if (sections[i].sh_type != SHT_SYMTAB && sections[i].sh_type != SHT_DYNSYM)
            continue;
        const ElfW(Sym) *symbol = (const ElfW(Sym) *)(file + sections[i].sh_offset);
        const char *names = file + sections[sections[i].sh_link].sh_offset;
        for (size_t left = sections[i].sh_size / sizeof *symbol; left > 0; left--, symbol++) {
            size_t offset = value - symbol->st_value;
            if (ELF64_ST_TYPE(symbol->st_info) != STT_OBJECT || offset >= symbol->st_size)
                continue;
            if (offset == 0)
                return snprintf(text, size, "'%.200s' ", names + symbol->st_name);
            return snprintf(text, size, "'%.200s'+%zu ", names + symbol->st_name, offset);
        }
    }
    return 0;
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
        length = name_from_symbols(file, bytes, value, text, size);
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
