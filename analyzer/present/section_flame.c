#include "analyzer/base/order.h"
#include "analyzer/present/call_tree.h"
#include "analyzer/present/sections.h"
#include "table/format.h"

#define MOST_BARS 4000
#define MOST_SMALL_BARS 6000

/* A caller weighs no less than its callees, and so comes before them. */
static int heaviest_first(const void *first, const void *second, void *totals)
{
    uint32_t a = *(const uint32_t *)first, b = *(const uint32_t *)second;
    uint64_t x = ((uint64_t *)totals)[a], y = ((uint64_t *)totals)[b];
    return x != y ? COMPARE_DESCENDING(x, y) : COMPARE_ASCENDING(a, b);
}

/* Marks the calls to draw: the heaviest, and then the heaviest call of each function that those
 * lack, with its callers, so that a search finds a function however little it allocates. Returns
 * whether every function has a bar. */
static bool choose_calls(const struct call_tree *tree, const GArray *order, bool *is_drawn)
{
    g_autofree bool *has_bar = g_new0(bool, tree->frames->len + 1);
    unsigned bars = 0;

    for (guint i = 0; i < order->len; i++) {
        uint32_t call = g_array_index(order, uint32_t, i);
        if (i >= MOST_BARS && has_bar[tree->calls[call].frame])
            continue;
        if (bars >= MOST_BARS + MOST_SMALL_BARS)
            return false;
        for (; !is_drawn[call]; call = tree->calls[call].caller, bars++) {
            is_drawn[call] = true;
            if (call)
                has_bar[tree->calls[call].frame] = true;
        }
    }
    return true;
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

    bool has_types = !period_has(period, CAPABILITY_UNTYPED_ALLOCATIONS);
    g_autofree uint64_t *totals = g_new0(uint64_t, tree->call_count);
    g_autoptr(GArray) order = g_array_new(false, false, sizeof(uint32_t));
    for (uint32_t call = tree->call_count; call-- > 0;) {
        totals[call] += MAX(tree->calls[call].bytes, 0);
        totals[tree->calls[call].caller] += call ? totals[call] : 0;
        if (totals[call] > 0 && (has_types || !call || !call_tree_frame(tree, call)->is_type))
            g_array_append_val(order, call);
    }
    g_array_sort_with_data(order, heaviest_first, totals);

    g_autoptr(Table) table = table_new(TABLE_UNLIMITED);
    g_autofree bool *is_drawn = g_new0(bool, tree->call_count);
    bool has_every_function = choose_calls(tree, order, is_drawn);
    g_autofree uint32_t *row_of_call = g_new0(uint32_t, tree->call_count);
    table_set_columns(table, columns, G_N_ELEMENTS(columns));
    for (guint i = 0; i < order->len; i++) {
        uint32_t call = g_array_index(order, uint32_t, i);
        if (!is_drawn[call])
            continue;
        const struct call_frame *frame =
            call ? call_tree_frame(tree, call) : &(struct call_frame){ .name = "all allocations" };
        row_of_call[call] = (uint32_t)table->row_count;
        TABLE_ADD(table, cell_integer(row_of_call[tree->calls[call].caller]),
                  cell_text(frame->name), cell_integer(totals[call]), cell_integer(frame->is_type));
    }
    table_note(table, "Width is bytes allocated, and callers are on top.%s",
               has_types ? " The grey bar under a stack is the type." : "");
    if (!period_has(period, CAPABILITY_EXACT_ALLOCATIONS)) {
        page_add_text(page, "flame_qualifier", "about");
        table_note(
            table,
            "Every size is an estimate from samples, and a thin bar may stand for a single one.");
    }
    table->cut = table->row_count < order->len;
    if (table->cut)
        table_note(
            table, "Bars under %s are left out, except for the largest one of %s.",
            format_bytes((int64_t)totals[g_array_index(order, uint32_t, MOST_BARS - 1)]).text,
            has_every_function ? "each function" : "some functions");
    page_add_table(page, "flame", table);
    return true;
}
