#include "analyzer/model/heap/reach.h"

#include "analyzer/base/progress.h"

/* Strong links take the first two stages, and each weaker hold one more. */
#define STAGE_COUNT HOLD_COUNT
#define PREFETCH_DISTANCE 32

struct deferred_edge {
    uint32_t parent, node, label;
};

struct reach_search {
    struct heap_graph *graph;
    struct heap_reach *reach;
    unsigned stage;
    GArray *deferred[STAGE_COUNT];
    bool has_anchors;
    bool *anchor_seen; /* of each type */
};

static unsigned link_stage(enum heap_link link)
{
    return link == LINK_FIELD || link == LINK_STATIC || link == LINK_HANDLE
               ? 0
               : 1 + heap_link_hold(link);
}

static inline bool is_found(const struct reach_search *search, uint32_t node)
{
    return state_hold(search->graph->states[node]) != HOLD_UNREACHABLE;
}

static inline void visit(struct reach_search *search, uint32_t parent, uint32_t node,
                         uint32_t label)
{
    struct heap_reach *reach = search->reach;
    uint8_t *state = &search->graph->states[node];
    *state = (*state & ~STATE_HOLD_MASK) | (MAX(search->stage, 1) - 1);
    reach->nodes[reach->count] = node;
    reach->parents[reach->count] = parent;
    reach->labels[reach->count++] = label;
}

static inline __attribute__((always_inline)) void
follow(struct reach_search *search, uint32_t parent, uint32_t node, uint32_t label)
{
    if (is_found(search, node))
        return;
    unsigned stage = link_stage(search->graph->label_list[label].link);
    if (G_LIKELY(stage <= search->stage)) {
        visit(search, parent, node, label);
    } else {
        struct deferred_edge edge = { parent, node, label };
        g_array_append_val(search->deferred[stage], edge);
    }
}

static inline __attribute__((always_inline)) void prefetch_ahead(const struct reach_search *search,
                                                                 uint32_t position)
{
    const struct heap_graph *graph = search->graph;
    if (position + PREFETCH_DISTANCE >= search->reach->count)
        return;
    uint32_t far = search->reach->nodes[position + PREFETCH_DISTANCE];
    uint32_t near = search->reach->nodes[position + PREFETCH_DISTANCE / 2];
    uint32_t next = search->reach->nodes[position + PREFETCH_DISTANCE / 4];
    for (uint32_t edge = graph->first_edges[next],
                  end = MIN(graph->first_edges[next + 1], edge + 4);
         edge < end; edge++)
        flat_prefetch(&graph->states[graph->targets[edge]]);
    flat_prefetch(&graph->first_edges[far]);
    if (search->has_anchors)
        flat_prefetch(&graph->types[far]);
    flat_prefetch(&graph->targets[graph->first_edges[near]]);
    flat_prefetch(&graph->labels[graph->first_edges[near]]);
}

/* Works on copies, which stores to the states cannot alias, so they stay in registers. */
static void expand_from(const struct reach_search *shared, uint32_t position)
{
    struct heap_graph own_graph = *shared->graph, *graph = &own_graph;
    struct heap_reach reach = *shared->reach;
    struct reach_search own = *shared, *search = &own;
    own.graph = graph;
    own.reach = &reach;
    for (; position < search->reach->count; position++) {
        prefetch_ahead(search, position);
        uint32_t node = search->reach->nodes[position];
        for (uint32_t edge = graph->first_edges[node], end = graph->first_edges[node + 1];
             edge < end; edge++) {
            if (end - edge > PREFETCH_DISTANCE)
                flat_prefetch(&graph->states[graph->targets[edge + PREFETCH_DISTANCE]]);
            follow(search, position, graph->targets[edge], graph->labels[edge]);
        }
        /* The first instance found is the most firmly held, so the others add nothing. */
        uint32_t type = search->has_anchors ? graph->types[node] : 0;
        if (!search->anchor_seen[type]) {
            search->anchor_seen[type] = true;
            follow(search, position, graph->anchors[type], LABEL_CLASS);
        }
        if (position % 65536 == 0)
            progress_update(position);
    }
    shared->reach->count = reach.count;
}

void heap_reach_find(struct heap_reach *reach, struct heap_graph *graph)
{
    *reach = (struct heap_reach){
        .nodes = FLAT_NEW(uint32_t, graph->node_count),
        .parents = FLAT_NEW(uint32_t, graph->node_count),
        .labels = FLAT_NEW(uint32_t, graph->node_count),
    };
    g_autofree bool *anchor_seen = g_new0(bool, graph->type_count);
    struct reach_search search = { .graph = graph, .reach = reach, .anchor_seen = anchor_seen };
    for (uint32_t type = 0; type < graph->type_count; type++)
        search.has_anchors |= graph->anchors[type] != HEAP_ROOT;
    for (int stage = 0; stage < STAGE_COUNT; stage++)
        search.deferred[stage] = g_array_new(false, false, sizeof(struct deferred_edge));
    for (uint32_t node = 0; node < graph->node_count; node++)
        graph->states[node] = (graph->states[node] & ~STATE_HOLD_MASK) | HOLD_UNREACHABLE;

    visit(&search, 0, HEAP_ROOT, LABEL_UNNAMED);
    for (uint32_t expanded = 0; search.stage < STAGE_COUNT; search.stage++) {
        g_autoptr(GArray) deferred = search.deferred[search.stage];
        for (unsigned i = 0; i < deferred->len; i++) {
            struct deferred_edge edge = g_array_index(deferred, struct deferred_edge, i);
            if (!is_found(&search, edge.node))
                visit(&search, edge.parent, edge.node, edge.label);
        }
        expand_from(&search, expanded);
        expanded = reach->count;
    }
}

void heap_reach_clear(struct heap_reach *reach)
{
    FLAT_FREE(reach->nodes);
    FLAT_FREE(reach->parents);
    FLAT_FREE(reach->labels);
}
