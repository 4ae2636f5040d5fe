/* From any file that gcscope knows to a store. */
#pragma once

#include "analyzer/store/store.h"

/* Adds a dump or trace to a store that is being written: to `process`, or to a new one if that
 * is 0. */
bool import_file(struct store *store, const char *path, int64_t process, bool keep_values,
                 GError **error);

/* Opens a recording, or the cached import of a dump or trace, which is made on first use. */
struct store *import_open(const char *path, bool keep_values, GError **error);

/* Whether a file is a recording, dump or trace: something that cannot be made again. */
bool import_recognises(const char *path);
