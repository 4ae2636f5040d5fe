#include "analyzer/store/timeline/pack_queue.h"

#include <string.h>

#include "analyzer/base/thread.h"
#include "analyzer/store/timeline/packs.h"
#include "analyzer/store/timeline/row_inserter.h"

enum { BATCH_WORDS = 1 << 15, BATCHES = 8 };

/* Each row follows the address of its table, and takes whole words. */
struct pack_batch {
    size_t used;
    uint64_t words[BATCH_WORDS];
};

/* The batches go round, which bounds how far the caller can run ahead. */
struct pack_queue {
    int64_t process;
    GThreadPool *worker;
    GAsyncQueue *empty;
    struct pack_batch *filling, batches[BATCHES];
    /* These are the worker's, while it has a batch. The inserter's error is the queue's. */
    struct row_inserter spill;
    GHashTable *writers;
};

static size_t words_of(const struct row_table *table)
{
    return 1 + (table->row_bytes + 7) / 8;
}

static void pack_batch(void *task, void *context)
{
    struct pack_batch *batch = task;
    struct pack_queue *queue = context;
    const struct row_table *table = NULL;
    struct pack_writer *writer = NULL;

    thread_prepare_for_overflow();
    for (size_t at = 0; at < batch->used && !queue->spill.error; at += words_of(table)) {
        if (!table || table != GSIZE_TO_POINTER(batch->words[at])) {
            table = GSIZE_TO_POINTER(batch->words[at]);
            writer = g_hash_table_lookup(queue->writers, table);
        }
        if (!writer) {
            writer = pack_writer_new(queue->spill.store, table, queue->process, &queue->spill);
            g_hash_table_insert(queue->writers, (void *)table, writer);
        }
        pack_writer_add(writer, &batch->words[at + 1], &queue->spill.error);
    }
    batch->used = 0;
    g_async_queue_push(queue->empty, batch);
}

struct pack_queue *pack_queue_new(struct store *store, int64_t process)
{
    struct pack_queue *queue = g_new0(struct pack_queue, 1);

    queue->process = process;
    queue->worker = g_thread_pool_new(pack_batch, queue, 1, false, NULL);
    queue->empty = g_async_queue_new();
    queue->writers = g_hash_table_new_full(NULL, NULL, NULL, (GDestroyNotify)pack_writer_free);
    row_inserter_open(&queue->spill, store);
    for (size_t i = 0; i < BATCHES; i++)
        g_async_queue_push(queue->empty, &queue->batches[i]);
    return queue;
}

void pack_queue_add(struct pack_queue *queue, const struct row_table *table, const void *row)
{
    GError *failure = NULL;

    if (queue->filling && queue->filling->used + words_of(table) > BATCH_WORDS &&
        !g_thread_pool_push(queue->worker, g_steal_pointer(&queue->filling), &failure))
        g_error("%s", failure->message); /* the batch would never come back */
    if (!queue->filling)
        queue->filling = g_async_queue_pop(queue->empty);

    uint64_t *words = &queue->filling->words[queue->filling->used];
    words[0] = (uintptr_t)table;
    memcpy(words + 1, row, table->row_bytes);
    queue->filling->used += words_of(table);
}

/* The last batch is packed here, so a small input starts no thread. */
bool pack_queue_drain(struct pack_queue *queue, GError **error)
{
    for (int held = queue->filling != NULL; held < BATCHES; held++)
        g_async_queue_pop(queue->empty);
    for (size_t i = 0; i < BATCHES; i++)
        pack_batch(&queue->batches[i], queue);
    queue->filling = NULL;
    return row_inserter_check(&queue->spill, error);
}

bool pack_queue_close(struct pack_queue *queue, GError **error)
{
    GHashTableIter writers;
    void *writer;

    pack_queue_drain(queue, NULL);
    g_hash_table_iter_init(&writers, queue->writers);
    while (!queue->spill.error && g_hash_table_iter_next(&writers, NULL, &writer))
        pack_writer_finish(writer, &queue->spill.error);
    bool ok = row_inserter_check(&queue->spill, error);

    g_thread_pool_free(queue->worker, false, true);
    g_async_queue_unref(queue->empty);
    g_hash_table_unref(queue->writers);
    row_inserter_close(&queue->spill);
    g_free(queue);
    return ok;
}
