#include "analyzer/analysis/causes/walks.h"

#include "analyzer/analysis/causes/route_tests.h"
#include "analyzer/analysis/heap/objects.h"

#define MOST_LOOKS 50000     /* at objects, in one walk */
#define MOST_REFERENCES 2048 /* that one move follows from one object */
#define SEARCH_DEPTH 6
#define CLIMB_DEPTH 256

/* One walk that is under way. */
struct walk_state {
    struct walker *walker;
    struct heap *heap;
    const struct item_trail *trail;
    struct walk_spot start, end;
    uint32_t mark;
    unsigned looks_left;
};

bool walker_is_programs(struct walker *walker, uint32_t node)
{
    struct heap *heap = walker_heap(walker);
    const struct runtime_description *runtime = heap->runtime;
    const struct heap_type *type = &heap->types[heap_type_of(heap, node)];
    struct walk_spot function = { node, HEAP_NONE };
    if (node == HEAP_ROOT || type->kind == KIND_ARRAY || type->kind == KIND_GROUP)
        return false;

    bool has_scripts = runtime->leaks && runtime->leaks->definition;
    if (!has_scripts || (type->library && type->kind != KIND_CLOSURE))
        return !type->library;
    if (type->kind != KIND_CLOSURE &&
        !walker_walk(walker, NULL, runtime->leaks->definition, function, &function))
        return !names_match(runtime->plumbing.passable, type->name);
    /* A function without a place is built in or bound. Format 1 has no places at all. */
    struct heap_location location = heap_location_of(heap, function.node);
    if (!location.line)
        return type->kind != KIND_CLOSURE && !heap_source_file(heap).bytes;
    return !names_match(runtime->plumbing.own_scripts, location.file);
}

bool walker_is_frameworks(struct walker *walker, uint32_t node)
{
    struct heap *heap = walker_heap(walker);
    const struct runtime_description *runtime = heap->runtime;
    const struct heap_type *type = &heap->types[heap_type_of(heap, node)];
    struct walk_spot function = { node, HEAP_NONE };
    if (node == HEAP_ROOT || type->kind == KIND_ARRAY)
        return false;
    if (!runtime->names.framework_scripts)
        return names_match(runtime->names.frameworks, heap_class_name(type));
    return (type->kind == KIND_CLOSURE ||
            (!type->library &&
             walker_walk(walker, NULL, runtime->leaks->definition, function, &function))) &&
           names_match(runtime->names.framework_scripts,
                       heap_location_of(heap, function.node).file);
}

struct walk_spot trail_spot(struct walker *walker, const struct item_trail *trail,
                            unsigned position)
{
    const struct heap_step *step = trail_step(trail, position);
    struct walk_spot spot = { step->node, step->label };
    if (position >= trail->entry && position < trail->item) {
        uint32_t last = heap_parent(walker_heap(walker), step[1].node);
        if (heap_route_of(walker_heap(walker), last) == step->route)
            spot.node = last;
    }
    return spot;
}

static unsigned position_on_trail(const struct walk_state *state, uint32_t node)
{
    for (unsigned i = 0; state->trail && i < state->trail->path->steps->len; i++) {
        if (trail_step(state->trail, i)->node == node ||
            trail_spot(state->walker, state->trail, i).node == node)
            return i;
    }
    return HEAP_NONE;
}

static bool reference_passes(const struct heap *heap, const struct walk_move *move, uint32_t number)
{
    if (!move->fields && !move->links && !move->unless_fields)
        return true;
    if (number == HEAP_NONE)
        return !move->fields && !move->links;
    const struct heap_label *label = heap_label(heap, number);
    return (!move->fields || names_match(move->fields, label->name)) &&
           !names_match(move->unless_fields, label->name) &&
           (!move->links || names_match(move->links, heap_link_name(label->link)));
}

static bool has_references(struct heap *heap, uint32_t node, unsigned least)
{
    struct heap_range edges = heap_edges_from(heap, node);
    return edges.end - edges.first >= least;
}

/* The cheap tests come first. */
static bool passes(struct walk_state *state, const struct walk_move *move, struct walk_spot spot)
{
    struct heap *heap = state->heap;
    uint32_t node = spot.node;
    if (!reference_passes(heap, move, spot.label))
        return false;
    const struct heap_type *type = &heap->types[heap_type_of(heap, node)];
    return (!move->types || names_match(move->types, heap_type_title(type))) &&
           !names_match(move->unless_types, heap_type_title(type)) &&
           (!move->is_function || type->kind == KIND_CLOSURE) &&
           (!move->is_class || heap_type_is_class(type)) &&
           (!move->is_entry ||
            (state->trail && position_on_trail(state, node) == state->trail->entry)) &&
           (!move->is_marked || node == state->mark) &&
           (!move->is_unmarked || node != state->mark) &&
           (!move->least_bytes || (double)heap_retained_bytes(heap, node) >= move->least_bytes) &&
           (!move->least_references || has_references(heap, node, move->least_references)) &&
           (!move->mostly_refers_to || heap_mostly_refers_to(heap, node, move->mostly_refers_to)) &&
           (!move->is_loader || walker_is_loader(state->walker, node)) &&
           (!move->is_programs || walker_is_programs(state->walker, node)) &&
           (!move->bases || walker_has_base(state->walker, node, move->bases)) &&
           (!move->least_alike || walker_count_alike(state->walker, node) >= move->least_alike) &&
           (!move->least_chained || heap_is_chained(heap, node, move->least_chained)) &&
           (!move->wastes_regions || heap_route_wastes_regions(heap, node)) &&
           (!move->outnumbers_weak_roots ||
            heap_has_few_weak_roots(heap, walker_count_alike(state->walker, node) / 2)) &&
           walker_collection_passes(state->walker, move, node);
}

static bool go_on(struct walk_state *state, const struct walk_move *move, struct walk_spot spot);

/* Tries the rest of the walk from one of the objects that a move offers. */
static bool offer(struct walk_state *state, const struct walk_move *move, struct walk_spot spot)
{
    if (state->looks_left == 0 || spot.node >= state->heap->reachable_end)
        return false;
    state->looks_left--;
    return passes(state, move, spot) && go_on(state, move + 1, spot);
}

static struct heap_range references_of(struct heap *heap, uint32_t node, bool backwards)
{
    struct heap_range range = backwards ? heap_edges_to(heap, node) : heap_edges_from(heap, node);
    range.end = range.first + MIN(range.end - range.first, MOST_REFERENCES);
    return range;
}

static struct walk_spot follow(struct heap *heap, uint32_t position, bool backwards)
{
    uint32_t edge = backwards ? heap_incoming_edge(heap, position) : position;
    return (struct walk_spot){ backwards ? heap_edge_source(heap, edge)
                                         : heap_edge_target(heap, edge),
                               heap_edge_label(heap, edge) };
}

static bool offer_neighbours(struct walk_state *state, const struct walk_move *move, uint32_t node)
{
    bool backwards = move->kind == MOVE_FROM;
    struct heap_range range = references_of(state->heap, node, backwards);
    for (uint32_t i = range.first; i < range.end; i++) {
        if (offer(state, move, follow(state->heap, i, backwards)))
            return true;
    }
    return false;
}

static bool search_passes_through(struct heap *heap, const struct walk_move *move, uint32_t node)
{
    const struct heap_type *type = &heap->types[heap_type_of(heap, node)];
    if (node == HEAP_ROOT || node >= heap->reachable_end)
        return false;
    if (move->through)
        return names_match(move->through, heap_type_title(type));
    return move->is_wide || heap_type_is_context(type) ||
           (type->kind != KIND_SCOPE && type->kind != KIND_GROUP);
}

static bool search(struct walk_state *state, const struct walk_move *move, uint32_t start)
{
    struct heap *heap = state->heap;
    bool backwards = move->kind == MOVE_SEARCH_BACK;
    g_autoptr(GHashTable) seen = g_hash_table_new(NULL, NULL);
    g_autoptr(GArray) queue = g_array_new(false, false, sizeof(uint32_t));
    unsigned depth_left = move->depth ? move->depth : SEARCH_DEPTH;

    g_array_append_val(queue, start);
    for (guint next = 0, level_end = 1; next < queue->len && state->looks_left; next++) {
        if (next == level_end && --depth_left == 0)
            break;
        level_end = next == level_end ? queue->len : level_end;
        struct heap_range range =
            references_of(heap, g_array_index(queue, uint32_t, next), backwards);
        for (uint32_t i = range.first; i < range.end; i++) {
            struct walk_spot spot = follow(heap, i, backwards);
            enum heap_link link = heap_label(heap, spot.label)->link;
            if (heap_link_hold(link) != HOLD_STRONG || (link == LINK_CLASS && !move->is_wide))
                continue;
            if (offer(state, move, spot))
                return true;
            if (search_passes_through(heap, move, spot.node) &&
                g_hash_table_add(seen, GUINT_TO_POINTER(spot.node)))
                g_array_append_val(queue, spot.node);
        }
    }
    return false;
}

/* The trail is used where it can be, because it skips the links of a long list. */
static bool offer_above(struct walk_state *state, const struct walk_move *move, uint32_t node)
{
    struct heap *heap = state->heap;
    for (unsigned left = move->depth ? move->depth : CLIMB_DEPTH; left > 0; left--) {
        unsigned position = position_on_trail(state, node);
        if (position == 0 || node == HEAP_ROOT)
            return false;
        struct walk_spot spot = { heap_parent(heap, node), HEAP_NONE };
        if (state->trail && position != HEAP_NONE)
            spot = trail_spot(state->walker, state->trail, position - 1);
        else if (spot.node != HEAP_ROOT)
            spot.label = heap_label_between(heap, heap_parent(heap, spot.node), spot.node);
        if (spot.node != HEAP_ROOT && offer(state, move, spot))
            return true;
        node = spot.node;
    }
    return false;
}

static bool offer_below(struct walk_state *state, const struct walk_move *move, uint32_t node)
{
    unsigned position = position_on_trail(state, node);
    if (!state->trail || position == HEAP_NONE)
        return false;
    for (unsigned i = position + 1; i < state->trail->path->steps->len; i++) {
        if ((!move->depth || i - position <= move->depth) &&
            offer(state, move, trail_spot(state->walker, state->trail, i)))
            return true;
    }
    return false;
}

static bool has_frame(struct heap *heap, uint32_t node, const char *const *functions)
{
    struct heap_thread thread;
    if (!heap_thread_of(heap, node, &thread) || thread.stack == HEAP_NONE)
        return false;
    g_autoptr(GArray) frames = heap_stack_frames(heap, thread.stack);
    for (guint i = 0; i < frames->len; i++) {
        if (names_match(functions, g_array_index(frames, struct heap_frame, i).function))
            return true;
    }
    return false;
}

/* For the moves that only set a condition. */
static bool holds(struct walk_state *state, const struct walk_move *move, struct walk_spot spot)
{
    if (move->kind == MOVE_FRAME)
        return has_frame(state->heap, spot.node, move->functions);
    if (move->kind == MOVE_FLAGS) {
        struct value flags = walker_value(state->walker, spot.node, move->path);
        return (flags.kind == VALUE_INTEGER || flags.kind == VALUE_UNSIGNED) &&
               ((uint32_t)flags.integer & move->mask) == move->bits;
    }
    if (move->kind == MOVE_NUMBER) {
        double number = walker_number(state->walker, spot.node, move->path);
        return number >= move->least && number <= move->most;
    }
    return go_on(state, move->walk, spot) == (move->kind == MOVE_HAS);
}

static bool go_on_marked(struct walk_state *state, const struct walk_move *move,
                         struct walk_spot spot)
{
    uint32_t earlier = state->mark;
    state->mark = spot.node;
    bool has_arrived = go_on(state, move + 1, spot);
    state->mark = earlier;
    return has_arrived;
}

static bool go_on(struct walk_state *state, const struct walk_move *move, struct walk_spot spot)
{
    struct heap *heap = state->heap;
    switch (move->kind) {
    case MOVE_END:
        state->end = spot;
        return true;
    case MOVE_STAY:
        return offer(state, move, spot);
    case MOVE_TO:
    case MOVE_FROM:
        return offer_neighbours(state, move, spot.node);
    case MOVE_SEARCH:
    case MOVE_SEARCH_BACK:
        return search(state, move, spot.node);
    case MOVE_ABOVE:
        return offer_above(state, move, spot.node);
    case MOVE_BELOW:
        return offer_below(state, move, spot.node);
    case MOVE_CLASS:
    case MOVE_LOADER:
        spot.node = (move->kind == MOVE_CLASS ? heap_type_class : heap_type_loader)(
            heap, heap_type_of(heap, spot.node));
        return offer(state, move, (struct walk_spot){ spot.node, HEAP_NONE });
    case MOVE_MARK:
        return go_on_marked(state, move, spot);
    case MOVE_RESTART:
        return offer(state, move, state->start);
    case MOVE_ITEM:
        return state->trail &&
               offer(state, move, trail_spot(state->walker, state->trail, state->trail->item));
    default:
        return holds(state, move, spot) && offer(state, move, spot);
    }
}

bool walker_walk(struct walker *walker, const struct item_trail *trail,
                 const struct walk_move *moves, struct walk_spot start, struct walk_spot *end)
{
    struct walk_state state = { walker, walker_heap(walker), trail,     start,
                                start,  HEAP_NONE,           MOST_LOOKS };
    if (moves && !go_on(&state, moves, start))
        return false;
    if (end)
        *end = state.end;
    return true;
}
