/* Writes the roots and the marked objects, in a snapshot's clone. Nothing here uses malloc. */
#pragma once

#include <sys/types.h>

#include "libgc/events/boehm.h"

/* A pointer so far into an object keeps it alive, even if not every interior pointer does. */
void heap_file_allow_displacement(size_t offset);

void heap_file_begin(int fd, const struct snapshot_header *header, pid_t tid);

/* The next four are called while Boehm marks. `pusher` is the program's code that pushed the range
 * or marked the object, or NULL if Boehm did. An eager range is scanned as a stack is. */
void heap_file_add_range(void *low, void *high, bool is_eager, const void *pusher);
void heap_file_add_stack(void *low, void *high, bool is_own);
void heap_file_add_marked(const void *object, const void *pusher);
void heap_file_add_tables(void *low, void *high); /* of finalizers and weak links */

/* Once the collection has ended. Returns 0 or an errno value. */
int heap_file_end(void);
