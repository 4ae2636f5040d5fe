/* Packs rows on another thread, for a timeline that keeps only packs. The rows are copied, but the
 * texts in them are not. */
#pragma once

#include "analyzer/store/timeline/row_table.h"

struct pack_queue *pack_queue_new(struct store *store, int64_t process);
void pack_queue_add(struct pack_queue *queue, const struct row_table *table, const void *row);

/* Waits until the thread is idle. Gives the first error that it met. */
bool pack_queue_drain(struct pack_queue *queue, GError **error);

/* Stores the rest of the rows, and frees the queue. */
bool pack_queue_close(struct pack_queue *queue, GError **error);
