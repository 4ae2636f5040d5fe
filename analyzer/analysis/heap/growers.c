#include "analyzer/analysis/heap/growers.h"

#include "analyzer/analysis/heap/crowds.h"
#include "analyzer/analysis/heap/diff.h"
#include "analyzer/base/order.h"

/* A place has to gain this much, and this part of what the whole heap gained. */
#define LEAST_GAIN_BYTES (64 << 10)
#define LEAST_GAIN_SHARE 0.05
/* An object that leads to at most this many times its earlier bytes has kept its size. */
#define SAME_SIZE_FACTOR 1.25
#define MOST_STEPS_TO_ITEMS 8

/* What happened on a route and its twins. The bytes are with all the routes below. */
struct route_gain {
    double count, added_count;
    double moved_count; /* of the added objects, those that came from another route */
    double bytes, added_bytes;
    double gain, own_gain; /* without what only moved; the latter of its own objects */
    uint32_t first_child, next_sibling;
};

static uint32_t parent_or_root(struct heap *heap, uint32_t route)
{
    uint32_t parent = heap_route_parent(heap, route);
    return parent == HEAP_NONE ? 0 : parent;
}

/* `twin_of_key` gets the first route with each key. */
static struct heap_gains *start_gains(struct heap *heap, GHashTable *twin_of_key)
{
    struct heap_gains *gains = g_new(struct heap_gains, 1);
    *gains = (struct heap_gains){
        .growers = g_array_new(false, false, sizeof(struct heap_grower)),
        .after = heap,
        .keys = heap_route_keys(heap),
        .twins = g_new0(uint32_t, heap->route_count),
        .of_route = g_new0(struct route_gain, heap->route_count),
    };
    for (uint32_t number = 1; number < heap->route_count; number++) {
        uint32_t twin = GPOINTER_TO_UINT(g_hash_table_lookup(twin_of_key, &gains->keys[number]));
        if (!twin)
            g_hash_table_insert(twin_of_key, &gains->keys[number], GUINT_TO_POINTER(number));
        gains->twins[number] = twin ? twin : number;

        struct heap_route route = heap_route(heap, number);
        struct route_gain *gain = &gains->of_route[gains->twins[number]];
        gain->count += (double)heap_weighted_count(heap, route.type, route.amount.count);
        gain->bytes += (double)route.amount.bytes;
    }
    return gains;
}

/* What only soft or weak references hold can be freed, so it is no part of the place that has them.
 */
static uint32_t owner_of(struct heap *heap, uint32_t route)
{
    uint32_t parent = parent_or_root(heap, route);
    return heap_route_hold(heap, route) >= HOLD_SOFT && heap_route_hold(heap, parent) < HOLD_SOFT
               ? 0
               : parent;
}

/* A route comes after its parent, so one pass backwards adds each to all that are above it. */
static void add_up(struct heap_gains *gains)
{
    for (uint32_t number = gains->after->route_count; number-- > 1;) {
        if (gains->twins[number] != number)
            continue;
        struct route_gain *child = &gains->of_route[number];
        struct route_gain *parent = &gains->of_route[gains->twins[owner_of(gains->after, number)]];
        parent->bytes += child->bytes;
        parent->added_bytes += child->added_bytes;
        parent->gain += child->gain;
        child->next_sibling = parent->first_child;
        parent->first_child = number;
    }
    gains->gained_bytes = gains->of_route[0].gain;
}

/* Whether there are more objects on a route, and that accounts for what it gained. */
static bool multiplies(const struct route_gain *at)
{
    double count_before = at->count - at->added_count;
    double bytes_each = at->bytes / fmax(at->count, 1);

    if (at->added_count >= CROWD_LEAST_ITEMS)
        return at->added_count * bytes_each >= at->gain / 2;
    return at->added_count >= 2 && count_before > 0 &&
           bytes_each <= SAME_SIZE_FACTOR * (at->bytes - at->added_bytes) / count_before;
}

static uint32_t heaviest_child(const struct heap_gains *gains, uint32_t route)
{
    const struct route_gain *all = gains->of_route;
    uint32_t heaviest = 0;
    for (uint32_t child = all[route].first_child; child; child = all[child].next_sibling)
        heaviest = all[child].gain > (heaviest ? all[heaviest].gain : 0) ? child : heaviest;
    return heaviest;
}

static bool explains_gain(const struct route_gain *at)
{
    return multiplies(at) || at->own_gain > 0.75 * at->gain;
}

/* Whether an array has a few more members, and no one place inside them has half of their gain. */
static bool has_more_members(const struct heap_gains *gains, uint32_t route)
{
    const struct route_gain *all = gains->of_route;
    if (all[route].added_count < 2 || heap_route(gains->after, route).label != LABEL_ELEMENT)
        return false;
    for (uint32_t at = route; at && all[at].gain >= all[route].gain / 2;
         at = heaviest_child(gains, at)) {
        if (explains_gain(&all[at]))
            return false;
    }
    return all[route].added_count >= all[route].count / 2;
}

static bool has_own_name(const struct heap_type *type)
{
    return type->kind == KIND_CLOSURE ? !type->library || type->title
                                      : !type->library && type->kind != KIND_ARRAY;
}

/* A table's values say more than its entries, if they have much of the gain. */
static uint32_t find_items(const struct heap_gains *gains, uint32_t route)
{
    struct heap *heap = gains->after;
    uint32_t at = route;
    for (int steps = 0; at && steps < MOST_STEPS_TO_ITEMS; steps++) {
        if (gains->of_route[at].gain < gains->of_route[route].gain / 8)
            break;
        if (has_own_name(&heap->types[heap_route_type(heap, at)]) &&
            (gains->of_route[at].added_count > 0 || gains->of_route[route].added_count <= 0))
            return at;
        at = heaviest_child(gains, at);
    }
    return route;
}

/* Adds the items that come by other routes below `route`, as those do that hang from the far half
 * of a doubly linked list. What lies inside an item is not one. */
static void add_other_items(const struct heap_gains *gains, uint32_t route,
                            struct heap_grower *grower)
{
    struct heap *heap = gains->after;
    const struct route_gain *all = gains->of_route;
    uint32_t family = heap->families[heap_route_type(heap, grower->item_route)];
    g_autoptr(GArray) queue = g_array_new(false, false, sizeof(uint32_t));

    g_array_append_val(queue, route);
    for (guint i = 0; i < queue->len; i++) {
        uint32_t at = g_array_index(queue, uint32_t, i);
        if (heap->families[heap_route_type(heap, at)] != family) {
            for (uint32_t child = all[at].first_child; child; child = all[child].next_sibling)
                g_array_append_val(queue, child);
        } else if (at != grower->item_route && all[at].added_count >= CROWD_LEAST_ITEMS) {
            grower->items_before += all[at].count - all[at].added_count;
            grower->items += all[at].count;
            grower->has_other_items = true;
        }
    }
}

static void add_grower(struct heap_gains *gains, uint32_t route)
{
    const struct route_gain *at = &gains->of_route[route];
    uint32_t item_route = find_items(gains, route);
    const struct route_gain *items = &gains->of_route[item_route];
    /* A place may also have much that is steady, and that the items do not hold. */
    bool is_shared = items->gain >= 0.75 * at->gain && items->bytes < at->bytes * 2 / 3;
    const struct route_gain *measured = is_shared ? items : at;
    struct heap_grower grower = {
        .route = route,
        .item_route = item_route,
        .items_before = items->count - items->added_count + items->moved_count,
        .items = items->count,
        .bytes_before = measured->bytes - fmin(measured->added_bytes, measured->gain),
        .bytes = measured->bytes,
        .gained_bytes = measured->gain,
    };
    if (!is_shared && heap_route_in_cycle(gains->after, route))
        add_other_items(gains, route, &grower);
    g_array_append_val(gains->growers, grower);
}

/* An object that serves as a dictionary has a route for each key, and each gains little. The small
 * children of one type then make up one grower, for which the heaviest of them stands. */
static void add_dictionary(struct heap_gains *gains, uint32_t route, double least)
{
    struct heap *heap = gains->after;
    const struct route_gain *all = gains->of_route;
    struct heap_grower grower = { .is_dictionary = true };

    for (uint32_t child = all[route].first_child; child; child = all[child].next_sibling) {
        if (all[child].gain < least &&
            all[child].gain > (grower.route ? all[grower.route].gain : 0))
            grower.route = grower.item_route = child;
    }
    if (!grower.route)
        return;
    uint32_t family = heap->families[heap_route_type(heap, grower.route)];
    for (uint32_t child = all[route].first_child; child; child = all[child].next_sibling) {
        if (all[child].gain >= least || heap->families[heap_route_type(heap, child)] != family)
            continue;
        grower.items_before += all[child].count - all[child].added_count;
        grower.items += all[child].count;
        grower.bytes_before += all[child].bytes - all[child].added_bytes;
        grower.bytes += all[child].bytes;
        grower.gained_bytes += all[child].gain;
    }
    if (grower.gained_bytes >= least && grower.items >= grower.items_before + CROWD_LEAST_ITEMS)
        g_array_append_val(gains->growers, grower);
}

static int largest_gain_first(const void *a, const void *b)
{
    return COMPARE_DESCENDING(((const struct heap_grower *)a)->gained_bytes,
                              ((const struct heap_grower *)b)->gained_bytes);
}

static void join_ends_of_lists(struct heap_gains *gains)
{
    for (guint i = 0; i < gains->growers->len; i++) {
        struct heap_grower *grower = &g_array_index(gains->growers, struct heap_grower, i);
        for (guint j = i + 1; j < gains->growers->len && !grower->other_end; j++) {
            const struct heap_grower *other = &g_array_index(gains->growers, struct heap_grower, j);
            if (!heap_routes_are_one_list(gains->after, grower->route, other->route))
                continue;
            grower->other_end = other->route;
            grower->items_before += other->items_before;
            grower->items += other->items;
            grower->bytes_before += other->bytes_before;
            grower->bytes += other->bytes;
            grower->gained_bytes += other->gained_bytes;
            g_array_remove_index(gains->growers, j);
        }
    }
}

static void find_growers(struct heap_gains *gains)
{
    add_up(gains);
    const struct route_gain *all = gains->of_route;
    double least = fmax(LEAST_GAIN_BYTES, LEAST_GAIN_SHARE * gains->gained_bytes);
    g_autoptr(GArray) queue = g_array_new(false, false, sizeof(uint32_t));

    g_array_append_vals(queue, &(uint32_t){ 0 }, 1);
    for (guint i = 0; i < queue->len; i++) {
        uint32_t route = g_array_index(queue, uint32_t, i);
        if (route && (explains_gain(&all[route]) || has_more_members(gains, route))) {
            add_grower(gains, route);
            continue;
        }
        for (uint32_t child = all[route].first_child; child; child = all[child].next_sibling) {
            if (all[child].gain >= least)
                g_array_append_val(queue, child);
        }
        add_dictionary(gains, route, least);
    }
    join_ends_of_lists(gains);
    g_array_sort(gains->growers, largest_gain_first);
}

/* For each route of the earlier heap, the nearest at or above it that the later one has too. */
static uint32_t *find_survivors(const struct heap_gains *gains, GHashTable *twin_of_key)
{
    uint32_t *survivors = g_new0(uint32_t, gains->before->route_count);
    for (uint32_t route = 1; route < gains->before->route_count; route++) {
        uint32_t twin =
            GPOINTER_TO_UINT(g_hash_table_lookup(twin_of_key, &gains->keys_before[route]));
        survivors[route] = twin ? twin : survivors[parent_or_root(gains->before, route)];
    }
    return survivors;
}

struct heap_gains *heap_gains_between(struct heap *before, struct heap *after)
{
    g_autoptr(GHashTable) twin_of_key = g_hash_table_new(g_int64_hash, g_int64_equal);
    struct heap_gains *gains = start_gains(after, twin_of_key);
    gains->before = before;
    gains->keys_before = heap_route_keys(before);
    g_autofree uint32_t *survivors = find_survivors(gains, twin_of_key);
    g_autoptr(GArray) changes = heap_route_growth(before, gains->keys_before, after, gains->keys);

    for (guint i = 0; i < changes->len; i++) {
        const struct heap_growth *change = &g_array_index(changes, struct heap_growth, i);
        bool remains = change->after != HEAP_NONE;
        struct route_gain *at =
            &gains->of_route[remains ? gains->twins[change->after] : survivors[change->before]];
        at->added_bytes += (double)growth_bytes(change);
        at->gain += (double)growth_net_bytes(change);
        if (remains) {
            at->added_count = (double)growth_count(change);
            at->own_gain = (double)growth_net_bytes(change);
            if (growth_bytes(change) > 0)
                at->moved_count =
                    round(at->added_count * (1 - at->own_gain / (double)growth_bytes(change)));
        }
    }
    find_growers(gains);
    return gains;
}

struct heap_gains *heap_gains_estimated(struct heap *heap, const double *bytes_of_route)
{
    g_autoptr(GHashTable) twin_of_key = g_hash_table_new(g_int64_hash, g_int64_equal);
    struct heap_gains *gains = start_gains(heap, twin_of_key);

    for (uint32_t route = 1; route < heap->route_count; route++) {
        struct route_gain *at = &gains->of_route[gains->twins[route]];
        at->gain = at->added_bytes = at->own_gain += bytes_of_route[route];
        at->added_count = round(at->count * fmin(at->gain / fmax(at->bytes, 1), 1));
    }
    find_growers(gains);
    return gains;
}

void heap_gains_free(struct heap_gains *gains)
{
    g_array_unref(gains->growers);
    g_free(gains->keys_before);
    g_free(gains->keys);
    g_free(gains->twins);
    g_free(gains->of_route);
    g_free(gains);
}

/* The route above all of a grower's objects. */
static uint32_t top_route_of(const struct heap_gains *gains, const struct heap_grower *grower)
{
    return gains->twins[grower->is_dictionary ? parent_or_root(gains->after, grower->route)
                                              : grower->route];
}

struct heap_grower heap_grower_in(const struct heap_gains *gains, const struct heap_grower *grower)
{
    for (guint i = 0; i < gains->growers->len; i++) {
        const struct heap_grower *own = &g_array_index(gains->growers, struct heap_grower, i);
        if (own->is_dictionary == grower->is_dictionary &&
            top_route_of(gains, own) == top_route_of(gains, grower))
            return *own;
    }
    struct heap_grower measured = *grower;
    double added_bytes = gains->of_route[top_route_of(gains, grower)].added_bytes;
    double added_items = gains->of_route[gains->twins[grower->item_route]].added_count;
    measured.gained_bytes = gains->of_route[top_route_of(gains, grower)].gain;
    if (grower->other_end) {
        const struct route_gain *other = &gains->of_route[gains->twins[grower->other_end]];
        measured.gained_bytes += other->gain;
        added_bytes += other->added_bytes;
        added_items += other->added_count;
    }
    measured.bytes_before = fmax(grower->bytes - added_bytes, 0);
    measured.items_before = fmax(grower->items - added_items, 0);
    return measured;
}

static bool is_at_or_below(const struct heap_gains *gains, uint32_t route, uint32_t top)
{
    while (route && route != top)
        route = gains->twins[parent_or_root(gains->after, route)];
    return route == top;
}

bool heap_growers_overlap(const struct heap_gains *gains, const struct heap_grower *a,
                          const struct heap_grower *b)
{
    uint32_t one = top_route_of(gains, a), other = top_route_of(gains, b);
    return is_at_or_below(gains, one, other) || is_at_or_below(gains, other, one) ||
           (a->other_end && a->other_end == b->route);
}

static const struct heap_step *top_of(const struct heap_suspect *suspect)
{
    return heap_path_step(suspect->path, suspect->first_own_step);
}

/* Where several holders have paths of one shape, only the earlier heap's own suspects can tell
 * which of them stayed as it was. */
static bool has_kept_its_size(const struct heap_gains *gains, const struct heap_suspect *suspect)
{
    const struct heap_step *top = top_of(suspect);
    if (!gains->before || gains->of_route[gains->twins[top->route]].count <= (double)top->count)
        return false;

    g_autoptr(GArray) earlier = heap_suspects(gains->before);
    for (guint i = 0; i < earlier->len; i++) {
        const struct heap_suspect *then = &g_array_index(earlier, struct heap_suspect, i);
        if (gains->keys_before[top_of(then)->route] == gains->keys[top->route] &&
            then->items.count == suspect->items.count &&
            (double)suspect->reached_bytes <= 1.05 * (double)then->reached_bytes)
            return true;
    }
    return false;
}

/* Whether a grower lies inside a suspect. One that only makes more holders like it does not. */
static bool is_inside(const struct heap_gains *gains, const struct heap_grower *grower,
                      const struct heap_suspect *suspect)
{
    const struct heap_step *top = top_of(suspect);
    uint32_t top_route = gains->twins[top->route], route = grower->route;

    if (route == top_route)
        return top->count > 1 || grower->items == grower->items_before;
    return is_at_or_below(gains, route, top_route);
}

double heap_gain_of_suspect(const struct heap_gains *gains, const struct heap_suspect *suspect)
{
    double bytes = 0;
    for (guint i = 0; i < gains->growers->len; i++) {
        const struct heap_grower *grower = &g_array_index(gains->growers, struct heap_grower, i);
        bytes += is_inside(gains, grower, suspect) ? grower->gained_bytes : 0;
    }
    return bytes > 0 && has_kept_its_size(gains, suspect) ? 0 : bytes;
}
