/* The schema comes in parts. The build finds each analyzer/store/NAME_schema.c, which defines
 * `const struct schema_part schema_NAME`. */
#pragma once

#include "analyzer/store/chunks.h"

struct schema_part {
    const char *tables; /* CREATE TABLE and CREATE INDEX statements, run in each new recording */
    const struct chunk_table *const *chunk_tables; /* ends with NULL; may be NULL */
    /* CREATE TEMP VIEW statements for `gcscope sql`; may be NULL. Views inside a file never run. */
    const char *views;
    /* Adds the functions that our own queries call, to every connection. May be NULL. */
    bool (*add_functions)(struct store *store, GError **error);
    /* Adds functions or virtual tables for `gcscope sql`, before the views. May be NULL. */
    bool (*extend_sql)(struct store *store, GError **error);
};

bool schema_create(struct store *store, GError **error);

/* Refuses what is no recording, or a newer one, and brings an older one up to date in memory. */
bool schema_check(struct store *store, GError **error);

/* Shows chunk tables and views to SQL. Once for a store, and only if they are needed. */
bool schema_extend_sql(struct store *store, GError **error);
