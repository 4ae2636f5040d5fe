#include "analyzer/analysis/causes/holding.h"

#include "analyzer/analysis/causes/end_states.h"
#include "analyzer/analysis/causes/holding_steps.h"
#include "analyzer/analysis/heap/crowds.h"
#include "analyzer/analysis/heap/weight.h"

struct read_trail {
    struct item_trail trail;
    struct trail_reading reading;
};

static void clear_candidate(void *pointer)
{
    struct read_trail *candidate = pointer;
    trail_clear(&candidate->trail);
    trail_reading_clear(&candidate->reading);
}

static bool agree(const struct trail_reading *a, const struct trail_reading *b)
{
    return a->pattern == b->pattern && g_strcmp0(a->cause, b->cause) == 0 &&
           g_strcmp0(a->holder, b->holder) == 0;
}

/* Reads the trails of a few items, and takes the reading that most of them give. */
static struct read_trail read_typical_trail(struct walker *walker, uint32_t example,
                                            uint32_t entry_route, const struct heap_path *weight)
{
    struct heap *heap = walker_heap(walker);
    g_autoptr(GArray) items = heap_typical_objects(heap, example);
    g_autoptr(GArray) list = g_array_new(false, false, sizeof(struct read_trail));
    g_array_set_clear_func(list, clear_candidate);
    guint best = 0, most_votes = 0;

    for (guint i = 0; i < items->len && most_votes <= items->len / 2; i++) {
        struct read_trail candidate = {
            .trail = trail_through(heap, g_array_index(items, uint32_t, i), entry_route, weight)
        };
        if (candidate.trail.path->steps->len)
            candidate.reading = trail_read(walker, &candidate.trail);
        g_array_append_val(list, candidate);
        guint votes = 0;
        for (guint j = 0; j <= i; j++)
            votes += agree(&candidate.reading, &g_array_index(list, struct read_trail, j).reading);
        best = votes > most_votes ? i : best;
        most_votes = MAX(most_votes, votes);
    }
    struct read_trail chosen = g_array_index(list, struct read_trail, best);
    g_array_index(list, struct read_trail, best) = (struct read_trail){ 0 };
    return chosen;
}

static struct heap_path *copy_path(const struct heap_path *path)
{
    struct heap_path *copy = g_memdup2(path, sizeof *path);
    copy->steps = g_array_new(false, false, sizeof(struct heap_step));
    g_array_append_vals(copy->steps, path->steps->data, path->steps->len);
    return copy;
}

/* Makes the anchors the items. */
static void restate(struct heap *heap, struct heap_holding *holding, const struct heap_step *anchor)
{
    struct heap_amount amount = heap_alike_amount(heap, anchor->route);
    heap_path_free(holding->path);
    holding->path = heap_path_of_route(heap, anchor->route);
    for (unsigned i = 0; i < holding->path->steps->len; i++) {
        struct heap_step *step = heap_path_step(holding->path, i);
        step->count = MAX(step->count, heap_alike_amount(heap, step->route).count);
    }
    holding->example = anchor->node;
    holding->items = (double)amount.count;
    holding->bytes = (double)amount.bytes;
    holding->is_restated = true;
}

static uint32_t find_collection(const struct heap *heap, const struct item_trail *trail)
{
    unsigned end = trail->entry;
    while (end > 1 && heap->types[trail_step(trail, end - 1)->type].kind == KIND_ARRAY &&
           heap->types[trail_step(trail, end - 2)->type].kind != KIND_SCOPE)
        end--;
    return end > 0 ? trail_step(trail, end - 1)->node : HEAP_ROOT;
}

char *heap_lineage(struct heap *heap, const struct heap_path *path, unsigned length)
{
    GString *lineage = g_string_new(NULL);
    for (unsigned i = 0; i < MIN(length, path->steps->len); i++) {
        const struct heap_step *step = heap_path_step(path, i);
        /* A doubly linked list is one place, from whichever end it is reached. */
        bool is_list = i > 0 && heap_route(heap, step->route).repeat_label != HEAP_NONE &&
                       heap_route(heap, step->route).amount.count >= HEAP_MANY_OBJECTS;
        g_string_append_printf(lineage, "%u.%u/", is_list ? LABEL_ANY : step->label,
                               heap->families[step->type]);
    }
    return g_string_free(lineage, false);
}

static bool has_conservative_step(const struct heap *heap, const struct heap_path *weight)
{
    for (guint i = 1; i < weight->steps->len; i++) {
        const struct heap_label *label = heap_label(heap, heap_path_step(weight, i)->label);
        if (heap_link_hold(label->link) == HOLD_CONSERVATIVE)
            return true;
    }
    return false;
}

static void add_end_state(struct walker *walker, const struct item_trail *trail,
                          struct heap_holding *holding)
{
    struct trail_reading *reading = &holding->reading;
    if (!reading->cause || holding_is_harmless(holding))
        return;
    g_autofree char *sentence = trail_end_state(walker, trail, &holding->has_ended_items);
    if (!sentence)
        return;
    holding->has_idle_items = !holding->has_ended_items;
    g_autofree char *cause = reading->cause;
    reading->cause = g_strjoin(" ", cause, sentence, NULL);
    if (holding->has_ended_items && reading->pattern->is_ordinary && !reading->frameworks_part &&
        reading->pattern->side == ON_THE_CONTAINER) {
        g_autofree char *fix = reading->fix;
        reading->fix = g_strconcat("Look at the code that sets that field. ", fix, NULL);
    }
}

struct heap_holding *holding_explain(struct walker *walker, const struct heap_path *path,
                                     uint32_t entry_route, double items, double bytes)
{
    struct heap *heap = walker_heap(walker);
    const struct heap_step *last = heap_path_step(path, path->steps->len - 1);
    g_autoptr(HeapPath) weight = heap_weight_below(heap, last->route);
    struct read_trail typical = read_typical_trail(walker, last->node, entry_route, weight);
    g_auto(Trail) trail = typical.trail;

    struct heap_holding *holding = g_new(struct heap_holding, 1);
    *holding = (struct heap_holding){
        .path = copy_path(path),
        .example = trail.path->steps->len ? trail_step(&trail, trail.item)->node : last->node,
        .entry_route = entry_route,
        .items = items,
        .bytes = bytes,
        .places = 1,
        .reading = typical.reading,
    };
    if (holding->reading.pattern && holding->reading.pattern->anchor_is_item) {
        restate(heap, holding, trail_step(&trail, holding->reading.anchor));
        heap_path_free(weight);
        weight = heap_weight_below(heap, holding_item_route(holding));
        trail.entry = MIN(trail.entry, holding->reading.anchor);
    } else {
        add_end_state(walker, &trail, holding);
    }
    holding->is_conservative =
        path->hold == HOLD_CONSERVATIVE || has_conservative_step(heap, weight);
    holding->holder_node = find_collection(heap, &trail);
    holding->lineage = heap_lineage(heap, trail.path, trail.entry + 1);
    holding->held_by = holding_held_by_lines(walker, holding, &trail);
    holding->weight_in = holding_weight_lines(heap, weight);
    return holding;
}

/* A dozen sessions with a large table each are not what piles up: the tables' entries are. */
static bool only_holds_items(const struct heap *heap, const struct heap_step *step,
                             const struct heap_suspect *suspect)
{
    bool has_own_items = !heap->types[suspect->items.type].library;
    return step->count <= 1 || (step->count < HEAP_MANY_OBJECTS && has_own_items &&
                                suspect->items.count >= HEAP_MANY_OBJECTS * step->count);
}

/* An array of very many small objects outweighs them, but they are what piles up. Gives NULL for
 * any other suspect. */
static struct heap_holding *holding_of_elements(struct walker *walker,
                                                const struct heap_suspect *suspect)
{
    struct heap *heap = walker_heap(walker);
    if (suspect->items.count != 1 || heap->types[suspect->items.type].kind != KIND_ARRAY ||
        heap_route(heap, suspect->items.route).amount.count != 1 || suspect->weight->steps->len < 2)
        return NULL;
    const struct heap_step *elements = heap_path_step(suspect->weight, 1);
    if (elements->count < HEAP_MANY_OBJECTS)
        return NULL;
    g_autoptr(HeapPath) path = copy_path(suspect->path);
    g_array_append_val(path->steps, *elements);
    return holding_explain(walker, path, elements->route, (double)elements->count,
                           (double)heap_suspect_bytes(suspect));
}

struct heap_holding *holding_of_suspect(struct walker *walker, const struct heap_suspect *suspect)
{
    struct heap_holding *of_elements = holding_of_elements(walker, suspect);
    if (of_elements)
        return of_elements;
    const struct heap_path *path = suspect->path;
    unsigned entry = suspect->first_own_step;
    while (entry + 1 < path->steps->len &&
           only_holds_items(walker_heap(walker), heap_path_step(path, entry), suspect))
        entry++;
    return holding_explain(walker, path, heap_path_step(path, entry)->route,
                           (double)suspect->items.count, (double)heap_suspect_bytes(suspect));
}

void holding_free(struct heap_holding *holding)
{
    heap_path_free(holding->path);
    trail_reading_clear(&holding->reading);
    g_free(holding->held_by);
    g_free(holding->weight_in);
    g_free(holding->lineage);
    g_free(holding);
}

static bool have_one_holder(const struct heap_holding *a, const struct heap_holding *b)
{
    return a->reading.holder && g_strcmp0(a->reading.holder, b->reading.holder) == 0 &&
           telling_pattern(a) == telling_pattern(b) &&
           (telling_pattern(a) ||
            g_strcmp0(a->reading.frameworks_part, b->reading.frameworks_part) == 0);
}

/* The route of the list that the items are in, or that of the entry. */
static uint32_t list_route(struct heap *heap, const struct heap_holding *holding)
{
    for (unsigned i = 0; i < holding->path->steps->len; i++) {
        uint32_t route = heap_path_step(holding->path, i)->route;
        if (route >= holding->entry_route && heap_route(heap, route).repeat_label != HEAP_NONE)
            return route;
    }
    return holding->entry_route;
}

bool holding_absorb(struct heap *heap, struct heap_holding *holding,
                    const struct heap_holding *other)
{
    if (!have_one_holder(holding, other) &&
        !heap_routes_are_one_list(heap, list_route(heap, holding), list_route(heap, other)))
        return false;
    /* Restated figures are of all the anchors already. */
    if (holding->is_restated && g_str_equal(holding->lineage, other->lineage))
        return true;
    holding->places += other->places;
    holding->bytes += other->bytes;
    if (heap->families[holding_item_type(holding)] == heap->families[holding_item_type(other)])
        holding->items += other->items;
    return true;
}

static bool is_code(const struct heap *heap, const struct heap_step *step)
{
    return names_match(heap->runtime->names.modules, heap->types[step->type].name);
}

bool heap_is_loaded_code(struct heap *heap, const struct heap_path *path)
{
    guint length = path->steps->len;
    if (length > 1 && is_code(heap, heap_path_step(path, length - 2)))
        return true;
    for (guint i = 0; i < length; i++) {
        const struct heap_step *step = heap_path_step(path, i);
        if (heap_route(heap, step->route).amount.count >= CROWD_LEAST_ITEMS)
            return is_code(heap, step);
    }
    return false;
}
