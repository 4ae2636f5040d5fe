/* What the importers of heap dumps share. */
#pragma once

#include "analyzer/import/importer.h"
#include "analyzer/model/heap/builder.h"

/* Reports progress through a file, and keeps what has been read out of memory. */
struct read_pace {
    const struct input *input;
    size_t released;
};

#define READ_PACE_BYTES (8u << 20)

struct read_pace read_pace_begin(const struct input *input);
void read_pace_catch_up(struct read_pace *pace, size_t offset);

static inline void read_pace_note(struct read_pace *pace, size_t offset)
{
    if (G_UNLIKELY(offset - pace->released >= READ_PACE_BYTES))
        read_pace_catch_up(pace, offset);
}

/* Says what is missing from a heap, which then `lacks_roots`. */
bool heap_import_warn(struct import *import, struct heap_builder *heap, GError **error,
                      const char *format, ...) G_GNUC_PRINTF(4, 5);

/* Says so if the file goes on after `end`, as when two were joined. */
bool import_warn_of_rest(struct import *import, size_t end, GError **error);

/* Describes the process and stores the heap. */
bool heap_import_finish(struct import *import, const struct process_info *process,
                        struct heap_builder *heap, GError **error);

/* `prefixes` ends with NULL. */
bool has_any_prefix(const char *text, const char *const *prefixes);
