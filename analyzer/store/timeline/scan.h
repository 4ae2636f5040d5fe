/* Reads some columns of a timeline's chunk table, a block of rows at a time. Column 0 of such a
 * table is the time. The values are a stranger's: check them before using one as an index. */
#pragma once

#include "analyzer/store/timeline/columns.h"

#define SCAN_MOST_COLUMNS 16

struct scan {
    size_t count;                        /* rows in the block */
    uint64_t *values[SCAN_MOST_COLUMNS]; /* NULL for a column that was not asked for */

    struct column_reader *readers[SCAN_MOST_COLUMNS];
    uint64_t next_row, rows;
    int64_t from_ns, to_ns;
};

/* `columns` has a bit for each. If the time is among them, the scan passes over stretches that lie
 * outside [from_ns, to_ns]; a block may still hold some such rows. */
struct scan *scan_open(struct store *store, const struct chunk_table *table, int64_t process,
                       uint32_t columns, int64_t from_ns, int64_t to_ns, GError **error);
void scan_close(struct scan *scan);

/* False at the end; after an error it also clears `*ok`. */
bool scan_next(struct scan *scan, bool *ok, GError **error);

typedef struct scan Scan; /* for g_autoptr(Scan) */
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Scan, scan_close)
