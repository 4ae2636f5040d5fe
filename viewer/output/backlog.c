#include "viewer/output/backlog.h"

#include <errno.h>
#include <stdatomic.h>

/* The batches go round, which bounds how far the table can run ahead of the stream. */
#define BATCHES 4

struct backlog {
    batch_renderer *render;
    FILE *stream;
    GThreadPool *writer;
    GAsyncQueue *written; /* of struct table */
    GString *text;
    atomic_int failure; /* an errno */
};

static void write_batch(void *batch, void *context)
{
    struct backlog *backlog = context;
    GString *text = g_string_truncate(backlog->text, 0);

    if (!backlog->failure) {
        backlog->render(text, batch, false);
        if (fwrite(text->str, 1, text->len, backlog->stream) != text->len)
            backlog->failure = errno ? errno : EIO;
    }
    g_async_queue_push(backlog->written, batch);
}

struct backlog *backlog_new(const struct table *table, batch_renderer *render, FILE *stream)
{
    struct backlog *backlog = g_new0(struct backlog, 1);

    backlog->render = render;
    backlog->stream = stream;
    backlog->text = g_string_new(NULL);
    backlog->written = g_async_queue_new_full((GDestroyNotify)table_free);
    for (int i = 0; i < BATCHES; i++) {
        struct table *batch = table_new(TABLE_UNLIMITED);
        table_set_columns(batch, table->columns, table->column_count);
        g_async_queue_push(backlog->written, batch);
    }
    backlog->writer = g_thread_pool_new(write_batch, backlog, 1, true, NULL);
    return backlog;
}

bool backlog_take(struct backlog *backlog, struct table *table)
{
    struct table *batch = g_async_queue_pop(backlog->written);

    table_swap_rows(table, batch);
    /* A thread that could not be started leaves the work to this one. */
    if (g_thread_pool_get_num_threads(backlog->writer) > 0)
        g_thread_pool_push(backlog->writer, batch, NULL);
    else
        write_batch(batch, backlog);
    return !backlog->failure;
}

void backlog_finish(struct backlog *backlog)
{
    g_thread_pool_free(backlog->writer, false, true);
    int failure = backlog->failure;

    g_async_queue_unref(backlog->written);
    g_string_free(backlog->text, true);
    g_free(backlog);
    errno = failure ? failure : errno;
}
