/* The program and its libraries: their writable data, and their staying loaded. */
#pragma once

#include <pthread.h>
#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

/* In a pause. The next two use its result. */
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

/* False in the child of a fork for as long as the loader's lock has not been seen free. If one of
 * the program's threads held it at the fork, it never will be. The first call may wait a second. */
bool globals_loader_is_usable(void);

/* Around any use of dl_iterate_phdr or the unwinder, with none of the collector's locks held: the
 * program may allocate while it holds the loader's. They keep a fork out, since its child would
 * find the loader's lock taken for good. */
void globals_enter_loader(void);
void globals_leave_loader(void);
void globals_before_fork(void);
void globals_after_fork(bool in_child);
