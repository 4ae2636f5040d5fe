#include "analyzer/model/heap/orphans.h"

#include "analyzer/runtimes/runtime.h"

/* No root that a runtime keeps to itself holds so many of the program's objects directly. */
#define MANY_OWN_ORPHANS 16
#define PREFETCH_DISTANCE ((size_t)8)

enum { REFERRED_TO = 1, REACHED = 2, REACHED_AGAIN = 4 };

struct orphan_search {
    const struct heap_graph *graph;
    uint8_t *marks;
    uint32_t *queue;
};

/* Gives `mark` to what `node` refers to, and queues those below `end` that had none of `stops`. */
static inline size_t mark_targets(const struct orphan_search *search, uint32_t node, uint8_t mark,
                                  uint8_t stops, uint32_t end, size_t count)
{
    const struct heap_graph *graph = search->graph;
    uint32_t last = graph->first_edges[node + 1];
    for (uint32_t edge = graph->first_edges[node]; edge <= last; edge++) {
        uint32_t target = edge < last ? graph->targets[edge] : graph->anchors[graph->types[node]];
        if (search->marks[target] & stops)
            continue;
        search->marks[target] |= mark;
        if (target < end)
            search->queue[count++] = target;
    }
    return count;
}

/* Fetches, in three stages, what the nodes further on in the queue will need. */
static inline __attribute__((always_inline)) void prefetch_ahead(const struct orphan_search *search,
                                                                 const uint32_t *queue)
{
    const struct heap_graph *graph = search->graph;
    uint32_t near = queue[PREFETCH_DISTANCE], far = queue[3 * PREFETCH_DISTANCE];

    flat_prefetch(&graph->first_edges[far]);
    flat_prefetch(&graph->types[far]);
    flat_prefetch(&graph->targets[graph->first_edges[queue[2 * PREFETCH_DISTANCE]]]);
    for (uint32_t edge = graph->first_edges[near],
                  end = MIN(graph->first_edges[near + 1], edge + 4);
         edge < end; edge++)
        flat_prefetch(&search->marks[graph->targets[edge]]);
}

/* Gives `mark` to all that `start` leads to, other than through nodes that have one of `stops`.
 * Nodes from `end` on are marked but not followed. */
static void flood(const struct orphan_search *search, uint32_t start, uint8_t mark, uint8_t stops,
                  uint32_t end)
{
    search->marks[start] |= mark;
    size_t count = mark_targets(search, start, mark, stops, end, 0);
    for (size_t next = 0; next < count; next++) {
        if (next + 3 * PREFETCH_DISTANCE < count)
            prefetch_ahead(search, search->queue + next);
        count = mark_targets(search, search->queue[next], mark, stops, end, count);
    }
}

/* Goes through the nodes in order, so that most references are read in order too. Returns the
 * nodes that no root leads to, and marks those of them that another of them refers to. */
static GArray *list_unreached(const struct orphan_search *search)
{
    const struct heap_graph *graph = search->graph;
    GArray *unreached = g_array_new(false, false, sizeof(uint32_t));

    search->marks[HEAP_ROOT] = REACHED;
    for (uint32_t node = 0; node < graph->node_count; node++) {
        if (search->marks[node])
            flood(search, node, REACHED, REACHED, node);
    }
    for (uint32_t node = 1; node < graph->node_count; node++) {
        if (search->marks[node] & REACHED)
            continue;
        g_array_append_val(unreached, node);
        mark_targets(search, node, REFERRED_TO, REACHED, 0, 0);
    }
    return unreached;
}

/* For each type, whether its name matches. */
static bool *match_types(const struct heap_graph *graph, const char *const *patterns)
{
    bool *matches = g_new(bool, graph->type_count);
    for (uint32_t type = 0; type < graph->type_count; type++)
        matches[type] = names_match(patterns, graph->type_list[type].name);
    return matches;
}

/* Whether most of the threads whose stacks are kept in the heap are missing from the roots. What
 * their local variables hold is then among the orphans, and may be of any type. */
static bool lacks_stacks(const struct heap_graph *graph, const struct omitted_roots *omitted)
{
    g_autofree bool *is_stack = match_types(graph, omitted->stacks);
    g_autofree bool *is_thread = match_types(graph, omitted->stack_owners);
    uint64_t stacks = 0, listed = 0;

    for (uint32_t node = 1; node < graph->node_count; node++)
        stacks += is_stack[graph->types[node]];
    for (uint32_t edge = 0; edge < graph->first_edges[1]; edge++)
        listed += is_thread[graph->types[graph->targets[edge]]];
    return stacks > 2 * listed;
}

enum garbage { GARBAGE_NONE, GARBAGE_SOME, GARBAGE_UNKNOWN };

/* Any running program drops temporary objects, and a collection leaves none of them. */
static enum garbage look_for_garbage(const struct orphan_search *search, const GArray *unreached,
                                     const struct omitted_roots *omitted)
{
    const struct heap_graph *graph = search->graph;
    g_autofree bool *is_temporary = match_types(graph, omitted->temporaries);
    uint64_t temporaries = 0, own_objects = 0;

    for (guint i = 0; i < unreached->len; i++) {
        uint32_t node = g_array_index(unreached, uint32_t, i);
        const struct heap_type *type = &graph->type_list[graph->types[node]];
        if (search->marks[node] & REFERRED_TO)
            continue;
        temporaries += is_temporary[graph->types[node]];
        own_objects += !type->library && type->kind == KIND_OBJECT;
    }
    if (temporaries == 0 && own_objects < MANY_OWN_ORPHANS)
        return GARBAGE_NONE;
    if (!lacks_stacks(graph, omitted))
        return GARBAGE_SOME;
    return temporaries ? GARBAGE_UNKNOWN : GARBAGE_NONE;
}

/* Returns the nodes to make roots of, among those whose type is not passed over. */
static GArray *choose_roots(const struct orphan_search *search, const GArray *unreached,
                            const bool *is_passed_over)
{
    const struct heap_graph *graph = search->graph;
    const uint32_t *nodes = (const uint32_t *)unreached->data;
    GArray *roots = g_array_new(false, false, sizeof(uint32_t));
    g_autoptr(GArray) in_cycles = g_array_new(false, false, sizeof(uint32_t));

    for (guint i = 0; i < unreached->len; i++) {
        if (search->marks[nodes[i]] == 0 && !is_passed_over[graph->types[nodes[i]]]) {
            g_array_append_val(roots, nodes[i]);
            flood(search, nodes[i], REACHED, REACHED, HEAP_NONE);
        }
    }
    /* What is left lies in cycles, or hangs from them. Of the nodes that are tried, a later one may
     * lead to an earlier one but not the other way round, so going backwards drops the needless. */
    for (guint i = 0; i < unreached->len; i++) {
        if (search->marks[nodes[i]] == REFERRED_TO && !is_passed_over[graph->types[nodes[i]]]) {
            g_array_append_val(in_cycles, nodes[i]);
            flood(search, nodes[i], REACHED_AGAIN, REACHED | REACHED_AGAIN, HEAP_NONE);
        }
    }
    for (guint i = in_cycles->len; i-- > 0;) {
        uint32_t node = g_array_index(in_cycles, uint32_t, i);
        if (!(search->marks[node] & REACHED)) {
            g_array_append_val(roots, node);
            flood(search, node, REACHED, REACHED, HEAP_NONE);
        }
    }
    return roots;
}

static void add_roots(struct heap_graph *graph, const GArray *roots, uint32_t label)
{
    size_t added = roots->len, count = graph->edge_count;
    if (added == 0)
        return;
    FLAT_RESIZE(graph->targets, count + added);
    FLAT_RESIZE(graph->labels, count + added);
    memmove(graph->targets + added, graph->targets, count * sizeof *graph->targets);
    memmove(graph->labels + added, graph->labels, count * sizeof *graph->labels);
    for (size_t i = 0; i < added; i++) {
        graph->targets[i] = g_array_index(roots, uint32_t, i);
        graph->labels[i] = label;
    }
    for (uint32_t node = 1; node <= graph->node_count; node++)
        graph->first_edges[node] += added;
    graph->edge_count += added;
}

struct orphan_labels heap_orphan_labels(struct heap_builder *builder)
{
    uint32_t doubtful = heap_builder_label(builder, NULL, LINK_UNKNOWN);
    return (struct orphan_labels){
        .doubtful = doubtful,
        .alive = builder->omitted_roots
                     ? heap_builder_label(builder, "root (not in the file)", LINK_UNKNOWN)
                     : doubtful,
    };
}

void heap_graph_adopt_orphans(struct heap_graph *graph, struct heap_builder *builder,
                              const struct orphan_labels *labels)
{
    const struct omitted_roots *omitted = builder->lacks_roots ? NULL : builder->omitted_roots;
    if (!builder->lacks_roots && !omitted)
        return;
    FLAT_AUTO uint8_t *marks = FLAT_NEW0(uint8_t, graph->node_count);
    FLAT_AUTO uint32_t *queue = FLAT_NEW(uint32_t, graph->node_count);
    struct orphan_search search = { graph, marks, queue };
    g_autoptr(GArray) unreached = list_unreached(&search);

    enum garbage garbage =
        omitted ? look_for_garbage(&search, unreached, omitted) : GARBAGE_UNKNOWN;
    g_autofree bool *is_passed_over =
        match_types(graph, !omitted                  ? NULL
                           : garbage == GARBAGE_SOME ? omitted->always_alive
                                                     : omitted->fillers);
    for (uint32_t type = 0; garbage == GARBAGE_SOME && type < graph->type_count; type++)
        is_passed_over[type] = !is_passed_over[type];
    g_autoptr(GArray) roots = choose_roots(&search, unreached, is_passed_over);
    add_roots(graph, roots, garbage == GARBAGE_NONE ? labels->alive : labels->doubtful);
    builder->may_count_garbage = omitted && garbage == GARBAGE_UNKNOWN;
}
