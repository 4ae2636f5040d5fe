#include <string.h>

#include "analyzer/base/order.h"
#include "analyzer/base/parallel.h"
#include "analyzer/model/heap/flat.h"
#include "analyzer/store/chunks.h"
#include "analyzer/store/codec.h"
#include "analyzer/store/query.h"

#define MOST_CACHED_CHUNKS 256 /* up to 32 MB for a reader, besides those that it keeps */
#define LOADS_TO_KEEP 3
#define LEAST_MISSES_FOR_WHOLE 16 /* chunks, and also an eighth of them all */
#define FEWEST_SCATTERED                                                                        \
    8                    /* chunks that one prefetch misses, for its rows to count as scattered \
                          */
#define SHORTEST_SCAN 12 /* in chunks */
#define SCAN_BUFFERS 3
#define BATCH_CHUNKS 128
#define MOST_ROWS (UINT64_C(1) << 40)

struct chunk {
    int64_t id;
    uint64_t first_row;
    struct chunk_shape shape;
    struct decoded_chunk *decoded;
    void *buffer; /* holds its values, unless the reader's `whole` does */
    size_t whole_offset;
    unsigned loads;
    unsigned sorted_rows; /* at its start; 0 until a search asks */
};

struct column_reader {
    struct column_cache cache; /* has an entry for each of `chunks` */
    struct store *store;
    struct column_key key;
    const struct chunk_column *column;
    struct chunk *chunks; /* in order, without gaps */
    size_t chunk_count;
    uint64_t rows;
    bool absent;    /* `chunks` has the first column's rows, and no data */
    bool ascending; /* no chunk's values lie below an earlier one's */

    struct chunk *recent;
    GQueue cached; /* oldest first */
    unsigned scan_length;
    bool scans_forward;

    size_t kept_chunks, scattered_misses;
    uint8_t *whole; /* the values of all chunks, once the column is read at random all over */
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

static void make_cache(struct column_reader *reader)
{
    reader->cache.count = reader->chunk_count;
    reader->cache.chunks = g_new(struct decoded_chunk, reader->chunk_count);
    for (size_t i = 0; i < reader->chunk_count; i++) {
        struct chunk *chunk = &reader->chunks[i];
        uint64_t range = (uint64_t)chunk->shape.greatest - (uint64_t)chunk->shape.least;
        chunk->decoded = &reader->cache.chunks[i];
        *chunk->decoded = (struct decoded_chunk){
            .least = chunk->shape.least,
            .first_row = chunk->first_row,
            .width = range > UINT32_MAX   ? 8
                     : range > UINT16_MAX ? 4
                     : range > UINT8_MAX  ? 2
                                          : 1,
        };
    }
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
    make_cache(reader);
    return ok ? g_steal_pointer(&reader) : NULL;
}

void column_close(struct column_reader *reader)
{
    if (!reader)
        return;
    for (size_t i = 0; i < reader->chunk_count; i++)
        g_free(reader->chunks[i].buffer);
    g_queue_clear(&reader->cached);
    g_free(reader->chunks);
    g_free(reader->cache.chunks);
    flat_free(reader->whole);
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

static inline int64_t value_at(const struct chunk *chunk, size_t position)
{
    return decoded_value(chunk->decoded, position);
}

/* With the room that decoded_value needs behind them, and so that what follows is aligned. */
static size_t decoded_bytes(const struct chunk *chunk)
{
    return ((size_t)chunk->shape.row_count * chunk->decoded->width + 15) / 8 * 8;
}

static bool decode_to_cache(const struct column_reader *reader, const struct chunk *chunk,
                            GBytes *data, uint8_t *values, GError **error)
{
    memset(values + decoded_bytes(chunk) - 8, 0, 8);
    if (!decode(reader, chunk, data, values, chunk->decoded->width, error))
        return false;
    chunk->decoded->values = values;
    chunk->decoded->row_count = chunk->shape.row_count;
    return true;
}

/* Returns its buffer, if it has one. */
static void *evict(struct chunk *chunk)
{
    chunk->decoded->row_count = 0;
    return g_steal_pointer(&chunk->buffer);
}

/* A chunk that is wanted again and again is kept for good. Reading a large column at random would
 * otherwise decode a whole chunk for nearly every value. */
static bool load(struct column_reader *reader, struct chunk *chunk, GError **error)
{
    if (chunk->decoded->row_count)
        return true;
    bool keep = ++chunk->loads >= LOADS_TO_KEEP;
    struct chunk *victim = keep ? NULL : choose_victim(reader, chunk);
    g_autofree void *values = g_realloc(victim ? evict(victim) : NULL, decoded_bytes(chunk));
    g_autoptr(GBytes) data = fetch(reader, chunk, error);

    if (!data || !decode_to_cache(reader, chunk, data, values, error))
        return false;
    chunk->buffer = g_steal_pointer(&values);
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

/* Some chunks that follow each other, and what is to be done with each. */
struct chunk_batch {
    struct column_reader *reader;
    bool (*take)(const struct chunk_batch *batch, const struct chunk *chunk, GBytes *data,
                 GError **error);
    uint64_t first_row, end_row;
    uint8_t *values;
    const struct chunk *first_chunk;
    GPtrArray *fetched; /* of GBytes, from the first chunk on */
};

static bool take_fetched(size_t index, void *context, GError **error)
{
    const struct chunk_batch *batch = context;
    return batch->take(batch, batch->first_chunk + index, batch->fetched->pdata[index], error);
}

/* Calls `batch.take`, on all cores, for each chunk that has some of the batch's rows. */
static bool take_chunks(struct chunk_batch batch, GError **error)
{
    const struct chunk *first = chunk_holding(batch.reader, batch.first_row);
    const struct chunk *last = chunk_holding(batch.reader, batch.end_row - 1);

    /* Only this thread talks to SQLite, whose lock it may hold already, as in an SQL function. */
    for (; first <= last; first += MIN(BATCH_CHUNKS, last - first + 1)) {
        g_autoptr(GPtrArray) fetched =
            g_ptr_array_new_with_free_func((GDestroyNotify)g_bytes_unref);
        while (fetched->len < BATCH_CHUNKS && first + fetched->len <= last) {
            GBytes *data = fetch(batch.reader, first + fetched->len, error);
            if (!data)
                return false;
            g_ptr_array_add(fetched, data);
        }
        batch.first_chunk = first;
        batch.fetched = fetched;
        if (!parallel_for(fetched->len, take_fetched, &batch, error))
            return false;
    }
    return true;
}

static bool take_into_whole(const struct chunk_batch *batch, const struct chunk *chunk,
                            GBytes *data, GError **error)
{
    return decode_to_cache(batch->reader, chunk, data, batch->values + chunk->whole_offset, error);
}

/* One array on huge pages is several times as fast to read at random as many small ones, so it is
 * made once `misses` show that the column is read in that way. If a chunk is damaged, that is left
 * for a read of its own rows to report. */
static void consider_whole(struct column_reader *reader, size_t misses)
{
    size_t bytes = 0;

    if (reader->whole || reader->absent || reader->rows > UINT_MAX ||
        misses < MAX(LEAST_MISSES_FOR_WHOLE, reader->chunk_count / 8))
        return;
    g_queue_clear(&reader->cached);
    reader->scan_length = 0;
    for (size_t i = 0; i < reader->chunk_count; i++) {
        g_free(evict(&reader->chunks[i]));
        reader->chunks[i].whole_offset = bytes;
        bytes += decoded_bytes(&reader->chunks[i]);
    }
    reader->whole = flat_new(bytes, 1);
    take_chunks(
        (struct chunk_batch){ reader, take_into_whole, 0, reader->rows, .values = reader->whole },
        NULL);
}

const struct decoded_chunk *column_load(struct column_reader *reader, uint64_t row, GError **error)
{
    if (row >= reader->rows) {
        fail_damaged(reader, row, error);
        return NULL;
    }
    consider_whole(reader, reader->kept_chunks);
    struct chunk *chunk = chunk_holding(reader, row);
    return load(reader, chunk, error) ? chunk->decoded : NULL;
}

void column_prefetch(struct column_reader *reader, const uint32_t *rows, size_t count)
{
    size_t misses = 0, missed = SIZE_MAX;

    for (size_t i = 0; i < count; i++) {
        const struct decoded_chunk *chunk = column_peek(reader, rows[i]);
        if (chunk) {
            flat_prefetch(chunk->values + (rows[i] - chunk->first_row) * chunk->width);
        } else {
            misses += rows[i] / CHUNK_ROWS != missed;
            missed = rows[i] / CHUNK_ROWS;
        }
    }
    if (misses >= FEWEST_SCATTERED)
        consider_whole(reader, reader->scattered_misses += misses);
}

static bool take_into_range(const struct chunk_batch *batch, const struct chunk *chunk,
                            GBytes *data, GError **error)
{
    unsigned width = batch->reader->column->width;
    uint64_t start = MAX(chunk->first_row, batch->first_row);
    uint64_t end = MIN(end_of(chunk), batch->end_row);
    uint8_t *target = batch->values + (start - batch->first_row) * width;
    if (end - start == chunk->shape.row_count)
        return decode(batch->reader, chunk, data, target, width, error);

    g_autofree uint8_t *all = g_malloc_n(chunk->shape.row_count, width);
    if (!decode(batch->reader, chunk, data, all, width, error))
        return false;
    memcpy(target, all + (start - chunk->first_row) * width, (end - start) * width);
    return true;
}

bool column_read(struct column_reader *reader, uint64_t first_row, uint64_t count, void *values,
                 GError **error)
{
    if (first_row > reader->rows || count > reader->rows - first_row)
        return fail_damaged(reader, reader->rows, error);
    return count == 0 || take_chunks((struct chunk_batch){ reader, take_into_range, first_row,
                                                           first_row + count, .values = values },
                                     error);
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
