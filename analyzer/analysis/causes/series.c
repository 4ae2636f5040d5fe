#include "analyzer/analysis/causes/series.h"

#include "analyzer/analysis/heap/crowds.h"
#include "analyzer/analysis/heap/diff.h"
#include "analyzer/base/order.h"
#include "analyzer/store/processes.h"

#define MOST_RECORDED 4 /* earlier snapshots that are taken from a recording */
#define MOST_PLACES 24
/* Less than this does not put a steady place before one that gained more. */
#define LEAST_STEADY_BYTES (512 << 10)

/* Spreads them over the run. The very first is left out if there are others enough, since it shows
 * a program that is still starting. */
static bool open_recorded(struct heap *last, GPtrArray *heaps, GError **error)
{
    g_autoptr(GArray) ids = g_array_new(false, false, sizeof(int64_t)); /* the latest first */
    for (int64_t number = last->number, id = 0; number > 1; number--) {
        if (!processes_snapshot_before(last->store, last->process, number, &id, error))
            return false;
        if (!id)
            break;
        if (ids->len == 0 || id != g_array_index(ids, int64_t, ids->len - 1))
            g_array_append_val(ids, id);
    }
    guint usable = ids->len - (ids->len > 2), count = MIN(usable, MOST_RECORDED);
    for (guint i = count; i > 0; i--) {
        struct heap *heap = heap_open_by_id(
            last->store, g_array_index(ids, int64_t, i * usable / count - 1), error);
        if (!heap)
            return false;
        g_ptr_array_add(heaps, heap);
    }
    return true;
}

GPtrArray *heaps_open_before(struct heap *last, const struct scope *const *earlier,
                             struct table *notes, GError **error)
{
    g_autoptr(GPtrArray) heaps = g_ptr_array_new_with_free_func((GDestroyNotify)heap_close);
    if (!earlier || !*earlier)
        return open_recorded(last, heaps, error) ? g_steal_pointer(&heaps) : NULL;

    for (; *earlier; earlier++) {
        struct heap *heap = heap_open(*earlier, NULL, error);
        if (!heap)
            return NULL;
        g_ptr_array_add(heaps, heap);
    }
    for (guint i = 0; i < heaps->len; i++) {
        if (!heap_check_pair(heaps->pdata[i], i + 1 < heaps->len ? heaps->pdata[i + 1] : last,
                             notes, error))
            return NULL;
    }
    return g_steal_pointer(&heaps);
}

double heaps_seconds_between(const struct heap *before, const struct heap *after)
{
    if (before->info.unix_ns && after->info.unix_ns)
        return ((double)after->info.unix_ns - (double)before->info.unix_ns) / 1e9;
    return before->store == after->store && before->info.time_ns && after->info.time_ns
               ? ((double)after->info.time_ns - (double)before->info.time_ns) / 1e9
               : NAN;
}

/* Whether a runtime fills such a place by itself as a program starts, or empties it when it has to.
 */
static bool is_warm_up(struct heap *heap, const struct heap_grower *grower,
                       const struct heap_path *path)
{
    bool is_new_table = grower->bytes_before < grower->bytes / 10 &&
                        !heap_route_stands_out(heap, grower->item_route, llround(grower->bytes));
    return path->hold >= HOLD_SOFT || is_new_table;
}

/* In a browser, a page's own variables and listeners hang from the runtime's roots too. */
static bool is_runtimes_cache(struct heap *heap, const struct heap_holding *holding)
{
    return holding->path->hold == HOLD_INTERNAL &&
           heap->types[holding_item_type(holding)].library &&
           !holding->reading.holder_is_programs && !holding->reading.frameworks_part &&
           !telling_pattern(holding);
}

static void free_place(void *pointer)
{
    struct growing_place *place = pointer;
    holding_free(place->holding);
    g_free(place->gains);
    g_free(place);
}

/* Adds a place to one that is a part of the same leak, if there is such. */
static bool join_place(struct heap *heap, struct heap_series *series,
                       const struct growing_place *part, guint steps)
{
    for (guint i = 0; i < series->places->len; i++) {
        struct growing_place *place = series->places->pdata[i];
        double items = place->holding->items;
        if (!holding_absorb(heap, place->holding, part->holding))
            continue;
        if (place->holding->items > items && !place->holding->is_restated) {
            place->grower.items += part->grower.items;
            place->grower.items_before += part->grower.items_before;
        }
        place->grower.bytes += part->grower.bytes;
        place->grower.bytes_before += part->grower.bytes_before;
        place->grower.gained_bytes += part->grower.gained_bytes;
        for (guint step = 0; step < steps; step++)
            place->gains[step] += part->gains[step];
        return true;
    }
    return false;
}

/* A program that warms up loads less and less code. One that loads as much at each step is loading
 * the same again. */
static bool grows_evenly(const struct growing_place *place, guint steps)
{
    for (guint i = 0; i < steps; i++) {
        if (place->gains[i] - place->gains[i + 1] < fmax(1 << 20, 0.75 * place->gains[0] / steps))
            return false;
    }
    return steps > 1;
}

/* Samples may have caught only what hangs from the objects that multiply, one from each. */
static uint32_t estimate_entry(const struct heap_path *path, uint32_t route)
{
    for (unsigned i = path->steps->len - 1; i > 0; i--) {
        const struct heap_step *step = heap_path_step(path, i), *above = step - 1;
        if (step->route == route && step->count >= HEAP_MANY_OBJECTS &&
            above->count >= step->count / 2)
            route = above->route;
    }
    return route;
}

/* `all_gains` has a comparison of the last snapshot with each earlier one. */
static void add_place(struct walker *walker, struct heap_series *series, const GPtrArray *all_gains,
                      const struct heap_grower *found)
{
    struct heap *heap = walker_heap(walker);
    struct heap_grower grower = heap_grower_in(series->gains, found);
    g_autoptr(HeapPath) path = heap_path_of_route(heap, grower.item_route);
    if (path->steps->len == 0 || grower.gained_bytes <= 0 || is_warm_up(heap, &grower, path))
        return;
    /* The path has only one half of a doubly linked list. */
    for (unsigned i = 0; (grower.other_end || grower.has_other_items) && i + 1 < path->steps->len;
         i++)
        heap_path_step(path, i)->has_more = heap_path_step(path, i)->route >= grower.route;
    heap_path_step(path, path->steps->len - 1)->count = (uint64_t)grower.items;

    uint32_t entry = series->gains->before ? grower.route : estimate_entry(path, grower.route);
    struct growing_place *place = g_new(struct growing_place, 1);
    *place = (struct growing_place){
        .holding = holding_explain(walker, path, entry, grower.items, grower.bytes),
        .grower = grower,
        .gains = g_new0(double, all_gains->len + 1),
        .survivors = NAN,
    };
    for (guint i = 0; i < all_gains->len; i++)
        place->gains[i] = heap_grower_in(all_gains->pdata[i], found).gained_bytes;
    if (is_runtimes_cache(heap, place->holding) ||
        (heap_is_loaded_code(heap, path) && !telling_pattern(place->holding) &&
         !grows_evenly(place, all_gains->len))) {
        free_place(place);
        return;
    }
    series->warm_up_bytes = fmax(series->warm_up_bytes - grower.gained_bytes, 0);
    if (join_place(heap, series, place, all_gains->len))
        free_place(place);
    else
        g_ptr_array_add(series->places, place);
}

/* A large warm-up hides a small leak from the comparison with the first snapshot, so the places of
 * every comparison are taken. */
static struct heap_series *find_places(struct walker *walker, GPtrArray *all_gains)
{
    g_autoptr(GArray) seen = g_array_new(false, false, sizeof(struct heap_grower));
    struct heap_series *series = g_new(struct heap_series, 1);
    *series = (struct heap_series){ .places = g_ptr_array_new_with_free_func(free_place),
                                    .gains = all_gains->pdata[0] };
    series->warm_up_bytes = fmax(series->gains->gained_bytes, 0);

    for (guint i = 0; i < all_gains->len; i++) {
        const struct heap_gains *gains = all_gains->pdata[i];
        for (guint j = 0; j < gains->growers->len && series->places->len < MOST_PLACES; j++) {
            const struct heap_grower *grower =
                &g_array_index(gains->growers, struct heap_grower, j);
            bool is_new = true;
            for (guint k = 0; i > 0 && k < seen->len; k++)
                is_new &= !heap_growers_overlap(gains, grower,
                                                &g_array_index(seen, struct heap_grower, k));
            if (!is_new)
                continue;
            g_array_append_val(seen, *grower);
            add_place(walker, series, all_gains, grower);
        }
    }
    return series;
}

/* A step must bring a tenth of its due. One that is very short says nothing. */
static bool grew_at_every_step(const struct growing_place *place, const GPtrArray *earlier,
                               const struct heap *last)
{
    double seconds = heaps_seconds_between(earlier->pdata[0], last);
    for (guint i = 0; i < earlier->len; i++) {
        const struct heap *next = i + 1 < earlier->len ? earlier->pdata[i + 1] : last;
        double share = heaps_seconds_between(earlier->pdata[i], next) / seconds;
        double due = place->gains[0] * fmin(share, 1.0 / earlier->len);
        if (!(share < 0.1 / earlier->len) && place->gains[i] - place->gains[i + 1] < due / 10)
            return false;
    }
    return true;
}

static bool has_same_object(struct heap *earlier, struct heap *last, uint32_t node)
{
    uint32_t then = heap_find_id(earlier, heap_id(last, node));
    return then != HEAP_NONE && g_str_equal(heap_title(earlier, then), heap_title(last, node));
}

/* The items of a doubly linked list lie on two routes, one from each end. */
static bool is_item_route(struct heap *heap, const struct growing_place *place, uint32_t route)
{
    uint32_t own = holding_item_route(place->holding);
    if (route == own || !place->grower.other_end)
        return route == own;
    for (; own > place->grower.route && route != HEAP_NONE; own = heap_route_parent(heap, own))
        route = heap_route_parent(heap, route);
    return route == place->grower.other_end;
}

/* NaN too if the items are spread over further routes, since the count would be too low. */
static double count_survivors(const struct growing_place *place, const GPtrArray *earlier,
                              struct heap *last)
{
    const struct heap_holding *holding = place->holding;
    const struct heap_type_totals *all = &last->totals[holding_item_type(holding)];
    double items = 0, survivors = 0;
    if (earlier->len < 2 || holding->items < 2 || !last->info.decimal_ids ||
        holding->holder_node == HEAP_ROOT ||
        !has_same_object(earlier->pdata[1], last, holding->holder_node))
        return NAN;

    for (uint32_t i = 0; i < all->live.count; i++) {
        uint32_t node = heap_instance(last, all->first_instance + i);
        if (!is_item_route(last, place, heap_route_of(last, node)))
            continue;
        items++;
        survivors += has_same_object(earlier->pdata[1], last, node) &&
                     heap_find_id(earlier->pdata[0], heap_id(last, node)) == HEAP_NONE;
    }
    return items >= 0.95 * holding->items ? survivors : NAN;
}

static int compare_places(const void *first, const void *second)
{
    const struct growing_place *a = *(void *const *)first, *b = *(void *const *)second;
    bool a_leads = a->is_steady && a->grower.gained_bytes >= LEAST_STEADY_BYTES;
    bool b_leads = b->is_steady && b->grower.gained_bytes >= LEAST_STEADY_BYTES;
    return a_leads != b_leads ? COMPARE_DESCENDING(a_leads, b_leads)
                              : COMPARE_DESCENDING(a->grower.gained_bytes, b->grower.gained_bytes);
}

struct heap_series *heap_series_compare(struct walker *walker, const GPtrArray *earlier)
{
    struct heap *last = walker_heap(walker);
    g_autoptr(GPtrArray) all_gains =
        g_ptr_array_new_with_free_func((GDestroyNotify)heap_gains_free);
    for (guint i = 0; i < earlier->len; i++)
        g_ptr_array_add(all_gains, heap_gains_between(earlier->pdata[i], last));
    struct heap_series *series = find_places(walker, all_gains);
    g_ptr_array_steal_index(all_gains, 0);

    for (guint i = 0; i < series->places->len; i++) {
        struct growing_place *place = series->places->pdata[i];
        place->is_steady = grew_at_every_step(place, earlier, last);
        place->survivors = count_survivors(place, earlier, last);
    }
    g_ptr_array_sort(series->places, compare_places);
    return series;
}

struct heap_series *heap_series_estimated(struct walker *walker, struct heap_gains *gains)
{
    g_autoptr(GPtrArray) all_gains = g_ptr_array_new();
    g_ptr_array_add(all_gains, gains);
    struct heap_series *series = find_places(walker, all_gains);
    g_ptr_array_sort(series->places, compare_places);
    return series;
}

void heap_series_free(struct heap_series *series)
{
    g_ptr_array_unref(series->places);
    heap_gains_free(series->gains);
    g_free(series);
}
