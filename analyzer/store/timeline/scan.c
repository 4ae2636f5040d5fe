#include "analyzer/store/timeline/scan.h"

#define BLOCK_ROWS (UINT64_C(8) * CHUNK_ROWS)

struct scan *scan_open(struct store *store, const struct chunk_table *table, int64_t process,
                       uint32_t columns, int64_t from_ns, int64_t to_ns, GError **error)
{
    struct scan *scan = g_new0(struct scan, 1);
    bool first = true;

    scan->from_ns = from_ns;
    scan->to_ns = to_ns;
    for (unsigned i = 0; i < table->column_count; i++) {
        if (!(columns >> i & 1))
            continue;
        scan->readers[i] = column_open(store, (struct column_key){ table, process, i }, error);
        bool even = scan->readers[i] && (first || column_rows(scan->readers[i]) == scan->rows);
        if (!even) {
            if (scan->readers[i])
                FAIL(error, "%s is damaged: the columns of %s differ in length", store->name,
                     table->name);
            scan_close(scan);
            return NULL;
        }
        first = false;
        scan->rows = column_rows(scan->readers[i]);
        scan->values[i] = g_new(uint64_t, MIN(scan->rows, BLOCK_ROWS) + 1);
    }
    return scan;
}

void scan_close(struct scan *scan)
{
    for (unsigned i = 0; i < SCAN_MOST_COLUMNS; i++) {
        g_clear_pointer(&scan->readers[i], column_close);
        g_free(scan->values[i]);
    }
    g_free(scan);
}

bool scan_next(struct scan *scan, bool *ok, GError **error)
{
    scan->count = 0;
    if (scan->readers[0] && scan->next_row < scan->rows &&
        !column_find(scan->readers[0], scan->from_ns, scan->to_ns, &scan->next_row, error))
        return *ok = false;

    size_t count = MIN(scan->rows - scan->next_row, BLOCK_ROWS);
    for (unsigned i = 0; count > 0 && i < SCAN_MOST_COLUMNS; i++) {
        if (scan->readers[i] &&
            !column_read(scan->readers[i], scan->next_row, count, scan->values[i], error))
            return *ok = false;
    }
    scan->next_row += count;
    scan->count = count;
    return count > 0;
}
