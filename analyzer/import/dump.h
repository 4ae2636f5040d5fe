/* A dump that is open again after its import, so that objects' values can be read from it.
 *
 * Reading does not fail on the spot. As with a heap, the first fault is remembered, and the caller
 * asks dump_check before it trusts what it read. */
#pragma once

#include "analyzer/import/cursor.h"
#include "analyzer/model/heap/terms.h"

struct dump;
struct input;

/* `path` is where the user says that the dump is now. Without one it is `origin`, the input that
 * the store was opened for, or without that too, where it was at its import. It fails with a
 * message that says so if the dump is gone or has other contents. */
struct dump *dump_open(const struct heap_file *file, struct input *origin, const char *path,
                       GError **error);
void dump_close(struct dump *dump);

/* The start of every struct dump, and dump_unpack, are here only so that dump_at can be inlined. */
struct dump_bytes {
    const uint8_t *data;
    uint64_t size;
    bool is_partial;
};

bool dump_unpack(struct dump *dump, uint64_t start, uint64_t end);

static inline uint64_t dump_size(const struct dump *dump)
{
    return ((const struct dump_bytes *)dump)->size;
}

/* A cursor over `size` bytes from `offset` on, or over as many as the dump has. Its offsets count
 * from the dump's start, and its bytes last until the dump is closed. A gzipped dump is unpacked
 * only where it is read, so ask for no more than is needed. */
static inline struct cursor dump_at(struct dump *dump, uint64_t offset, uint64_t size)
{
    const struct dump_bytes *bytes = (const struct dump_bytes *)dump;
    offset = MIN(offset, bytes->size);
    uint64_t end = offset + MIN(size, bytes->size - offset);
    if (G_UNLIKELY(bytes->is_partial) && !dump_unpack(dump, offset, end))
        end = offset;
    return (struct cursor){ .data = bytes->data, .offset = offset, .size = end };
}

/* All of the dump, for a reader that cannot go through dump_at. It lasts as long as the dump, and
 * is not to be closed. */
struct input dump_as_input(struct dump *dump);

/* Remembers that the dump makes no sense. The words follow "FILE is damaged: ". */
void dump_note_damage(struct dump *dump, const char *format, ...) G_GNUC_PRINTF(2, 3);
bool dump_check(const struct dump *dump, GError **error);

/* Fails if the file has been written to since it was opened. It costs a system call. */
bool dump_check_unchanged(const struct dump *dump, GError **error);
