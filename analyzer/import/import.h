/* From any file that gcscope knows to a store. */
#pragma once

#include "analyzer/import/dump.h"
#include "analyzer/store/store.h"

/* Adds a dump or trace to a store that is being written: to `process`, or to a new one if that
 * is 0. */
bool import_file(struct store *store, const char *path, int64_t process, bool keep_values,
                 GError **error);

/* The same for a dump that a recorded process has handed over. It is no file of the user's, so it
 * is not listed among the recording's sources. */
bool import_from_process(struct store *store, int fd, int64_t process, bool keep_values,
                         GError **error);

/* What a recorder knows of a snapshot whose format does not tell it. */
struct snapshot_occasion {
    const char *trigger; /* a literal, as in struct heap_info */
    int64_t time_ns, unix_ns;
};

bool import_from_process_at(struct store *store, int fd, int64_t process, bool keep_values,
                            const struct snapshot_occasion *occasion, GError **error);

/* Opens a recording, or the cached import of a dump or trace, which is made on first use. */
struct store *import_open(const char *path, bool keep_values, GError **error);

/* How many of the paths, from the first, are the files of one log. `paths` ends with NULL. */
size_t import_count_parts(char *const *paths);

/* As import_file and import_open, for such files. `paths` ends with NULL. */
bool import_parts(struct store *store, char *const *paths, int64_t process, GError **error);
struct store *import_open_parts(char *const *paths, GError **error);

/* From now on, the import of a log has all of its rows in plain tables, as SQL needs them. */
void import_want_every_row(void);

/* As store_check_reads. A cached import that turns out to be damaged is removed. */
bool import_check_reads(const struct store *store, GError **error);

/* Whether a file is a recording, dump or trace: something that cannot be made again. */
bool import_recognises(const char *path);

/* The reader of values for the dump's format, or NULL if that has none. */
const struct value_reader *import_value_reader(struct dump *dump);
