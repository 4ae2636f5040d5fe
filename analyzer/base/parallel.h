/* Spreads independent pieces of work over the cores. */
#pragma once

#include "analyzer/base/error.h"

/* Calls `work` for each index below `count`, in rising order but from several threads, and
 * returns when all are done. After a failure no more are started, and the first error is given. */
bool parallel_for(size_t count, bool (*work)(size_t index, void *context, GError **error),
                  void *context, GError **error);
