/* The little of ELF that the collector reads. It links no library but libc. */
#pragma once

#include <stddef.h>
#include <stdint.h>

/* Writes "'name' " or "'name'+8 " for the variable at an address of the file, and returns its
 * length, which is 0 if there is none. dladdr would know only exported names. The file may be any
 * bytes: the loader never looks at sections, and the path may name another file by now. */
int elf_file_name_variable(const char *file, size_t file_bytes, uintptr_t value, char *text,
                           size_t size);

/* From a segment of notes. Returns the id's length, or 0 if there is none that fits in `size`. */
size_t elf_file_build_id(const char *notes, size_t bytes, uint8_t *id, size_t size);
