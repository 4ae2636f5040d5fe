#include "analyzer/analysis/timeline/collections.h"

#include <string.h>

#include "analyzer/base/order.h"

struct collection_listing {
    struct table *out;
    const struct spaces *spaces;
    bool is_numbered;
    GHashTable *costs; /* see collections_costs */
    GArray *longest;   /* of struct collection: the candidates, when they are to be sorted */
    int64_t least_ns;  /* a later collection has to pause for longer than this to be one */
};

GHashTable *collections_costs(const struct period *period, GError **error)
{
    struct period all = period_of_process(period->store, period->process);
    const struct kernel_pause_list *pauses = read_kernel_pauses(&all, error);
    GHashTable *costs = pauses ? g_hash_table_new_full(NULL, NULL, NULL, g_free) : NULL;

    for (EACH_ROW(pause, pauses)) {
        if (pause->collection < period->first_collection ||
            pause->collection > period->last_collection)
            continue;
        struct pause_cost *sum = g_hash_table_lookup(costs, (void *)pause->collection);
        if (!sum) {
            g_hash_table_insert(costs, (void *)pause->collection,
                                g_memdup2(&pause->cost, sizeof *sum));
            continue;
        }
        add_to_total(&sum->cpu_ns, pause->cost.cpu_ns);
        add_to_total(&sum->runqueue_ns, pause->cost.runqueue_ns);
        add_to_total(&sum->blocked_ns, pause->cost.blocked_ns);
        add_to_total(&sum->page_faults, pause->cost.page_faults);
        add_to_total(&sum->major_faults, pause->cost.major_faults);
    }
    return costs;
}

struct pause_cost collections_cost_of(GHashTable *costs, int64_t number)
{
    const struct pause_cost *cost = g_hash_table_lookup(costs, (void *)number);
    return cost ? *cost
                : (struct pause_cost){ UNRECORDED, UNRECORDED, UNRECORDED, UNRECORDED, UNRECORDED };
}

/* Takes the column "type" out of the columns or a row's cells. Where generations have numbers, the
 * columns around it say the same. Returns how many are left. */
static size_t drop_type(bool is_numbered, void *items, size_t item_bytes, size_t count)
{
    char *type = (char *)items + 2 * item_bytes;

    if (is_numbered)
        memmove(type, type + item_bytes, (count - 3) * item_bytes);
    return count - is_numbered;
}

static bool list_collections(const struct collection *rows, size_t count, void *context)
{
    struct collection_listing *listing = context;

    for (const struct collection *gc = rows; gc < rows + count; gc++) {
        struct pause_cost cost = collections_cost_of(listing->costs, gc->number);
        struct cell cells[] = { cell_integer(gc->number),
                                cell_if_recorded(gc->generation),
                                cell_text(spaces_collection_name(listing->spaces, gc)),
                                cell_text(collection_reason_shown(gc)),
                                cell_text(collection_kind_names[gc->kind]),
                                cell_of_time(gc->start_ns),
                                cell_of_time(gc->pause_ns),
                                cell_of_time(gc->suspend_ns),
                                cell_real((figure_of(gc->end_ns) - figure_of(gc->start_ns)) / 1e6),
                                cell_if_recorded(gc->before_bytes),
                                cell_if_recorded(gc->after_bytes),
                                cell_if_recorded(gc->promoted_bytes),
                                cell_if_recorded(gc->committed_bytes),
                                cell_if_recorded(MIN(gc->compacted, 1)),
                                cell_if_recorded(gc->pinned_objects),
                                cell_if_recorded(gc->finalizers_queued),
                                cell_of_time(cost.cpu_ns),
                                cell_of_time(cost.runqueue_ns),
                                cell_of_time(cost.blocked_ns),
                                cell_if_recorded(cost.page_faults),
                                cell_text(gc->failure) };
        size_t count_of_cells =
            drop_type(listing->is_numbered, cells, sizeof *cells, G_N_ELEMENTS(cells));
        if (!table_add_row(listing->out, 0, cells, count_of_cells))
            return false;
    }
    return true;
}

static int longest_pause_first(const void *first, const void *second)
{
    const struct collection *a = first, *b = second;
    int order = COMPARE_DESCENDING(a->pause_ns, b->pause_ns);
    return order ? order : COMPARE_ASCENDING(a->number, b->number);
}

/* Keeps no more than twice the rows that are wanted, so that a short list takes little memory. */
static bool keep_longest(const struct collection *rows, size_t count, void *context)
{
    struct collection_listing *listing = context;
    GArray *longest = listing->longest;
    uint64_t wanted = MAX(listing->out->limit, 1);

    for (const struct collection *row = rows; row < rows + count; row++) {
        if (row->pause_ns > listing->least_ns)
            g_array_append_vals(longest, row, 1);
        if (longest->len / 2 > wanted) {
            g_array_sort(longest, longest_pause_first);
            g_array_set_size(longest, (guint)wanted);
            listing->least_ns = g_array_index(longest, struct collection, wanted - 1).pause_ns;
        }
    }
    return true;
}

bool collections_table(const struct period *period, enum collection_order order, struct table *out,
                       GError **error)
{
    struct spaces spaces;
    if (!read_spaces(period, &spaces, error))
        return false;
    bool is_numbered = spaces_name_generations(&spaces);
    struct column columns[] = {
        { .name = "number", .kind = COLUMN_NUMBER },
        { .name = "generation",
          .kind = COLUMN_NUMBER,
          .heading = "gen",
          .data_only = !is_numbered },
        { .name = "type", .kind = COLUMN_TEXT },
        { .name = "reason", .kind = COLUMN_TEXT },
        { .name = "kind", .kind = COLUMN_TEXT, .data_only = !is_numbered },
        { .name = "start_ms", .kind = COLUMN_TIME_MS },
        { .name = "pause_ms", .kind = COLUMN_MS },
        { .name = "suspend_ms", .kind = COLUMN_MS, .data_only = true },
        { .name = "duration_ms", .kind = COLUMN_MS, .data_only = true },
        { .name = "before_bytes", .kind = COLUMN_BYTES },
        { .name = "after_bytes", .kind = COLUMN_BYTES },
        { .name = "promoted_bytes",
          .kind = COLUMN_BYTES,
          .heading = is_numbered ? NULL : "survived" },
        { .name = "committed_bytes", .kind = COLUMN_BYTES, .data_only = true },
        { .name = "compacted", .kind = COLUMN_FLAG, .data_only = true },
        { .name = "pinned_objects", .kind = COLUMN_COUNT, .data_only = true },
        { .name = "finalizers_queued", .kind = COLUMN_COUNT, .data_only = true },
        { .name = "cpu_ms", .kind = COLUMN_MS },
        { .name = "runqueue_ms", .kind = COLUMN_MS },
        { .name = "blocked_ms", .kind = COLUMN_MS, .data_only = true },
        { .name = "page_faults", .kind = COLUMN_COUNT, .heading = "faults" },
        { .name = "failure", .kind = COLUMN_TEXT },
    };
    g_autoptr(GHashTable) costs = collections_costs(period, error);
    g_autoptr(GArray) longest = g_array_sized_new(false, false, sizeof(struct collection), 1);
    struct collection_listing listing = { out, &spaces, is_numbered, costs, longest, INT64_MIN };
    int64_t count = 0;

    if (!costs || !count_collections(period, &count, error))
        return false;
    table_set_columns(out, columns,
                      drop_type(is_numbered, columns, sizeof *columns, G_N_ELEMENTS(columns)));
    table_set_total(out, (uint64_t)count);
    if (count == 0)
        table_note(out, "There was no collection.");
    if (order == COLLECTIONS_BY_NUMBER)
        return visit_collections(period, list_collections, &listing, error);
    if (!visit_collections(period, keep_longest, &listing, error))
        return false;
    g_array_sort(longest, longest_pause_first);
    list_collections((const void *)longest->data, longest->len, &listing);
    return true;
}

bool collections_narrow(struct period *period, int64_t number, GError **error)
{
    struct period all = period_of_process(period->store, period->process);
    struct collection found;

    if (!read_collection(period, number, &found, error))
        return false;
    if (found.start_ns != UNRECORDED) {
        *period = period_of_collections(period, number, number);
        period->is_story = true;
        period->from_ns = found.start_ns;
        period->to_ns = found.end_ns == UNRECORDED ? found.start_ns : found.end_ns;
        return true;
    }
    if (!period_find_collections(&all, error))
        return false;
    if (all.first_collection > all.last_collection)
        return FAIL(error, "%s has no collection at all", period->store->name);
    return FAIL(error,
                "%s has no collection %" G_GINT64_FORMAT "; they run from %" G_GINT64_FORMAT
                " to %" G_GINT64_FORMAT,
                period->store->name, number, all.first_collection, all.last_collection);
}

bool collections_sizes_table(const struct period *period, struct table *out, GError **error)
{
    static const struct column columns[] = {
        { .name = "generation", .kind = COLUMN_TEXT },
        { .name = "before_bytes", .kind = COLUMN_BYTES },
        { .name = "after_bytes", .kind = COLUMN_BYTES },
        { .name = "promoted_bytes", .kind = COLUMN_BYTES, .heading = "survived" },
        { .name = "free_bytes", .kind = COLUMN_BYTES },
        { .name = "budget_bytes", .kind = COLUMN_BYTES },
        { .name = "committed_bytes", .kind = COLUMN_BYTES },
    };
    struct spaces spaces;
    const struct space_sizes_list *rows =
        read_spaces(period, &spaces, error) ? read_space_sizes(period, error) : NULL;

    table_set_columns(out, columns, G_N_ELEMENTS(columns));
    for (EACH_ROW(row, rows)) {
        const struct space *space = spaces_find(&spaces, row->space);
        if (!TABLE_ADD(out, cell_text(space ? space->name : NULL),
                       cell_if_recorded(row->before_bytes), cell_if_recorded(row->after_bytes),
                       cell_if_recorded(row->promoted_bytes), cell_if_recorded(row->free_bytes),
                       cell_if_recorded(row->budget_bytes), cell_if_recorded(row->committed_bytes)))
            break;
    }
    return rows;
}
