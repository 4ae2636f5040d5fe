/* The writable data of the program and its libraries. */
#pragma once

#include <stddef.h>
#include <stdint.h>

/* Takes the loader's lock, so it must come before threads are stopped. The others use its result.
 */
void globals_locate(void);

void globals_visit(void (*visit)(uintptr_t low, uintptr_t high));

/* The variable's name if the file has symbols, and in any case its file and address. */
void globals_describe(uintptr_t address, char *text, size_t size);
