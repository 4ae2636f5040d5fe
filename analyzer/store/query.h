/* SQL on a store, for analyzer/store/ alone.
 *
 * Parameters are cells, bound to ?1, ?2... :
 *
 *     store_run(store, "DELETE FROM x WHERE id = ?1", PARAMS(cell_integer(id)), error);
 */
#pragma once

#include <sqlite3.h>

#include "analyzer/store/store.h"
#include "table/table.h"

struct params {
    const struct cell *cells;
    size_t count;
};

#define NO_PARAMS ((struct params){ 0 })
#define PARAMS(...)                                         \
    ((struct params){ (const struct cell[]){ __VA_ARGS__ }, \
                      sizeof((const struct cell[]){ __VA_ARGS__ }) / sizeof(struct cell) })

G_DEFINE_AUTOPTR_CLEANUP_FUNC(sqlite3_stmt, sqlite3_finalize)

/* Parameters that the statement does not use are ignored. Text is copied. */
sqlite3_stmt *store_prepare(struct store *store, const char *sql, struct params params,
                            GError **error);

/* The same for a single statement that is run often, as parsing takes longer than most do. It has
 * to be given back, which NULL may be too. */
sqlite3_stmt *store_borrow(struct store *store, const char *sql, struct params params,
                           GError **error);
void store_give_back(struct store *store, sqlite3_stmt *statement);

/* Steps to the next row. At the end it is false; after an error it also clears `*ok`:
 *
 *     bool ok = true;
 *     while (store_next(store, query, &ok, error)) ...
 */
bool store_next(struct store *store, sqlite3_stmt *query, bool *ok, GError **error);

/* A column of the current row; text lasts until the next step. */
struct cell store_cell(sqlite3_stmt *query, int column);

/* Runs a prepared statement once more, as for each row of an insert. */
bool store_rerun(struct store *store, sqlite3_stmt *statement, struct params params,
                 GError **error);

bool store_run(struct store *store, const char *sql, struct params params, GError **error);

/* The first column of the first row. With no row, or null, `*value` stays as it is. */
bool store_integer(struct store *store, const char *sql, struct params params, int64_t *value,
                   GError **error);

/* Adds a query's rows to a table, as many as it wants. A table that has no columns yet gets the
 * query's, with units taken from their names (`bytes`, `x_bytes`, `x_ms`, `count`, `share`). */
bool store_fill_table(struct store *store, const char *sql, struct params params, struct table *out,
                      GError **error);
bool store_fill_table_from(struct store *store, sqlite3_stmt *query, struct table *out,
                           GError **error);

/* Hands an error to SQLite from a virtual table's method, and frees it. Returns SQLITE_ERROR. */
int store_fail_virtual_table(sqlite3_vtab *table, GError *error);
