#include "analyzer/store/timeline/row_queue.h"

#include "analyzer/base/thread.h"

enum { BATCH_ROWS = 1024, BATCHES = 8 };

struct queued_row {
    sqlite3_stmt *insert;
    size_t cell_count;
};

struct row_batch {
    struct queued_row rows[BATCH_ROWS];
    size_t row_count;
    GArray *cells;
    GStringChunk *texts;
};

/* The batches go round, which bounds how far the caller can run ahead. */
struct row_queue {
    struct store *store;
    GThreadPool *worker;
    GAsyncQueue *empty;
    struct row_batch *filling, batches[BATCHES];
    GError *error; /* the worker's, while it has a batch */
};

static void insert_batch(void *task, void *context)
{
    struct row_batch *batch = task;
    struct row_queue *queue = context;
    const struct cell *cells = (const void *)batch->cells->data;

    thread_prepare_for_overflow();
    for (size_t i = 0; i < batch->row_count && !queue->error; cells += batch->rows[i++].cell_count)
        store_rerun(queue->store, batch->rows[i].insert,
                    (struct params){ cells, batch->rows[i].cell_count }, &queue->error);
    batch->row_count = 0;
    g_array_set_size(batch->cells, 0);
    g_string_chunk_clear(batch->texts);
    g_async_queue_push(queue->empty, batch);
}

struct row_queue *row_queue_new(struct store *store)
{
    struct row_queue *queue = g_new0(struct row_queue, 1);

    queue->store = store;
    queue->worker = g_thread_pool_new(insert_batch, queue, 1, false, NULL);
    queue->empty = g_async_queue_new();
    for (struct row_batch *batch = queue->batches; batch < queue->batches + BATCHES; batch++) {
        batch->cells = g_array_new(false, false, sizeof(struct cell));
        batch->texts = g_string_chunk_new(1 << 14);
        g_async_queue_push(queue->empty, batch);
    }
    return queue;
}

void row_queue_add(struct row_queue *queue, sqlite3_stmt *insert, struct params cells)
{
    struct row_batch *batch = queue->filling ? queue->filling : g_async_queue_pop(queue->empty);
    size_t first = batch->cells->len;

    g_array_append_vals(batch->cells, cells.cells, (guint)cells.count);
    for (size_t i = 0; i < cells.count; i++)
        if (cells.cells[i].kind == CELL_TEXT)
            g_array_index(batch->cells, struct cell, first + i).text =
                g_string_chunk_insert(batch->texts, cells.cells[i].text);
    batch->rows[batch->row_count++] = (struct queued_row){ insert, cells.count };
    queue->filling = batch->row_count < BATCH_ROWS ? batch : NULL;
    GError *failure = NULL;
    if (!queue->filling && !g_thread_pool_push(queue->worker, batch, &failure))
        g_error("%s", failure->message); /* the batch would never come back */
}

/* The last batch is inserted here, so a small input starts no thread. */
bool row_queue_drain(struct row_queue *queue, GError **error)
{
    for (int held = queue->filling != NULL; held < BATCHES; held++)
        g_async_queue_pop(queue->empty);
    for (struct row_batch *batch = queue->batches; batch < queue->batches + BATCHES; batch++)
        insert_batch(batch, queue);
    queue->filling = NULL;
    if (queue->error)
        g_propagate_error(error, g_error_copy(queue->error));
    return !queue->error;
}

void row_queue_free(struct row_queue *queue)
{
    g_thread_pool_free(queue->worker, false, true);
    g_async_queue_unref(queue->empty);
    for (struct row_batch *batch = queue->batches; batch < queue->batches + BATCHES; batch++) {
        g_array_unref(batch->cells);
        g_string_chunk_free(batch->texts);
    }
    g_clear_error(&queue->error);
    g_free(queue);
}
