/* The kernel and gcore leave out of a core what the process had mapped from files and not changed.
 * That includes the names of types and fields, so those parts are read from the files themselves,
 * and only ever as data.
 *
 * The runtime's files come from its installation. An assembly of the program's own is looked for
 * beside the core, and then where the core says that it was. */
#pragma once

#include "analyzer/import/core/memory.h"

struct mapped_files *mapped_files_new(const struct core *core, const char *runtime_folder);

/* Reads from the core, or where that has a gap, from a file. Returns how many bytes it could read
 * from `address` on. */
size_t mapped_files_read(struct mapped_files *files, uint64_t address, void *buffer, size_t bytes);

/* The names of the assemblies that were needed so far and not found, with commas, or NULL. */
const char *mapped_files_missing(const struct mapped_files *files);

/* Files are opened as they are needed. This opens them all, for a process that later cannot. */
void mapped_files_open_all(struct mapped_files *files);
