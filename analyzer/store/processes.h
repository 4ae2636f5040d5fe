/* Reads back what the catalog says about a recording's processes. */
#pragma once

#include "analyzer/model/timeline/terms.h"
#include "analyzer/store/catalog.h"

struct process_entry {
    int64_t id;
    struct process_info info;
    int exit_status, exit_signal; /* at least one is UNRECORDED */
};

/* Lists them as struct process_entry, in order of id. Free the array with g_array_unref; the texts
 * in it are interned. */
GArray *processes_list(struct store *store, GError **error);
GArray *processes_with_pid(struct store *store, int64_t pid, GError **error);

/* Of a process that the recording does not list, nothing is known. */
bool processes_get(struct store *store, int64_t id, struct process_entry *entry, GError **error);

/* Whether a warning says that part of the process's input is missing. Process 0 is any of them. */
bool processes_lack_input(struct store *store, int64_t id);

/* Gives the id of the process's last snapshot before the one with this number, or 0. */
bool processes_snapshot_before(struct store *store, int64_t process, int64_t number, int64_t *id,
                               GError **error);
