#include "analyzer/base/parallel.h"
#include "analyzer/store/chunks.h"
#include "analyzer/store/codec.h"
#include "analyzer/store/query.h"

struct column_job {
    struct store *store;
    struct column_key key;
    const struct chunk_column *column; /* as the values lie in memory */
    uint64_t first_row, count;
    const uint8_t *values;
    sqlite3_stmt *insert;
    GMutex insert_lock;
};

static bool write_chunk(size_t index, void *context, GError **error)
{
    struct column_job *job = context;
    uint64_t offset = index * CHUNK_ROWS;
    struct chunk_shape shape = { .row_count = MIN(job->count - offset, CHUNK_ROWS) };
    uint8_t data[CODEC_MOST_BYTES];
    size_t size =
        codec_encode(job->column, job->values + offset * job->column->width, &shape, data);

    g_mutex_lock(&job->insert_lock);
    sqlite3_bind_blob(job->insert, 8, data, (int)size, SQLITE_STATIC);
    bool ok = store_rerun(job->store, job->insert,
                          PARAMS(cell_integer(job->first_row + offset),
                                 cell_integer(shape.row_count), cell_integer(shape.least),
                                 cell_integer(shape.greatest), cell_text(job->key.table->name),
                                 cell_integer(job->key.part), cell_text(job->column->name)),
                          error);
    g_mutex_unlock(&job->insert_lock);
    return ok;
}

static bool run_job(struct column_job *job, GError **error)
{
    g_autoptr(sqlite3_stmt) insert =
        store_prepare(job->store,
                      "INSERT INTO chunks (first_row, row_count, least, greatest, name, part,"
                      " field, data) VALUES (?1, ?2, ?3, ?4, ?5, ?6, ?7, ?8)",
                      NO_PARAMS, error);
    job->insert = insert;
    return insert &&
           parallel_for((job->count + CHUNK_ROWS - 1) / CHUNK_ROWS, write_chunk, job, error);
}

bool column_write(struct store *store, struct column_key key, uint64_t first_row,
                  const void *values, uint64_t count, GError **error)
{
    struct column_job job = {
        .store = store,
        .key = key,
        .column = &key.table->columns[key.column],
        .first_row = first_row,
        .count = count,
        .values = values,
    };
    return run_job(&job, error);
}

bool chunks_delete_part(struct store *store, const struct chunk_table *table, int64_t part,
                        GError **error)
{
    return store_run(store, "DELETE FROM chunks WHERE name = ?1 AND part = ?2",
                     PARAMS(cell_text(table->name), cell_integer(part)), error);
}

/* The padding keeps a row's values out of a single cache set. */
#define COLUMN_STRIDE (CHUNK_ROWS + 8)

struct row_writer {
    struct store *store;
    const struct chunk_table *table;
    int64_t part;
    uint64_t stored_rows;
    size_t held_rows;
    uint64_t columns[][COLUMN_STRIDE];
};

struct row_writer *row_writer_new(struct store *store, const struct chunk_table *table,
                                  int64_t part)
{
    struct row_writer *writer =
        g_malloc(sizeof *writer + table->column_count * sizeof writer->columns[0]);
    *writer = (struct row_writer){ .store = store, .table = table, .part = part };
    return writer;
}

void row_writer_free(struct row_writer *writer)
{
    g_free(writer);
}

bool row_writer_flush(struct row_writer *writer, GError **error)
{
    size_t count = writer->held_rows;
    writer->held_rows = 0;
    for (unsigned i = 0; count > 0 && i < writer->table->column_count; i++) {
        struct chunk_column wide = writer->table->columns[i];
        wide.width = 8;
        struct column_job job = {
            .store = writer->store,
            .key = { writer->table, writer->part, i },
            .column = &wide,
            .first_row = writer->stored_rows,
            .count = count,
            .values = (const uint8_t *)writer->columns[i],
        };
        if (!run_job(&job, error))
            return false;
    }
    writer->stored_rows += count;
    return true;
}

bool row_writer_add(struct row_writer *writer, const uint64_t *row, GError **error)
{
    size_t held = writer->held_rows, count = writer->table->column_count;
    for (size_t i = 0; i < count; i++)
        writer->columns[i][held] = row[i];
    writer->held_rows = held + 1;
    return held + 1 < CHUNK_ROWS || row_writer_flush(writer, error);
}
