/* Asks the parts of a report side by side. SQLite answers one question at a time on a connection,
 * so each thread has its own. */
#pragma once

#include "analyzer/store/catalog.h"

typedef bool part_asker(size_t index, const struct scope *scope, void *context, GError **error);

/* Calls `ask` for each index below `count`, starting them in that order, with a scope on some
 * connection to the file. Index 0 gets the caller's own, which nothing else uses meanwhile. After
 * a failure no more parts are started. A part may wait for an earlier one, which has always been
 * started, but never for a later one. */
bool ask_together(const struct scope *scope, size_t count, part_asker *ask, void *context,
                  GError **error);
