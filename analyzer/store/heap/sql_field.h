/* The SQL function field(id, path), or field(id, path, snapshot). The store only passes its
 * arguments on: values are not in the store, so the caller gives the means to read them. */
#pragma once

#include "analyzer/store/store.h"
#include "table/table.h"

struct field_question {
    int64_t snapshot; /* snapshots.id */
    uint64_t id;
    const char *path;
};

/* A text in `answer` has to last until the next call. */
typedef bool field_reader(void *context, const struct field_question *question, struct cell *answer,
                          GError **error);

/* `context` has to last for as long as queries run. */
bool heap_add_field_function(struct store *store, field_reader *read, void *context,
                             GError **error);
