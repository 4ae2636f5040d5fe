#include "analyzer/analysis/heap/waste.h"

#include "analyzer/analysis/heap/cells.h"
#include "analyzer/analysis/heap/paths.h"
#include "table/format.h"

/* The last steps of an object's path, which name the field that holds it. */
static char *describe_holder(struct heap *heap, uint32_t node)
{
    g_autoptr(HeapPath) path = heap_path_of_route(heap, heap_route_of(heap, node));
    unsigned length = path->steps->len, first = length > 1 ? length - 2 : 0;
    while (first > 0 && length - first < 4 &&
           heap->types[g_array_index(path->steps, struct heap_step, first).type].library)
        first--;
    g_array_remove_range(path->steps, 0, first);
    if (length > 1)
        g_array_index(path->steps, struct heap_step, 0).label = LABEL_UNNAMED;
    return heap_path_text(heap, path);
}

static bool add_row(struct heap *heap, sqlite3_stmt *query, bool show_values, struct table *out)
{
    uint64_t node = sqlite3_column_int64(query, 1), wasted = sqlite3_column_int64(query, 3);
    if (node >= heap->reachable_end) {
        heap_note_damage(heap, "totals");
        return false;
    }
    g_autofree char *holder = describe_holder(heap, node);
    return TABLE_ADD(out, store_cell(query, 0),
                     cell_text(heap->types[heap_type_of(heap, node)].name), store_cell(query, 2),
                     cell_integer(wasted), cell_heap_share(heap, wasted), store_cell(query, 4),
                     cell_text(heap_id_text(heap, node).text),
                     show_values ? store_cell(query, 5) : cell_null(), cell_text(holder));
}

static bool note_total(struct heap *heap, const char *what, const char *column, struct table *out,
                       GError **error)
{
    g_autofree char *sql = g_strdup_printf("SELECT %s FROM snapshots WHERE id = ?1", column);
    int64_t bytes = -1;
    if (!store_integer(heap->store, sql, PARAMS(cell_integer(heap->id)), &bytes, error))
        return false;
    if (bytes < 0)
        table_note(out, "%s cannot be found in this kind of dump.", what);
    else
        table_note(out, "%s take %s in all, %s of the heap.", what, format_bytes(bytes).text,
                   format_share((double)bytes / (double)MAX(heap->live.bytes, 1)).text);
    return true;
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
        { .name = "held_by", .kind = COLUMN_PROSE },
    };
    if (!heap->info.has_contents && !heap->info.has_slots)
        return FAIL_WITH(error, ERROR_NOT_RECORDED, "%s does not record what objects contain",
                         heap->store->name);
    table_set_columns(out, columns, G_N_ELEMENTS(columns));
    g_autoptr(sqlite3_stmt) query =
        store_prepare(heap->store,
                      "SELECT kind, example, count, wasted_bytes, 1.0 * used_slots / slots, value,"
                      " count(*) OVER () FROM heap_waste WHERE snapshot = ?1"
                      " ORDER BY wasted_bytes DESC, example",
                      PARAMS(cell_integer(heap->id)), error);
    bool ok = query;
    while (ok && store_next(heap->store, query, &ok, error)) {
        table_set_total(out, sqlite3_column_int64(query, 6));
        if (!add_row(heap, query, show_values, out))
            break;
    }
    return ok && note_total(heap, "Duplicates", "duplicate_bytes", out, error) &&
           note_total(heap, "The empty slots of sparse arrays", "sparse_bytes", out, error) &&
           heap_check(heap, error);
}
