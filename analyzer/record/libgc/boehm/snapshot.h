/* Stores a snapshot that Boehm's observer has handed over. */
#pragma once

#include "analyzer/record/libgc/names.h"

/* Takes the file, and a copy of what the process has defined so far. The result is for
 * recorder_save_snapshot, with the next two. */
void *boehm_snapshot_new(int fd, const struct libgc_names *names);
bool boehm_snapshot_save(struct store *store, int64_t process, void *pointer, GError **error);
void boehm_snapshot_free(void *pointer);

/* What an errno value from the observer means, or NULL if it is about the file. */
const char *boehm_snapshot_problem(int error);
