/* Our own collector's snapshots; libgc/events/snapshot.h has the format. */
#include "analyzer/import/cursor.h"
#include "analyzer/import/gcsnap/moment.h"
#include "analyzer/import/gcsnap/seal.h"
#include "analyzer/import/heap_import.h"
#include "analyzer/import/source_file.h"
#include "libgc/events/schema.h"
#include "libgc/events/snapshot.h"
#include "version.h"

#define WORD_BYTES 8
#define CHECKSUM_STEP_BYTES 16384

struct snapshot_type {
    uint32_t number; /* in the builder */
    bool has_length;
    uint64_t field_count, element_field_count;
    uint32_t labels[]; /* the fields', then an element's */
};

struct gcsnap_reader {
    struct cursor in;
    struct heap_builder *heap;
    struct snapshot_header header;
    GHashTable *types;
    struct snapshot_type *recent_type;
    uint64_t recent_type_id;
    uint64_t word, object_count, reference_count;
    struct running_checksum checksum;
    bool ended;
};

static uint64_t address_of(const struct gcsnap_reader *reader, uint64_t word)
{
    return reader->header.heap_base + word * WORD_BYTES;
}

static char *read_text(struct cursor *in)
{
    uint64_t length = cursor_varint(in);
    const uint8_t *bytes = cursor_take(in, length);
    return bytes ? g_strndup((const char *)bytes, length) : g_strdup("");
}

static uint64_t read_field_labels(struct gcsnap_reader *reader, GArray *labels, bool of_element)
{
    uint64_t count = cursor_varint(&reader->in);
    for (uint64_t i = 0; i < count && !reader->in.overrun; i++) {
        g_autofree char *name = read_text(&reader->in);
        g_autofree char *shown = g_strconcat(!of_element ? "" : *name ? "[]." : "[]", name, NULL);
        uint32_t label = heap_builder_label(reader->heap, shown, LINK_FIELD);
        g_array_append_val(labels, label);
    }
    return count;
}

static void read_type(struct gcsnap_reader *reader)
{
    /* In the order of gcs_type_kind. */
    static const enum heap_kind kinds[] = { KIND_OBJECT, KIND_STRING, KIND_BOXED, KIND_CLOSURE };
    uint64_t id = cursor_varint(&reader->in);
    g_autofree char *name = read_text(&reader->in);
    uint64_t kind = cursor_varint(&reader->in), flags = cursor_varint(&reader->in);
    g_autoptr(GArray) labels = g_array_new(false, false, sizeof(uint32_t));
    uint64_t field_count = read_field_labels(reader, labels, false);
    uint64_t element_field_count = read_field_labels(reader, labels, true);
    if (reader->in.overrun)
        return;

    struct heap_type described = { .name = name,
                                   .kind = kind < G_N_ELEMENTS(kinds) ? kinds[kind] : KIND_OBJECT };
    if (described.kind == KIND_OBJECT && g_str_has_suffix(name, "[]"))
        described.kind = KIND_ARRAY;
    struct snapshot_type *type = g_malloc(sizeof *type + labels->len * sizeof(uint32_t));
    *type = (struct snapshot_type){ heap_builder_add_type(reader->heap, &described),
                                    flags & SNAPSHOT_TYPE_ARRAY, field_count, element_field_count };
    for (unsigned i = 0; i < labels->len; i++)
        type->labels[i] = g_array_index(labels, uint32_t, i);
    g_hash_table_insert(reader->types, GSIZE_TO_POINTER(id), type);
    reader->recent_type = NULL;
}

static void read_root(struct gcsnap_reader *reader)
{
    static const enum heap_link links[] = {
        [SNAPSHOT_ROOT_SLOT] = LINK_STATIC,
        [SNAPSHOT_ROOT_STACK] = LINK_CONSERVATIVE,
        [SNAPSHOT_ROOT_STRONG_HANDLE] = LINK_HANDLE,
        [SNAPSHOT_ROOT_PINNED_HANDLE] = LINK_PINNING,
        [SNAPSHOT_ROOT_WEAK_HANDLE] = LINK_WEAK,
        [SNAPSHOT_ROOT_FINALIZER_QUEUE] = LINK_FINALIZER,
    };
    uint64_t kind = cursor_varint(&reader->in);
    g_autofree char *name = read_text(&reader->in);
    bool in_range = cursor_varint(&reader->in);
    uint64_t word = cursor_varint(&reader->in);
    g_autofree char *shown = g_strconcat(name, in_range ? "[]" : "", NULL);
    enum heap_link link = kind < G_N_ELEMENTS(links) ? links[kind] : LINK_HANDLE;
    if (!reader->in.overrun)
        heap_builder_add_root(reader->heap, address_of(reader, word),
                              heap_builder_label(reader->heap, shown, link));
}

static void read_dependent(struct gcsnap_reader *reader)
{
    uint64_t key = cursor_varint(&reader->in), value = cursor_varint(&reader->in);
    if (!reader->in.overrun)
        heap_builder_add_late_reference(
            reader->heap, address_of(reader, key), address_of(reader, value),
            heap_builder_label(reader->heap, "dependent handle", LINK_DEPENDENT));
}

static void read_segment(struct gcsnap_reader *reader)
{
#define SPACE_NAME(enumerator, number, name) [number] = (name),
    static const char *const spaces[SPACE_COUNT] = { SPACES(SPACE_NAME) };
    uint64_t space = cursor_varint(&reader->in), offset = cursor_varint(&reader->in);
    struct heap_segment segment = { reader->header.heap_base + offset, cursor_varint(&reader->in),
                                    space < SPACE_COUNT ? spaces[space] : NULL };
    cursor_varint(&reader->in); /* free bytes */
    if (!reader->in.overrun)
        heap_builder_add_segment(reader->heap, segment);
}

static inline uint32_t label_of_slot(const struct snapshot_type *type, uint64_t slot)
{
    if (slot < type->field_count)
        return type->labels[slot];
    if (type->element_field_count == 1 && type->labels[type->field_count] == LABEL_ELEMENT)
        return label_for_element(slot - type->field_count);
    if (type->element_field_count <= 1)
        return type->element_field_count ? type->labels[type->field_count] : LABEL_UNNAMED;
    return type->labels[type->field_count + (slot - type->field_count) % type->element_field_count];
}

static inline unsigned generation_of(uint64_t flags)
{
    uint64_t generation = flags & SNAPSHOT_GENERATION_MASK;
    return generation < GENERATION_COUNT ? HEAP_FIRST_SPACE + generation : 0;
}

static inline bool read_object(struct gcsnap_reader *reader, GError **error)
{
    struct cursor *in = &reader->in;
    uint64_t word = reader->word += cursor_varint(in), type_id = cursor_varint(in);
    uint64_t words = cursor_varint(in), flags = cursor_varint(in);
    if (!reader->recent_type || type_id != reader->recent_type_id) {
        reader->recent_type = g_hash_table_lookup(reader->types, GSIZE_TO_POINTER(type_id));
        reader->recent_type_id = type_id;
    }
    const struct snapshot_type *type = reader->recent_type;
    if (!type)
        return in->overrun || CURSOR_FAIL(in, error, "an object has an unknown type");

    uint64_t length = type->has_length ? cursor_varint(in) : 0;
    uint64_t stack = flags & SNAPSHOT_OBJECT_SAMPLED ? cursor_varint(in) : 0;
    uint64_t hash = flags & SNAPSHOT_OBJECT_HASHED ? cursor_le64(in) : 0;
    uint64_t references = 0, elements = 0;
    for (uint64_t slot; (slot = cursor_varint(in)) != 0; references++) {
        uint64_t zigzag = cursor_varint(in), target = word + (zigzag >> 1 ^ -(zigzag & 1));
        heap_builder_add_reference(reader->heap, address_of(reader, target),
                                   label_of_slot(type, slot - 1));
        elements += slot > type->field_count;
    }
    reader->heap->details.has_numbered_labels |= elements > 0;
    if (in->overrun)
        return true;
    if (words > HEAP_MAX_OBJECT_BYTES / WORD_BYTES)
        return CURSOR_FAIL(in, error, "an object has an impossible size");

    uint32_t node = heap_builder_add_object(reader->heap, address_of(reader, word), type->number,
                                            words * WORD_BYTES, references);
    unsigned generation = generation_of(flags);
    heap_builder_place(
        reader->heap, node, generation,
        heap_space_has_role(&reader->heap->info.spaces[generation], SPACE_ROLE_PINNED));
    if (reader->heap->details.offsets)
        reader->heap->details.offsets[node] = 0;
    if (stack)
        heap_builder_note_site(reader->heap, node, stack);
    if (flags & SNAPSHOT_OBJECT_HASHED)
        heap_builder_note_contents(reader->heap, node, hash);
    /* Where a slot may hold a tagged integer, only an array of plain references tells. */
    if (type->field_count == 0 && type->element_field_count == 1 &&
        type->labels[0] == LABEL_ELEMENT && length <= words)
        heap_builder_note_slots(reader->heap, node, length, elements, WORD_BYTES);
    reader->object_count++;
    reader->reference_count += references;
    return true;
}

static bool has_seal(const struct gcsnap_reader *reader)
{
    return reader->header.version >= 2;
}

/* Values are read only when they are asked for, so this just notes where each object's lie. */
static void note_section(struct gcsnap_reader *reader)
{
    struct cursor *in = &reader->in;
    struct heap_builder *heap = reader->heap;
    size_t offset = in->offset - 1;
    uint64_t kind = cursor_varint(in);
    if (!cursor_take(in, cursor_varint(in)))
        return;
    if (kind == SNAPSHOT_SECTION_LAYOUT && !heap->details.offsets && reader->object_count == 0)
        heap_builder_keep_offsets(heap);
    if (kind == SNAPSHOT_SECTION_VALUES && heap->details.offsets && reader->object_count > 0)
        heap->details.offsets[heap->node_count - 1] = offset;
}

static bool read_end(struct gcsnap_reader *reader, GError **error)
{
    struct cursor *in = &reader->in;
    uint64_t references = cursor_varint(in), count = cursor_varint(in), bytes = cursor_varint(in);
    if (!in->overrun && has_seal(reader) && !seal_read(in, &reader->checksum, error))
        return false;
    if (in->overrun)
        return true;
    if (count > bytes || bytes > HEAP_MAX_OBJECT_BYTES)
        return CURSOR_FAIL(in, error,
                           "the snapshot is damaged: its garbage has an impossible size");
    reader->ended = true;
    reader->heap->info.left_out = (struct heap_amount){ count, bytes };
    return (references == reader->reference_count &&
            reader->object_count == reader->header.objects) ||
           CURSOR_FAIL(in, error, "the snapshot is damaged: it does not hold what it says it does");
}

static bool read_record(struct gcsnap_reader *reader, GError **error)
{
    uint8_t tag = cursor_u8(&reader->in);
    switch (tag) {
    case SNAPSHOT_OBJECT:
        return read_object(reader, error);
    case SNAPSHOT_END:
        return read_end(reader, error);
    case SNAPSHOT_TYPE:
        read_type(reader);
        return true;
    case SNAPSHOT_ROOT:
        read_root(reader);
        return true;
    case SNAPSHOT_DEPENDENT:
        read_dependent(reader);
        return true;
    case SNAPSHOT_SEGMENT:
        read_segment(reader);
        return true;
    case SNAPSHOT_SECTION:
        note_section(reader);
        return true;
    default:
        return reader->in.overrun ||
               CURSOR_FAIL(&reader->in, error, "the snapshot has an unknown record, %u", tag);
    }
}

static bool read_header(struct gcsnap_reader *reader, GError **error)
{
    struct snapshot_header *header = &reader->header;
    memcpy(header, reader->in.data, MIN(sizeof *header, reader->in.size));
    if (header->version > SNAPSHOT_VERSION)
        return FAIL(error,
                    "the snapshot has format version %u; this gcscope, " GCSCOPE_VERSION
                    ", reads up to version %d, so a newer one is needed",
                    header->version, SNAPSHOT_VERSION);
    cursor_take(&reader->in, MAX(header->header_bytes, sizeof *header));
    return cursor_check(&reader->in, "the snapshot's header", error) &&
           (header->version > 0 || FAIL(error, "the snapshot is damaged: its version is 0"));
}

/* Damage can pass for a cut or for a wrong record, so the checksum has the last word on those. */
static bool read_records(struct gcsnap_reader *reader, const struct input *input, GError **error)
{
    struct cursor *in = &reader->in;
    struct read_pace pace = read_pace_begin(input);
    g_autoptr(GError) failure = NULL;

    while (!reader->ended && !in->overrun && read_record(reader, &failure)) {
        if (in->offset - reader->checksum.bytes >= CHECKSUM_STEP_BYTES) {
            checksum_catch_up(&reader->checksum, in->data, in->offset);
            read_pace_note(&pace, in->offset);
        }
    }
    if (!reader->ended && has_seal(reader) && !seal_check_file(in, &reader->checksum, error))
        return false;
    if (!failure)
        return true;
    g_propagate_error(error, g_steal_pointer(&failure));
    return false;
}

static bool run(struct import *import, GError **error)
{
    g_autoptr(HeapBuilder) heap = heap_builder_new(TARGETS_BY_ID);
    g_autoptr(GHashTable) types = g_hash_table_new_full(NULL, NULL, NULL, g_free);
    struct gcsnap_reader reader = { .in = cursor_over(import->input->data, import->input->size),
                                    .heap = heap,
                                    .types = types };
    heap->info = (struct heap_info){
        .has_pins = true, .has_field_names = true, .has_contents = true, .has_slots = true
    };
    if (!read_header(&reader, error) ||
        !gcsnap_describe_moment(import->store, import->process, &reader.header, &heap->info, error))
        return false;
    heap_builder_add_spaces_of(heap, runtime_described("libgc"));
    if (!read_records(&reader, import->input, error))
        return false;
    if (!reader.ended && reader.object_count == 0)
        return FAIL(error, "the snapshot is cut short at byte %zu, before its first object",
                    reader.in.size);
    if (!reader.ended &&
        !heap_import_warn(import, heap, error,
                          "the snapshot is cut short at byte %zu: it holds %" PRIu64
                          " of its %" PRIu64 " objects",
                          reader.in.size, reader.object_count, reader.header.objects))
        return false;

    if (heap->details.offsets)
        heap->details.file = source_file_describe(import->input);
    /* A recorder's snapshot file does not last, so with --values the recording keeps a copy. */
    if (heap->details.offsets && import->keep_values) {
        heap->details.file.path = NULL;
        heap->details.copy = (struct heap_copy){ import->input->data, import->input->size };
    }

    g_autofree char *program = g_strndup(reader.header.program, sizeof reader.header.program);
    struct process_info process = { .pid = reader.header.pid, .name = program, .runtime = "libgc" };
    return import_warn_of_rest(import, reader.in.offset, error) &&
           heap_import_finish(import, &process, heap, error);
}

static bool recognise(const uint8_t *head, size_t size)
{
    return size >= strlen(SNAPSHOT_MAGIC) &&
           memcmp(head, SNAPSHOT_MAGIC, strlen(SNAPSHOT_MAGIC)) == 0;
}

const struct importer importer_gcsnap = { "libgc snapshot (.gcsnap)", recognise, run };
