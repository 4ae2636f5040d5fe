/* Collects a heap from an importer, in whatever order its format has it.
 *
 *     g_autoptr(HeapBuilder) heap = heap_builder_new(TARGETS_BY_ID);
 *     uint32_t type = heap_builder_add_type(heap, &(struct heap_type){ .name = "Node" });
 *     heap_builder_add_reference(heap, 0x2000, heap_builder_label(heap, "next", LINK_FIELD));
 *     heap_builder_add_object(heap, 0x1000, type, 24, 1);
 *     heap_builder_add_root(heap, 0x1000, heap_builder_label(heap, "head", LINK_STATIC));
 *     return heap_save(store, process, heap, error);      // analyzer/store/heap/save.h
 *
 * Objects and references are two sequences, and each object owns the next `reference_count`
 * references, whether they were added before it or after. References to objects that never
 * arrive are dropped. No call fails: one that passes a limit is reported when the heap is saved. */
#pragma once

#include "analyzer/base/error.h"
#include "analyzer/model/heap/details.h"
#include "analyzer/model/heap/flat.h"
#include "analyzer/model/heap/terms.h"

enum heap_targets {
    TARGETS_BY_ID,
    TARGETS_BY_NODE, /* by the number that heap_builder_add_object gave or will give: 1, 2... */
};

/* A size with this bit is a position in `huge_sizes`. */
#define SIZE_IS_HUGE 0x80000000u

struct heap_contents {
    uint64_t hash;
    uint32_t node;
    uint32_t group; /* of equal ones, from 1; 0 if it is the only one */
};

struct heap_slots {
    uint32_t node, slot_bytes;
    uint64_t length, used;
};

struct heap_site {
    uint32_t node, stack;
};

/* A range of addresses that the runtime keeps objects in. */
struct heap_segment {
    uint64_t address, bytes;
    const char *space; /* the source's own name for it; it must last as long as the builder */
};

struct late_edge {
    uint64_t source, target;
    uint32_t label;
    bool is_root;
};

struct type_anchor {
    uint64_t target;
    uint32_t type;
};

/* Describes a format that never lists some of the roots; see orphans.h. Each member is a list of
 * patterns for type names, as names_match takes them. */
struct omitted_roots {
    const char *const *temporaries;  /* one that nothing refers to shows that there is garbage */
    const char *const *fillers;      /* the collector writes these over free space */
    const char *const *always_alive; /* held by such a root even where there is garbage */
    const char *const *stacks;       /* objects in which the stack of a waiting thread is kept */
    const char *const *stack_owners; /* those threads, which are roots if their stacks are listed */
};

/* Importers set the first six fields. One that learns types, sizes or labels only after the
 * objects may rewrite those arrays in place. */
struct heap_builder {
    struct heap_info info;
    struct heap_details details;
    /* Owners may be missing, so what nothing reaches gets a LINK_UNKNOWN root, and is counted. */
    bool lacks_roots;
    const struct omitted_roots *omitted_roots; /* or NULL */
    /* Set only if the user asked for values. Returns the text of an object given to
     * heap_builder_note_contents, as a new string, or NULL. `index` counts those calls from 0. */
    char *(*read_value)(void *context, size_t index);
    void *value_context;

    /* After saving: whether orphans were counted although they may well be garbage. */
    bool may_count_garbage;

    enum heap_targets targets_are;
    const char *passed_limit;
    size_t node_count, node_capacity;
    uint64_t *ids;
    uint32_t *types, *sizes, *first_edges;
    uint8_t *states;
    uint64_t claimed_edges;
    size_t edge_count, edge_capacity;
    uint64_t *targets;
    uint32_t *labels;
    GArray *huge_sizes, *late_edges, *contents, *slots, *sites, *segments;
    GArray *type_list, *anchors, *label_list;
    GHashTable *label_numbers[LINK_COUNT];
    GStringChunk *texts;
};

struct heap_builder *heap_builder_new(enum heap_targets targets_are);
void heap_builder_free(struct heap_builder *heap);

/* Texts are copied. A type may be added with a NULL name, and described when that is known. */
uint32_t heap_builder_add_type(struct heap_builder *heap, const struct heap_type *type);
void heap_builder_describe_type(struct heap_builder *heap, uint32_t number,
                                const struct heap_type *type);

/* Every object of the type keeps `target` alive, as a Java object does its class. */
void heap_builder_anchor_type(struct heap_builder *heap, uint32_t type, uint64_t target);

/* The number of a name and kind; equal ones share it. It costs a hash look-up, so keep it. */
uint32_t heap_builder_label(struct heap_builder *heap, const char *name, enum heap_link link);

void heap_builder_add_root(struct heap_builder *heap, uint64_t target, uint32_t label);

/* A reference outside the sequence, as from a dependent handle's key to its value. If `source`
 * never arrives, it is a root. */
void heap_builder_add_late_reference(struct heap_builder *heap, uint64_t source, uint64_t target,
                                     uint32_t label);

/* Objects of one type and size that have the same hash are taken to be equal. No hash is stored. */
void heap_builder_note_contents(struct heap_builder *heap, uint32_t node, uint64_t hash);

/* An array of `length` references, `used` of them not null. */
void heap_builder_note_slots(struct heap_builder *heap, uint32_t node, uint64_t length,
                             uint64_t used, unsigned slot_bytes);

/* Where a sampled object was allocated: the id of a stack in its process's timeline. */
void heap_builder_note_site(struct heap_builder *heap, uint32_t node, uint32_t stack);

/* Declares the spaces in the runtime's description. They get numbers in that order, from
 * HEAP_FIRST_SPACE on. Call it after setting `info`, and before declaring any other space. */
void heap_builder_add_spaces_of(struct heap_builder *heap,
                                const struct runtime_description *runtime);

/* Declares a space that the source names, and returns its number, or 0 if there are too many. */
unsigned heap_builder_add_space(struct heap_builder *heap, const char *name, enum space_role role);

void heap_builder_add_segment(struct heap_builder *heap, struct heap_segment segment);

/* Makes `details.offsets` grow with the objects. Call it before adding the first, and then set the
 * offset of each. */
void heap_builder_keep_offsets(struct heap_builder *heap);

/* Gives back the room that was not needed. */
void heap_builder_fit(struct heap_builder *heap);

/* Both are false at a limit. */
bool heap_builder_grow_nodes(struct heap_builder *heap);
bool heap_builder_grow_edges(struct heap_builder *heap);
uint32_t heap_builder_huge_size(struct heap_builder *heap, uint64_t bytes);

static inline void heap_builder_set_size(struct heap_builder *heap, uint32_t node, uint64_t bytes)
{
    heap->sizes[node] =
        G_LIKELY(bytes < SIZE_IS_HUGE) ? (uint32_t)bytes : heap_builder_huge_size(heap, bytes);
}

/* Returns the object's node. */
static inline uint32_t heap_builder_add_object(struct heap_builder *heap, uint64_t id,
                                               uint32_t type, uint64_t bytes,
                                               uint32_t reference_count)
{
    if (G_UNLIKELY(heap->node_count == heap->node_capacity) && !heap_builder_grow_nodes(heap))
        return (uint32_t)heap->node_count - 1;
    uint32_t node = (uint32_t)heap->node_count++;
    heap->ids[node] = id;
    heap->types[node] = type;
    heap->states[node] = 0;
    heap->first_edges[node] = (uint32_t)MIN(heap->claimed_edges, HEAP_MAX_REFERENCES);
    heap->claimed_edges += reference_count;
    heap_builder_set_size(heap, node, bytes);
    return node;
}

static inline void heap_builder_add_reference(struct heap_builder *heap, uint64_t target,
                                              uint32_t label)
{
    if (G_UNLIKELY(heap->edge_count == heap->edge_capacity) && !heap_builder_grow_edges(heap))
        return;
    heap->targets[heap->edge_count] = target;
    heap->labels[heap->edge_count++] = label;
}

/* The target of a LINK_PINNING or LINK_CONSERVATIVE root is pinned without being told. */
static inline void heap_builder_place(struct heap_builder *heap, uint32_t node, unsigned space,
                                      bool pinned)
{
    heap->states[node] = space << STATE_GENERATION_SHIFT | (pinned ? STATE_PINNED : 0);
}

/* For ranges of generations that arrive after the objects: the id of node 1 to `node_count` - 1. */
static inline uint64_t heap_builder_id(const struct heap_builder *heap, uint32_t node)
{
    return heap->ids[node];
}

typedef struct heap_builder HeapBuilder; /* for g_autoptr(HeapBuilder) */
G_DEFINE_AUTOPTR_CLEANUP_FUNC(HeapBuilder, heap_builder_free)
