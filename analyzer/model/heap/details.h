/* What a dump tells beyond the graph: where its objects lie in the file, its threads, and the
 * source lines of its functions. No analysis of ownership needs these, so they are stored before
 * the graph is worked on, and do not add to the peak of memory.
 *
 * Each builder has one, as `heap->details`. An importer fills the parts that its format has. */
#pragma once

#include "analyzer/model/heap/columns.h"

/* A thread as an importer knows it, before objects have their final numbers. */
struct listed_thread {
    uint64_t id; /* of its object */
    const char *name;
    uint32_t stack; /* from heap_details_add_stack, or HEAP_NONE */
    bool is_virtual, threw_out_of_memory;
};

struct listed_frame {
    uint32_t stack, depth;
    struct heap_frame frame;
};

struct heap_copy {
    const uint8_t *bytes;
    size_t size;
};

struct heap_details {
    bool has_numbered_labels; /* set it to use those that are described below */

    /* The file that the offsets count in. Its size is 0 if there is none. */
    struct heap_file file;
    /* All of that file, to be stored with the snapshot. Set it only for --values. */
    struct heap_copy copy;

    /* The next three are flat arrays, which the builder frees, or NULL. */
    uint64_t *offsets;     /* of each node, or 0; see heap_builder_keep_offsets */
    uint32_t *locations;   /* of each node, from heap_details_add_location, or 0 */
    uint64_t *key_offsets; /* by the numbers given to label_for_key */
    size_t key_count;
    uint32_t key_label; /* the label under which references with a withheld key are shown */
    /* The label from an object to a prototype that bears the object's type; or LABEL_UNNAMED. */
    uint32_t prototype_label;

    GArray *threads, *frames; /* of struct listed_thread and struct listed_frame */
    GArray *locals;           /* of struct split_label */
    uint32_t stack_count;
    GPtrArray *scripts;
    GArray *location_scripts, *location_lines, *location_columns; /* of uint32_t */
    GStringChunk *texts;
};

void heap_details_init(struct heap_details *details);
void heap_details_clear(struct heap_details *details);

/* All of these copy their texts. */

/* Takes the innermost frame first, and returns the stack's number. Threads may share a stack. */
uint32_t heap_details_add_stack(struct heap_details *details, const struct heap_frame *frames,
                                uint32_t count);
void heap_details_add_thread(struct heap_details *details, struct listed_thread thread);

/* Returns the script's number. `name` is NULL if it has none. */
uint32_t heap_details_add_script(struct heap_details *details, const char *name);

/* Lines and columns count from 1. Returns a number for `locations`, which is never 0. */
uint32_t heap_details_add_location(struct heap_details *details, uint32_t script, uint32_t line,
                                   uint32_t column);

/* Hands the columns to the sink, and frees the large ones. */
bool heap_details_write(struct heap_details *details, size_t node_count,
                        const struct column_sink *sink, GError **error);

/* Some references come with a number: an element with its index, a local variable with its frame,
 * and a withheld key with the place where it can be read. An importer passes one of these three
 * "numbered labels" in place of a label, so the builder needs no more memory for each reference. */
#define LABEL_HAS_INDEX 0x80000000u
#define LABEL_HAS_KEY 0x40000000u
#define LABEL_HAS_FRAME 0x20000000u
#define HEAP_MAX_LABELS LABEL_HAS_FRAME

/* Stands for LABEL_ELEMENT. An index that is too large for a Java array is not kept. */
static inline uint32_t label_for_element(uint64_t index)
{
    return index < INT32_MAX ? LABEL_HAS_INDEX | (uint32_t)index : LABEL_ELEMENT;
}

/* Stands for `key_label`. `key` is a position in `key_offsets`, and is below 2^30. */
static inline uint32_t label_for_key(uint32_t key)
{
    return LABEL_HAS_KEY | key;
}

/* Stands for `label`, which is a LINK_STACK one. `depth` counts from the innermost frame. */
uint32_t label_for_local(struct heap_details *details, uint32_t label, uint32_t depth);

struct split_label {
    uint32_t label;
    uint32_t detail; /* the number plus one, or 0 if there is none */
};

static inline struct split_label label_split(const struct heap_details *details, uint32_t label)
{
    if (label < HEAP_MAX_LABELS)
        return (struct split_label){ label, 0 };
    if (label & LABEL_HAS_INDEX)
        return (struct split_label){ LABEL_ELEMENT, label - LABEL_HAS_INDEX + 1 };
    if (label & LABEL_HAS_KEY)
        return (struct split_label){ details->key_label, label - LABEL_HAS_KEY + 1 };
    return g_array_index(details->locals, struct split_label, label - LABEL_HAS_FRAME);
}

/* Replaces numbered labels by plain ones, and hands their numbers to the sink. */
bool heap_details_split_labels(const struct heap_details *details, uint32_t *labels, size_t count,
                               const struct column_sink *sink, GError **error);
