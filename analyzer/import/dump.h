/* A dump that is open again after its import, so that objects' values can be read from it.
 *
 * Reading does not fail on the spot. As with a heap, the first fault is remembered, and the caller
 * asks dump_check before it trusts what it read. */
#pragma once

#include "analyzer/import/cursor.h"
#include "analyzer/model/heap/terms.h"

/* `path` is where the dump is now, or NULL for where it was. See source_file_open. */
struct dump *dump_open(const struct heap_file *file, const char *path, GError **error);
void dump_close(struct dump *dump);

uint64_t dump_size(const struct dump *dump); /* unpacked */

/* A cursor over `size` bytes from `offset` on, or over as many as the dump has. Its offsets count
 * from the dump's start, and its bytes last until the dump is closed. A gzipped dump is unpacked
 * only where it is read, so ask for no more than is needed. */
struct cursor dump_at(struct dump *dump, uint64_t offset, uint64_t size);

/* Remembers that the dump makes no sense. The words follow "FILE is damaged: ". */
void dump_note_damage(struct dump *dump, const char *format, ...) G_GNUC_PRINTF(2, 3);
bool dump_check(const struct dump *dump, GError **error);
