#include "analyzer/analysis/timeline/history.h"

#include "analyzer/analysis/timeline/row_scan.h"
#include "analyzer/base/order.h"
#include "analyzer/store/query.h"

static int64_t bounded(double ns)
{
    return ns > 0 ? (int64_t)fmin(ns, 0x1p61) : 0;
}

static const char *keep_text(struct history *history, const char *text)
{
    return text ? g_string_chunk_insert_const(history->texts, text) : NULL;
}

static const char collections_sql[] =
    "SELECT reason, kind, number, start_ns, pause_ns, suspend_ns, before_bytes, after_bytes,"
    " promoted_bytes, generation, compacted, moved_bytes, pinned_objects, card_slots,"
    " finalizers_queued, finalizers_pending, allocating_threads, unused_context_bytes,"
    " " SQL_IS_INDUCED " FROM collections WHERE" OF_COLLECTION("number") "ORDER BY number";

static void take_collection(const union field *row, void *context)
{
    struct history *history = context;
    struct past_collection past = {
        .reason = keep_text(history, row[0].text),
        .kind = keep_text(history, row[1].text),
        .number = row[2].number,
        .start_ns = row[3].number,
        .pause_ns = row[4].number,
        .suspend_ns = row[5].number,
        .before_bytes = row[6].number,
        .after_bytes = row[7].number,
        .promoted_bytes = row[8].number,
        .generation = (float)row[9].number,
        .compacted = (float)row[10].number,
        .moved_bytes = (float)row[11].number,
        .pinned_objects = (float)row[12].number,
        .card_slots = (float)row[13].number,
        .finalizers_queued = (float)row[14].number,
        .finalizers_pending = (float)row[15].number,
        .allocating_threads = (float)row[16].number,
        .unused_context_bytes = (float)row[17].number,
        .background = g_strcmp0(row[1].text, "background") == 0,
        .induced = row[18].number > 0,
    };
    g_array_append_val(history->collections, past);
}

static struct past_collection *find(const struct history *history, double number)
{
    struct past_collection *all = (void *)history->collections->data;
    guint count = history->collections->len;
    if (count == 0 || !(number >= all[0].number))
        return NULL;

    /* Numbers seldom have gaps. */
    guint guess = (guint)fmin(number - all[0].number, count - 1);
    guint found =
        all[guess].number == number ? guess : LOWER_BOUND(at, 0, count, all[at].number < number);
    return found < count && all[found].number == number ? &all[found] : NULL;
}

const struct past_collection *history_find(const struct history *history, double number)
{
    return find(history, number);
}

enum pause_group history_group(const struct past_collection *collection)
{
    float generation = collection->generation;
    return collection->background                     ? PAUSES_BACKGROUND
           : generation >= GEN0 && generation <= GEN2 ? (enum pause_group)generation
                                                      : PAUSES_OTHER;
}

static const char pauses_sql[] =
    "SELECT start_ns, duration_ns, suspend_ns, collection, last_thread,"
    " reason = '" PAUSE_FOR_SNAPSHOT "' FROM pauses WHERE" AT_TIME("start_ns") "ORDER BY start_ns";

static void take_pause(const union field *row, void *context)
{
    struct history *history = context;
    struct past_collection *collection = find(history, row[3].number);
    if (row[5].number > 0) {
        sums_add(&history->snapshot_ns, (double)bounded(row[1].number));
        if (collection && g_strcmp0(collection->reason, "Induced") == 0) {
            collection->reason = keep_text(history, SNAPSHOT_REASON);
            collection->induced = false;
            collection->forced = true;
        }
        return;
    }

    GArray *stops = history->stops;
    struct stop last =
        stops->len ? g_array_index(stops, struct stop, stops->len - 1) : (struct stop){ 0 };
    int64_t start_ns = bounded(row[0].number);
    /* A thread may ask for a pause while the one before is still ending. */
    struct stop stop = {
        .start_ns = MAX(start_ns, last.end_ns),
        .end_ns = MAX(start_ns + bounded(row[1].number), last.end_ns),
        .paused_before_ns = last.paused_before_ns + (last.end_ns - last.start_ns),
        .suspend_ns = row[2].number,
        .collection = row[3].number,
        .last_thread = row[4].number,
        .group = collection ? history_group(collection) : PAUSES_OTHER,
    };
    g_array_append_val(stops, stop);
}

/* A pause in the period may belong to a collection that starts outside it. */
static bool group_strays(const struct period *period, struct history *history, GError **error)
{
    for (guint i = 0; i < history->stops->len; i++) {
        struct stop *stop = &g_array_index(history->stops, struct stop, i);
        struct period own = *period;
        own.first_collection = own.last_collection = bounded(stop->collection);
        if (isnan(stop->collection) || (own.first_collection >= period->first_collection &&
                                        own.last_collection <= period->last_collection))
            continue;

        g_autoptr(GArray) found =
            g_array_sized_new(false, false, sizeof(struct past_collection), 1);
        struct history alone = { .collections = found, .texts = history->texts };
        if (!period_scan(&own, collections_sql, 2, take_collection, &alone, error))
            return false;
        if (found->len)
            stop->group = history_group((void *)found->data);
    }
    return true;
}

static void free_history(void *pointer)
{
    struct history *history = pointer;
    g_array_unref(history->collections);
    g_array_unref(history->stops);
    g_string_chunk_free(history->texts);
    g_free(history);
}

static void *load_history(const void *period, GError **error)
{
    struct history *history = g_new(struct history, 1);
    *history = (struct history){
        .collections = g_array_sized_new(false, false, sizeof(struct past_collection), 1),
        .stops = g_array_sized_new(false, false, sizeof(struct stop), 1),
        .texts = g_string_chunk_new(256),
    };
    if (!period_scan(period, collections_sql, 2, take_collection, history, error) ||
        !period_scan(period, pauses_sql, 0, take_pause, history, error) ||
        !group_strays(period, history, error))
        g_clear_pointer(&history, free_history);
    return history;
}

const struct history *history_of(const struct period *period, GError **error)
{
    return period_shared(period, load_history, free_history, error);
}
