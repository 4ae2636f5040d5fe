/* The schema comes in parts. The build finds each analyzer/store/NAME_schema.c, which defines
 * `const struct schema_part schema_NAME`. A part describes the current format only.
 * "Compatibility" in docs/architecture.md says how to add a table or a column. */
#pragma once

#include "analyzer/store/chunks.h"

#define FORMAT_VERSION 2

/* An older file shows a table that it lacks as empty, and a column that it lacks as the column's
 * DEFAULT, or null. An upgrade gives it something better. It takes one of three forms:
 *
 *     { 2, "pauses", "end_ns", .sql = "start_ns + duration_ns" }     an expression over the old row
 *     { 2, "spaces", .sql = "SELECT ... FROM main.generations" }     all rows of a table
 *     { 2, .run = name_spaces }                                      any other work
 *
 * `main.NAME` is the table as the file has it. Upgrades run whenever the file is opened, but the
 * SQL of most is evaluated only when a query needs it, so prefer SQL for anything large. */
struct upgrade {
    int version; /* the format that brought the change: it is applied to older files only */
    const char *table, *column, *sql;
    /* Called once every table has its current columns. The file is read-only, but a table that it
     * lacks is a temporary one, into which this may insert. */
    bool (*run)(struct store *store, GError **error);
};

struct schema_part {
    const char *tables; /* CREATE TABLE and CREATE INDEX statements, run in each new recording */
    const struct chunk_table *const *chunk_tables; /* ends with NULL; may be NULL */
    const struct upgrade *upgrades;                /* ends with { 0 }; may be NULL */
    /* CREATE TEMP VIEW statements for `gcscope sql`; may be NULL. Views inside a file never run. */
    const char *views;
    /* Adds the functions that our own queries and upgrades call, to every connection. May be
     * NULL. */
    bool (*add_functions)(struct store *store, GError **error);
    /* Adds functions or virtual tables for `gcscope sql`, before the views. May be NULL. */
    bool (*extend_sql)(struct store *store, GError **error);
};

bool schema_create(struct store *store, GError **error);

/* Refuses a file that is no recording, is newer, or has altered tables. Makes an older one look
 * like a current one to this connection, without changing it. */
bool schema_check(struct store *store, GError **error);

/* Shows chunk tables and views to SQL. Once for a store, and only if they are needed. */
bool schema_extend_sql(struct store *store, GError **error);
