#include "analyzer/model/heap/dominator_tree.h"

#include "analyzer/base/progress.h"

/* A "vertex" is a node's number in depth-first order. In `vertex_of`, this bit marks what a root
 * holds: that has no other dominator, so references to it need not be kept. */
#define ROOTED 0x80000000u
#define PREFETCH_DISTANCE 16

/* Two words for each vertex, which each phase uses in its own way. */
union scratch {
    struct {
        uint32_t ancestor, least; /* the forest of Lengauer and Tarjan's eval */
    };
    struct {
        uint32_t depth, jump; /* in the dominator tree */
    };
    struct {
        uint32_t extent, next_position;
    };
};

/* A reference that is not in the depth-first tree. */
struct predecessor {
    uint32_t vertex;
    union {
        uint32_t target; /* while searching */
        uint32_t next;   /* of the same target */
    };
};

struct frame {
    uint32_t vertex, edge, end;
};

struct solver {
    const struct heap_graph *graph;
    uint32_t vertex_count;
    uint32_t *vertex_of; /* of each node */
    uint32_t *nodes, *parents;
    union scratch *scratch;
    uint32_t *semis; /* at first the head of the vertex's predecessors, from 1 */
    struct predecessor *predecessors;
    uint32_t predecessor_count;
};

static inline bool edge_counts(const struct heap_graph *graph, enum heap_hold source_hold,
                               enum heap_hold link_hold, uint32_t target)
{
    enum heap_hold hold = MAX(source_hold, link_hold);
    return G_LIKELY(hold == HOLD_STRONG) || hold <= state_hold(graph->states[target]);
}

static inline void prefetch_node(const struct solver *solver, uint32_t node)
{
    __builtin_prefetch(&solver->vertex_of[node], 1);
    __builtin_prefetch(&solver->graph->first_edges[node]);
}

static inline struct frame enter(struct solver *solver, uint32_t node, uint32_t parent)
{
    const struct heap_graph *graph = solver->graph;
    uint32_t vertex = solver->vertex_count++;
    struct frame frame = { vertex, graph->first_edges[node], graph->first_edges[node + 1] };
    __builtin_prefetch(&graph->labels[frame.edge]);
    __builtin_prefetch(&graph->types[node]);
    for (uint32_t edge = frame.edge; edge < frame.end && edge < frame.edge + PREFETCH_DISTANCE;
         edge++)
        prefetch_node(solver, graph->targets[edge]);

    solver->scratch[vertex].ancestor = solver->parents[vertex] = parent;
    solver->scratch[vertex].least = solver->vertex_of[node] & ROOTED ? 0 : parent;
    solver->nodes[vertex] = node;
    solver->vertex_of[node] |= vertex;
    if (vertex % 65536 == 0)
        progress_update(vertex);
    return frame;
}

/* Goes on through a vertex's references, and then its type's anchor, until one leads to an unseen
 * node. Returns that, or HEAP_ROOT at the end. */
static inline uint32_t next_unseen(struct solver *solver, struct frame *frame)
{
    const struct heap_graph *graph = solver->graph;
    uint32_t node = solver->nodes[frame->vertex];
    enum heap_hold hold = state_hold(graph->states[node]);
    while (frame->edge <= frame->end) {
        uint32_t edge = frame->edge++;
        if (frame->end - edge > PREFETCH_DISTANCE)
            prefetch_node(solver, graph->targets[edge + PREFETCH_DISTANCE]);
        bool is_anchor = edge == frame->end;
        uint32_t target = is_anchor ? graph->anchors[graph->types[node]] : graph->targets[edge];
        enum heap_hold link = is_anchor ? HOLD_STRONG : graph->label_holds[graph->labels[edge]];
        if (target == HEAP_ROOT || !edge_counts(graph, hold, link, target))
            continue;
        uint32_t seen_as = solver->vertex_of[target];
        if ((seen_as & ~ROOTED) == 0)
            return target;
        solver->predecessors[solver->predecessor_count + 1] =
            (struct predecessor){ .vertex = frame->vertex, .target = seen_as };
        solver->predecessor_count += !(seen_as & ROOTED);
    }
    return HEAP_ROOT;
}

static void mark_rooted(struct solver *solver)
{
    const struct heap_graph *graph = solver->graph;
    for (uint32_t edge = 0; edge < graph->first_edges[HEAP_ROOT + 1]; edge++) {
        uint32_t target = graph->targets[edge];
        if (edge_counts(graph, HOLD_STRONG, graph->label_holds[graph->labels[edge]], target))
            solver->vertex_of[target] = ROOTED;
    }
}

static G_GNUC_NO_INLINE void search_depth_first(struct solver *solver)
{
    FLAT_AUTO struct frame *stack = FLAT_RESERVE(struct frame, solver->graph->node_count);
    size_t depth = 0;
    mark_rooted(solver);
    struct frame frame = enter(solver, HEAP_ROOT, 0);
    for (;;) {
        uint32_t target = next_unseen(solver, &frame);
        if (target != HEAP_ROOT) {
            stack[depth++] = frame;
            frame = enter(solver, target, frame.vertex);
        } else if (depth > 0) {
            frame = stack[--depth];
        } else {
            FLAT_RESIZE(stack, 0);
            return;
        }
    }
}

/* A reference from an earlier vertex bounds the semidominator directly. The others are chained by
 * target, apart from the search so that these cache misses can overlap. */
static G_GNUC_NO_INLINE void chain_predecessors(struct solver *solver)
{
    struct predecessor *all = solver->predecessors;
    uint32_t *heads = solver->semis = FLAT_NEW0(uint32_t, solver->vertex_count);
    all[0] = (struct predecessor){ 0 }; /* ends each chain */
    for (uint32_t i = 1, count = solver->predecessor_count; i <= count; i++) {
        if (i + 2 * PREFETCH_DISTANCE <= count)
            __builtin_prefetch(&heads[all[i + 2 * PREFETCH_DISTANCE].target], 1);
        uint32_t source = all[i].vertex, target = all[i].target;
        if (source > target) {
            all[i].next = heads[target];
            heads[target] = i;
        } else if (source < target) {
            solver->scratch[target].least = MIN(solver->scratch[target].least, source);
        }
    }
}

/* The least semidominator on the tree path from `vertex` up to the last vertex after `current`.
 * The path is reversed on the way up, so that it can be compressed on the way down with no stack.
 */
static inline uint32_t evaluate(union scratch *forest, uint32_t vertex, uint32_t current)
{
    uint32_t below = 0;
    while (forest[vertex].ancestor > current) {
        uint32_t above = forest[vertex].ancestor;
        forest[vertex].ancestor = below;
        below = vertex;
        vertex = above;
    }
    union scratch top = forest[vertex];
    while (below) {
        vertex = below;
        below = forest[vertex].ancestor;
        top.least = MIN(top.least, forest[vertex].least);
        forest[vertex] = top;
    }
    return top.least;
}

static inline void prefetch_predecessors(const struct solver *solver, uint32_t vertex)
{
    if (vertex <= 2 * PREFETCH_DISTANCE)
        return;
    const struct predecessor *all = solver->predecessors;
    const struct predecessor *first = &all[solver->semis[vertex - PREFETCH_DISTANCE]];
    const struct predecessor *second =
        &all[all[solver->semis[vertex - PREFETCH_DISTANCE / 2]].next];
    __builtin_prefetch(&all[solver->semis[vertex - 2 * PREFETCH_DISTANCE]]);
    __builtin_prefetch(&solver->scratch[first->vertex]);
    __builtin_prefetch(&all[first->next]);
    __builtin_prefetch(&solver->scratch[second->vertex]);
    __builtin_prefetch(&all[second->next]);
}

static G_GNUC_NO_INLINE void find_semidominators(struct solver *solver)
{
    for (uint32_t vertex = solver->vertex_count - 1; vertex > 0; vertex--) {
        prefetch_predecessors(solver, vertex);
        uint32_t semi = solver->scratch[vertex].least;
        for (uint32_t i = solver->semis[vertex]; i && semi; i = solver->predecessors[i].next) {
            uint32_t least = evaluate(solver->scratch, solver->predecessors[i].vertex, vertex);
            semi = MIN(semi, least);
        }
        solver->semis[vertex] = solver->scratch[vertex].least = semi;
    }
}

/* Turns `parents` into immediate dominators: the nearest dominator of the parent that is not after
 * the semidominator. Climbing one step at a time is quadratic on a list whose items have a second
 * owner, so each vertex also has a jump, spaced as in a skew-binary list. */
static G_GNUC_NO_INLINE void find_dominators(struct solver *solver)
{
    union scratch *tree = solver->scratch;
    tree[0] = (union scratch){ .depth = 0, .jump = 0 };
    for (uint32_t vertex = 1; vertex < solver->vertex_count; vertex++) {
        uint32_t semi = solver->semis[vertex], above = semi ? solver->parents[vertex] : 0;
        while (above > semi)
            above = tree[above].jump >= semi ? tree[above].jump : solver->parents[above];
        solver->parents[vertex] = above;

        union scratch near = tree[above], far = tree[near.jump];
        bool equal_spans = near.depth - far.depth == far.depth - tree[far.jump].depth;
        tree[vertex] =
            (union scratch){ .depth = near.depth + 1, .jump = equal_spans ? far.jump : above };
    }
}

/* A dominator precedes what it dominates, so two plain passes give the preorder. It replaces
 * `semis`. */
static G_GNUC_NO_INLINE void number_in_preorder(struct solver *solver)
{
    union scratch *tree = solver->scratch;
    const uint32_t *dominators = solver->parents;
    for (uint32_t vertex = 0; vertex < solver->vertex_count; vertex++)
        tree[vertex].extent = 1;
    for (uint32_t vertex = solver->vertex_count - 1; vertex > 0; vertex--)
        tree[dominators[vertex]].extent += tree[vertex].extent;

    solver->semis[0] = 0;
    tree[0].next_position = 1;
    for (uint32_t vertex = 1; vertex < solver->vertex_count; vertex++) {
        uint32_t position = solver->semis[vertex] = tree[dominators[vertex]].next_position;
        tree[dominators[vertex]].next_position += tree[vertex].extent;
        tree[vertex].next_position = position + 1;
    }
}

struct placement {
    const struct solver *solver;
    struct dominator_tree *tree;
};

static void place_shape(void *context, size_t first, size_t end)
{
    const struct placement *placement = context;
    const struct solver *solver = placement->solver;
    for (size_t vertex = first; vertex < end; vertex++) {
        uint32_t position = solver->semis[vertex];
        placement->tree->dominators[position] = solver->semis[solver->parents[vertex]];
        placement->tree->extents[position] = solver->scratch[vertex].extent;
    }
}

static void place_nodes(void *context, size_t first, size_t end)
{
    const struct placement *placement = context;
    for (size_t vertex = first; vertex < end; vertex++) {
        uint32_t position = placement->solver->semis[vertex];
        uint32_t node = placement->solver->nodes[vertex];
        placement->tree->nodes[position] = node;
        placement->tree->positions[node] = position;
    }
}

static void place_unreachable(struct dominator_tree *tree, const struct heap_graph *graph)
{
    uint32_t position = tree->reachable_count;
    for (uint32_t node = 0; position < graph->node_count; node++) {
        if (state_hold(graph->states[node]) != HOLD_UNREACHABLE)
            continue;
        tree->dominators[position] = HEAP_ROOT;
        tree->extents[position] = 1;
        tree->nodes[position] = node;
        tree->positions[node] = position++;
    }
}

void dominator_tree_build(struct dominator_tree *tree, const struct heap_graph *graph)
{
    size_t count = graph->node_count;
    struct solver solver = {
        .graph = graph,
        .vertex_of = FLAT_NEW0(uint32_t, count),
        .nodes = FLAT_NEW(uint32_t, count),
        .parents = FLAT_NEW(uint32_t, count),
        .scratch = FLAT_NEW(union scratch, count),

        /* Each vertex is entered by one reference, which makes up for its anchor. */
        .predecessors = FLAT_RESERVE(struct predecessor, (size_t)graph->edge_count + 2),
    };
    search_depth_first(&solver);
    FLAT_FREE(solver.vertex_of);
    chain_predecessors(&solver);
    find_semidominators(&solver);
    FLAT_RESIZE(solver.predecessors, solver.predecessor_count);
    FLAT_FREE(solver.predecessors);
    find_dominators(&solver);
    number_in_preorder(&solver);

    /* Arrays that are done with are used again, which spares the kernel clearing new ones. */
    struct placement placement = { &solver, tree };
    tree->reachable_count = solver.vertex_count;
    tree->dominators = FLAT_NEW(uint32_t, count);
    tree->extents = FLAT_NEW(uint32_t, count);
    flat_for_ranges(solver.vertex_count, place_shape, &placement);
    FLAT_FREE(solver.scratch);
    tree->nodes = solver.parents;
    tree->positions = FLAT_NEW(uint32_t, count);
    flat_for_ranges(solver.vertex_count, place_nodes, &placement);
    place_unreachable(tree, graph);
    flat_free(solver.nodes);
    flat_free(solver.semis);
}

void dominator_tree_clear(struct dominator_tree *tree)
{
    FLAT_FREE(tree->nodes);
    FLAT_FREE(tree->positions);
    FLAT_FREE(tree->dominators);
    FLAT_FREE(tree->extents);
}
