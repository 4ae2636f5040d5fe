#include "analyzer/model/heap/builder.h"

#define FIRST_CAPACITY 1024
#define SMALL_CAPACITY (1 << 19)

/* An array counts as sparse from this length, if at most half of it is used. */
#define SPARSE_MIN_LENGTH 8

struct heap_builder *heap_builder_new(enum heap_targets targets_are)
{
    struct heap_builder *heap = g_new0(struct heap_builder, 1);
    heap->targets_are = targets_are;
    heap->huge_sizes = g_array_new(false, false, sizeof(uint64_t));
    heap->late_edges = g_array_new(false, false, sizeof(struct late_edge));
    heap->contents = g_array_new(false, false, sizeof(struct heap_contents));
    heap->slots = g_array_new(false, false, sizeof(struct heap_slots));
    heap->sites = g_array_new(false, false, sizeof(struct heap_site));
    heap->segments = g_array_new(false, false, sizeof(struct heap_segment));
    heap->type_list = g_array_new(false, false, sizeof(struct heap_type));
    heap->anchors = g_array_new(false, false, sizeof(struct type_anchor));
    heap->label_list = g_array_new(false, false, sizeof(struct heap_label));
    for (int link = 0; link < LINK_COUNT; link++)
        heap->label_numbers[link] = g_hash_table_new(g_str_hash, g_str_equal);
    heap_details_init(&heap->details);
    heap->texts = g_string_chunk_new(1 << 16);

    heap_builder_label(heap, NULL, LINK_FIELD); /* LABEL_UNNAMED, and the others in order */
    heap_builder_label(heap, "[]", LINK_FIELD);
    heap_builder_label(heap, "<class>", LINK_CLASS);
    heap_builder_label(heap, "*", LINK_FIELD);
    struct heap_type root = { .name = "(roots)", .kind = KIND_GROUP, .library = true };
    heap_builder_add_object(heap, 0, heap_builder_add_type(heap, &root), 0, 0);
    return heap;
}

void heap_builder_free(struct heap_builder *heap)
{
    if (!heap)
        return;
    void *flats[] = { heap->ids,    heap->types,   heap->sizes, heap->first_edges,
                      heap->states, heap->targets, heap->labels };
    for (size_t i = 0; i < G_N_ELEMENTS(flats); i++)
        flat_free(flats[i]);
    GArray *arrays[] = { heap->huge_sizes, heap->late_edges, heap->contents,
                         heap->slots,      heap->sites,      heap->segments,
                         heap->type_list,  heap->anchors,    heap->label_list };
    for (size_t i = 0; i < G_N_ELEMENTS(arrays); i++)
        g_array_unref(arrays[i]);
    for (int link = 0; link < LINK_COUNT; link++)
        g_hash_table_unref(heap->label_numbers[link]);
    heap_details_clear(&heap->details);
    g_string_chunk_free(heap->texts);
    g_free(heap);
    flat_release_kept();
}

static const char *keep_text(struct heap_builder *heap, const char *text)
{
    return text ? g_string_chunk_insert(heap->texts, text) : NULL;
}

uint32_t heap_builder_add_type(struct heap_builder *heap, const struct heap_type *type)
{
    if (heap->type_list->len == HEAP_MAX_TYPES) {
        heap->passed_limit = "10,000,000 types";
        return HEAP_MAX_TYPES - 1;
    }
    uint32_t number = heap->type_list->len;
    g_array_set_size(heap->type_list, number + 1);
    heap_builder_describe_type(heap, number, type);
    return number;
}

void heap_builder_describe_type(struct heap_builder *heap, uint32_t number,
                                const struct heap_type *type)
{
    struct heap_type *kept = &g_array_index(heap->type_list, struct heap_type, number);
    *kept = *type;
    kept->name = type->name && *type->name ? keep_text(heap, type->name) : "(unnamed)";
    kept->title = keep_text(heap, type->title);
    kept->weight = type->weight > 0 ? type->weight : 1;
}

void heap_builder_anchor_type(struct heap_builder *heap, uint32_t type, uint64_t target)
{
    struct type_anchor anchor = { .target = target, .type = type };
    g_array_append_val(heap->anchors, anchor);
}

uint32_t heap_builder_label(struct heap_builder *heap, const char *name, enum heap_link link)
{
    void *number;
    if (g_hash_table_lookup_extended(heap->label_numbers[link], name ? name : "", NULL, &number))
        return GPOINTER_TO_UINT(number);
    if (heap->label_list->len == HEAP_MAX_LABELS) {
        heap->passed_limit = "536,870,912 names of references";
        return LABEL_UNNAMED;
    }

    struct heap_label label = { .name = name && *name ? keep_text(heap, name) : NULL,
                                .link = link };
    g_hash_table_insert(heap->label_numbers[link], (char *)(label.name ? label.name : ""),
                        GUINT_TO_POINTER(heap->label_list->len));
    g_array_append_val(heap->label_list, label);
    return heap->label_list->len - 1;
}

void heap_builder_add_root(struct heap_builder *heap, uint64_t target, uint32_t label)
{
    struct late_edge edge = { .target = target, .label = label, .is_root = true };
    g_array_append_val(heap->late_edges, edge);
}

void heap_builder_add_late_reference(struct heap_builder *heap, uint64_t source, uint64_t target,
                                     uint32_t label)
{
    struct late_edge edge = { .source = source, .target = target, .label = label };
    g_array_append_val(heap->late_edges, edge);
}

void heap_builder_note_contents(struct heap_builder *heap, uint32_t node, uint64_t hash)
{
    struct heap_contents contents = { .hash = hash, .node = node };
    g_array_append_val(heap->contents, contents);
}

void heap_builder_note_slots(struct heap_builder *heap, uint32_t node, uint64_t length,
                             uint64_t used, unsigned slot_bytes)
{
    if (length < SPARSE_MIN_LENGTH || used > length / 2)
        return;
    struct heap_slots slots = { node, slot_bytes, length, used };
    g_array_append_val(heap->slots, slots);
}

void heap_builder_note_site(struct heap_builder *heap, uint32_t node, uint32_t stack)
{
    struct heap_site site = { node, stack };
    g_array_append_val(heap->sites, site);
}

unsigned heap_builder_add_space(struct heap_builder *heap, const char *name, enum space_role role)
{
    for (unsigned number = HEAP_FIRST_SPACE; number < HEAP_MAX_SPACES; number++) {
        if (!heap->info.spaces[number].name) {
            heap->info.spaces[number] = (struct heap_space){ keep_text(heap, name), role };
            heap->info.has_generations = true;
            return number;
        }
    }
    return 0;
}

void heap_builder_add_spaces_of(struct heap_builder *heap,
                                const struct runtime_description *runtime)
{
    for (const struct space_description *space = runtime->spaces; space && space->name; space++)
        heap_builder_add_space(heap, space->name, space->role);
}

void heap_builder_add_segment(struct heap_builder *heap, struct heap_segment segment)
{
    g_array_append_val(heap->segments, segment);
}

/* Arrays grow in small steps, and are always one step longer than their capacity: that part is
 * made ready in the background while the importer fills the rest. */
static size_t next_step(size_t capacity)
{
    return capacity + capacity / (capacity < SMALL_CAPACITY ? 1 : 8) + FIRST_CAPACITY;
}

#define RESIZE(array, capacity, reserved) (FLAT_RESIZE(array, reserved), FLAT_WARM(array, capacity))

static void resize_nodes(struct heap_builder *heap, size_t capacity, size_t reserved)
{
    heap->node_capacity = capacity;
    RESIZE(heap->ids, capacity, reserved);
    RESIZE(heap->types, capacity, reserved);
    RESIZE(heap->sizes, capacity, reserved);
    RESIZE(heap->first_edges, capacity, reserved + 1);
    RESIZE(heap->states, capacity, reserved);
    if (heap->details.offsets)
        RESIZE(heap->details.offsets, capacity, reserved);
}

void heap_builder_keep_offsets(struct heap_builder *heap)
{
    heap->details.offsets = FLAT_NEW(uint64_t, heap->node_capacity);
    heap->details.offsets[HEAP_ROOT] = 0;
}

static void resize_edges(struct heap_builder *heap, size_t capacity, size_t reserved)
{
    heap->edge_capacity = capacity;
    RESIZE(heap->targets, capacity, reserved);
    RESIZE(heap->labels, capacity, reserved);
}

void heap_builder_fit(struct heap_builder *heap)
{
    resize_nodes(heap, heap->node_count, heap->node_count);
    resize_edges(heap, heap->edge_count, heap->edge_count);
}

bool heap_builder_grow_nodes(struct heap_builder *heap)
{
    if (heap->node_capacity > HEAP_MAX_OBJECTS) {
        heap->passed_limit = "2,000,000,000 objects";
        return false;
    }
    size_t capacity = MIN(next_step(heap->node_capacity), (size_t)HEAP_MAX_OBJECTS + 1);
    resize_nodes(heap, capacity, next_step(capacity));
    return true;
}

bool heap_builder_grow_edges(struct heap_builder *heap)
{
    if (heap->edge_capacity == HEAP_MAX_REFERENCES) {
        heap->passed_limit = "4,000,000,000 references";
        return false;
    }
    size_t capacity = MIN(next_step(heap->edge_capacity), HEAP_MAX_REFERENCES);
    resize_edges(heap, capacity, next_step(capacity));
    return true;
}

uint32_t heap_builder_huge_size(struct heap_builder *heap, uint64_t bytes)
{
    /* Together with the limit on objects, this keeps every sum of sizes below 2^63. */
    if (bytes > HEAP_MAX_OBJECT_BYTES || heap->huge_sizes->len == 1 << 18) {
        heap->passed_limit = "16 TB in one object, or 262,144 objects of over 2 GB";
        return 0;
    }
    g_array_append_val(heap->huge_sizes, bytes);
    return SIZE_IS_HUGE | (heap->huge_sizes->len - 1);
}
