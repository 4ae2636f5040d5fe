/* A query that the user has written. It can only read. */
#pragma once

#include "analyzer/store/store.h"
#include "table/table.h"

/* Makes the connection show the tables and views that are meant for such queries. Call it once. */
bool user_query_allow(struct store *store, GError **error);

/* A row for each table, with its columns. */
bool user_query_list_tables(struct store *store, struct table *out, GError **error);

/* Gives `out` the query's columns. */
struct user_query *user_query_open(struct store *store, const char *sql, struct table *out,
                                   GError **error);
void user_query_close(struct user_query *query);

/* From now on, the query fails soon after `is_abandoned` has returned other than 0. */
void user_query_watch(struct user_query *query, int (*is_abandoned)(void *context), void *context);

/* Steps to the next row. At the end it is false; after an error it also clears `*ok`. */
bool user_query_next(struct user_query *query, bool *ok, GError **error);

/* A cell of the current row. Its text lasts until the next step. */
struct cell user_query_cell(struct user_query *query, size_t column);

typedef struct user_query UserQuery; /* for g_autoptr(UserQuery) */
G_DEFINE_AUTOPTR_CLEANUP_FUNC(UserQuery, user_query_close)
