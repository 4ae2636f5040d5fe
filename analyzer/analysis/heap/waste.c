#include "analyzer/analysis/heap/waste.h"

#include <math.h>

#include "analyzer/analysis/heap/cells.h"
#include "analyzer/analysis/heap/holder_names.h"
#include "analyzer/analysis/heap/path_words.h"
#include "analyzer/store/heap/summaries.h"
#include "table/format.h"

#define MOST_STEPS 4

/* The position of the nearest step above the last that is the program's own, or else the farthest
 * that is within reach. */
static unsigned find_owner(const struct heap *heap, const struct heap_path *path, unsigned reach)
{
    unsigned length = path->steps->len, first = length > 1 ? length - 2 : 0;
    while (first > 0 && length - first < reach &&
           heap->types[heap_path_step(path, first)->type].library)
        first--;
    return first;
}

char *heap_waste_field(struct heap *heap, uint32_t node)
{
    g_autoptr(HeapPath) path = heap_path_of_route(heap, heap_route_of(heap, node));
    unsigned length = path->steps->len;
    if (length == 0)
        return NULL;
    unsigned owner = find_owner(heap, path, length);
    if (heap->types[heap_path_step(path, owner)->type].library)
        owner = find_owner(heap, path, MOST_STEPS);
    return heap_step_name(heap, path, MIN(owner + 1, length - 1));
}

char *heap_waste_steps(struct heap *heap, uint32_t node)
{
    g_autoptr(HeapPath) path = heap_path_of_route(heap, heap_route_of(heap, node));
    return heap_held_by_lines(heap, path);
}

char *heap_waste_holder(struct heap *heap, uint32_t node)
{
    g_autoptr(HeapPath) path = heap_path_of_route(heap, heap_route_of(heap, node));
    unsigned length = path->steps->len;
    g_array_remove_range(path->steps, 0, find_owner(heap, path, MOST_STEPS));
    if (length > 1)
        g_array_index(path->steps, struct heap_step, 0).label = LABEL_UNNAMED;
    return heap_path_text(heap, path);
}

static bool add_row(struct heap *heap, const struct heap_waste *pile, bool show_values,
                    struct table *out)
{
    g_autofree char *holder = heap_waste_holder(heap, pile->example);
    g_autofree char *steps = heap_waste_steps(heap, pile->example);
    return TABLE_ADD(
        out, cell_text(heap_waste_kind_name(pile->kind)), cell_text(heap->types[pile->type].name),
        cell_integer(pile->count), cell_integer(pile->wasted_bytes),
        cell_heap_share(heap, pile->wasted_bytes),
        pile->slots ? cell_real((double)pile->used_slots / (double)pile->slots) : cell_null(),
        cell_text(heap_id_text(heap, pile->example).text),
        cell_text(show_values ? pile->value : NULL), cell_text(holder), cell_text(steps));
}

static void note_total(const struct heap *heap, const char *what, double bytes, struct table *out)
{
    if (isnan(bytes))
        table_note(out, "%s cannot be found in this kind of dump.", what);
    else
        table_note(out, "%s take %s in all, %s of the heap.", what,
                   format_bytes(llround(bytes)).text,
                   format_share(bytes / (double)MAX(heap->live.bytes, 1)).text);
}

bool heap_waste_table(struct heap *heap, bool show_values, struct table *out, GError **error)
{
    static const struct column columns[] = {
        { .name = "kind", .kind = COLUMN_TEXT },
        { .name = "type", .kind = COLUMN_TEXT },
        { .name = "count", .kind = COLUMN_COUNT },
        { .name = "wasted_bytes", .kind = COLUMN_BYTES },
        { .name = "share", .kind = COLUMN_SHARE },
        { .name = "used_share", .kind = COLUMN_SHARE, .heading = "used" },
        { .name = "example", .kind = COLUMN_ID },
        { .name = "value", .kind = COLUMN_TEXT },
        { .name = "held_by", .kind = COLUMN_PROSE, .data_only = true },
        COLUMN_HELD_BY_STEPS,
    };
    if (!heap_can_tell_waste(heap))
        return FAIL_WITH(error, ERROR_NOT_RECORDED, "%s does not record what objects contain",
                         heap->store->name);
    table_set_columns(out, columns, G_N_ELEMENTS(columns));
    double totals[WASTE_KIND_COUNT];
    g_autoptr(GArray) piles = heap_read_waste(heap, error);
    if (!piles || !heap_read_wasted_bytes(heap, totals, error))
        return false;

    table_set_total(out, piles->len);
    for (guint i = 0; i < piles->len; i++)
        if (!add_row(heap, &g_array_index(piles, struct heap_waste, i), show_values, out))
            break;
    note_total(heap, "Duplicates", totals[WASTE_DUPLICATES], out);
    note_total(heap, "The empty slots of sparse arrays", totals[WASTE_SPARSE], out);
    return heap_check(heap, error);
}
