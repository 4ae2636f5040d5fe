/* Walks the graph of a snapshot that has been read, but whose nodes and edges are not yet named.
 * At that stage the builder's arrays still hold the file's own types and string numbers. */
#pragma once

#include "analyzer/import/v8/snapshot.h"

/* The builder's `states` hold a node's type, and above it V8's "detachedness". */
#define V8_ATTACHMENT_SHIFT 6
enum v8_attachment { V8_ATTACHMENT_UNKNOWN, V8_ATTACHED, V8_DETACHED };

/* Stands for any index that is too large for a raw label. */
#define V8_UNKNOWN_INDEX (V8_MAX_STRINGS - 1)

static inline unsigned v8_raw_type(const struct v8_snapshot *snapshot, uint32_t node)
{
    return snapshot->heap->states[node] % V8_MAX_TYPES;
}

static inline enum v8_node_type v8_type_of(const struct v8_snapshot *snapshot, uint32_t node)
{
    return snapshot->meta.node_types[v8_raw_type(snapshot, node)];
}

static inline enum v8_attachment v8_attachment_of(const struct v8_snapshot *snapshot, uint32_t node)
{
    return snapshot->heap->states[node] >> V8_ATTACHMENT_SHIFT;
}

/* The number of the string that names a node. */
static inline uint32_t v8_name_of(const struct v8_snapshot *snapshot, uint32_t node)
{
    return snapshot->heap->types[node];
}

static inline size_t v8_end_of_edges(const struct heap_builder *heap, uint32_t node)
{
    return MIN(node + 1 < heap->node_count ? heap->first_edges[node + 1] : heap->claimed_edges,
               heap->edge_count);
}

#define V8_EACH_EDGE(edge, snapshot, node)                            \
    for (size_t edge = (snapshot)->heap->first_edges[node],           \
                edge##_end = v8_end_of_edges((snapshot)->heap, node); \
         (edge) < edge##_end; (edge)++)

static inline enum v8_edge_type v8_edge_type(const struct v8_snapshot *snapshot, size_t edge)
{
    return snapshot->heap->labels[edge] % (1 << V8_EDGE_TYPE_BITS);
}

/* The number of the string that names an edge, or an element's index up to V8_UNKNOWN_INDEX. */
static inline uint32_t v8_edge_name(const struct v8_snapshot *snapshot, size_t edge)
{
    return snapshot->heap->labels[edge] >> V8_EDGE_TYPE_BITS;
}

/* Returns HEAP_ROOT, which has no edges, if the file was cut short before the target. */
static inline uint32_t v8_edge_target(const struct v8_snapshot *snapshot, size_t edge)
{
    uint64_t target = snapshot->heap->targets[edge];
    return target < snapshot->heap->node_count ? target : HEAP_ROOT;
}

/* Returns the target of the node's edge of that type and name, or HEAP_ROOT if it has none. */
static inline uint32_t v8_follow(const struct v8_snapshot *snapshot, uint32_t node,
                                 enum v8_edge_type type, const char *name)
{
    V8_EACH_EDGE (edge, snapshot, node)
        if (v8_edge_type(snapshot, edge) == type &&
            v8_string_is(snapshot, v8_edge_name(snapshot, edge), name))
            return v8_edge_target(snapshot, edge);
    return HEAP_ROOT;
}

/* Returns the script of a SharedFunctionInfo, which is V8's record of one function in the source
 * text. Any other node, and a built-in function, gives HEAP_ROOT. */
static inline uint32_t v8_script_of(const struct v8_snapshot *snapshot, uint32_t node)
{
    uint32_t script = v8_follow(snapshot, node, V8_INTERNAL, "script");
    return script ? script : v8_follow(snapshot, node, V8_INTERNAL, "script_or_debug_info");
}
