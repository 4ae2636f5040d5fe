#include "analyzer/import/jfr/chunk.h"

#include "analyzer/base/hash.h"

enum { RECORD_METADATA, RECORD_CHECKPOINT };
enum { FORMAT = 2, FLAG_PACKED_NUMBERS = 1, DEEPEST_VALUE = 16 };

bool jfr_has_magic(const uint8_t *data, size_t size)
{
    return size >= 8 && memcmp(data, "FLR\0\0", 5) == 0 && data[6] == 0;
}

bool jfr_header_read(const uint8_t *data, size_t size, struct jfr_header *header, GError **error)
{
    struct cursor in = cursor_over(data, size);

    cursor_take(&in, 4);
    unsigned major = cursor_be16(&in), minor = cursor_be16(&in);
    if (!in.overrun && major < FORMAT)
        return FAIL(error,
                    "it is in Flight Recorder's format %u.%u, from %s, and gcscope reads format 2. "
                    "Record with JDK 11 or later, or OpenJDK 8u262 or later, or give gcscope "
                    "the JVM's GC log",
                    major, minor, major ? "JDK 9 or 10" : "Oracle's JDK 8 or an older one");
    if (major > FORMAT)
        return FAIL(error, "it is in Flight Recorder's format %u.%u, and gcscope reads format 2",
                    major, minor);
    header->size = cursor_be64(&in);
    cursor_take(&in, 16); /* where the last checkpoint and the last metadata are */
    header->start_unix_ns = (int64_t)cursor_be64(&in);
    header->duration_ns = (int64_t)cursor_be64(&in);
    header->start_ticks = cursor_be64(&in);
    header->ticks_per_second = cursor_be64(&in);
    /* JDK 8 and 11 have no state, and leave the size 0 until they close the chunk. */
    header->is_finished = cursor_u8(&in) == 0 && header->size >= JFR_HEADER_BYTES;
    cursor_take(&in, 2);
    uint8_t flags = cursor_u8(&in);

    if (!cursor_check(&in, "a chunk's header", error))
        return false;
    if (header->is_finished && !(flags & FLAG_PACKED_NUMBERS))
        return FAIL(error, "its numbers are not packed, as every JDK's are; another tool wrote it");
    if (header->start_unix_ns < 0 || header->duration_ns < 0 ||
        (header->is_finished && header->ticks_per_second == 0))
        return FAIL(error, "the times in a chunk's header are damaged");
    return true;
}

struct jfr_chunk *jfr_chunk_new(const struct jfr_header *header, const struct jfr_chunk *previous)
{
    struct jfr_chunk *chunk = g_new(struct jfr_chunk, 1);

    *chunk = (struct jfr_chunk){
        .header = *header,
        .indexed = JFR_HEADER_BYTES,
        .metadata = previous && previous->metadata ? g_rc_box_acquire(previous->metadata) : NULL,
        .pools = g_hash_table_new_full(pair_hash, NULL, NULL, (GDestroyNotify)g_hash_table_unref),
        .previous = previous,
    };
    return chunk;
}

void jfr_chunk_free(struct jfr_chunk *chunk)
{
    g_clear_pointer(&chunk->metadata, jfr_metadata_release);
    g_hash_table_unref(chunk->pools);
    g_free(chunk);
}

/* ---- Stepping over values ---- */

static void skip_numbers(struct cursor *in, uint64_t count)
{
    size_t at = in->offset;
    unsigned length = 0;

    /* Most of a file is stack frames, which come through here. It has no branch to mispredict. */
    for (; count > 0 && at < in->size; at++) {
        bool is_last = (in->data[at] < 0x80) | (length == 8);
        length = is_last ? 0 : length + 1;
        count -= is_last;
    }
    in->offset = at;
    if (count > 0)
        cursor_take(in, UINT64_MAX);
}

static void skip_field(struct cursor *in, const struct jfr_field *field, unsigned depth);

/* Every value takes at least a byte, so the time that this takes is bounded by the input. */
static void skip_value(struct cursor *in, const struct jfr_type *type, unsigned depth)
{
    static const size_t widths[] = { [JFR_BYTE] = 1, [JFR_FLOAT] = 4, [JFR_DOUBLE] = 8 };

    if (type->layout == JFR_STRING)
        jfr_skip_string(in);
    else if (type->layout != JFR_STRUCT && widths[type->layout])
        cursor_take(in, widths[type->layout]);
    else if (type->layout != JFR_STRUCT)
        jfr_read_number(in);
    else if (type->field_count == 0 || depth > DEEPEST_VALUE)
        cursor_take(in, UINT64_MAX);
    for (unsigned i = 0; i < type->field_count && !in->overrun; i++)
        skip_field(in, &type->fields[i], depth + 1);
}

static void skip_field(struct cursor *in, const struct jfr_field *field, unsigned depth)
{
    uint64_t count = field->is_array ? (uint32_t)jfr_read_number(in) : 1;

    if (field->is_pooled)
        skip_numbers(in, count);
    else if (field->type->only_numbers)
        skip_numbers(in, count * field->type->field_count);
    else
        while (count-- > 0 && !in->overrun)
            skip_value(in, field->type, depth);
}

void jfr_skip_value(struct cursor *in, const struct jfr_type *type)
{
    skip_value(in, type, 0);
}

void jfr_skip_field(struct cursor *in, const struct jfr_field *field)
{
    skip_field(in, field, 0);
}

/* ---- Constants ---- */

size_t jfr_chunk_find(const struct jfr_chunk *chunk, const struct jfr_type *type, uint64_t key)
{
    GHashTable *pool = g_hash_table_lookup(chunk->pools, GSIZE_TO_POINTER(type->id));
    return pool ? GPOINTER_TO_SIZE(g_hash_table_lookup(pool, GSIZE_TO_POINTER(key))) : 0;
}

static void index_pool(struct jfr_chunk *chunk, const struct jfr_type *type, struct cursor *in)
{
    GHashTable *pool = g_hash_table_lookup(chunk->pools, GSIZE_TO_POINTER(type->id));

    if (!pool)
        g_hash_table_insert(chunk->pools, GSIZE_TO_POINTER(type->id),
                            pool = g_hash_table_new(pair_hash, NULL));
    for (uint64_t left = jfr_read_number(in); left > 0 && !in->overrun; left--) {
        uint64_t key = jfr_read_number(in);
        size_t offset = in->offset;
        skip_value(in, type, 0);
        if (!in->overrun)
            g_hash_table_insert(pool, GSIZE_TO_POINTER(key), GSIZE_TO_POINTER(offset));
    }
}

static bool index_checkpoint(struct jfr_chunk *chunk, struct cursor in, GError **error)
{
    skip_numbers(&in, 3); /* its time, its duration, and the way to the one before */
    cursor_u8(&in);
    for (uint64_t left = jfr_read_number(&in); left > 0 && !in.overrun; left--) {
        const struct jfr_type *type = jfr_metadata_type(chunk->metadata, jfr_read_number(&in));
        if (!type)
            return FAIL(error, "it has constants of a type that it does not declare");
        index_pool(chunk, type, &in);
    }
    return !in.overrun || FAIL(error, "a list of its constants is damaged");
}

/* Types are only ever added, so the last metadata of a chunk serves for all of it. */
static bool take_metadata(struct jfr_chunk *chunk, struct cursor in, GError **error)
{
    if (chunk->metadata && jfr_metadata_equals(chunk->metadata, in))
        return true;
    g_clear_pointer(&chunk->metadata, jfr_metadata_release);
    return (chunk->metadata = jfr_metadata_read(in, error));
}

bool jfr_chunk_index(struct jfr_chunk *chunk, const uint8_t *data, size_t size, GError **error)
{
    g_autoptr(GArray) checkpoints = g_array_new(false, false, sizeof(struct cursor));
    struct cursor in = { .data = data, .offset = chunk->indexed, .size = size };
    struct cursor body, metadata = { 0 };
    uint64_t type;

    chunk->data = data;
    while (!jfr_has_magic(data + in.offset, cursor_left(&in)) &&
           jfr_next_record(&in, &type, &body)) {
        if (type == RECORD_METADATA)
            metadata = body;
        else if (type == RECORD_CHECKPOINT)
            g_array_append_val(checkpoints, body);
    }
    chunk->indexed = in.offset;
    if (metadata.data && !take_metadata(chunk, metadata, error))
        return false;
    for (guint i = 0; chunk->metadata && i < checkpoints->len; i++)
        if (!index_checkpoint(chunk, g_array_index(checkpoints, struct cursor, i), error))
            return false;
    return true;
}
