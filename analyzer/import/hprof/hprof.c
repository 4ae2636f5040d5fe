/* Java heap dumps: the records inside the heap segments, read in one pass. */
#include <xxhash.h>

#include "analyzer/import/heap_import.h"
#include "analyzer/import/hprof/omitted_roots.h"
#include "analyzer/import/hprof/roots.h"
#include "analyzer/import/hprof/sizes.h"
#include "analyzer/import/hprof/values.h"
#include "analyzer/import/source_file.h"

struct hprof_reader {
    struct import *import;
    const struct hprof_file *file;
    struct heap_builder *heap;
    struct java_classes *classes;
    struct java_roots roots;
    struct java_values *values; /* NULL unless asked for */
    struct read_pace pace;
    GArray *waiting; /* offsets of instances that came before their classes */
    bool is_retry;
    size_t classless_count, shortened_count;
    size_t first_damage_at, damage_count; /* of records that could not be understood */
};

/* Each of these reads a record after its tag. It is false if the record is malformed, and adds
 * nothing if the cursor overruns. `id_bytes` is a constant where they are inlined. */
#define RECORD_READER static inline __attribute__((always_inline)) bool

/* HotSpot drops the end of an array that a record's 32-bit length cannot cover. */
static inline bool was_shortened(uint32_t length, unsigned element_bytes, unsigned head_bytes)
{
    return (length + UINT64_C(1)) * element_bytes > UINT32_MAX - head_bytes;
}

static inline uint64_t id_at(const uint8_t *bytes, unsigned id_bytes)
{
    struct cursor in = cursor_over(bytes, id_bytes);
    return hprof_id(&in, id_bytes);
}

/* `start` is where the record goes on after its tag. */
static inline uint32_t add_object(struct hprof_reader *reader, size_t start, uint64_t id,
                                  uint32_t type, uint32_t length, uint32_t reference_count)
{
    uint32_t node = heap_builder_add_object(reader->heap, id, type, length, reference_count);
    reader->heap->details.offsets[node] = start - 1;
    return node;
}

RECORD_READER read_instance(struct hprof_reader *reader, struct cursor *in, unsigned id_bytes)
{
    size_t start = in->offset;
    uint64_t id = hprof_id(in, id_bytes);
    cursor_be32(in); /* stack */
    uint64_t class_id = hprof_id(in, id_bytes);
    uint32_t value_bytes = cursor_be32(in);
    const uint8_t *values = cursor_take(in, value_bytes);
    if (in->overrun)
        return true;

    struct java_class *class = java_class_by_id(reader->classes, class_id);
    if (G_UNLIKELY(!class->prepared) && !java_class_prepare(reader->classes, class)) {
        if (reader->is_retry)
            reader->classless_count++;
        else
            g_array_append_val(reader->waiting, start);
        return true;
    }
    if (value_bytes < class->value_bytes)
        return false;

    uint32_t count = 0;
    for (uint32_t i = 0; i < class->reference_count; i++) {
        uint64_t target = id_at(values + class->references[i].offset, id_bytes);
        if (target) {
            heap_builder_add_reference(reader->heap, target, class->references[i].label);
            count++;
        }
    }
    uint32_t length = 0;
    if (G_UNLIKELY(class->length_offset != HEAP_NONE))
        length = id_at(values + class->length_offset, sizeof length) & INT32_MAX;
    add_object(reader, start, id, class->type, length, count);
    if (G_UNLIKELY(reader->values))
        java_values_note_instance(reader->values, class, cursor_over(values, value_bytes));
    return true;
}

RECORD_READER read_object_array(struct hprof_reader *reader, struct cursor *in, unsigned id_bytes)
{
    size_t start = in->offset;
    uint64_t id = hprof_id(in, id_bytes);
    cursor_be32(in);
    uint32_t length = cursor_be32(in), count = 0;
    uint64_t class_id = hprof_id(in, id_bytes);
    const uint8_t *elements = cursor_take_array(in, length, id_bytes);
    if (in->overrun || length > INT32_MAX)
        return in->overrun;

    reader->shortened_count += was_shortened(length, id_bytes, 9 + 2 * id_bytes);
    for (size_t i = 0; i < length; i++) {
        uint64_t target = id_at(elements + i * id_bytes, id_bytes);
        if (target) {
            heap_builder_add_reference(reader->heap, target, label_for_element(i));
            count++;
        }
    }
    uint32_t type = java_class_by_id(reader->classes, class_id)->type;
    g_array_index(reader->classes->types, struct java_type, type).form = JAVA_ARRAY;
    uint32_t node = add_object(reader, start, id, type, length, count);
    heap_builder_note_slots(reader->heap, node, length, count, 0);
    return true;
}

RECORD_READER read_primitive_array(struct hprof_reader *reader, struct cursor *in,
                                   unsigned id_bytes, bool has_data)
{
    size_t start = in->offset;
    uint64_t id = hprof_id(in, id_bytes);
    cursor_be32(in);
    uint32_t length = cursor_be32(in);
    unsigned element = cursor_u8(in), element_bytes = hprof_value_bytes(element, 0);
    const uint8_t *data = cursor_take_array(in, has_data ? length : 0, element_bytes);
    if (in->overrun || length > INT32_MAX || !element_bytes)
        return in->overrun;

    reader->shortened_count += has_data && was_shortened(length, element_bytes, 10 + id_bytes);
    uint32_t node =
        add_object(reader, start, id, reader->classes->primitive_array_types[element], length, 0);
    if (has_data && (element == HPROF_BYTE || element == HPROF_CHAR)) {
        heap_builder_note_contents(reader->heap, node,
                                   XXH3_64bits(data, (size_t)length * element_bytes));
        if (G_UNLIKELY(reader->values))
            java_values_note_array(reader->values, id, element, data, length);
    }
    return true;
}

/* Gets a copy of the cursor, so that the original can stay in registers. */
static bool read_rare_record(struct hprof_reader *reader, uint8_t tag, struct cursor *in)
{
    switch (tag) {
    case TAG_CLASS:
        return java_class_read(reader->classes, in);
    case TAG_ARRAY_WITHOUT_DATA:
        return reader->file->from_android &&
               read_primitive_array(reader, in, reader->file->id_bytes, false);
    case TAG_HEAP_NAME:
        cursor_take(in, sizeof(uint32_t) + reader->file->id_bytes);
        return true;
    default:
        return java_root_read(&reader->roots, tag, in);
    }
}

RECORD_READER read_record(struct hprof_reader *reader, struct cursor *in, unsigned id_bytes)
{
    uint8_t tag = cursor_u8(in);
    if (tag == TAG_INSTANCE)
        return read_instance(reader, in, id_bytes);
    if (tag == TAG_PRIMITIVE_ARRAY)
        return read_primitive_array(reader, in, id_bytes, true);
    if (tag == TAG_OBJECT_ARRAY)
        return read_object_array(reader, in, id_bytes);
    struct cursor copy = *in;
    bool ok = read_rare_record(reader, tag, &copy);
    *in = copy;
    return ok;
}

static void note_damage(struct hprof_reader *reader, size_t offset)
{
    if (reader->damage_count++ == 0)
        reader->first_damage_at = offset;
}

/* Records have no length, so after a bad one the next that can be found is in the next segment. */
static void read_segment(struct hprof_reader *reader, const struct hprof_segment *segment)
{
    struct cursor in = segment->body;
    bool has_long_ids = reader->file->id_bytes == 8;
    while (cursor_left(&in) > 0) {
        size_t start = in.offset;
        bool is_valid = has_long_ids ? read_record(reader, &in, 8) : read_record(reader, &in, 4);
        if (!is_valid || (in.overrun && !segment->cut)) {
            note_damage(reader, start);
            return;
        }
        read_pace_note(&reader->pace, in.offset);
    }
}

static void read_waiting(struct hprof_reader *reader)
{
    const struct input *input = reader->file->input;
    reader->is_retry = true;
    for (unsigned i = 0; i < reader->waiting->len; i++) {
        size_t start = g_array_index(reader->waiting, size_t, i);
        struct cursor in = { .data = input->data, .offset = start, .size = input->size };
        if (!read_instance(reader, &in, reader->file->id_bytes))
            note_damage(reader, start - 1);
        read_pace_note(&reader->pace, start);
    }
}

/* The boot loader is no Java object, but classes name it as their loader, with the id 0. */
static void add_boot_loader(struct hprof_reader *reader)
{
    struct java_class *class = java_class_by_name(reader->classes, "java.lang.ClassLoader");
    if (class && (class->prepared || java_class_prepare(reader->classes, class))) {
        uint32_t node = heap_builder_add_object(reader->heap, 0, class->type, 0, 0);
        reader->heap->details.offsets[node] = 0;
    }
}

static bool warn_if_partial(struct hprof_reader *reader, bool is_cut, GError **error)
{
    struct import *import = reader->import;
    if (reader->heap->node_count == 1 && reader->damage_count)
        return FAIL(error,
                    "the dump is damaged: the record at byte %zu makes no sense, and no "
                    "object could be read",
                    reader->first_damage_at);
    if (reader->heap->node_count == 1)
        return FAIL(error, "the file ends at byte %zu with no object in it", import->input->size);
    return (!is_cut || heap_import_warn(import, reader->heap, error,
                                        "the dump is cut short at byte %zu, after %zu objects: "
                                        "the rest are missing, and perhaps some roots",
                                        import->input->size, reader->heap->node_count - 1)) &&
           (!reader->damage_count ||
            heap_import_warn(import, reader->heap, error,
                             "the record at byte %zu is damaged or of an unknown kind, so the rest "
                             "of its heap segment is missing (such records in all: %zu)",
                             reader->first_damage_at, reader->damage_count)) &&
           (!reader->classless_count ||
            heap_import_warn(import, reader->heap, error,
                             "%zu objects are missing, because the dump lacks their classes",
                             reader->classless_count));
}

static bool warn_if_vague(const struct hprof_reader *reader, GError **error)
{
    const struct import *import = reader->import;
    size_t nameless_count = reader->classes->nameless_count;
    return (!reader->shortened_count ||
            catalog_warn(
                import->store, import->process, true, error,
                "the JVM wrote only the first 4 GB of %zu arrays, so they count for too little",
                reader->shortened_count)) &&
           (!nameless_count ||
            catalog_warn(import->store, import->process, true, error,
                         "the dump lacks the names of %zu classes", nameless_count));
}

/* Reads one dump, from segment `*next` on. */
static bool read_dump(struct hprof_reader *reader, unsigned *next, GError **error)
{
    const GArray *segments = reader->file->segments;
    for (bool ended = false; !ended; ++*next) {
        const struct hprof_segment *segment = &g_array_index(segments, struct hprof_segment, *next);
        read_segment(reader, segment);
        ended = segment->ends_dump;
    }
    read_waiting(reader);
    if (!warn_if_partial(reader, reader->file->cut && *next == segments->len, error) ||
        !warn_if_vague(reader, error))
        return false;
    add_boot_loader(reader);
    java_roots_finish(&reader->roots);
    java_classes_finish(reader->classes);
    java_set_sizes(reader->classes);
    return true;
}

static bool import_dump(struct import *import, const struct hprof_file *file,
                        struct heap_file source, unsigned *next, GError **error)
{
    g_autoptr(HeapBuilder) heap = heap_builder_new(TARGETS_BY_ID);
    g_autoptr(JavaClasses) classes = java_classes_new(file, heap);
    g_autoptr(JavaValues) values = import->keep_values ? java_values_new(classes) : NULL;
    struct hprof_reader reader = {
        .import = import,
        .file = file,
        .heap = heap,
        .classes = classes,
        .values = values,
        .pace = read_pace_begin(import->input),
        .waiting = g_array_new(false, false, sizeof(size_t)),
    };
    heap->info = (struct heap_info){ .unix_ns = (int64_t)(file->unix_ms * 1000000),
                                     .has_field_names = true,
                                     .has_contents = true,
                                     .has_slots = true };
    heap->omitted_roots = &java_omitted_roots;
    heap->details.file = source;
    heap->details.has_numbered_labels = true;
    heap_builder_keep_offsets(heap);
    java_roots_init(&reader.roots, classes);
    bool ok = read_dump(&reader, next, error);
    java_roots_clear(&reader.roots);
    g_array_unref(reader.waiting);
    return ok &&
           heap_import_finish(import, &(struct process_info){ .runtime = "java" }, heap, error);
}

static bool run(struct import *import, GError **error)
{
    struct hprof_file file;
    bool ok = hprof_file_read(&file, import->input, error);
    struct heap_file source = ok ? source_file_describe(import->input) : (struct heap_file){ 0 };
    for (unsigned next = 0; ok && next < file.segments->len;)
        ok = import_dump(import, &file, source, &next, error);
    hprof_file_clear(&file);
    return ok;
}

const struct importer importer_hprof = { "Java heap dump (.hprof)", hprof_recognise, run };
