/* Inserts rows on a thread of its own, in the order given, while the caller goes on. */
#pragma once

#include "analyzer/store/query.h"

struct row_queue *row_queue_new(struct store *store);

/* `insert` is then the queue's to run, until the next row_queue_drain. Texts are copied. */
void row_queue_add(struct row_queue *queue, sqlite3_stmt *insert, struct params cells);

/* Returns when every row is in, or with the first error. */
bool row_queue_drain(struct row_queue *queue, GError **error);

/* It has been drained. */
void row_queue_free(struct row_queue *queue);
