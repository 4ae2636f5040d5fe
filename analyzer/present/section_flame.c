#include "analyzer/base/order.h"
#include "analyzer/present/call_tree.h"
#include "analyzer/present/sections.h"
#include "table/format.h"

#define MOST_BARS 4000

/* A caller weighs no less than its callees, and so comes before them. */
static int heaviest_first(const void *first, const void *second, void *totals)
{
    uint32_t a = *(const uint32_t *)first, b = *(const uint32_t *)second;
    uint64_t x = ((uint64_t *)totals)[a], y = ((uint64_t *)totals)[b];
    return x != y ? COMPARE_DESCENDING(x, y) : COMPARE_ASCENDING(a, b);
}

bool section_add_flame_graph(struct page *page, const struct period *period, GError **error)
{
    static const struct column columns[] = {
        { .name = "parent", .kind = COLUMN_NUMBER },
        { .name = "name", .kind = COLUMN_TEXT },
        { .name = "bytes", .kind = COLUMN_BYTES },
        { .name = "is_type", .kind = COLUMN_FLAG },
    };
    g_autoptr(CallTree) tree = call_tree_of_allocations(period, false, error);
    if (!tree)
        return false;

    g_autofree uint64_t *totals = g_new0(uint64_t, tree->call_count);
    g_autoptr(GArray) order = g_array_new(false, false, sizeof(uint32_t));
    for (uint32_t call = tree->call_count; call-- > 0;) {
        totals[call] += MAX(tree->calls[call].bytes, 0);
        totals[tree->calls[call].caller] += call ? totals[call] : 0;
        if (totals[call] > 0)
            g_array_append_val(order, call);
    }
    g_array_sort_with_data(order, heaviest_first, totals);

    g_autoptr(Table) table = table_new(MOST_BARS);
    g_autofree uint32_t *row_of_call = g_new0(uint32_t, tree->call_count);
    table_set_columns(table, columns, G_N_ELEMENTS(columns));
    for (guint row = 0; row < MIN(order->len, MOST_BARS); row++) {
        uint32_t call = g_array_index(order, uint32_t, row);
        const struct call_frame *frame =
            call ? call_tree_frame(tree, call) : &(struct call_frame){ .name = "all allocations" };
        row_of_call[call] = row;
        TABLE_ADD(table, cell_integer(row_of_call[tree->calls[call].caller]),
                  cell_text(frame->name), cell_integer(totals[call]), cell_integer(frame->is_type));
    }
    table_note(table, "Width is bytes allocated. Callers are on top, and the grey bar under a "
                      "stack is the type.");
    if (order->len > MOST_BARS)
        table_note(
            table, "Bars under %s are left out.",
            format_bytes((int64_t)totals[g_array_index(order, uint32_t, MOST_BARS - 1)]).text);
    page_add_table(page, "flame", table);
    return true;
}
