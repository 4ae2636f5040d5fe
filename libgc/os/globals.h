/* The program and its libraries: their writable data, and their staying loaded. */
#pragma once

#include <pthread.h>
#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

/* Takes the loader's lock, so it must come before threads are stopped. The others use its result.
 */
void globals_locate(void);

void globals_visit(void (*visit)(uintptr_t low, uintptr_t high));

/* The variable's name if the file has symbols, and in any case its file and address. */
void globals_describe(uintptr_t address, char *text, size_t size);

/* Keeps the library that holds `function` loaded for good, whatever dlclose is called on. Takes the
 * loader's lock, so the caller holds none of the collector's. */
void globals_keep_loaded(const void *function);

/* Finds one of the calling thread's blocks of thread-locals, or returns false if `index` is past
 * the last. Takes the loader's lock too. */
bool globals_find_thread_locals(size_t index, uintptr_t *low, uintptr_t *high);

/* Held by that search and across fork, whose child would find the loader's lock taken for good. */
extern pthread_mutex_t globals_search_lock;
