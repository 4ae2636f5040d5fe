#include "tracer/bpf/binary.h"

#include <dwarf.h>
#include <gelf.h>
#include <string.h>

#include "tracer/bpf/x86_64.h"

#define NOTE_OWNER "stapsdt"
enum { NOTE_STAPSDT = 3 };

struct binary {
    Elf *elf;
};

struct elf_section {
    GElf_Shdr header;
    Elf_Data *data; /* NULL if the file has no such section */
    const char *bytes;
    size_t size;
};

struct binary *binary_open(int fd)
{
    GElf_Ehdr header;
    elf_version(EV_CURRENT);
    struct binary binary = { elf_begin(fd, ELF_C_READ_MMAP, NULL) };

    if (gelf_getehdr(binary.elf, &header) && header.e_machine == EM_X86_64 &&
        header.e_ident[EI_CLASS] == ELFCLASS64)
        return g_memdup2(&binary, sizeof binary);
    elf_end(binary.elf);
    return NULL;
}

void binary_close(struct binary *binary)
{
    elf_end(binary->elf);
    g_free(binary);
}

static struct elf_section read_section(Elf_Scn *scn)
{
    struct elf_section section = { 0 };
    Elf_Data *data = scn && gelf_getshdr(scn, &section.header) ? elf_getdata(scn, NULL) : NULL;

    if (data && data->d_buf)
        section = (struct elf_section){ section.header, data, data->d_buf, data->d_size };
    return section;
}

static struct elf_section section_named(const struct binary *binary, const char *name)
{
    size_t names = 0;
    GElf_Shdr header;

    elf_getshdrstrndx(binary->elf, &names);
    for (Elf_Scn *scn = NULL; (scn = elf_nextscn(binary->elf, scn));) {
        if (gelf_getshdr(scn, &header) &&
            g_strcmp0(elf_strptr(binary->elf, names, header.sh_name), name) == 0)
            return read_section(scn);
    }
    return read_section(NULL);
}

/* `access` is the PF_ flag that its segment must have. */
static uint64_t file_offset(const struct binary *binary, uint64_t address, unsigned access)
{
    GElf_Phdr segment;

    for (int i = 0; address && gelf_getphdr(binary->elf, i, &segment); i++) {
        if (segment.p_type == PT_LOAD && segment.p_flags & access &&
            address - segment.p_vaddr < segment.p_filesz)
            return address - segment.p_vaddr + segment.p_offset;
    }
    return 0;
}

/* ---- Symbols ---- */

struct match {
    uint64_t address;
    bool cloned;
};

static void match_symbols(const struct binary *binary, const char *table, const char *name,
                          struct match *match)
{
    struct elf_section symbols = section_named(binary, table);
    struct elf_section names = read_section(elf_getscn(binary->elf, symbols.header.sh_link));
    bool is_prefix = g_str_has_suffix(name, "*");
    size_t length = strlen(name) - is_prefix;

    if (!symbols.data || !names.size || names.bytes[names.size - 1] != '\0')
        return;
    for (size_t at = 0; at + sizeof(Elf64_Sym) <= symbols.size; at += sizeof(Elf64_Sym)) {
        Elf64_Sym symbol;
        memcpy(&symbol, symbols.bytes + at, sizeof symbol);
        if (symbol.st_shndx == SHN_UNDEF || symbol.st_name >= names.size ||
            names.bytes[symbol.st_name] != name[0] ||
            strncmp(names.bytes + symbol.st_name, name, length) != 0)
            continue;

        const char *rest = names.bytes + symbol.st_name + length;
        rest += is_prefix ? strcspn(rest, ".") : 0;
        if (!*rest)
            match->address = symbol.st_value;
        match->cloned |= g_str_has_prefix(rest, ".constprop") || g_str_has_prefix(rest, ".isra") ||
                         g_str_has_prefix(rest, ".part");
    }
}

bool binary_defines(const struct binary *binary, const char *name)
{
    struct match match = { 0 };

    match_symbols(binary, ".dynsym", name, &match);
    if (!match.address)
        match_symbols(binary, ".symtab", name, &match);
    return match.address;
}

uint64_t binary_function(const struct binary *binary, const char *name)
{
    struct match match = { 0 };

    match_symbols(binary, ".dynsym", name, &match);
    match_symbols(binary, ".symtab", name, &match);
    return match.cloned ? 0 : file_offset(binary, match.address, PF_X);
}

/* ---- Functions without symbols ---- */

/* The unwinder's index has the start of every function, in order, and `strip` leaves it alone. */
static uint64_t function_around(const struct binary *binary, uint64_t address)
{
    static const uint8_t usual_head[] = { 1, DW_EH_PE_pcrel | DW_EH_PE_sdata4, DW_EH_PE_udata4,
                                          DW_EH_PE_datarel | DW_EH_PE_sdata4 };
    enum { TABLE_START = 12, ENTRY_BYTES = 8 };
    struct elf_section index = section_named(binary, ".eh_frame_hdr");
    uint64_t found = 0;

    if (index.size < TABLE_START || memcmp(index.bytes, usual_head, sizeof usual_head) != 0)
        return 0;
    for (size_t at = TABLE_START; at + ENTRY_BYTES <= index.size; at += ENTRY_BYTES) {
        int32_t distance;
        memcpy(&distance, index.bytes + at, sizeof distance);
        uint64_t start = index.header.sh_addr + (uint64_t)(int64_t)distance;
        if (start <= address && start > found)
            found = start;
    }
    return found;
}

uint64_t binary_function_using(const struct binary *binary, const char *text)
{
    struct elf_section constants = section_named(binary, ".rodata");
    struct elf_section instructions = section_named(binary, ".text");
    struct code code = { (const uint8_t *)instructions.bytes, instructions.size,
                         instructions.header.sh_addr };
    const char *string =
        constants.data ? memmem(constants.bytes, constants.size, text, strlen(text)) : NULL;
    if (!string)
        return 0;

    uint64_t use =
        code_find_reference(&code, constants.header.sh_addr + (uint64_t)(string - constants.bytes));
    uint64_t start = function_around(binary, use);
    /* The cold half of a function has an entry too. A return probe there would ruin the stack. */
    return start && code_calls(&code, start) ? file_offset(binary, start, PF_X) : 0;
}

/* ---- USDT notes ---- */

/* Three addresses, then the provider, the probe and the arguments as strings. */
static bool read_note(const struct binary *binary, const char *note, size_t size, const char *name,
                      struct usdt_site *site)
{
    struct {
        uint64_t address, base, semaphore;
    } head;
    const char *strings[3], *at = note + sizeof head;

    if (size <= sizeof head || note[size - 1] != '\0')
        return false;
    for (size_t i = 0; i < G_N_ELEMENTS(strings); at += strlen(at) + 1) {
        if (at == note + size)
            return false;
        strings[i++] = at;
    }
    size_t provider_length = strlen(strings[0]);
    if (!g_str_has_prefix(name, strings[0]) || name[provider_length] != ':' ||
        strcmp(name + provider_length + 1, strings[1]) != 0)
        return false;

    /* A tool that moves the code after linking moves this section too, but not the notes. */
    memcpy(&head, note, sizeof head);
    uint64_t base = section_named(binary, ".stapsdt.base").header.sh_addr;
    uint64_t shift = base && head.base ? base - head.base : 0;
    *site = (struct usdt_site){
        .offset = file_offset(binary, head.address + shift, PF_X),
        .semaphore_offset = head.semaphore ? file_offset(binary, head.semaphore + shift, PF_W) : 0,
        .arguments = strings[2],
    };
    return site->offset && (site->semaphore_offset || !head.semaphore);
}

GArray *binary_usdt_sites(const struct binary *binary, const char *name)
{
    GArray *sites = g_array_new(false, false, sizeof(struct usdt_site));
    struct elf_section notes = section_named(binary, ".note.stapsdt");
    size_t next = 0, name_at, body_at;
    GElf_Nhdr note;

    while (notes.data && (next = gelf_getnote(notes.data, next, &note, &name_at, &body_at))) {
        struct usdt_site site;
        if (note.n_type == NOTE_STAPSDT && note.n_namesz == sizeof NOTE_OWNER &&
            memcmp(notes.bytes + name_at, NOTE_OWNER, sizeof NOTE_OWNER) == 0 &&
            read_note(binary, notes.bytes + body_at, note.n_descsz, name, &site))
            g_array_append_val(sites, site);
    }
    return sites;
}
