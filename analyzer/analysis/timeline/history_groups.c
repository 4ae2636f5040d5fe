#include "analyzer/analysis/timeline/history_groups.h"

#include "analyzer/base/order.h"

/* `places` has each key's position in `groups`, plus one. */
static struct group_totals *count_in(GArray *groups, GHashTable *places, const void *key)
{
    guint place = GPOINTER_TO_UINT(g_hash_table_lookup(places, key));
    if (!place) {
        place = g_array_set_size(groups, groups->len + 1)->len;
        g_hash_table_insert(places, (void *)key, GUINT_TO_POINTER(place));
    }
    struct group_totals *group = &g_array_index(groups, struct group_totals, place - 1);
    group->count++;
    return group;
}

static int most_time_first(const void *first, const void *second)
{
    const struct group_totals *a = first, *b = second;
    return COMPARE_DESCENDING(a->ns.total, b->ns.total);
}

GArray *history_reasons(const struct history *history, bool with_forced)
{
    GArray *groups = g_array_new(false, true, sizeof(struct group_totals));
    g_autoptr(GHashTable) places = g_hash_table_new(NULL, NULL);

    EACH_COLLECTION (history, past) {
        if (past->forced && !with_forced)
            continue;
        struct group_totals *group = count_in(groups, places, past->reason);
        group->name = past->reason;
        sums_add(&group->full, isnan(past->generation) ? NAN : past->generation == GEN2);
        sums_add(&group->ns, past->pause_ns);
    }
    g_array_sort(groups, most_time_first);
    return groups;
}

GArray *history_last_threads(const struct history *history, double over_ns)
{
    GArray *groups = g_array_new(false, true, sizeof(struct group_totals));
    g_autoptr(GHashTable) places = g_hash_table_new(g_double_hash, g_double_equal);

    EACH_STOP (history, stop) {
        if (isnan(stop->last_thread) || fmax(stop->suspend_ns, 0) <= over_ns)
            continue;
        struct group_totals *group = count_in(groups, places, &stop->last_thread);
        group->number = stop->last_thread;
        sums_add(&group->ns, stop->suspend_ns);
    }
    g_array_sort(groups, most_time_first);
    return groups;
}
