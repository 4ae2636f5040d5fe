/* The stacks of the threads that have allocated, so that a snapshot can name their roots. */
#pragma once

#include <stdint.h>
#include <sys/types.h>

void threads_add_self(void);

/* The latest thread whose stack holds the address, or 0. */
pid_t threads_find(uintptr_t address);
