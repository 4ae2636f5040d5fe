/* An object that is in a pile has all that it retains in the same pile, unless another pile starts
 * among those. So one walk over the dominator tree, which enters only the objects that retain a
 * pile's top, assigns every byte. */
#include "analyzer/analysis/heap/piles.h"

/* Which pile an object or a route is in. Pile N of the caller's list is FIRST_PILE + N. */
enum { UNDECIDED, NO_PILE, FIRST_PILE };
G_STATIC_ASSERT(FIRST_PILE + MOST_PILES <= UINT8_MAX);

struct pile_survey {
    struct heap *heap;
    struct heap_pile *const *piles;
    size_t count;
    uint8_t *of_route; /* UNDECIDED where the objects of a route may be in different piles */
    uint8_t *of_node;  /* what climbing has found out so far */
    GArray *trail;
};

static bool has_branch(const struct heap_pile *pile, uint32_t route)
{
    return pile->branches && g_hash_table_contains(pile->branches, GUINT_TO_POINTER(route));
}

static void mark_start(struct pile_survey *survey, bool *is_start, uint32_t route, uint8_t pile)
{
    survey->of_route[route] = is_start[route] ? UNDECIDED : pile;
    is_start[route] = true;
}

/* If a pile's top is alone on its route, or retains all that is on it, the routes below that tell
 * what is in the pile. */
static void sort_routes(struct pile_survey *survey)
{
    struct heap *heap = survey->heap;
    g_autofree bool *is_start = g_new0(bool, heap->route_count);

    for (size_t i = 0; i < survey->count; i++) {
        const struct heap_pile *pile = survey->piles[i];
        uint32_t route = heap_route_of(heap, pile->top);
        struct heap_route all = heap_route(heap, route);
        bool retains_all = !pile->branches && !all.elided &&
                           all.retained_bytes == heap_retained_bytes(heap, pile->top);
        uint8_t mark = all.amount.count == 1 || retains_all ? FIRST_PILE + i : UNDECIDED;
        if (!pile->branches) {
            mark_start(survey, is_start, route, mark);
            continue;
        }
        GHashTableIter branches;
        g_hash_table_iter_init(&branches, pile->branches);
        for (void *branch; g_hash_table_iter_next(&branches, &branch, NULL);)
            mark_start(survey, is_start, GPOINTER_TO_UINT(branch), mark);
    }
    survey->of_route[0] = NO_PILE;
    for (uint32_t route = 1; route < heap->route_count; route++) {
        if (is_start[route])
            continue;
        uint32_t parent = heap_route_parent(heap, route);
        survey->of_route[route] = heap_route_hold(heap, route) >= HOLD_SOFT ? NO_PILE
                                  : parent == HEAP_NONE                     ? UNDECIDED
                                                        : survey->of_route[parent];
    }
}

/* The pile that starts at this node, or UNDECIDED. */
static uint8_t pile_starting_at(const struct pile_survey *survey, uint32_t node, uint32_t parent,
                                uint32_t route)
{
    uint8_t found = UNDECIDED;
    for (size_t i = 0; i < survey->count; i++) {
        const struct heap_pile *pile = survey->piles[i];
        if (pile->top == node && !pile->branches)
            return FIRST_PILE + i;
        if (pile->top == parent && has_branch(pile, route))
            found = FIRST_PILE + i;
    }
    return found;
}

/* Climbs the node's path until something tells. No node is climbed through twice. */
static uint8_t pile_of(struct pile_survey *survey, uint32_t node)
{
    struct heap *heap = survey->heap;
    uint8_t found = UNDECIDED;

    while (found == UNDECIDED) {
        uint32_t route = heap_route_of(heap, node);
        if ((found = survey->of_route[route]) || (found = survey->of_node[node]))
            break;
        uint32_t parent = heap_parent(heap, node);
        found = pile_starting_at(survey, node, parent, route);
        survey->of_node[node] = NO_PILE; /* This ends the climb in a file whose paths go round. */
        g_array_append_val(survey->trail, node);
        node = parent;
    }
    if (survey->trail->len == 0)
        return found;
    for (guint i = 0; i < survey->trail->len; i++)
        survey->of_node[g_array_index(survey->trail, uint32_t, i)] = found;
    g_array_set_size(survey->trail, 0);
    return found;
}

/* The first node from `node` on that the walk must not skip, or HEAP_NONE. Stopping just after a
 * top makes the walk look at each of its children. */
static uint32_t next_stop(const struct pile_survey *survey, uint32_t node)
{
    uint32_t next = HEAP_NONE;
    for (size_t i = 0; i < survey->count; i++) {
        const struct heap_pile *pile = survey->piles[i];
        uint32_t stops[] = { pile->top, pile->top + (pile->branches != NULL), pile->holder };
        for (size_t j = 0; j < G_N_ELEMENTS(stops); j++)
            next = stops[j] >= node ? MIN(next, stops[j]) : next;
    }
    return next;
}

static void add_nodes(struct heap_pile *pile, struct heap_range nodes, uint64_t bytes,
                      uint32_t holder_end)
{
    GArray *ranges = pile->ranges;
    struct heap_range *last =
        ranges->len ? &g_array_index(ranges, struct heap_range, ranges->len - 1) : NULL;
    if (last && last->end == nodes.first)
        last->end = nodes.end;
    else
        g_array_append_val(ranges, nodes);
    pile->bytes += bytes;
    pile->retained_bytes += nodes.first >= pile->holder && nodes.first < holder_end ? bytes : 0;
}

static void walk(struct pile_survey *survey)
{
    struct heap *heap = survey->heap;
    g_autofree uint32_t *holder_ends = g_new(uint32_t, survey->count);
    for (size_t i = 0; i < survey->count; i++)
        holder_ends[i] = heap_retained_end(heap, survey->piles[i]->holder);

    for (uint32_t node = 1, stop = 0, end; node < heap->reachable_end; node = end) {
        stop = stop > node ? stop : next_stop(survey, node + 1);
        end = heap_retained_end(heap, node);
        bool enters = stop < end;
        end = enters ? node + 1 : end;
        int pile = pile_of(survey, node) - FIRST_PILE;
        if (pile >= 0)
            add_nodes(survey->piles[pile], (struct heap_range){ node, end },
                      enters ? heap_bytes(heap, node) : heap_retained_bytes(heap, node),
                      holder_ends[pile]);
    }
}

static uint64_t bytes_of_routes(struct heap *heap, const struct heap_pile *pile)
{
    if (!pile->branches)
        return heap_route_reached_bytes(heap, heap_route_of(heap, pile->top));
    uint64_t bytes = 0;
    GHashTableIter branches;
    g_hash_table_iter_init(&branches, pile->branches);
    for (void *branch; g_hash_table_iter_next(&branches, &branch, NULL);)
        bytes += heap_route_reached_bytes(heap, GPOINTER_TO_UINT(branch));
    return bytes;
}

void heap_piles_measure(struct heap *heap, struct heap_pile *const *piles, size_t count)
{
    if (count == 0)
        return;
    g_autofree uint8_t *of_route = g_new0(uint8_t, heap->route_count);
    g_autofree uint8_t *of_node = g_new0(uint8_t, heap->reachable_end);
    g_autoptr(GArray) trail = g_array_new(false, false, sizeof(uint32_t));
    struct pile_survey survey = { heap, piles, count, of_route, of_node, trail };

    for (size_t i = 0; i < count; i++) {
        g_clear_pointer(&piles[i]->ranges, g_array_unref);
        piles[i]->ranges = g_array_new(false, false, sizeof(struct heap_range));
        piles[i]->bytes = piles[i]->retained_bytes = 0;
    }
    sort_routes(&survey);
    walk(&survey);
    for (size_t i = 0; i < count; i++)
        piles[i]->fills_its_routes = piles[i]->bytes == bytes_of_routes(heap, piles[i]);
}

void heap_pile_clear(struct heap_pile *pile)
{
    g_clear_pointer(&pile->ranges, g_array_unref);
    g_clear_pointer(&pile->branches, g_hash_table_unref);
}

/* An object that another of its part retains adds no bytes. */
struct part_tally {
    uint64_t largest_bytes;
    uint32_t covered_end;
};

static void add_to_part(struct heap *heap, struct pile_part *part, struct part_tally *tally,
                        uint32_t node)
{
    part->count++;
    if (node < tally->covered_end)
        return;
    uint64_t bytes = heap_retained_bytes(heap, node);
    tally->covered_end = heap_retained_end(heap, node);
    part->retained_bytes += bytes;
    if (bytes >= tally->largest_bytes) {
        tally->largest_bytes = bytes;
        part->largest = node;
    }
}

void heap_pile_measure_parts(struct heap *heap, const struct heap_pile *pile,
                             struct pile_part *parts, size_t count)
{
    if (pile->fills_its_routes) {
        for (size_t i = 0; i < count; i++) {
            struct heap_route route = heap_route(heap, parts[i].route);
            parts[i] = (struct pile_part){ parts[i].route, route.example, route.amount.count,
                                           route.retained_bytes };
        }
        return;
    }

    g_autofree uint32_t *positions = g_new0(uint32_t, heap->route_count); /* in `parts`, plus 1 */
    g_autofree struct part_tally *tallies = g_new0(struct part_tally, count);
    for (size_t i = 0; i < count; i++)
        positions[parts[i].route] = i + 1;
    for (guint i = 0; i < pile->ranges->len; i++) {
        struct heap_range nodes = g_array_index(pile->ranges, struct heap_range, i);
        for (uint32_t node = nodes.first; node < nodes.end; node++) {
            uint32_t position = positions[heap_route_of(heap, node)];
            if (position)
                add_to_part(heap, &parts[position - 1], &tallies[position - 1], node);
        }
    }
    for (size_t i = 0; i < count; i++)
        parts[i].retained_bytes = MIN(parts[i].retained_bytes, pile->bytes);
}
