/* What the store's own files share about a connection. */
#pragma once

#include "analyzer/store/store.h"

/* Runs statements that take no parameters. */
bool store_execute(struct store *store, const char *sql, GError **error);

/* Opens a connection of its own to a file that is open for reading. */
struct store *store_connect(struct file_reader *file, const char *name, GError **error);

/* For store_close, once the connection is closed. */
void store_end_writing(struct store *store);
