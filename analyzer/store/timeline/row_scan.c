/* The range is cut into pieces, which threads read side by side and hand over in turn. */
#include "analyzer/store/timeline/row_scan.h"

#include <stdatomic.h>
#include <string.h>

#include "analyzer/analysis/together.h"
#include "analyzer/base/order.h"
#include "analyzer/store/timeline/old_rows.h"
#include "analyzer/store/timeline/packs.h"

#define SLICE_COLLECTIONS 2048 /* whose rows then stay in the processor's cache */
#define MOST_SLICES 16384
#define MOST_HELD_ROWS 65536 /* a piece that has more waits for its turn before it reads on */

/* A pack, or else a slice of the plain table. */
struct table_piece {
    int64_t pack, least_key, greatest_key;
    bool is_pack;
};

struct row_scan {
    const struct row_range *range;
    GArray *pieces;
    const struct old_table *old; /* or NULL */
    row_taker *take;
    void *context;

    GMutex lock;
    GCond passed;
    size_t turn; /* the piece whose rows are taken next */
    atomic_bool stopped;
};

/* The statement reads `what` of the rows in a range, and takes that range's RANGE_PARAMS. */
static GString *begin_select(const struct row_table *table, const char *what)
{
    GString *sql = g_string_new("SELECT ");

    if (what)
        g_string_append(sql, what);
    else
        row_table_append_names(table, sql);
    g_string_append_printf(sql, " FROM %s WHERE process = ?1", table->name);
    if (table->key != KEY_NONE)
        g_string_append_printf(sql, " AND %s BETWEEN ?2 AND ?3", table->columns[0].name);
    return sql;
}

#define RANGE_PARAMS(range)                                                  \
    PARAMS(cell_integer((range)->process), cell_integer((range)->least_key), \
           cell_integer((range)->greatest_key))

static bool select_integer(const struct row_range *range, const char *what, int64_t *value,
                           GError **error)
{
    g_autoptr(GString) sql = begin_select(range->table, what);
    return store_integer(range->store, sql->str, RANGE_PARAMS(range), value, error);
}

bool row_range_has_only_packs(const struct row_range *range)
{
    int64_t holds = 0;
    return range->table->packed &&
           store_integer(range->store,
                         "SELECT value FROM facts WHERE process = ?1 AND name = '" FACT_ONLY_PACKS
                         "'",
                         PARAMS(cell_integer(range->process)), &holds, NULL) &&
           holds;
}

struct row_extent {
    const struct row_table *table;
    int64_t count, least_key, greatest_key;
};

static bool widen_extent(const void *rows, size_t count, void *context)
{
    struct row_extent *extent = context;
    const struct row_table *table = extent->table;

    extent->least_key = extent->count ? extent->least_key : row_key_of(table, rows);
    extent->greatest_key = row_key_of(table, (const char *)rows + (count - 1) * table->row_bytes);
    extent->count += (int64_t)count;
    return true;
}

bool row_range_count(const struct row_range *range, int64_t *count, GError **error)
{
    struct row_extent extent = { .table = range->table };

    if (!row_range_has_only_packs(range))
        return select_integer(range, "count(*)", count, error);
    bool ok = row_scan(range, widen_extent, &extent, error);
    *count = extent.count;
    return ok;
}

/* SQLite finds either end by one search, but only if it is asked for them apart. */
static bool shrink_to_plain_rows(struct row_range *range, GError **error)
{
    g_autofree char *least = g_strdup_printf("min(%s)", range->table->columns[0].name);
    g_autofree char *greatest = g_strdup_printf("max(%s)", range->table->columns[0].name);
    int64_t least_key = 1, greatest_key = 0;
    bool ok = select_integer(range, least, &least_key, error) &&
              select_integer(range, greatest, &greatest_key, error);

    range->least_key = least_key;
    range->greatest_key = greatest_key;
    return ok;
}

bool row_range_shrink(struct row_range *range, GError **error)
{
    struct row_extent extent = { .table = range->table, .least_key = 1 };

    if (!row_range_has_only_packs(range))
        return shrink_to_plain_rows(range, error);
    bool ok = row_scan(range, widen_extent, &extent, error);
    range->least_key = extent.least_key;
    range->greatest_key = extent.greatest_key;
    return ok;
}

/* ---- Cutting ---- */

/* Only a table with a primary key is sliced, because any other is searched from end to end. */
static bool add_slices(struct row_scan *scan, int64_t least_key, int64_t greatest_key,
                       GError **error)
{
    struct row_range gap = *scan->range;
    const struct row_table *table = gap.table;
    uint64_t slices = 1, span = 0;

    gap.least_key = least_key;
    gap.greatest_key = greatest_key;
    if (table->packed && table->unique_columns && least_key < greatest_key) {
        int64_t count = 0;
        if (!shrink_to_plain_rows(&gap, error) ||
            (table->key == KEY_TIME && !select_integer(&gap, "count(*)", &count, error)))
            return false;
        if (gap.least_key > gap.greatest_key)
            return true;
        span = (uint64_t)gap.greatest_key - (uint64_t)gap.least_key;
        slices = (table->key == KEY_TIME ? MIN((uint64_t)count, span) : span) / SLICE_COLLECTIONS;
        slices = CLAMP(slices, 1, MOST_SLICES);
    }
    for (uint64_t i = 0; i < slices; i++) {
        uint64_t first = (uint64_t)gap.least_key + span / slices * i;
        struct table_piece slice = { .least_key = (int64_t)first,
                                     .greatest_key = i + 1 < slices
                                                         ? (int64_t)(first + span / slices - 1)
                                                         : gap.greatest_key };
        g_array_append_val(scan->pieces, slice);
    }
    return true;
}

static bool cut_into_pieces(struct row_scan *scan, GError **error)
{
    const struct row_range *range = scan->range;
    int64_t next_key = range->least_key;

    if (!range->table->packed ||
        (range->least_key == range->greatest_key && !row_range_has_only_packs(range)))
        return add_slices(scan, next_key, range->greatest_key, error);
    g_autoptr(GArray) packs = packs_list(range->store, range->table, range->process, next_key,
                                         range->greatest_key, error);
    for (guint i = 0; packs && i < packs->len; i++) {
        struct pack pack = g_array_index(packs, struct pack, i);
        struct table_piece piece = { pack.id, MAX(pack.first_key, next_key),
                                     MIN(pack.last_key, range->greatest_key), .is_pack = true };
        if (pack.first_key > next_key && !add_slices(scan, next_key, pack.first_key - 1, error))
            return false;
        g_array_append_val(scan->pieces, piece);
        if (pack.last_key >= range->greatest_key)
            return true;
        next_key = pack.last_key + 1;
    }
    return packs && add_slices(scan, next_key, range->greatest_key, error);
}

/* ---- Reading ---- */

/* Pieces start in order, so the one whose turn it is has started. */
static void hand_over(struct row_scan *scan, size_t index, const void *rows, size_t count)
{
    g_mutex_lock(&scan->lock);
    while (scan->turn != index)
        g_cond_wait(&scan->passed, &scan->lock);
    g_mutex_unlock(&scan->lock);
    if (count > 0 && !scan->stopped && !scan->take(rows, count, scan->context))
        scan->stopped = true;
}

static bool read_pack(struct row_scan *scan, size_t index, struct store *store, GError **error)
{
    const struct row_table *table = scan->range->table;
    struct table_piece piece = g_array_index(scan->pieces, struct table_piece, index);
    g_autofree char *rows = g_malloc(PACK_ROWS * table->row_bytes);
    size_t count;

    if (!pack_read(store, table, piece.pack, rows, &count, error))
        return false;
    size_t first = LOWER_BOUND(at, 0, count,
                               row_key_of(table, rows + at * table->row_bytes) < piece.least_key);
    size_t end = LOWER_BOUND(at, first, count,
                             row_key_of(table, rows + at * table->row_bytes) <= piece.greatest_key);
    hand_over(scan, index, rows + first * table->row_bytes, end - first);
    return true;
}

/* The rows of a slice that wait for their turn. */
struct held_rows {
    struct row_scan *scan;
    size_t index;
    char *rows;
    size_t count, room;
    size_t total; /* with those that were handed over */
};

static bool hold_rows(const void *rows, size_t count, void *context)
{
    struct held_rows *held = context;
    size_t row_bytes = held->scan->range->table->row_bytes;

    if (held->count + count > held->room)
        held->rows = g_realloc_n(held->rows, held->room = 2 * held->room + count, row_bytes);
    memcpy(held->rows + held->count * row_bytes, rows, count * row_bytes);
    held->count += count;
    held->total += count;
    if (held->count >= MOST_HELD_ROWS) {
        hand_over(held->scan, held->index, held->rows, held->count);
        held->count = 0;
    }
    return !held->scan->stopped;
}

static bool read_slice(struct row_scan *scan, size_t index, struct store *store, GError **error)
{
    const struct row_table *table = scan->range->table;
    struct table_piece piece = g_array_index(scan->pieces, struct table_piece, index);
    struct row_range range = { store, table, scan->range->process, piece.least_key,
                               piece.greatest_key };
    g_autoptr(GString) sql = begin_select(table, NULL);
    /* SQLite goes by the primary key for the rest. Were it told to, it would sort the rows of an
     * older file, whose key is shorter. */
    if (table->unique_columns)
        g_string_append(sql, " ORDER BY 1");

    struct held_rows held = { .scan = scan, .index = index };
    g_autofree char *row = g_malloc0(table->row_bytes);
    g_autoptr(GHashTable) texts = row_texts_new();
    sqlite3_stmt *query = store_borrow(store, sql->str, RANGE_PARAMS(&range), error);
    bool ok = query;
    for (size_t at = 0; ok && !scan->stopped && store_next(store, query, &ok, error); at++) {
        if (at < held.total)
            continue;
        row_from_query(table, query, texts, row);
        /* The query goes on from wherever the quicker way gives up. */
        if (at == 0 && scan->old && old_table_read(scan->old, &range, row, hold_rows, &held))
            break;
        if (at == held.total)
            hold_rows(row, 1, &held);
    }
    store_give_back(store, query);
    if (ok)
        hand_over(scan, index, held.rows, held.count);
    g_free(held.rows);
    return ok;
}

/* A piece that fails still passes the turn on. */
static bool read_piece(size_t index, const struct scope *scope, void *context, GError **error)
{
    struct row_scan *scan = context;
    bool is_pack = g_array_index(scan->pieces, struct table_piece, index).is_pack;
    bool ok = scan->stopped || (is_pack ? read_pack : read_slice)(scan, index, scope->store, error);

    if (!ok)
        scan->stopped = true;
    hand_over(scan, index, NULL, 0);
    g_mutex_lock(&scan->lock);
    scan->turn++;
    g_cond_broadcast(&scan->passed);
    g_mutex_unlock(&scan->lock);
    return ok;
}

bool row_scan(const struct row_range *range, row_taker *take, void *context, GError **error)
{
    g_autoptr(GArray) pieces = g_array_new(false, false, sizeof(struct table_piece));
    struct row_scan scan = { .range = range, .pieces = pieces, .take = take, .context = context };
    struct scope scope = { .store = range->store };

    if (range->least_key > range->greatest_key)
        return true;
    g_autofree struct old_table *old =
        range->least_key < range->greatest_key ? old_table_find(range->store, range->table) : NULL;
    scan.old = old;
    return cut_into_pieces(&scan, error) &&
           ask_together(&scope, pieces->len, read_piece, &scan, error);
}
