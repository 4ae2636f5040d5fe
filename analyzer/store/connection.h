/* What creating a store and opening one share. */
#pragma once

#include "analyzer/store/store.h"

/* `flags` are SQLite's. */
bool store_connect(struct store *store, const char *path, int flags, GError **error);

/* Runs statements that take no parameters. */
bool store_execute(struct store *store, const char *sql, GError **error);
