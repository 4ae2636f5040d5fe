#include "analyzer/model/heap/dominator_tree.h"

#include "analyzer/base/progress.h"

/* A "vertex" is a node's number in depth-first order. During the search, this bit marks what a root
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

/* A reference from a vertex. */
struct predecessor {
    uint32_t vertex;
    union {
        uint32_t node;   /* its target, while it waits on the search's stack */
        uint32_t target; /* as a vertex, once it is known to be no part of the depth-first tree */
    };
};

struct solver {
    const struct heap_graph *graph;
    uint32_t vertex_count;
    uint32_t *nodes, *parents;
    union scratch *scratch;
    uint32_t *semis, *sources;
    struct predecessor *predecessors;
    uint32_t predecessor_count;
};

/* Whether a reference lies on a path as firm as its target's best. */
static inline bool edge_counts(const struct heap_graph *graph, enum heap_hold source_hold,
                               enum heap_hold link_hold, uint32_t target)
{
    enum heap_hold hold = MAX(source_hold, link_hold);
    return G_LIKELY(hold == HOLD_STRONG) || hold <= state_hold(graph->states[target]);
}

/* The search stacks references, not nodes: it reads a node's references once, and knows early what
 * it will need next. On a large heap nearly all its time is cache misses. */
struct dominator_search {
    struct heap_graph graph;
    uint32_t *vertex_of;
    struct predecessor *top, *last_predecessor;
};

static inline void note_predecessor(struct dominator_search *search, uint32_t vertex,
                                    uint32_t seen_as)
{
    search->last_predecessor[1] = (struct predecessor){ .vertex = vertex, .target = seen_as };
    search->last_predecessor += !(seen_as & ROOTED);
}

static inline void prefetch_node(const struct dominator_search *search, uint32_t node)
{
    flat_prefetch(&search->vertex_of[node]);
    flat_prefetch(&search->graph.first_edges[node]);
    flat_prefetch(&search->graph.types[node]);
    flat_prefetch(&search->graph.states[node]);
}

static inline void push(struct dominator_search *search, uint32_t vertex, uint32_t node)
{
    prefetch_node(search, node);
    *search->top++ = (struct predecessor){ .vertex = vertex, .node = node };
}

static inline __attribute__((always_inline)) void push_references(struct dominator_search *search,
                                                                  uint32_t vertex, uint32_t node)
{
    const struct heap_graph *graph = &search->graph;
    enum heap_hold hold = state_hold(graph->states[node]);
    uint32_t anchor = graph->anchors[graph->types[node]];
    if (anchor != HEAP_ROOT && edge_counts(graph, hold, HOLD_STRONG, anchor)) {
        if (G_LIKELY(search->vertex_of[anchor] & ~ROOTED))
            note_predecessor(search, vertex, search->vertex_of[anchor]);
        else
            push(search, vertex, anchor);
    }
    for (uint32_t edge = graph->first_edges[node + 1], first = graph->first_edges[node];
         edge-- > first;)
        if (edge_counts(graph, hold, graph->label_holds[graph->labels[edge]], graph->targets[edge]))
            push(search, vertex, graph->targets[edge]);
}

/* While the elements of a large array wait on the stack, starts on those to come: first on the
 * objects, then on their references, and then on where those lead. */
static inline void prefetch_siblings(const struct dominator_search *search)
{
    const struct heap_graph *graph = &search->graph;
    uint32_t far = search->top[-PREFETCH_DISTANCE].node,
             near = search->top[-PREFETCH_DISTANCE / 2].node;
    prefetch_node(search, far);
    flat_prefetch(&graph->targets[graph->first_edges[near]]);
    flat_prefetch(&graph->labels[graph->first_edges[near]]);

    uint32_t next = search->top[-PREFETCH_DISTANCE / 4].node, first = graph->first_edges[next];
    for (uint32_t edge = first; edge < MIN(graph->first_edges[next + 1], first + 4); edge++)
        prefetch_node(search, graph->targets[edge]);
}

static void search_depth_first(struct solver *solver)
{
    const struct heap_graph *graph = solver->graph;
    FLAT_AUTO uint32_t *vertex_of = FLAT_NEW0(uint32_t, graph->node_count);
    FLAT_AUTO struct predecessor *stack =
        FLAT_RESERVE(struct predecessor, (size_t)graph->edge_count + graph->node_count);
    struct dominator_search search = { *graph, vertex_of, stack, solver->predecessors };
    uint32_t *nodes = solver->nodes, *parents = solver->parents, count = 1;
    nodes[0] = parents[0] = 0;
    push_references(&search, 0, HEAP_ROOT);
    for (const struct predecessor *root = stack; root < search.top; root++)
        vertex_of[root->node] = ROOTED;

    while (search.top > stack) {
        struct predecessor edge = *--search.top;
        if (search.top - stack >= PREFETCH_DISTANCE) {
            if (search.top[-PREFETCH_DISTANCE].vertex == edge.vertex)
                prefetch_siblings(&search);
            else
                flat_prefetch(&vertex_of[search.top[-PREFETCH_DISTANCE].node]);
        }
        uint32_t seen_as = vertex_of[edge.node];
        if (seen_as & ~ROOTED) {
            note_predecessor(&search, edge.vertex, seen_as);
            continue;
        }
        uint32_t vertex = count++;
        vertex_of[edge.node] = seen_as | vertex;
        nodes[vertex] = edge.node;
        parents[vertex] = edge.vertex | seen_as;
        push_references(&search, vertex, edge.node);
        if (vertex % 65536 == 0)
            progress_update(vertex);
    }
    solver->vertex_count = count;
    solver->predecessor_count = search.last_predecessor - solver->predecessors;
    FLAT_RESIZE(stack, 0); /* most of it was never used, so it is not worth keeping */
}

static void plant_forest(struct solver *solver)
{
    union scratch *forest = solver->scratch = FLAT_NEW(union scratch, solver->vertex_count);
    for (uint32_t vertex = 0, end = solver->vertex_count; vertex < end; vertex++) {
        uint32_t marked = solver->parents[vertex],
                 parent = solver->parents[vertex] = marked & ~ROOTED;
        forest[vertex] =
            (union scratch){ .ancestor = parent, .least = marked & ROOTED ? 0 : parent };
    }
}

/* A reference from an earlier vertex bounds the semidominator directly. The sources of the others
 * are sorted by target; each vertex's start at its entry in `semis`. */
static void sort_predecessors(struct solver *solver)
{
    FLAT_AUTO struct predecessor *all = g_steal_pointer(&solver->predecessors);
    uint32_t *starts = solver->semis = FLAT_NEW0(uint32_t, solver->vertex_count);
    uint32_t count = 0;
    for (uint32_t i = 1; i <= solver->predecessor_count; i++) {
        struct predecessor edge = all[i];
        if (G_UNLIKELY(edge.vertex < edge.target))
            solver->scratch[edge.target].least =
                MIN(solver->scratch[edge.target].least, edge.vertex);
        all[count] = edge;
        count += edge.vertex > edge.target;
    }
    for (uint32_t i = 0; i < count; i++)
        starts[all[i].target]++;
    for (uint32_t vertex = 1, end = solver->vertex_count; vertex < end; vertex++)
        starts[vertex] += starts[vertex - 1];

    uint32_t *sources = solver->sources = FLAT_NEW(uint32_t, count);
    for (uint32_t i = count; i-- > 0;) {
        if (i >= 2 * PREFETCH_DISTANCE) {
            flat_prefetch(&starts[all[i - 2 * PREFETCH_DISTANCE].target]);
            flat_prefetch(&sources[starts[all[i - PREFETCH_DISTANCE].target]]);
        }
        sources[--starts[all[i].target]] = all[i].vertex;
    }
    solver->predecessor_count = count;
    FLAT_RESIZE(all, count);
}

/* The least semidominator on the tree path from `vertex` up to the last vertex after `current`.
 * Halves the path as it goes, which needs no stack. */
static inline uint32_t evaluate(union scratch *forest, uint32_t vertex, uint32_t current)
{
    uint32_t least = UINT32_MAX;
    while (vertex > current) {
        union scratch *at = &forest[vertex];
        if (at->ancestor > current) {
            at->least = MIN(at->least, forest[at->ancestor].least);
            at->ancestor = forest[at->ancestor].ancestor;
        }
        least = MIN(least, at->least);
        vertex = at->ancestor;
    }
    return least;
}

/* Starts on the first three steps of the evaluations to come. */
static inline void prefetch_paths(const union scratch *forest, const uint32_t *source)
{
    flat_prefetch(&forest[source[-3 * PREFETCH_DISTANCE]]);
    flat_prefetch(&forest[forest[source[-2 * PREFETCH_DISTANCE]].ancestor]);
    flat_prefetch(&forest[forest[forest[source[-PREFETCH_DISTANCE]].ancestor].ancestor]);
}

static void find_semidominators(struct solver *solver)
{
    FLAT_AUTO uint32_t *sources = g_steal_pointer(&solver->sources);
    union scratch *forest = solver->scratch;
    uint32_t *semis = solver->semis, next = solver->predecessor_count;
    for (uint32_t vertex = solver->vertex_count - 1; vertex > 0; vertex--) {
        uint32_t semi = forest[vertex].least;
        for (uint32_t start = semis[vertex]; next > start;) {
            if (--next >= 3 * PREFETCH_DISTANCE)
                prefetch_paths(forest, &sources[next]);
            uint32_t least = evaluate(forest, sources[next], vertex);
            semi = MIN(semi, least);
        }
        semis[vertex] = forest[vertex].least = semi;
    }
}

/* Turns `parents` into immediate dominators: the nearest dominator of the parent that is not after
 * the semidominator. Climbing one step at a time is quadratic on a list whose items have a second
 * owner, so each vertex also has a jump, spaced as in a skew-binary list. */
static void find_dominators(struct solver *solver)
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
static void number_in_preorder(struct solver *solver)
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

        .nodes = FLAT_NEW(uint32_t, count),
        .parents = FLAT_NEW(uint32_t, count),

        /* Each vertex is entered by one reference, which makes up for its anchor. */
        .predecessors = flat_new_partial((size_t)graph->edge_count + 2, sizeof(struct predecessor)),
    };
    search_depth_first(&solver);

    plant_forest(&solver);
    sort_predecessors(&solver);
    find_semidominators(&solver);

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
