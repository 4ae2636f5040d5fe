#include "analyzer/analysis/timeline/longest_pauses.h"

#include "analyzer/analysis/timeline/history.h"
#include "analyzer/base/order.h"

static int64_t length_of(const struct stop *stop)
{
    return stop->end_ns - stop->start_ns;
}

static int longest_first(const void *first, const void *second)
{
    const struct stop *a = first, *b = second;
    int order = COMPARE_DESCENDING(length_of(a), length_of(b));
    return order ? order : COMPARE_ASCENDING(a->start_ns, b->start_ns);
}

/* There may be millions, so only the best so far are kept, and sorted now and then. */
static GArray *find_longest(const struct history *history, guint wanted)
{
    GArray *longest = g_array_new(false, false, sizeof(struct stop));
    int64_t least_ns = -1;

    EACH_STOP (history, stop) {
        if (length_of(stop) > least_ns)
            g_array_append_vals(longest, stop, 1);
        if (longest->len < 2 * wanted)
            continue;
        g_array_sort(longest, longest_first);
        g_array_set_size(longest, wanted);
        least_ns = length_of(&g_array_index(longest, struct stop, wanted - 1));
    }
    g_array_sort(longest, longest_first);
    return longest;
}

bool longest_pauses_table(const struct period *period, struct table *out, GError **error)
{
    static const struct column columns[] = {
        { .name = "start_ms", .kind = COLUMN_TIME_MS },
        { .name = "pause_ms", .kind = COLUMN_MS },
        { .name = "number", .kind = COLUMN_NUMBER, .heading = "collection" },
        { .name = "generation", .kind = COLUMN_TEXT },
        { .name = "reason", .kind = COLUMN_TEXT },
        { .name = "before_bytes", .kind = COLUMN_BYTES },
        { .name = "after_bytes", .kind = COLUMN_BYTES },
        { .name = "promoted_bytes", .kind = COLUMN_BYTES },
    };
    const struct history *history = history_of(period, error);
    if (!history)
        return false;
    g_autoptr(GArray) longest = find_longest(history, (guint)out->limit + 1);
    const struct collection unknown = collection_unrecorded();

    table_set_columns(out, columns, G_N_ELEMENTS(columns));
    table_set_total(out, history->stops.count);
    for (guint i = 0; i < longest->len; i++) {
        const struct stop *stop = &g_array_index(longest, struct stop, i);
        const struct collection *gc = history_find_any(history, stop->collection);
        gc = gc ? gc : &unknown;
        if (!TABLE_ADD(out, cell_of_time(stop->start_ns), cell_of_time(length_of(stop)),
                       cell_if_recorded(stop->collection),
                       cell_text(history_group_name(history, stop->group)), cell_text(gc->reason),
                       cell_if_recorded(gc->before_bytes), cell_if_recorded(gc->after_bytes),
                       cell_if_recorded(gc->promoted_bytes)))
            break;
    }
    return true;
}
