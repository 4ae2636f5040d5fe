#include "analyzer/import/core/memory.h"

#include <sys/procfs.h>

#include "analyzer/base/order.h"
#include "analyzer/import/cursor.h"

#define FIRST_PAGE_BYTES 4096
#define ADDRESS_LIMIT (UINT64_C(1) << 57)

struct note {
    uint32_t type;
    struct cursor body;
};

bool core_recognise(const uint8_t *head, size_t size)
{
    struct cursor in = cursor_over(head, size);
    cursor_take(&in, EI_NIDENT);
    return cursor_le16(&in) == ET_CORE && memcmp(head, ELFMAG, SELFMAG) == 0;
}

/* Copies a record from an offset in a file. It is false if the file ends before the record does. */
static bool take_record(struct cursor in, uint64_t offset, void *record, size_t size)
{
    const uint8_t *bytes = cursor_take(&in, offset) ? cursor_take(&in, size) : NULL;
    return bytes && memcpy(record, bytes, size);
}

/* Finds the next note of that owner. */
static bool next_note(struct cursor *in, const char *owner, struct note *note)
{
    while (cursor_left(in) > 0) {
        uint32_t name_bytes = cursor_le32(in), body_bytes = cursor_le32(in);
        note->type = cursor_le32(in);
        const uint8_t *name = cursor_take(in, (name_bytes + UINT64_C(3)) / 4 * 4);
        note->body = cursor_slice(in, body_bytes);
        if (in->overrun)
            return false;
        cursor_take(in, -body_bytes % 4);
        if (name_bytes == strlen(owner) + 1 && memcmp(name, owner, name_bytes) == 0)
            return true;
    }
    return false;
}

static struct cursor notes_of(struct cursor file, const Elf64_Phdr *part)
{
    cursor_take(&file, part->p_offset);
    return cursor_slice(&file, part->p_filesz);
}

static char *build_id_among(struct cursor notes)
{
    for (struct note note; next_note(&notes, "GNU", &note);) {
        if (note.type != NT_GNU_BUILD_ID || cursor_left(&note.body) > 64)
            continue;
        GString *text = g_string_new(NULL);
        while (cursor_left(&note.body) > 0)
            g_string_append_printf(text, "%02x", cursor_u8(&note.body));
        return g_string_free(text, false);
    }
    return NULL;
}

static struct cursor memory_at(const struct core *core, uint64_t address, uint64_t size)
{
    const uint8_t *bytes = core_at(core, address, size);
    return bytes ? cursor_over(bytes, size) : cursor_over("", 0);
}

/* `start` is a whole file, or with a core the first page of a library that is loaded there. */
static char *find_build_id(struct cursor start, const struct core *core, uint64_t address)
{
    Elf64_Ehdr header;
    Elf64_Phdr part;
    char *id = NULL;
    if (!take_record(start, 0, &header, sizeof header))
        return NULL;
    for (unsigned i = 0; !id && i < header.e_phnum; i++)
        if (take_record(start, header.e_phoff + i * sizeof part, &part, sizeof part) &&
            part.p_type == PT_NOTE)
            id = build_id_among(core ? memory_at(core, address + part.p_vaddr, part.p_filesz)
                                     : notes_of(start, &part));
    return id;
}

char *elf_build_id(const uint8_t *file, size_t size)
{
    return find_build_id(cursor_over(file, size), NULL, 0);
}

char *core_build_id(const struct core *core, uint64_t address)
{
    return find_build_id(memory_at(core, address, FIRST_PAGE_BYTES), core, address);
}

static void read_mappings(struct core *core, struct cursor in)
{
    uint64_t count = cursor_le64(&in), page_bytes = cursor_le64(&in);
    if (!cursor_holds(&in, count, 3 * sizeof(uint64_t)))
        return;
    struct cursor places = cursor_slice(&in, count * 3 * sizeof(uint64_t));
    for (; count > 0; count--) {
        uint64_t start = cursor_le64(&places), end = cursor_le64(&places);
        struct core_mapping mapping = { start, end - start, cursor_le64(&places) * page_bytes,
                                        (const char *)in.data + in.offset };
        if (!cursor_take(&in, strnlen(mapping.path, cursor_left(&in)) + 1))
            return;
        if (start < end && end <= ADDRESS_LIMIT)
            g_array_append_val(core->mappings, mapping);
    }
}

static void read_notes(struct core *core, struct cursor notes)
{
    for (struct note note; next_note(&notes, "CORE", &note);) {
        struct elf_prstatus status;
        struct elf_prpsinfo process;
        if (note.type == NT_FILE) {
            read_mappings(core, note.body);
        } else if (note.type == NT_PRSTATUS && take_record(note.body, 0, &status, sizeof status)) {
            struct core_thread *thread = g_new0(struct core_thread, 1);
            G_STATIC_ASSERT(sizeof status.pr_reg <= sizeof thread->registers);
            thread->id = status.pr_pid;
            memcpy(thread->registers, status.pr_reg, sizeof status.pr_reg);
            g_hash_table_insert(core->threads, GUINT_TO_POINTER(thread->id), thread);
        } else if (note.type == NT_PRPSINFO &&
                   take_record(note.body, 0, &process, sizeof process)) {
            core->pid = process.pr_pid;
            memcpy(core->name, process.pr_fname, sizeof core->name - 1);
        }
    }
}

static void add_range(struct core *core, const Elf64_Phdr *part)
{
    size_t size = core->input->size;
    if (part->p_vaddr > ADDRESS_LIMIT || part->p_filesz > ADDRESS_LIMIT)
        return;
    uint64_t kept = part->p_offset < size ? MIN(part->p_filesz, size - part->p_offset) : 0;
    struct core_range whole = { .address = part->p_vaddr, .bytes = kept, .offset = part->p_offset };
    struct core_range lost = { .address = part->p_vaddr + kept,
                               .bytes = part->p_filesz - kept,
                               .is_lost = true,
                               .is_code = part->p_flags & PF_X,
                               .is_constant = !(part->p_flags & PF_W) };
    if (whole.bytes > 0)
        g_array_append_val(core->ranges, whole);
    if (lost.bytes > 0)
        g_array_append_val(core->ranges, lost);
}

/* Both ranges and mappings start with their address. */
static int compare_addresses(const void *left, const void *right)
{
    return COMPARE_ASCENDING(*(const uint64_t *)left, *(const uint64_t *)right);
}

/* Joins neighbours, because an object may lie across their border. Drops those that overlap. */
static void join_ranges(GArray *ranges)
{
    struct core_range *all = (struct core_range *)ranges->data;
    guint kept = 0;
    g_array_sort(ranges, compare_addresses);
    for (guint i = 0; i < ranges->len; i++) {
        struct core_range *last = kept ? &all[kept - 1] : NULL;
        if (last && all[i].address == last->address + last->bytes && !all[i].is_lost &&
            !last->is_lost && all[i].offset == last->offset + last->bytes)
            last->bytes += all[i].bytes;
        else if (!last || all[i].address >= last->address + last->bytes)
            all[kept++] = all[i];
    }
    g_array_set_size(ranges, kept);
}

static bool check_header(const Elf64_Ehdr *header, GError **error)
{
    if (header->e_ident[EI_CLASS] != ELFCLASS64)
        return FAIL(error, "it is the core of a 32-bit process, which gcscope does not read");
    return header->e_machine == CORE_OWN_MACHINE ||
           FAIL(error,
                "it is the core of a process on %s; read it on such a machine, where "
                "`gcscope import` can make a recording that opens anywhere",
                header->e_machine == EM_AARCH64  ? "arm64"
                : header->e_machine == EM_X86_64 ? "x86-64"
                                                 : "another kind of processor");
}

/* A count too large for its field is kept in the first section's header. */
static uint32_t count_parts(struct cursor file, const Elf64_Ehdr *header)
{
    Elf64_Shdr section;
    return header->e_phnum == PN_XNUM &&
                   take_record(file, header->e_shoff, &section, sizeof section)
               ? section.sh_info
               : header->e_phnum;
}

static bool read_parts(struct core *core, GError **error)
{
    struct cursor file = cursor_over(core->input->data, core->input->size);
    Elf64_Ehdr header;
    Elf64_Phdr part;
    if (!take_record(file, 0, &header, sizeof header))
        return FAIL(error, "the core is cut short inside its header");
    if (!check_header(&header, error))
        return false;

    uint64_t note_room = file.size; /* so that the same notes cannot be read again and again */
    for (uint32_t i = 0, count = count_parts(file, &header); i < count; i++) {
        if (!take_record(file, header.e_phoff + i * sizeof part, &part, sizeof part))
            return FAIL(error, "the core is cut short inside its list of memory ranges");
        if (part.p_type == PT_LOAD)
            add_range(core, &part);
        if (part.p_type == PT_NOTE && part.p_filesz <= note_room) {
            note_room -= part.p_filesz;
            read_notes(core, notes_of(file, &part));
        }
        if (part.p_filesz > 0)
            core->whole_size = MAX(core->whole_size, part.p_offset + part.p_filesz);
    }
    join_ranges(core->ranges);
    g_array_sort(core->mappings, compare_addresses);
    return true;
}

struct core *core_open(const struct input *input, GError **error)
{
    g_autoptr(Core) core = g_new(struct core, 1);
    *core = (struct core){
        .input = input,
        .ranges = g_array_new(false, false, sizeof(struct core_range)),
        .mappings = g_array_new(false, false, sizeof(struct core_mapping)),
        .threads = g_hash_table_new_full(NULL, NULL, NULL, g_free),
    };
    return read_parts(core, error) ? g_steal_pointer(&core) : NULL;
}

void core_free(struct core *core)
{
    g_array_unref(core->ranges);
    g_array_unref(core->mappings);
    g_hash_table_unref(core->threads);
    g_free(core);
}

const struct core_range *core_range_from(const struct core *core, uint64_t address)
{
    const struct core_range *all = (const struct core_range *)core->ranges->data;
    guint found = LOWER_BOUND(i, 0, core->ranges->len, all[i].address + all[i].bytes <= address);
    return found < core->ranges->len ? &all[found] : NULL;
}

const struct core_range *core_range_at(const struct core *core, uint64_t address)
{
    const struct core_range *range = core_range_from(core, address);
    return range && range->address <= address ? range : NULL;
}

const uint8_t *core_at(const struct core *core, uint64_t address, uint64_t bytes)
{
    const struct core_range *range = core_range_from(core, address);
    if (!range || range->is_lost || address < range->address ||
        bytes > range->address + range->bytes - address)
        return NULL;
    return core->input->data + range->offset + (address - range->address);
}

uint64_t core_copy(const struct core *core, uint64_t address, void *buffer, uint64_t bytes)
{
    uint64_t end = address + bytes, copied = 0;
    for (const struct core_range *range = core_range_from(core, address);
         range && range->address < end && address < end;
         range = core_range_from(core, range->address + range->bytes)) {
        uint64_t first = MAX(address, range->address);
        uint64_t count = MIN(end, range->address + range->bytes) - first;
        if (range->is_lost)
            continue;
        memcpy((uint8_t *)buffer + (first - address),
               core->input->data + range->offset + (first - range->address), count);
        copied += count;
    }
    return copied;
}

uint64_t core_word(const struct core *core, uint64_t address)
{
    struct cursor in = memory_at(core, address, sizeof(uint64_t));
    return cursor_le64(&in);
}

const struct core_mapping *core_mapping_at(const struct core *core, uint64_t address)
{
    const struct core_mapping *all = (const struct core_mapping *)core->mappings->data;
    guint after = LOWER_BOUND(i, 0, core->mappings->len, all[i].address <= address);
    return after > 0 && address - all[after - 1].address < all[after - 1].bytes ? &all[after - 1]
                                                                                : NULL;
}

/* The kernel marks the path of a file that was removed or replaced, as by an update. */
char *core_mapping_name(const struct core_mapping *mapping)
{
    static const char mark[] = " (deleted)";
    char *name = g_path_get_basename(mapping->path);
    if (g_str_has_suffix(name, mark))
        name[strlen(name) - strlen(mark)] = '\0';
    return name;
}

const struct core_mapping *core_find_file(const struct core *core, const char *name)
{
    for (guint i = 0; i < core->mappings->len; i++) {
        const struct core_mapping *mapping = &g_array_index(core->mappings, struct core_mapping, i);
        g_autofree char *own_name = mapping->offset == 0 ? core_mapping_name(mapping) : NULL;
        if (g_strcmp0(own_name, name) == 0)
            return mapping;
    }
    return NULL;
}
