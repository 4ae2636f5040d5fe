#include "libgc/os/elf_file.h"

#include <link.h>
#include <stdio.h>
#include <string.h>

#include "libgc/os/os.h"

enum { MOST_NAME_BYTES = 200 };

struct elf_part {
    const char *start; /* NULL if it does not lie within the file, or is not aligned */
    size_t bytes;
};

static struct elf_part part_of(struct elf_part file, size_t offset, size_t bytes, size_t alignment)
{
    return offset <= file.bytes && bytes <= file.bytes - offset && offset % alignment == 0
               ? (struct elf_part){ file.start + offset, bytes }
               : (struct elf_part){ NULL, 0 };
}

static int name_from_table(struct elf_part table, struct elf_part names, uintptr_t value,
                           char *text, size_t size)
{
    const ElfW(Sym) *symbol = (const ElfW(Sym) *)table.start;

    for (size_t left = table.bytes / sizeof *symbol; left > 0; left--, symbol++) {
        size_t offset = value - symbol->st_value;
        if (ELF64_ST_TYPE(symbol->st_info) != STT_OBJECT || offset >= symbol->st_size ||
            symbol->st_name >= names.bytes)
            continue;
        const char *name = names.start + symbol->st_name;
        int length = (int)strnlen(name, min_size(names.bytes - symbol->st_name, MOST_NAME_BYTES));
        return offset ? snprintf(text, size, "'%.*s'+%zu ", length, name, offset)
                      : snprintf(text, size, "'%.*s' ", length, name);
    }
    return 0;
}

int elf_file_name_variable(const char *file, size_t file_bytes, uintptr_t value, char *text,
                           size_t size)
{
    const struct elf_part whole = { file, file_bytes };
    const ElfW(Ehdr) *elf = (const ElfW(Ehdr) *)file;
    if (file_bytes < sizeof *elf)
        return 0;
    struct elf_part headers =
        part_of(whole, elf->e_shoff, elf->e_shnum * sizeof(ElfW(Shdr)), sizeof value);
    const ElfW(Shdr) *sections = (const ElfW(Shdr) *)headers.start;
    int length = 0;

    for (size_t i = 0; sections && i < elf->e_shnum && length == 0; i++) {
        const ElfW(Shdr) *table = &sections[i];
        if ((table->sh_type != SHT_SYMTAB && table->sh_type != SHT_DYNSYM) ||
            table->sh_link >= elf->e_shnum)
            continue;
        const ElfW(Shdr) *names = &sections[table->sh_link];
        length =
            name_from_table(part_of(whole, table->sh_offset, table->sh_size, sizeof value),
                            part_of(whole, names->sh_offset, names->sh_size, 1), value, text, size);
    }
    return length;
}

size_t elf_file_build_id(const char *notes, size_t bytes, uint8_t *id, size_t size)
{
    for (size_t at = 0; at + sizeof(ElfW(Nhdr)) <= bytes;) {
        const ElfW(Nhdr) *note = (const ElfW(Nhdr) *)(notes + at);
        size_t description = at + sizeof *note + round_up(note->n_namesz, 4);
        at = description + round_up(note->n_descsz, 4);
        if (at <= bytes && note->n_type == NT_GNU_BUILD_ID && note->n_namesz == sizeof "GNU" &&
            note->n_descsz <= size) {
            memcpy(id, notes + description, note->n_descsz);
            return note->n_descsz;
        }
    }
    return 0;
}
