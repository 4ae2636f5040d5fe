/* A Flight Recorder file is a series of chunks. A chunk has a header and then records, each of
 * which starts with its size and its type. Most records are events. Type 0 is the metadata, and
 * type 1 is a checkpoint, which holds constants such as classes and stacks. An event refers to a
 * constant by key, and usually comes before it, so a chunk is indexed before its events are read.
 */
#pragma once

#include "analyzer/import/jfr/metadata.h"

#define JFR_HEADER_BYTES 68

struct jfr_header {
    uint64_t size; /* of the chunk; if it is not finished, as of the last flush */
    int64_t start_unix_ns, duration_ns;
    uint64_t start_ticks, ticks_per_second;
    bool is_finished; /* the JVM has closed it */
};

/* Whether a chunk of any format starts here. */
bool jfr_has_magic(const uint8_t *data, size_t size);

/* Fails with ERROR_TRUNCATED if there is less than a header. */
bool jfr_header_read(const uint8_t *data, size_t size, struct jfr_header *header, GError **error);

struct jfr_chunk {
    struct jfr_header header;
    const uint8_t *data; /* from its header on; the owner may move it when the chunk grows */
    size_t indexed;      /* all before this offset is whole records, and is in `pools` */
    struct jfr_metadata *metadata; /* NULL until it has any */
    GHashTable *pools;             /* by type id, a table from each key to its value's offset */
    /* The JVM may have written a constant only in the chunk before. May be NULL. */
    const struct jfr_chunk *previous;
};

/* Until it has metadata of its own, the chunk uses that of `previous`. */
struct jfr_chunk *jfr_chunk_new(const struct jfr_header *header, const struct jfr_chunk *previous);
void jfr_chunk_free(struct jfr_chunk *chunk);

/* Indexes the records from `indexed` on. It stops without an error at `size`, at a record that
 * does not fit, or where another chunk begins. */
bool jfr_chunk_index(struct jfr_chunk *chunk, const uint8_t *data, size_t size, GError **error);

/* Steps over a record, and gives its type and the rest of it. False if there is no whole one. */
static inline bool jfr_next_record(struct cursor *in, uint64_t *type, struct cursor *body)
{
    *body = *in;
    uint64_t size = jfr_read_number(body);
    *type = jfr_read_number(body);
    if (body->overrun || size > cursor_left(in) || size < body->offset - in->offset)
        return false;
    body->size = in->offset += size;
    return true;
}

/* Both mark the cursor as overrun if the value makes no sense. */
void jfr_skip_value(struct cursor *in, const struct jfr_type *type);
void jfr_skip_field(struct cursor *in, const struct jfr_field *field);

/* Where a constant's value starts, or 0 if this chunk has none with that key. */
size_t jfr_chunk_find(const struct jfr_chunk *chunk, const struct jfr_type *type, uint64_t key);
