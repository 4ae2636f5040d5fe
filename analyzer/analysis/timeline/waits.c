#include "analyzer/analysis/timeline/waits.h"

#include "analyzer/base/order.h"

/* The texts of rows are interned, so their addresses tell them apart. */
struct wait_group {
    const char *name, *kind;
    struct sums ns, suspend_ns;
};

static guint hash_group(const void *key)
{
    const struct wait_group *group = key;
    return g_direct_hash(group->name) * 31 + g_direct_hash(group->kind);
}

static gboolean are_same_group(const void *first, const void *second)
{
    const struct wait_group *a = first, *b = second;
    return a->name == b->name && a->kind == b->kind;
}

static int longest_first(const void *first, const void *second)
{
    const struct wait_group *a = first, *b = second;
    int order = COMPARE_DESCENDING(a->ns.total, b->ns.total);
    order = order ? order : g_strcmp0(a->name, b->name);
    return order ? order : g_strcmp0(a->kind, b->kind);
}

static struct wait_group *group_for(GHashTable *groups, const char *name, const char *kind)
{
    struct wait_group key = { .name = name, .kind = kind };
    struct wait_group *group = g_hash_table_lookup(groups, &key);

    if (!group)
        g_hash_table_add(groups, group = g_memdup2(&key, sizeof key));
    return group;
}

bool waits_safepoints_table(const struct period *period, struct table *out, GError **error)
{
    static const struct column columns[] = {
        { .name = "operation", .kind = COLUMN_TEXT },
        { .name = "safepoints", .kind = COLUMN_COUNT },
        { .name = "total_ms", .kind = COLUMN_MS, .heading = "stopped" },
        { .name = "max_ms", .kind = COLUMN_MS, .heading = "longest" },
        { .name = "suspend_ms", .kind = COLUMN_MS, .heading = "time to safepoint" },
        { .name = "max_suspend_ms", .kind = COLUMN_MS, .heading = "longest" },
    };
    const struct safepoint_list *all = read_safepoints(period, error);
    g_autoptr(GHashTable) groups = g_hash_table_new_full(hash_group, are_same_group, g_free, NULL);

    for (EACH_ROW(stop, all)) {
        struct wait_group *group = group_for(groups, stop->operation, NULL);
        sums_take(&group->ns, stop->duration_ns);
        sums_take(&group->suspend_ns, stop->suspend_ns);
    }
    g_autoptr(GList) sorted = g_list_sort(g_hash_table_get_keys(groups), longest_first);
    table_set_columns(out, columns, G_N_ELEMENTS(columns));
    table_set_total(out, g_hash_table_size(groups));
    for (GList *item = sorted; item; item = item->next) {
        const struct wait_group *group = item->data;
        if (!TABLE_ADD(out, cell_text(group->name), cell_whole(group->ns.count),
                       cell_real(sums_total(group->ns) / 1e6),
                       cell_real(sums_greatest(group->ns) / 1e6),
                       cell_real(sums_total(group->suspend_ns) / 1e6),
                       cell_real(sums_greatest(group->suspend_ns) / 1e6)))
            break;
    }
    return all;
}

bool waits_stalls_table(const struct period *period, struct table *out, GError **error)
{
    static const struct column columns[] = {
        { .name = "thread", .kind = COLUMN_TEXT },
        { .name = "kind", .kind = COLUMN_TEXT },
        { .name = "stalls", .kind = COLUMN_COUNT },
        { .name = "total_ms", .kind = COLUMN_MS, .heading = "waited" },
        { .name = "max_ms", .kind = COLUMN_MS, .heading = "longest" },
    };
    const struct stall_list *all = read_stalls(period, error);
    g_autoptr(GHashTable) groups = g_hash_table_new_full(hash_group, are_same_group, g_free, NULL);

    for (EACH_ROW(stall, all))
        sums_take(&group_for(groups, stall->thread_name, stall->kind)->ns, stall->duration_ns);
    g_autoptr(GList) sorted = g_list_sort(g_hash_table_get_keys(groups), longest_first);
    table_set_columns(out, columns, G_N_ELEMENTS(columns));
    table_set_total(out, g_hash_table_size(groups));
    for (GList *item = sorted; item; item = item->next) {
        const struct wait_group *group = item->data;
        if (!TABLE_ADD(out, cell_text(group->name), cell_text(group->kind),
                       cell_whole(group->ns.count), cell_real(sums_total(group->ns) / 1e6),
                       cell_real(sums_greatest(group->ns) / 1e6)))
            break;
    }
    return all;
}

bool waits_put_figures(struct figures *figures, const struct period *period, GError **error)
{
    const struct safepoint_list *safepoints = read_safepoints(period, error);
    const struct stall_list *stalls = safepoints ? read_stalls(period, error) : NULL;
    struct sums stopped_ns = { 0 }, suspend_ns = { 0 }, stalled_ns = { 0 };

    for (EACH_ROW(stop, safepoints)) {
        sums_take(&stopped_ns, stop->duration_ns);
        sums_take(&suspend_ns, stop->suspend_ns);
    }
    for (EACH_ROW(stall, stalls))
        sums_take(&stalled_ns, stall->duration_ns);
    figures_put_number(figures, "safepoints", stopped_ns.count ? stopped_ns.count : NAN);
    figures_put_time(figures, "safepoint_ms", sums_total(stopped_ns));
    figures_put_time(figures, "max_time_to_safepoint_ms", sums_greatest(suspend_ns));
    figures_put_number(figures, "stalls", stalled_ns.count ? stalled_ns.count : NAN);
    figures_put_time(figures, "stall_ms", sums_total(stalled_ns));
    figures_put_time(figures, "max_stall_ms", sums_greatest(stalled_ns));
    return stalls;
}
