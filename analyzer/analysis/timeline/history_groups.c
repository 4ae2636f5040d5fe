#include "analyzer/analysis/timeline/history_groups.h"

#include "analyzer/base/order.h"

/* `places` has each key's position in `groups`, plus one. */
static struct group_totals *group_for(GArray *groups, GHashTable *places, const void *key)
{
    guint place = GPOINTER_TO_UINT(g_hash_table_lookup(places, key));
    if (!place) {
        place = g_array_set_size(groups, groups->len + 1)->len;
        g_hash_table_insert(places, (void *)key, GUINT_TO_POINTER(place));
    }
    return &g_array_index(groups, struct group_totals, place - 1);
}

static int most_time_first(const void *first, const void *second)
{
    const struct group_totals *a = first, *b = second;
    return COMPARE_DESCENDING(a->ns.total, b->ns.total);
}

GArray *history_reasons(const struct history *history, bool with_snapshots)
{
    GArray *groups = g_array_new(false, true, sizeof(struct group_totals));
    g_autoptr(GHashTable) places = g_hash_table_new(NULL, NULL);
    struct group_totals *group = NULL;
    bool cycles_are_full = spaces_name_generations(&history->spaces);

    EACH_COLLECTION (history, collection) {
        const char *reason = collection_reason_shown(collection);
        if (collection->cause == CAUSE_SNAPSHOT && !with_snapshots)
            continue;
        if (!group || group->name != reason)
            group = group_for(groups, places, reason);
        group->name = reason;
        group->sequels += history_is_sequel(history, collection);
        group->count++;
        if (collection->generation != UNRECORDED)
            sums_add(&group->full,
                     collection->generation == GEN2 &&
                         (cycles_are_full || collection->kind != COLLECTION_BACKGROUND));
        sums_take(&group->ns, collection->pause_ns);
    }
    g_array_sort(groups, most_time_first);
    return groups;
}

GArray *history_last_threads(const struct history *history, double over_ns)
{
    GArray *groups = g_array_new(false, true, sizeof(struct group_totals));
    g_autoptr(GHashTable) places = g_hash_table_new(NULL, NULL);

    EACH_STOP (history, stop) {
        if (stop->last_thread == UNRECORDED || (double)MAX(stop->suspend_ns, 0) <= over_ns)
            continue;
        struct group_totals *group = group_for(groups, places, GINT_TO_POINTER(stop->last_thread));
        group->number = stop->last_thread;
        group->count++;
        sums_take(&group->ns, stop->suspend_ns);
    }
    g_array_sort(groups, most_time_first);
    return groups;
}
