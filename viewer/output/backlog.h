/* Writes the later batches of a long table on another thread, while its rows are still being made.
 */
#pragma once

#include <stdio.h>

#include "table/table.h"

typedef void batch_renderer(GString *out, const struct table *table, bool first);

/* Nothing else may write to the stream until the backlog is finished. */
struct backlog *backlog_new(const struct table *table, batch_renderer *render, FILE *stream);

/* Takes the rows that the table holds. Returns false once a write has failed. */
bool backlog_take(struct backlog *backlog, struct table *table);

/* Returns when all is written, with errno as a failed write left it, and frees the backlog. */
void backlog_finish(struct backlog *backlog);
