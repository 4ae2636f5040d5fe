#include "analyzer/analysis/timeline/history.h"

#include "analyzer/base/order.h"
#include "analyzer/model/heap/flat.h"

const struct collection *collections_find(const struct collection_list *list, int64_t number)
{
    const struct collection *all = list->rows;
    if (list->count == 0 || number == UNRECORDED || number < all[0].number)
        return NULL;

    /* Numbers seldom have gaps. */
    size_t guess = MIN((uint64_t)(number - all[0].number), list->count - 1);
    /* Most callers go through the collections in order. */
    __builtin_prefetch(&all[MIN(guess + 16, list->count - 1)]);
    size_t found = all[guess].number == number
                       ? guess
                       : LOWER_BOUND(at, 0, list->count, all[at].number < number);
    return found < list->count && all[found].number == number ? &all[found] : NULL;
}

const struct collection *history_find_any(const struct history *history, int64_t number)
{
    const struct collection *found = history_find(history, number);
    return found ? found : g_hash_table_lookup(history->strays, (void *)number);
}

const char *history_group_name(const struct history *history, enum pause_group group)
{
    const char *beside = spaces_name_generations(&history->spaces) ? "background" : "concurrent";
    return group == PAUSES_BACKGROUND ? beside
           : group == PAUSES_OTHER    ? "other"
           : group == PAUSES_ALL      ? "all"
                                      : spaces_generation_name(&history->spaces, (int)group);
}

struct loading {
    struct history *history;
    struct stop *stops;
    size_t count, capacity;
    bool has_strays;
};

static bool take_pauses(const struct pause *pauses, size_t count, void *context)
{
    struct loading *loading = context;
    struct stop last = loading->count ? loading->stops[loading->count - 1] : (struct stop){ 0 };

    if (loading->count + count > loading->capacity)
        FLAT_RESIZE(loading->stops, loading->capacity = 2 * loading->capacity + count);
    for (const struct pause *pause = pauses; pause < pauses + count; pause++) {
        int64_t start_ns = MAX(pause->start_ns, 0), duration_ns = MAX(pause->duration_ns, 0);
        if (pause_is_for_snapshot(pause)) {
            sums_add(&loading->history->snapshot_ns, (double)duration_ns);
            continue;
        }
        const struct collection *collection = history_find(loading->history, pause->collection);
        loading->has_strays |= !collection && pause->collection != UNRECORDED;
        /* A thread may ask for a pause while the one before is still ending. */
        last = loading->stops[loading->count++] = (struct stop){
            .start_ns = MAX(start_ns, last.end_ns),
            .end_ns = MAX(start_ns + duration_ns, last.end_ns),
            .paused_before_ns = last.paused_before_ns + (last.end_ns - last.start_ns),
            .suspend_ns = pause->suspend_ns,
            .collection = pause->collection,
            .last_thread = (int32_t)CLAMP(pause->last_thread, UNRECORDED, INT32_MAX),
            .group = collection ? history_group(collection) : PAUSES_OTHER,
        };
    }
    return true;
}

static bool find_strays(const struct period *period, struct loading *loading, GError **error)
{
    GHashTable *strays = loading->history->strays;

    for (struct stop *stop = loading->stops; stop < loading->stops + loading->count; stop++) {
        if (stop->collection == UNRECORDED || (stop->collection >= period->first_collection &&
                                               stop->collection <= period->last_collection))
            continue;
        struct collection stray;
        if (!read_collection(period, stop->collection, &stray, error))
            return false;
        if (stray.number != UNRECORDED) {
            stop->group = history_group(&stray);
            g_hash_table_insert(strays, (void *)stray.number, g_memdup2(&stray, sizeof stray));
        }
    }
    return true;
}

static void free_history(void *pointer)
{
    struct history *history = pointer;
    flat_free((void *)history->stops.rows);
    g_hash_table_unref(history->strays);
    g_free(history);
}

static void *load_history(const void *context, GError **error)
{
    const struct period *period = context;
    struct history *history = g_new0(struct history, 1);
    struct loading loading = { .history = history, .stops = FLAT_RESERVE(struct stop, 1) };

    history->is_story = period->is_story;
    history->has_sequels = catalog_runtime(period->store, period->process)->records.sequels;
    history->strays = g_hash_table_new_full(NULL, NULL, NULL, g_free);
    bool ok = read_spaces(period, &history->spaces, error) &&
              (history->collections = read_collections(period, error)) &&
              visit_pauses(period, take_pauses, &loading, error) &&
              (!loading.has_strays || find_strays(period, &loading, error));
    history->stops = (struct stop_list){ loading.stops, loading.count };
    if (!ok)
        g_clear_pointer(&history, free_history);
    return history;
}

const struct history *history_of(const struct period *period, GError **error)
{
    return period_shared(period, load_history, free_history, error);
}

bool history_is_sequel(const struct history *history, const struct collection *collection)
{
    if (!history->has_sequels || collection == history->collections->rows ||
        collection->generation != GEN2)
        return false;
    const struct collection *previous = collection - 1;
    return collection_is_young(previous) && previous->kind != COLLECTION_BACKGROUND &&
           previous->reason && previous->reason == collection->reason &&
           (collection->kind == COLLECTION_BACKGROUND || collection->cause != CAUSE_ALLOCATION);
}
