#include "analyzer/store/heap/summaries.h"

#include <math.h>

#include "analyzer/store/query.h"

/* Fills in `item` from the query's row, or returns false to leave the row out. */
typedef bool row_reader(struct heap *heap, sqlite3_stmt *row, void *item);

/* The query's ?1 is the snapshot, and its ?2 is `text`. */
static GArray *read_rows(struct heap *heap, const char *sql, const char *text, size_t item_bytes,
                         row_reader *read, GError **error)
{
    g_autoptr(GArray) items = g_array_new(false, true, item_bytes);
    g_autoptr(sqlite3_stmt) query =
        store_prepare(heap->store, sql, PARAMS(cell_integer(heap->id), cell_text(text)), error);
    bool ok = query;
    while (ok && store_next(heap->store, query, &ok, error)) {
        guint count = items->len;
        g_array_set_size(items, count + 1);
        if (!read(heap, query, items->data + count * item_bytes))
            g_array_set_size(items, count);
    }
    return ok ? g_steal_pointer(&items) : NULL;
}

static uint64_t number_at(sqlite3_stmt *row, int column)
{
    return (uint64_t)sqlite3_column_int64(row, column);
}

static const char *text_at(sqlite3_stmt *row, int column)
{
    return (const char *)sqlite3_column_text(row, column);
}

static bool read_sampled(struct heap *heap, sqlite3_stmt *row, void *item)
{
    *(struct sampled_object *)item = (struct sampled_object){
        .node = number_at(row, 0),
        .route = number_at(row, 1),
        .stack = MIN(number_at(row, 2), UINT32_MAX),
        .bytes = number_at(row, 3),
    };
    return number_at(row, 0) < heap->node_count && number_at(row, 1) < heap->route_count;
}

GArray *heap_read_sampled(struct heap *heap, GError **error)
{
    return read_rows(heap, "SELECT node, route, stack, bytes FROM heap_sites WHERE snapshot = ?1",
                     NULL, sizeof(struct sampled_object), read_sampled, error);
}

static bool read_generation(struct heap *heap, sqlite3_stmt *row, void *item)
{
    int generation = HEAP_MAX_SPACES - 1;
    while (generation && g_strcmp0(heap->info.spaces[generation].name, text_at(row, 1)) != 0)
        generation--;
    *(struct heap_generation_row *)item = (struct heap_generation_row){
        .type = number_at(row, 0),
        .generation = generation,
        .totals = { { number_at(row, 2), number_at(row, 3) }, number_at(row, 4) },
    };
    return sqlite3_column_type(row, 0) == SQLITE_INTEGER && number_at(row, 0) < heap->type_count;
}

GArray *heap_read_generations(struct heap *heap, GError **error)
{
    return read_rows(heap,
                     "SELECT type, generation, count, bytes, retained_bytes FROM heap_generations"
                     " WHERE snapshot = ?1",
                     NULL, sizeof(struct heap_generation_row), read_generation, error);
}

const char *heap_waste_kind_name(enum waste_kind kind)
{
    return kind == WASTE_SPARSE ? "sparse" : "duplicates";
}

static bool read_waste(struct heap *heap, sqlite3_stmt *row, void *item)
{
    if (number_at(row, 1) >= heap->reachable_end) {
        heap_note_damage(heap, "totals");
        return false;
    }
    bool is_sparse = g_strcmp0(text_at(row, 0), heap_waste_kind_name(WASTE_SPARSE)) == 0;
    *(struct heap_waste *)item = (struct heap_waste){
        .kind = is_sparse ? WASTE_SPARSE : WASTE_DUPLICATES,
        .example = number_at(row, 1),
        .type = heap_type_of(heap, number_at(row, 1)),
        .count = number_at(row, 2),
        .wasted_bytes = number_at(row, 3),
        .slots = number_at(row, 4),
        .used_slots = number_at(row, 5),
        .value = g_strdup(text_at(row, 6)),
    };
    return true;
}

GArray *heap_read_waste(struct heap *heap, GError **error)
{
    GArray *piles = read_rows(heap,
                              "SELECT kind, example, count, wasted_bytes, slots, used_slots, value"
                              " FROM heap_waste WHERE snapshot = ?1"
                              " ORDER BY wasted_bytes DESC, example",
                              NULL, sizeof(struct heap_waste), read_waste, error);
    if (piles)
        g_array_set_clear_func(piles, heap_waste_clear);
    return piles;
}

bool heap_read_wasted_bytes(struct heap *heap, double bytes[WASTE_KIND_COUNT], GError **error)
{
    g_autoptr(sqlite3_stmt) query = store_prepare(
        heap->store, "SELECT duplicate_bytes, sparse_bytes FROM snapshots WHERE id = ?1",
        PARAMS(cell_integer(heap->id)), error);
    bool ok = query, has_row = ok && store_next(heap->store, query, &ok, error);
    bytes[WASTE_DUPLICATES] = has_row ? cell_number(store_cell(query, 0)) : (double)NAN;
    bytes[WASTE_SPARSE] = has_row ? cell_number(store_cell(query, 1)) : (double)NAN;
    return ok;
}

static bool read_segment(struct heap *heap G_GNUC_UNUSED, sqlite3_stmt *row, void *item)
{
    *(struct heap_segment *)item =
        (struct heap_segment){ number_at(row, 0), number_at(row, 1),
                               g_intern_string((const char *)sqlite3_column_text(row, 2)) };
    return true;
}

GArray *heap_read_segments(struct heap *heap, const char *space, GError **error)
{
    return read_rows(
        heap,
        "SELECT address, bytes, space FROM snapshot_segments WHERE snapshot = ?1"
        " AND (?2 IS NULL OR space = ?2) AND address >= 0 AND bytes > 0 ORDER BY address",
        space, sizeof(struct heap_segment), read_segment, error);
}

char *heap_read_runtime_id(struct heap *heap, GError **error)
{
    g_autoptr(sqlite3_stmt) query =
        store_prepare(heap->store, "SELECT runtime FROM processes WHERE id = ?1",
                      PARAMS(cell_integer(heap->process)), error);
    bool ok = query;
    const char *id = ok && store_next(heap->store, query, &ok, error) ? text_at(query, 0) : NULL;
    return ok ? g_strdup(id ? id : "unknown") : NULL;
}

bool heap_is_still_stored(const struct heap *heap)
{
    int64_t found = 0;

    /* SQLite's cache would take another file with as many commits for the same one. */
    sqlite3_db_release_memory(heap->store->db);
    store_integer(heap->store,
                  "SELECT 1 FROM snapshots WHERE id = ?1 AND ifnull(unix_ns, 0) = ?2"
                  " AND objects = ?3 AND bytes = ?4",
                  PARAMS(cell_integer(heap->id), cell_integer(heap->info.unix_ns),
                         cell_integer(heap->live.count), cell_integer(heap->live.bytes)),
                  &found, NULL);
    return found;
}
