#include <string.h>

#include "analyzer/base/order.h"
#include "analyzer/base/parallel.h"
#include "analyzer/model/heap/flat.h"
#include "analyzer/store/chunks.h"
#include "analyzer/store/codec.h"
#include "analyzer/store/query.h"

#define MOST_CACHED_CHUNKS 256 /* 16 or 32 MB for a reader, besides those that it keeps */
#define LOADS_TO_KEEP 3
#define LEAST_KEPT_FOR_WHOLE 16 /* chunks, and also an eighth of them all */
#define SHORTEST_SCAN 12        /* in chunks */
#define SCAN_BUFFERS 3
#define BATCH_CHUNKS 128
#define MOST_ROWS (UINT64_C(1) << 40)

struct chunk {
    int64_t id;
    uint64_t first_row;
    struct chunk_shape shape;
    void *values; /* if cached; see value_at */
    unsigned loads;
    unsigned sorted_rows; /* at its start; 0 until a search asks */
};

struct column_reader {
    struct store *store;
    struct column_key key;
    const struct chunk_column *column;
    struct chunk *chunks; /* in order, without gaps */
    size_t chunk_count;
    uint64_t rows;
    bool absent;    /* `chunks` has the first column's rows, and no data */
    bool ascending; /* no chunk's values lie below an earlier one's */

    struct chunk *recent;
    /* The chunk that was last asked for a value, while it is cached. */
    struct chunk hot;
    GQueue cached; /* oldest first */
    unsigned scan_length;
    bool scans_forward;

    size_t kept_chunks;
    /* Every value, once the column is read at random all over. It is one large chunk. */
    struct chunk whole;
    bool tried_whole;
};

static bool fail_damaged(const struct column_reader *reader, uint64_t row, GError **error)
{
    return FAIL(error, "%s is damaged: %s.%s cannot be read at row %" G_GUINT64_FORMAT,
                reader->store->name, reader->key.table->name, reader->column->name, row);
}

static bool read_directory(struct column_reader *reader, const char *field, GError **error)
{
    sqlite3_stmt *query =
        store_borrow(reader->store,
                     "SELECT id, first_row, row_count, least, greatest FROM chunks"
                     " WHERE name = ?1 AND part = ?2 AND field = ?3 ORDER BY first_row",
                     PARAMS(cell_text(reader->key.table->name), cell_integer(reader->key.part),
                            cell_text(field)),
                     error);
    GArray *chunks = g_array_new(false, false, sizeof(struct chunk));
    int64_t greatest = INT64_MIN;
    uint64_t dropped_rows = 0;
    bool ok = query;
    while (ok && store_next(reader->store, query, &ok, error)) {
        int64_t count = sqlite3_column_int64(query, 2);
        if (chunks->len == 0 && reader->key.table->columns[0].expires)
            dropped_rows = sqlite3_column_int64(query, 1);
        struct chunk chunk = {
            .id = sqlite3_column_int64(query, 0),
            .first_row = (uint64_t)sqlite3_column_int64(query, 1) - dropped_rows,
            .shape = { count, sqlite3_column_int64(query, 3), sqlite3_column_int64(query, 4) },
        };
        if (chunk.first_row != reader->rows || count < 1 || count > CHUNK_ROWS ||
            reader->rows > MOST_ROWS)
            ok = fail_damaged(reader, reader->rows, error);
        reader->rows += chunk.shape.row_count;
        reader->ascending &= chunk.shape.least >= greatest;
        greatest = chunk.shape.greatest;
        g_array_append_val(chunks, chunk);
    }
    store_give_back(reader->store, query);
    reader->chunk_count = chunks->len;
    reader->chunks = (struct chunk *)(void *)g_array_free(chunks, false);
    return ok;
}

static bool stand_in_for_absent(struct column_reader *reader, GError **error)
{
    g_clear_pointer(&reader->chunks, g_free);
    if (!read_directory(reader, reader->key.table->columns[0].name, error))
        return false;
    reader->absent = reader->ascending = true;
    for (size_t i = 0; i < reader->chunk_count; i++) {
        struct chunk_shape *shape = &reader->chunks[i].shape;
        shape->least = shape->greatest = (int64_t)reader->column->absent;
    }
    return true;
}

struct column_reader *column_open(struct store *store, struct column_key key, GError **error)
{
    g_autoptr(ColumnReader) reader = g_new(struct column_reader, 1);
    *reader = (struct column_reader){
        .store = store,
        .key = key,
        .column = &key.table->columns[key.column],
        .ascending = true,
    };
    bool ok = read_directory(reader, reader->column->name, error) &&
              (reader->rows > 0 || !reader->column->optional || stand_in_for_absent(reader, error));
    return ok ? g_steal_pointer(&reader) : NULL;
}

void column_close(struct column_reader *reader)
{
    if (!reader)
        return;
    for (size_t i = 0; i < reader->chunk_count; i++)
        g_free(reader->chunks[i].values);
    g_queue_clear(&reader->cached);
    g_free(reader->chunks);
    flat_free(reader->whole.values);
    g_free(reader);
}

uint64_t column_rows(const struct column_reader *reader)
{
    return reader->rows;
}

bool column_is_absent(const struct column_reader *reader)
{
    return reader->absent;
}

/* A chunk that is missing or too long comes back empty, and so fails to decode. */
static GBytes *fetch(struct column_reader *reader, const struct chunk *chunk, GError **error)
{
    if (reader->absent)
        return g_bytes_new(NULL, 0);
    sqlite3_stmt *query = store_borrow(reader->store, "SELECT data FROM chunks WHERE id = ?1",
                                       PARAMS(cell_integer(chunk->id)), error);
    bool ok = query, found = ok && store_next(reader->store, query, &ok, error);
    const void *blob = found ? sqlite3_column_blob(query, 0) : NULL;
    size_t size = blob ? sqlite3_column_bytes(query, 0) : 0;
    GBytes *data = ok ? g_bytes_new(blob, size <= CODEC_MOST_BYTES ? size : 0) : NULL;
    store_give_back(reader->store, query);
    return data;
}

static bool decode(const struct column_reader *reader, const struct chunk *chunk, GBytes *data,
                   void *values, unsigned width, GError **error)
{
    if (reader->absent) {
        uint64_t value = GUINT64_TO_LE(reader->column->absent);
        for (size_t row = 0; row < chunk->shape.row_count; row++)
            memcpy((uint8_t *)values + row * width, &value, width);
        return true;
    }
    return codec_decode(reader->column, &chunk->shape, g_bytes_get_data(data, NULL),
                        g_bytes_get_size(data), values, width) ||
           fail_damaged(reader, chunk->first_row, error);
}

/* Misses that keep going one way are a scan, which will not come back: it reuses a few buffers,
 * which stay in the processor's cache, and leaves the other chunks where they are. */
static struct chunk *choose_victim(struct column_reader *reader, const struct chunk *wanted)
{
    const struct chunk *previous = g_queue_peek_tail(&reader->cached);
    bool forward = !previous || wanted > previous;
    reader->scan_length = forward == reader->scans_forward ? reader->scan_length + 1 : 0;
    reader->scans_forward = forward;
    if (reader->scan_length >= SHORTEST_SCAN)
        return g_queue_pop_nth(&reader->cached, reader->cached.length - SCAN_BUFFERS);
    return reader->cached.length == MOST_CACHED_CHUNKS ? g_queue_pop_head(&reader->cached) : NULL;
}

/* Fresh memory costs as much as decoding does, so values that lie close are cached as their low
 * halves. */
static inline bool is_narrow(const struct chunk *chunk)
{
    return (uint64_t)chunk->shape.greatest - (uint64_t)chunk->shape.least <= UINT32_MAX;
}

static inline int64_t value_at(const struct chunk *chunk, size_t position)
{
    if (!is_narrow(chunk))
        return ((const int64_t *)chunk->values)[position];
    uint32_t distance = ((const uint32_t *)chunk->values)[position] - (uint32_t)chunk->shape.least;
    return chunk->shape.least + distance;
}

/* A chunk that is wanted again and again is kept for good. Reading a large column at random would
 * otherwise decode a whole chunk for nearly every value. */
static bool load(struct column_reader *reader, struct chunk *chunk, GError **error)
{
    if (chunk->values)
        return true;
    bool keep = ++chunk->loads >= LOADS_TO_KEEP;
    struct chunk *victim = keep ? NULL : choose_victim(reader, chunk);
    unsigned width = is_narrow(chunk) ? 4 : 8;
    g_autofree void *values = g_realloc_n(victim ? g_steal_pointer(&victim->values) : NULL,
                                          chunk->shape.row_count, width);
    reader->hot.shape.row_count = 0;

    g_autoptr(GBytes) data = fetch(reader, chunk, error);
    if (!data || !decode(reader, chunk, data, values, width, error))
        return false;
    chunk->values = g_steal_pointer(&values);
    reader->kept_chunks += keep;
    if (!keep)
        g_queue_push_tail(&reader->cached, chunk);
    return true;
}

static bool is_sorted(struct chunk *chunk)
{
    if (chunk->sorted_rows == 0)
        for (chunk->sorted_rows = 1;
             chunk->sorted_rows < chunk->shape.row_count &&
             value_at(chunk, chunk->sorted_rows - 1) <= value_at(chunk, chunk->sorted_rows);)
            chunk->sorted_rows++;
    return chunk->sorted_rows == chunk->shape.row_count;
}

static uint64_t end_of(const struct chunk *chunk)
{
    return chunk->first_row + chunk->shape.row_count;
}

/* `row` exists. */
static struct chunk *chunk_holding(struct column_reader *reader, uint64_t row)
{
    if (reader->recent && row >= reader->recent->first_row && row < end_of(reader->recent))
        return reader->recent;
    /* No chunk is longer than CHUNK_ROWS, and most columns have no shorter one but the last. */
    size_t low = row / CHUNK_ROWS,
           high = row < end_of(&reader->chunks[low]) ? low : reader->chunk_count - 1;
    return reader->recent =
               &reader->chunks[LOWER_BOUND(at, low, high, end_of(&reader->chunks[at]) <= row)];
}

static bool read_range(struct column_reader *reader, uint64_t first_row, uint64_t count,
                       void *values, unsigned width, GError **error);

/* One array on huge pages is several times as fast to read at random as many small ones. If a chunk
 * is damaged, that is left for a read of its own rows to report. */
static void read_whole(struct column_reader *reader)
{
    reader->tried_whole = true;
    reader->hot.shape.row_count = 0;
    g_queue_clear(&reader->cached);
    reader->scan_length = 0;
    struct chunk whole = { .shape = { (unsigned)reader->rows, INT64_MAX, INT64_MIN } };
    for (struct chunk *chunk = reader->chunks; chunk < reader->chunks + reader->chunk_count;
         chunk++) {
        g_clear_pointer(&chunk->values, g_free);
        whole.shape.least = MIN(whole.shape.least, chunk->shape.least);
        whole.shape.greatest = MAX(whole.shape.greatest, chunk->shape.greatest);
    }
    unsigned width = is_narrow(&whole) ? 4 : 8;
    whole.values = flat_new(reader->rows, width);
    if (read_range(reader, 0, reader->rows, whole.values, width, NULL))
        reader->whole = whole;
    else
        flat_free(whole.values);
}

static __attribute__((noinline)) bool
get_from_other_chunk(struct column_reader *reader, uint64_t row, uint64_t *value, GError **error)
{
    if (row >= reader->rows)
        return fail_damaged(reader, row, error);
    if (!reader->tried_whole && !reader->absent && reader->rows <= UINT_MAX &&
        reader->kept_chunks >= MAX(LEAST_KEPT_FOR_WHOLE, reader->chunk_count / 8))
        read_whole(reader);
    struct chunk *chunk = chunk_holding(reader, row);
    if (!load(reader, chunk, error))
        return false;
    reader->hot = *chunk;
    *value = (uint64_t)value_at(chunk, row - chunk->first_row);
    return true;
}

bool column_get(struct column_reader *reader, uint64_t row, uint64_t *value, GError **error)
{
    if (row < reader->whole.shape.row_count) {
        *value = (uint64_t)value_at(&reader->whole, row);
        return true;
    }
    if (row - reader->hot.first_row >= reader->hot.shape.row_count)
        return get_from_other_chunk(reader, row, value, error);
    *value = (uint64_t)value_at(&reader->hot, row - reader->hot.first_row);
    return true;
}

void column_prefetch(const struct column_reader *reader, const uint32_t *rows, size_t count)
{
    size_t width = is_narrow(&reader->whole) ? 4 : 8;

    for (size_t i = 0; i < count; i++) {
        if (rows[i] < reader->whole.shape.row_count)
            flat_prefetch((const char *)reader->whole.values + rows[i] * width);
    }
}

struct range_job {
    struct column_reader *reader;
    const struct chunk *first_chunk;
    uint64_t first_row, end_row;
    uint8_t *values;
    unsigned width;
    GPtrArray *fetched; /* of GBytes, from the first chunk on */
};

static bool read_chunk(size_t index, void *context, GError **error)
{
    const struct range_job *job = context;
    const struct chunk *chunk = job->first_chunk + index;
    unsigned width = job->width;
    uint64_t start = MAX(chunk->first_row, job->first_row), end = MIN(end_of(chunk), job->end_row);
    uint8_t *target = job->values + (start - job->first_row) * width;
    if (end - start == chunk->shape.row_count)
        return decode(job->reader, chunk, job->fetched->pdata[index], target, width, error);

    g_autofree uint8_t *whole = g_malloc_n(chunk->shape.row_count, width);
    if (!decode(job->reader, chunk, job->fetched->pdata[index], whole, width, error))
        return false;
    memcpy(target, whole + (start - chunk->first_row) * width, (end - start) * width);
    return true;
}

static bool read_range(struct column_reader *reader, uint64_t first_row, uint64_t count,
                       void *values, unsigned width, GError **error)
{
    if (first_row > reader->rows || count > reader->rows - first_row)
        return fail_damaged(reader, reader->rows, error);
    if (count == 0)
        return true;
    const struct chunk *first = chunk_holding(reader, first_row);
    const struct chunk *last = chunk_holding(reader, first_row + count - 1);

    /* Only this thread talks to SQLite, whose lock it may hold already, as in an SQL function. */
    for (; first <= last; first += MIN(BATCH_CHUNKS, last - first + 1)) {
        g_autoptr(GPtrArray) fetched =
            g_ptr_array_new_with_free_func((GDestroyNotify)g_bytes_unref);
        while (fetched->len < BATCH_CHUNKS && first + fetched->len <= last) {
            GBytes *data = fetch(reader, first + fetched->len, error);
            if (!data)
                return false;
            g_ptr_array_add(fetched, data);
        }
        struct range_job job = {
            reader, first, first_row, first_row + count, values, width, fetched
        };
        if (!parallel_for(fetched->len, read_chunk, &job, error))
            return false;
    }
    return true;
}

bool column_read(struct column_reader *reader, uint64_t first_row, uint64_t count, void *values,
                 GError **error)
{
    return read_range(reader, first_row, count, values, reader->column->width, error);
}

/* The first position from `start` on with a value in range, or the chunk's row count. */
static size_t find_in_chunk(struct chunk *chunk, size_t start, int64_t least, int64_t greatest)
{
    size_t count = chunk->shape.row_count;
    if (!is_sorted(chunk)) {
        uint64_t span = (uint64_t)greatest - (uint64_t)least;
        while (start < count && (uint64_t)value_at(chunk, start) - (uint64_t)least > span)
            start++;
        return start;
    }
    for (size_t high = value_at(chunk, start) >= least ? start : count; start < high;) {
        size_t middle = (start + high) / 2;
        if (value_at(chunk, middle) < least)
            start = middle + 1;
        else
            high = middle;
    }
    return start < count && value_at(chunk, start) <= greatest ? start : count;
}

static struct chunk *skip_lesser_chunks(struct chunk *low, struct chunk *high, int64_t least)
{
    return LOWER_BOUND(chunk, low, high, chunk->shape.greatest < least);
}

bool column_find(struct column_reader *reader, int64_t least, int64_t greatest, uint64_t *row,
                 GError **error)
{
    uint64_t from = *row;
    *row = reader->rows;
    if (from >= reader->rows || least > greatest)
        return true;

    struct chunk *chunk = chunk_holding(reader, from), *end = reader->chunks + reader->chunk_count;
    if (reader->ascending && chunk->shape.greatest < least)
        chunk = skip_lesser_chunks(chunk, end, least);
    for (; chunk < end && !(reader->ascending && chunk->shape.least > greatest); chunk++) {
        if (chunk->shape.greatest < least || chunk->shape.least > greatest)
            continue;
        if (!load(reader, chunk, error))
            return false;
        size_t found =
            find_in_chunk(chunk, MAX(from, chunk->first_row) - chunk->first_row, least, greatest);
        if (found < chunk->shape.row_count) {
            *row = chunk->first_row + found;
            break;
        }
    }
    return true;
}
