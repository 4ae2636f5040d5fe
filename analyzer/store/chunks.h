/* Integer columns that grow with the number of objects or events, kept as compressed chunks.
 *
 * A chunk table is split into parts, one for each snapshot or process, whose rows are numbered
 * from 0. Each column is stored apart, so a reader pays only for the columns and rows it touches.
 * A chunk records its least and greatest value: a search in a column that is sorted, or nearly so,
 * decodes few chunks. SQL sees a virtual table (key, row, columns...) that searches in that way,
 * and in which a column that was never written is null.
 *
 * Reading checks each chunk's checksum and shape, and that values fit their width. What the values
 * mean, such as an index being in range, is for the caller to check. */
#pragma once

#include <string.h>

#include "analyzer/store/store.h"

#define CHUNK_ROWS 16384      /* at most */
#define CHUNK_NULL UINT64_MAX /* in a nullable column; all ones in an array of narrower values */

struct chunk_column {
    const char *name;
    unsigned width; /* of an element in the caller's arrays: 1, 2, 4 or 8 bytes, unsigned */
    bool delta;     /* neighbours are close, as times, addresses and offsets are */
    bool nullable;
    /* Of a table's first column: it is a time, and the table's oldest chunks may have been dropped.
     * Rows then count from the first that is left. */
    bool expires;
    /* A part may lack this column, as one of an older format or from a poorer source does. It then
     * reads as `absent` in each row of the table's first column. */
    bool optional;
    uint64_t absent; /* CHUNK_NULL in a nullable column shows as null */
};

struct chunk_table {
    const char *name;
    const char *key_name; /* what a part is: "snapshot" or "process" */
    const char *row_name; /* what SQL calls the row number */
    const struct chunk_column *columns;
    unsigned column_count; /* at most 32 */
};

/* One column of one part. */
struct column_key {
    const struct chunk_table *table;
    int64_t part;
    unsigned column;
};

/* Stores values as the rows from `first_row` on, using all cores if they are many. A column may be
 * written in several calls, which leave no gap, and from another thread than the store's own. */
bool column_write(struct store *store, struct column_key key, uint64_t first_row,
                  const void *values, uint64_t count, GError **error);

bool chunks_delete_part(struct store *store, const struct chunk_table *table, int64_t part,
                        GError **error);

/* Appends to a part that is still empty, row by row. */
struct row_writer *row_writer_new(struct store *store, const struct chunk_table *table,
                                  int64_t part);
bool row_writer_add(struct row_writer *writer, const uint64_t *row, GError **error);
/* Stores the rows in hand, as before a commit and at the end. */
bool row_writer_flush(struct row_writer *writer, GError **error);
void row_writer_free(struct row_writer *writer);

/* A reader belongs to one thread. A column that was never written has no rows, unless it is
 * optional. */
struct column_reader *column_open(struct store *store, struct column_key key, GError **error);
void column_close(struct column_reader *reader);
uint64_t column_rows(const struct column_reader *reader);
/* Whether this is an optional column that the part lacks. */
bool column_is_absent(const struct column_reader *reader);

/* Reads a range into an array of the column's width, using all cores if it is long. */
bool column_read(struct column_reader *reader, uint64_t first_row, uint64_t count, void *values,
                 GError **error);

/* A chunk as it is cached. Fresh memory costs as much as decoding does, so each value is kept as
 * only so many of its low bytes as tell it from the others. Eight bytes past the last may be read.
 */
struct decoded_chunk {
    const uint8_t *values;
    int64_t least;
    uint64_t first_row;
    unsigned row_count; /* 0 while the chunk is not cached */
    unsigned width;
};

static inline int64_t decoded_value(const struct decoded_chunk *chunk, size_t position)
{
    uint64_t low, least = (uint64_t)chunk->least;
    memcpy(&low, chunk->values + position * chunk->width, sizeof low);
    return (int64_t)(least + ((low - least) & UINT64_MAX >> (64 - 8 * chunk->width)));
}

/* A reader begins with this, so that a listing of millions of rows needs no call for each value. */
struct column_cache {
    struct decoded_chunk *chunks;
    size_t count;
};

/* The row's chunk, if it is cached and none before it is short. Otherwise NULL. */
static inline const struct decoded_chunk *column_peek(const struct column_reader *reader,
                                                      uint64_t row)
{
    const struct column_cache *cache = (const void *)reader;
    if (row / CHUNK_ROWS >= cache->count)
        return NULL;
    const struct decoded_chunk *chunk = &cache->chunks[row / CHUNK_ROWS];
    return row - chunk->first_row < chunk->row_count ? chunk : NULL;
}

/* The row's chunk, which lasts until the reader's next call, or NULL after a failure. Decoded
 * chunks are cached: up to a bound, and for good if they keep being needed. */
const struct decoded_chunk *column_load(struct column_reader *reader, uint64_t row, GError **error);

static inline bool column_get(struct column_reader *reader, uint64_t row, uint64_t *value,
                              GError **error)
{
    const struct decoded_chunk *chunk = column_peek(reader, row);
    if (G_UNLIKELY(!chunk) && !(chunk = column_load(reader, row, error)))
        return false;
    *value = (uint64_t)decoded_value(chunk, row - chunk->first_row);
    return true;
}

/* Starts to bring these rows into the processor's cache. If such rows keep lying all over the
 * column, it is decoded as a whole. */
void column_prefetch(struct column_reader *reader, const uint32_t *rows, size_t count);

/* Moves `*row` forward to the first row whose value, taken as signed, lies in [least, greatest],
 * or to column_rows() if there is none. */
bool column_find(struct column_reader *reader, int64_t least, int64_t greatest, uint64_t *row,
                 GError **error);

typedef struct column_reader ColumnReader; /* for g_autoptr(ColumnReader) */
G_DEFINE_AUTOPTR_CLEANUP_FUNC(ColumnReader, column_close)
