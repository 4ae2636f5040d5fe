#include "analyzer/analysis/heap/types.h"

#include "analyzer/analysis/heap/cells.h"
#include "analyzer/analysis/heap/ranking.h"
#include "analyzer/base/order.h"
#include "analyzer/store/heap/summaries.h"
#include "table/format.h"

static uint64_t sort_key(const struct heap_type_sum *sum, enum type_order order)
{
    return order == TYPES_BY_BYTES   ? sum->bytes
           : order == TYPES_BY_COUNT ? sum->count
                                     : sum->retained_bytes;
}

static int compare_sums(const void *a, const void *b, void *order)
{
    return COMPARE_DESCENDING(sort_key(a, *(enum type_order *)order),
                              sort_key(b, *(enum type_order *)order));
}

static bool is_listed(const struct heap *heap, const struct heap_selection *selection,
                      uint32_t type)
{
    return heap->types[type].kind != KIND_GROUP && (!selection || selection->has_type[type]);
}

/* Takes an array with a sum for each family, or for each family and something else. */
static GArray *sorted_sums(const struct heap_type_sum *all, size_t count, enum type_order order)
{
    GArray *sums = g_array_new(false, false, sizeof(struct heap_type_sum));
    for (size_t i = 0; i < count; i++)
        if (all[i].count)
            g_array_append_val(sums, all[i]);
    g_array_sort_with_data(sums, compare_sums, &order);
    return sums;
}

static void add_to_sum(const struct heap *heap, struct heap_type_sum *sum, uint32_t type,
                       struct heap_amount amount, uint64_t retained_bytes)
{
    sum->type = type;
    sum->count += heap_weighted_count(heap, type, amount.count);
    sum->bytes += amount.bytes;
    sum->retained_bytes += retained_bytes;
}

GArray *heap_type_sums(const struct heap *heap, const struct heap_selection *selection,
                       enum type_order order)
{
    g_autofree struct heap_type_sum *all = g_new0(struct heap_type_sum, heap->type_count);
    for (uint32_t type = 0; type < heap->type_count; type++)
        if (is_listed(heap, selection, type) && heap->totals[type].live.count)
            add_to_sum(heap, &all[heap->families[type]], type, heap->totals[type].live,
                       heap->totals[type].retained_bytes);
    return sorted_sums(all, heap->type_count, order);
}

/* Replaces the sum of each name that several loaders define by a sum for each of its classes.
 * Returns whether there was such a name. */
static bool split_by_loader(const struct heap *heap, const struct heap_selection *selection,
                            enum type_order order, GArray *sums)
{
    g_autofree const struct heap_type **firsts = g_new0(const struct heap_type *, heap->type_count);
    g_autofree bool *is_split = g_new0(bool, heap->type_count); /* of each family */
    bool any_is_split = false;
    for (uint32_t type = 0; type < heap->type_count; type++) {
        uint32_t family = heap->families[type];
        if (!heap->types[type].has_loader || !heap->totals[type].live.count)
            continue;
        if (!firsts[family])
            firsts[family] = &heap->types[type];
        else if (firsts[family]->loader_id != heap->types[type].loader_id)
            any_is_split = is_split[family] = true;
    }
    if (!any_is_split)
        return false;

    guint kept = 0;
    for (guint i = 0; i < sums->len; i++) {
        struct heap_type_sum sum = g_array_index(sums, struct heap_type_sum, i);
        if (!is_split[heap->families[sum.type]])
            g_array_index(sums, struct heap_type_sum, kept++) = sum;
    }
    g_array_set_size(sums, kept);
    for (uint32_t type = 0; type < heap->type_count; type++) {
        const struct heap_type_totals *totals = &heap->totals[type];
        if (!is_split[heap->families[type]] || !is_listed(heap, selection, type) ||
            !totals->live.count)
            continue;
        struct heap_type_sum sum = { .is_of_one_loader = heap->types[type].has_loader };
        add_to_sum(heap, &sum, type, totals->live, totals->retained_bytes);
        g_array_append_val(sums, sum);
    }
    g_array_sort_with_data(sums, compare_sums, &order);
    return sums->len > kept;
}

enum last_column { NO_LAST_COLUMN, BY_GENERATION, BY_LOADER };

static bool add_sums(struct heap *heap, const GArray *sums, enum last_column last,
                     struct table *out, GError **error)
{
    static const struct column generation = { .name = "generation", .kind = COLUMN_TEXT };
    static const struct column loader = { .name = "loader", .kind = COLUMN_ID };
    const struct column columns[] = {
        { .name = "name", .kind = COLUMN_TEXT, .heading = "type" },
        { .name = "count", .kind = COLUMN_COUNT },
        { .name = "bytes", .kind = COLUMN_BYTES },
        { .name = "share", .kind = COLUMN_SHARE },
        { .name = "retained_bytes", .kind = COLUMN_BYTES },
        last == BY_LOADER ? loader : generation,
    };
    size_t column_count = G_N_ELEMENTS(columns) - (last == NO_LAST_COLUMN);
    table_set_columns(out, columns, column_count);
    table_set_total(out, sums->len);
    for (unsigned i = 0; i < sums->len; i++) {
        struct heap_type_sum sum = g_array_index(sums, struct heap_type_sum, i);
        struct cell cells[] = {
            cell_text(heap->types[sum.type].name),
            cell_integer(sum.count),
            cell_integer(sum.bytes),
            cell_heap_share(heap, sum.bytes),
            cell_integer(sum.retained_bytes),
            sum.is_of_one_loader ? cell_integer(heap->types[sum.type].loader_id)
                                 : cell_text(heap->info.spaces[sum.generation].name),
        };
        if (!table_add_row(out, 0, cells, column_count))
            break;
    }
    heap_note_totals(heap, out);
    return heap_check(heap, error);
}

bool heap_types_table(struct heap *heap, const struct heap_selection *selection,
                      enum type_order order, struct table *out, GError **error)
{
    g_autoptr(GArray) sums = heap_type_sums(heap, selection, order);
    bool is_split = split_by_loader(heap, selection, order, sums);
    return add_sums(heap, sums, is_split ? BY_LOADER : NO_LAST_COLUMN, out, error);
}

bool heap_generations_table(struct heap *heap, const struct heap_selection *selection,
                            enum type_order order, struct table *out, GError **error)
{
    if (!heap->info.has_generations)
        return FAIL_WITH(error, ERROR_NOT_RECORDED, "%s does not record generations",
                         heap->store->name);
    size_t count = (size_t)heap->type_count * HEAP_MAX_SPACES;
    g_autofree struct heap_type_sum *all = g_new0(struct heap_type_sum, count);
    g_autoptr(GArray) rows = heap_read_generations(heap, error);
    if (!rows)
        return false;
    for (guint i = 0; i < rows->len; i++) {
        struct heap_generation_row row = g_array_index(rows, struct heap_generation_row, i);
        if (!is_listed(heap, selection, row.type))
            continue;
        struct heap_type_sum *sum =
            &all[(size_t)heap->families[row.type] * HEAP_MAX_SPACES + row.generation];
        sum->generation = row.generation;
        add_to_sum(heap, sum, row.type, row.totals.live, row.totals.retained_bytes);
    }
    g_autoptr(GArray) sums = sorted_sums(all, count, order);
    return add_sums(heap, sums, BY_GENERATION, out, error);
}

void heap_note_totals(const struct heap *heap, struct table *out)
{
    static const char *const holders[HOLD_COUNT] = {
        [HOLD_UNKNOWN] = "has no root in the file",
        [HOLD_CONSERVATIVE] = "is held only by conservative stack words",
        [HOLD_FINALIZER] = "waits for finalizers",
        [HOLD_SOFT] = "is held only by soft references",
        [HOLD_WEAK] = "is held only by weak references",
    };
    g_autoptr(GString) text = g_string_new(NULL);
    g_string_printf(text, "In all: %s, %s", format_counted(heap->live.count, "object").text,
                    format_bytes(heap->live.bytes).text);
    const char *lead = ", of which";
    for (int hold = 0; hold < HOLD_COUNT; hold++) {
        if (!holders[hold] || !heap->held[hold].count)
            continue;
        g_string_append_printf(text, "%s %s %s", lead, format_bytes(heap->held[hold].bytes).text,
                               holders[hold]);
        if (hold == HOLD_CONSERVATIVE && heap->runtime->conservative.inner_pointers)
            g_string_append(text, " or pointers into the middle of large objects");
        lead = ",";
    }
    struct heap_amount unreachable = heap->held[HOLD_UNREACHABLE];
    if (unreachable.count)
        g_string_append_printf(text, ". Unreachable, and not counted: %s, %s",
                               format_counted(unreachable.count, "object").text,
                               format_bytes(unreachable.bytes).text);
    table_note(out, "%s.", text->str);
}
