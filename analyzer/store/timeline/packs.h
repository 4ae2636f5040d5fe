/* Packs are compressed copies of the plain tables that grow with the number of collections.
 *
 * The plain tables stay whole, so that stock sqlite3 reads them. But SQLite takes over a
 * microsecond to hand out a row, and a summary reads every row. A pack holds a few thousand rows
 * column by column, and is read some twenty times as fast.
 *
 * The invariant is that a pack has every row of its table and process whose key lies in the pack's
 * range. A pack may be deleted at any time: for the keys that no pack covers, the reader goes to
 * the plain table. So a short recording has no packs, and neither has one of format 1.
 *
 * An import that only gcscope will read may keep its packed rows nowhere else, which makes it
 * several times as fast. Its process then has the fact FACT_ONLY_PACKS. */
#pragma once

#include "analyzer/store/timeline/row_table.h"

#define PACK_ROWS 4096 /* at most */
#define FACT_ONLY_PACKS "only_packs"

/* ---- Writing ---- */

struct row_inserter;

/* If `spill` is not NULL, the caller adds no row to the plain table. The writer puts those there
 * that end up in no pack. */
struct pack_writer *pack_writer_new(struct store *store, const struct row_table *table,
                                    int64_t process, struct row_inserter *spill);
/* For a writer that spills: stores the rows that are still held, after the last has been added. */
bool pack_writer_finish(struct pack_writer *writer, GError **error);
/* The rows that are still held are in no pack, and need none. */
void pack_writer_free(struct pack_writer *writer);

/* Takes each row that goes into the plain table. They may come in any order, but those that come
 * long after their neighbours cost the pack that should have had them. */
bool pack_writer_add(struct pack_writer *writer, const void *row, GError **error);

/* ---- Reading ---- */

struct pack {
    int64_t id, first_key, last_key;
};

/* Lists, as struct pack and in order, those that have keys in the range. */
GArray *packs_list(struct store *store, const struct row_table *table, int64_t process,
                   int64_t least_key, int64_t greatest_key, GError **error);

/* Fills `rows`, which has room for PACK_ROWS structs, in order of their keys. */
bool pack_read(struct store *store, const struct row_table *table, int64_t id, void *rows,
               size_t *count, GError **error);

/* ---- For both ---- */

/* A pack's data is a GVariant: the number of rows, the texts, and for each column its least value,
 * its greatest, and a chunk as in codec.h. A text column holds positions among the texts, from 1.
 */
#define PACK_TYPE "(uaaya(xxay))"

/* Changes whenever the table's columns do, so that a pack of another release is passed over. */
int64_t pack_layout(const struct row_table *table);
