/* Threads joining and leaving: by request, at their exit, and in the child of a fork. */
#pragma once

#include <stdbool.h>

/* Returns false if threads cannot be told of their exit. */
bool attach_init(void);

/* In the child of a fork, with the heap lock: the other threads are gone. */
void attach_keep_only_self(void);
