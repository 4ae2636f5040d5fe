/* The answer to a user's own query, in which field() reads values from the dump. */
#pragma once

#include "analyzer/store/store.h"
#include "table/table.h"

struct sql_request {
    const char *text;      /* NULL lists the tables and their columns */
    const char *dump_path; /* where the dump is now, or NULL */
    uint64_t offset;       /* rows to skip */
    /* Optional. It is asked now and then, and the query fails once it returns other than 0. */
    int (*is_abandoned)(void *context);
    void *context;
};

/* A connection answers one such request. */
bool sql_table(struct store *store, const struct sql_request *request, struct table *out,
               GError **error);
