/* Puts structs into the plain tables. The first error sticks, and later calls then do nothing. */
#pragma once

#include "analyzer/store/timeline/row_table.h"

struct row_inserter {
    struct store *store;
    GHashTable *statements;  /* by struct row_table */
    struct row_queue *queue; /* if it is set, another thread inserts the rows */
    GError *error;
};

void row_inserter_open(struct row_inserter *inserter, struct store *store);
void row_inserter_close(struct row_inserter *inserter);

/* `row` is the struct that `table` describes. Its texts are copied. */
void row_insert(struct row_inserter *inserter, const struct row_table *table, int64_t process,
                const void *row);

/* Returns false, with a copy of the error, if there has been one. */
bool row_inserter_check(const struct row_inserter *inserter, GError **error);
