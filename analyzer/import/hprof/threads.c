#include "analyzer/import/hprof/threads.h"

#include "analyzer/import/hprof/values.h"

#define FILTER_BITS 16

/* Values of the field java.lang.VirtualThread.state. */
enum { VIRTUAL_THREAD_NEW = 0, VIRTUAL_THREAD_TERMINATED = 99 };

/* The way from a thread to its name has up to three objects: the Thread, a String, and an array. */
struct trail {
    uint64_t id; /* of the next object, or 0 at the end */
    bool is_utf16, is_virtual;
    char *name;
};

/* Maps the next id of each trail to the offset of its record. The heap has no index yet, so this
 * goes through all ids, and a filter spares nearly all of them the look-up. */
static GHashTable *find_records(const struct heap_builder *heap, const struct trail *trails,
                                size_t count)
{
    g_autofree bool *may_be_wanted = g_new0(bool, 1 << FILTER_BITS);
    GHashTable *offsets = g_hash_table_new(NULL, NULL);
    for (const struct trail *trail = trails; trail < trails + count; trail++) {
        if (!trail->id)
            continue;
        may_be_wanted[hash_spread(trail->id) >> (64 - FILTER_BITS)] = true;
        g_hash_table_insert(offsets, GSIZE_TO_POINTER(trail->id), NULL);
    }
    const uint64_t *end = heap->ids + (g_hash_table_size(offsets) > 0 ? heap->node_count : 0);
    for (const uint64_t *id = heap->ids + 1; id < end; id++) {
        if (G_UNLIKELY(may_be_wanted[hash_spread(*id) >> (64 - FILTER_BITS)]) &&
            g_hash_table_contains(offsets, GSIZE_TO_POINTER(*id)))
            g_hash_table_insert(offsets, GSIZE_TO_POINTER(*id),
                                GSIZE_TO_POINTER(heap->details.offsets[id - heap->ids]));
    }
    return offsets;
}

/* Where a class's instances keep the way to a name. Offsets are HEAP_NONE for absent fields. */
struct name_fields {
    uint32_t next, coder;
    bool is_virtual_thread;
};

static const struct name_fields *fields_of(struct java_classes *classes, GHashTable *known,
                                           struct java_class *class)
{
    struct name_fields *fields = g_hash_table_lookup(known, class);
    if (fields)
        return fields;
    fields = g_new(struct name_fields, 1);
    *fields = (struct name_fields){
        .next =
            MIN(java_field_offset(classes, class, "java.lang.Thread", "name", HPROF_REFERENCE),
                java_field_offset(classes, class, "java.lang.String", "value", HPROF_REFERENCE)),
        .coder = java_field_offset(classes, class, "java.lang.String", "coder", HPROF_BYTE),
        .is_virtual_thread = java_class_extends(classes, class, "java.lang.BaseVirtualThread"),
    };
    g_hash_table_insert(known, class, fields);
    return fields;
}

/* The record has been read once already, so it is whole, and its class is prepared. */
static void follow(struct java_classes *classes, GHashTable *known_fields, struct trail *trail,
                   size_t offset)
{
    const struct input *input = classes->file->input;
    unsigned id_bytes = classes->file->id_bytes;
    struct cursor in = { .data = input->data, .offset = offset, .size = input->size };
    uint8_t tag = offset ? cursor_u8(&in) : 0;
    cursor_take(&in, id_bytes + sizeof(uint32_t)); /* its id and its allocation's stack */
    trail->id = 0;
    if (tag == TAG_PRIMITIVE_ARRAY) {
        uint32_t length = cursor_be32(&in);
        unsigned element = cursor_u8(&in);
        if (element == HPROF_BYTE || element == HPROF_CHAR)
            trail->name = java_text(in.data + in.offset, length, element, trail->is_utf16);
    } else if (tag == TAG_INSTANCE) {
        struct java_class *class = java_class_by_id(classes, hprof_id(&in, id_bytes));
        const struct name_fields *fields = fields_of(classes, known_fields, class);
        cursor_be32(&in); /* the length of its values */
        trail->is_virtual |= fields->is_virtual_thread;
        trail->is_utf16 =
            fields->coder != HEAP_NONE && in.data[in.offset + fields->coder] == JAVA_CODER_UTF16;
        if (fields->next != HEAP_NONE && cursor_take(&in, fields->next))
            trail->id = hprof_id(&in, id_bytes);
    }
}

/* JDK 19 to 21 list no virtual thread that is not mounted (JDK-8299426). This adds those that have
 * started and not ended, which are the ones that later JDKs list, but without a stack. */
static void add_unlisted_virtual_threads(struct java_classes *classes, GArray *threads)
{
    static const char name[] = "java.lang.VirtualThread";
    const struct java_class *class = java_class_by_name(classes, name);
    if (!class || !class->prepared)
        return;
    uint32_t state_offset = java_field_offset(classes, class, name, "state", HPROF_INT);
    if (state_offset == HEAP_NONE)
        return;
    g_autoptr(GHashTable) listed = g_hash_table_new(NULL, NULL);
    for (unsigned i = 0; i < threads->len; i++)
        g_hash_table_add(listed,
                         GSIZE_TO_POINTER(g_array_index(threads, struct listed_thread, i).id));

    const struct heap_builder *heap = classes->heap;
    const struct input *input = classes->file->input;
    /* An instance record has a tag, two ids and two 4-byte numbers before its values. */
    size_t head_bytes = 1 + 2 * (classes->file->id_bytes + sizeof(uint32_t));
    for (size_t node = 1; node < heap->node_count; node++) {
        if (heap->types[node] != class->type ||
            !g_hash_table_add(listed, GSIZE_TO_POINTER(heap->ids[node])))
            continue;
        struct cursor in = cursor_over(input->data, input->size);
        cursor_take(&in, heap->details.offsets[node] + head_bytes + state_offset);
        uint32_t state = cursor_be32(&in);
        struct listed_thread thread = { .id = heap->ids[node], .stack = HEAP_NONE };
        if (state != VIRTUAL_THREAD_NEW && state != VIRTUAL_THREAD_TERMINATED)
            g_array_append_val(threads, thread);
    }
}

void java_add_threads(struct java_classes *classes, GArray *threads)
{
    add_unlisted_virtual_threads(classes, threads);
    if (threads->len == 0)
        return;
    g_autofree struct trail *trails = g_new0(struct trail, threads->len);
    g_autoptr(GHashTable) known_fields = g_hash_table_new_full(NULL, NULL, NULL, g_free);
    for (unsigned i = 0; i < threads->len; i++)
        trails[i].id = g_array_index(threads, struct listed_thread, i).id;

    for (int step = 0; step < 3; step++) {
        g_autoptr(GHashTable) offsets = find_records(classes->heap, trails, threads->len);
        for (struct trail *trail = trails; trail < trails + threads->len; trail++)
            follow(classes, known_fields, trail,
                   GPOINTER_TO_SIZE(g_hash_table_lookup(offsets, GSIZE_TO_POINTER(trail->id))));
    }

    for (unsigned i = 0; i < threads->len; i++) {
        struct listed_thread thread = g_array_index(threads, struct listed_thread, i);
        thread.name = trails[i].name;
        thread.is_virtual = trails[i].is_virtual;
        heap_details_add_thread(&classes->heap->details, thread);
        g_free(trails[i].name);
    }
}
