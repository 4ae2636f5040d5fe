/* Chunk tables as SQLite virtual tables. */
#pragma once

#include "analyzer/store/chunks.h"

bool chunks_show_to_sql(struct store *store, const struct chunk_table *table, GError **error);
