#include "analyzer/import/hprof/stacks.h"

struct known_stack {
    uint32_t number, first_frame, depth;
};

struct java_stacks {
    const struct hprof_file *file;
    struct heap_details *details;
    GHashTable *by_serial;
    GHashTable *by_frames; /* from the frames' records, as GBytes; it owns the known stacks */
};

struct java_stacks *java_stacks_new(const struct hprof_file *file, struct heap_builder *heap)
{
    struct java_stacks *stacks = g_new(struct java_stacks, 1);
    *stacks = (struct java_stacks){
        .file = file,
        .details = &heap->details,
        .by_serial = g_hash_table_new(NULL, NULL),
        .by_frames = g_hash_table_new_full(g_bytes_hash, g_bytes_equal,
                                           (GDestroyNotify)g_bytes_unref, g_free),
    };
    return stacks;
}

void java_stacks_free(struct java_stacks *stacks)
{
    g_hash_table_unref(stacks->by_serial);
    g_hash_table_unref(stacks->by_frames);
    g_free(stacks);
}

static void clear_frame(void *pointer)
{
    struct heap_frame *frame = pointer;
    g_free((char *)frame->function);
    g_free((char *)frame->file);
}

static struct known_stack *add_stack(struct java_stacks *stacks, const struct hprof_frame *records,
                                     uint32_t depth)
{
    g_autoptr(GArray) frames = g_array_sized_new(false, false, sizeof(struct heap_frame), depth);
    g_array_set_clear_func(frames, clear_frame);
    for (uint32_t i = 0; i < depth; i++) {
        const struct hprof_frame *record = &records[i];
        g_autofree char *class = hprof_class_name_by_serial(stacks->file, record->class_serial);
        g_autofree char *method = hprof_string(stacks->file, record->method_id);
        char *file = hprof_string(stacks->file, record->file_id);
        if (g_strcmp0(file, "") == 0 || g_strcmp0(file, "Unknown Source") == 0)
            g_clear_pointer(&file, g_free);
        struct heap_frame frame = {
            .function = class && method ? g_strconcat(class, ".", method, NULL) : NULL,
            .file = file,
            .line = MAX(record->line, 0), /* a negative one marks a native or compiled method */
        };
        g_array_append_val(frames, frame);
    }
    struct known_stack known = { .first_frame = stacks->details->frames->len, .depth = depth };
    known.number = heap_details_add_stack(stacks->details, (void *)frames->data, depth);
    return g_memdup2(&known, sizeof known);
}

static struct known_stack *find_or_add(struct java_stacks *stacks, uint32_t serial)
{
    GArray *records = hprof_trace(stacks->file, serial);
    if (!records)
        return NULL;
    uint32_t depth = records->len;
    g_autoptr(GBytes) key =
        g_bytes_new_take(g_array_free(records, false), depth * sizeof(struct hprof_frame));
    struct known_stack *known = g_hash_table_lookup(stacks->by_frames, key);
    if (!known) {
        known = add_stack(stacks, g_bytes_get_data(key, NULL), depth);
        g_hash_table_insert(stacks->by_frames, g_bytes_ref(key), known);
    }
    g_hash_table_insert(stacks->by_serial, GUINT_TO_POINTER(serial), known);
    return known;
}

struct java_stack java_stack_of_trace(struct java_stacks *stacks, uint32_t serial)
{
    const struct known_stack *known =
        g_hash_table_lookup(stacks->by_serial, GUINT_TO_POINTER(serial));
    if (!known)
        known = find_or_add(stacks, serial);
    if (!known || known->depth == 0)
        return (struct java_stack){ .number = known ? known->number : HEAP_NONE };
    return (struct java_stack){ known->number, known->depth,
                                &g_array_index(stacks->details->frames, struct listed_frame,
                                               known->first_frame) };
}
