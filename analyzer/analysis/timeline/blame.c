#include "analyzer/analysis/timeline/blame.h"

#include "analyzer/analysis/timeline/history_groups.h"
#include "analyzer/analysis/timeline/history_totals.h"
#include "analyzer/base/order.h"

bool blame_reasons_table(const struct period *period, struct table *out, GError **error)
{
    const struct history *history = history_of(period, error);
    if (!history)
        return false;
    const char *full = history_group_name(history, (enum pause_group)GEN2);
    g_autofree char *of_full =
        g_str_equal(full, "full") ? g_strdup(full) : g_strconcat("of ", full, NULL);
    g_autoptr(GArray) reasons = history_reasons(history, false);
    const struct group_totals *all = (void *)reasons->data;
    double paused_ns = 0, sequels = 0;

    for (guint i = 0; i < reasons->len; i++) {
        paused_ns += all[i].ns.total;
        sequels += all[i].sequels;
    }
    const struct column columns[] = {
        { .name = "reason", .kind = COLUMN_TEXT },
        { .name = "collections", .kind = COLUMN_COUNT },
        { .name = "full_collections", .kind = COLUMN_COUNT, .heading = of_full },
        { .name = "pause_ms", .kind = COLUMN_MS, .heading = "paused" },
        { .name = "share", .kind = COLUMN_SHARE },
        { .name = "times", .kind = COLUMN_COUNT, .data_only = sequels == 0 },
    };
    if (sequels > 0)
        table_note(out, "A young collection and the cycle or full collection that it leads to are "
                        "two collections, but count once under times.");
    table_set_columns(out, columns, G_N_ELEMENTS(columns));
    for (guint i = 0; i < reasons->len; i++) {
        double ns = sums_total(all[i].ns);
        if (!TABLE_ADD(out, cell_text(all[i].name), cell_whole(all[i].count),
                       cell_whole(sums_total(all[i].full)), cell_real(ns / 1e6),
                       cell_real(ns / paused_ns), cell_whole(all[i].count - all[i].sequels)))
            break;
    }
    return true;
}

struct blamed_part {
    const char *name;
    double ns, longest_ns, bytes;
    bool concurrent;
};

static int longest_part_first(const void *first, const void *second)
{
    const struct blamed_part *a = first, *b = second;
    int order = a->concurrent != b->concurrent ? a->concurrent - b->concurrent
                                               : COMPARE_DESCENDING(a->ns, b->ns);
    return order ? order : g_strcmp0(a->name, b->name);
}

/* The phases, the wait for threads, and what these leave of the time paused. */
static GArray *parts_of_pauses(GHashTable *phases, struct sums suspend_ns, double paused_ns)
{
    GArray *parts = g_array_new(false, false, sizeof(struct blamed_part));
    GHashTableIter entries;
    const char *name;
    const struct phase_totals *phase;
    double no_bytes = NAN; /* 0 if the source tells of bytes at all */

    g_hash_table_iter_init(&entries, phases);
    while (g_hash_table_iter_next(&entries, (void **)&name, (void **)&phase)) {
        struct blamed_part part = { name, phase->ns.total, phase->ns.greatest,
                                    sums_total(phase->bytes), phase->concurrent };
        no_bytes = isnan(part.bytes) ? no_bytes : 0;
        paused_ns -= part.concurrent ? 0 : part.ns;
        g_array_append_val(parts, part);
    }
    struct blamed_part others[] = {
        { "suspension", suspend_ns.total, suspend_ns.greatest, no_bytes, false },
        { "the rest", paused_ns - suspend_ns.total, NAN, no_bytes, false }
    };
    if (parts->len > 0 || suspend_ns.count > 0)
        g_array_append_vals(parts, others, G_N_ELEMENTS(others));
    g_array_sort(parts, longest_part_first);
    return parts;
}

bool blame_phases_table(const struct period *period, struct table *out, GError **error)
{
    static const struct column columns[] = {
        { .name = "phase", .kind = COLUMN_TEXT },
        { .name = "total_ms", .kind = COLUMN_MS, .heading = "time" },
        { .name = "share", .kind = COLUMN_SHARE, .heading = "of pauses" },
        { .name = "max_ms", .kind = COLUMN_MS, .heading = "longest" },
        { .name = "bytes", .kind = COLUMN_BYTES, .heading = "found or moved" },
    };
    const struct history *history = history_of(period, error);
    GHashTable *phases = history ? history_phases(period, error) : NULL;
    struct sums pause_ns = { 0 }, suspend_ns = { 0 };
    if (!phases)
        return false;

    EACH_OWN_COLLECTION (history, collection) {
        sums_take(&pause_ns, collection->pause_ns);
        sums_take(&suspend_ns, collection->suspend_ns);
    }
    g_autoptr(GArray) parts = parts_of_pauses(phases, suspend_ns, pause_ns.total);
    table_set_columns(out, columns, G_N_ELEMENTS(columns));
    for (guint i = 0; i < parts->len; i++) {
        struct blamed_part part = g_array_index(parts, struct blamed_part, i);
        if (part.ns > 0 && !TABLE_ADD(out, cell_text(part.name), cell_real(part.ns / 1e6),
                                      cell_real(part.concurrent ? NAN : part.ns / pause_ns.total),
                                      cell_real(part.longest_ns / 1e6), cell_whole(part.bytes)))
            break;
    }
    return true;
}

bool blame_threads_table(const struct period *period, struct table *out, GError **error)
{
    static const struct column columns[] = {
        { .name = "thread", .kind = COLUMN_NUMBER },
        { .name = "count", .kind = COLUMN_COUNT, .heading = "times last" },
        { .name = "total_ms", .kind = COLUMN_MS, .heading = "waited for" },
        { .name = "max_ms", .kind = COLUMN_MS, .heading = "longest" },
    };
    const struct history *history = history_of(period, error);
    if (!history)
        return false;
    g_autoptr(GArray) threads = history_last_threads(history, -1);

    table_set_columns(out, columns, G_N_ELEMENTS(columns));
    for (guint i = 0; i < threads->len; i++) {
        struct group_totals thread = g_array_index(threads, struct group_totals, i);
        if (!TABLE_ADD(out, cell_whole(thread.number), cell_whole(thread.count),
                       cell_real(sums_total(thread.ns) / 1e6),
                       cell_real(sums_greatest(thread.ns) / 1e6)))
            break;
    }
    return true;
}
