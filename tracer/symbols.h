/* Names the code at an address, from a module's symbols and debug information. */
#pragma once

#include <stdint.h>
#include <sys/types.h>

#include "tracer/error.h"

/* NULL and 0 mean unknown. */
struct source_frame {
    const char *function, *file;
    int line;
};

/* Keeps the modules that were read, since related processes share most of theirs. */
struct symbols *symbols_new(void);
void symbols_free(struct symbols *symbols);

/* Finds the file that process `pid` knows as `path`, also inside its container. Returns NULL if it
 * is gone, or is no longer the build that was loaded. */
struct symbol_module *symbols_open(struct symbols *symbols, pid_t pid, const char *path,
                                   const uint8_t *build_id, size_t build_id_bytes);

/* Replaces the contents of `frames` (of struct source_frame) with the functions at an address of
 * the file, innermost first: several if some were inlined, and at least one. The texts last as
 * long as the symbols. */
void symbols_look_up(struct symbol_module *module, uint64_t address, GArray *frames);

/* The function or variable whose symbol covers an address of the file, or NULL. */
const char *symbols_name_at(struct symbol_module *module, uint64_t address);
