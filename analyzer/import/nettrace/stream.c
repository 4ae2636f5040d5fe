/* Finds the blocks. Versions 4 and 5 wrap each in a serialized object that names its type, and
 * version 6 puts four bytes of size and kind before it. */
#include "analyzer/import/nettrace/blocks.h"

#define MAGIC "Nettrace"
#define SERIALIZER "!FastSerialization.1"

enum { TAG_NULL = 1, TAG_BEGIN_OBJECT = 5, TAG_END_OBJECT = 6 };
enum { TRACE_OBJECT_BYTES = 48, MOST_TYPE_NAME_BYTES = 64, MOST_BLOCK_BYTES = 1 << 28 };
enum {
    OLDEST_VERSION = 4,
    NEWEST_OBJECT_VERSION = 5,
    NEWEST_VERSION = 6,
    NEWEST_BLOCK_VERSION = 2
};

struct trace_block {
    enum block_kind kind;
    struct cursor body;
};

bool nettrace_recognise(const uint8_t *head, size_t size)
{
    return size >= strlen(MAGIC) && memcmp(head, MAGIC, strlen(MAGIC)) == 0;
}

struct nettrace_stream *nettrace_stream_new(nettrace_consumer *consume, void *context)
{
    struct nettrace_stream *stream = g_new(struct nettrace_stream, 1);
    *stream = (struct nettrace_stream){
        .consume = consume,
        .context = context,
        .kinds = g_hash_table_new(NULL, NULL),
        .threads = g_hash_table_new_full(g_int64_hash, g_int64_equal, g_free, NULL),
        .stack_positions = g_hash_table_new(NULL, NULL),
        .stacks = g_array_new(false, false, sizeof(struct nettrace_stack)),
        .addresses = g_array_new(false, false, sizeof(uint64_t)),
    };
    return stream;
}

void nettrace_stream_free(struct nettrace_stream *stream)
{
    event_order_clear(&stream->order);
    event_order_clear(&stream->symbols);
    g_hash_table_unref(stream->kinds);
    g_hash_table_unref(stream->threads);
    g_hash_table_unref(stream->stack_positions);
    g_array_unref(stream->stacks);
    g_array_unref(stream->addresses);
    g_free(stream);
}

const struct nettrace_facts *nettrace_stream_facts(const struct nettrace_stream *stream)
{
    return &stream->facts;
}

static bool fail_as_damaged(const struct nettrace_stream *stream, GError **error)
{
    return FAIL_WITH(error, ERROR_TRUNCATED, "the trace is damaged in the block at byte %" PRIu64,
                     stream->facts.bytes);
}

static bool refuse_version(uint32_t version, GError **error)
{
    return FAIL(error, "the trace has format version %u, and this gcscope reads versions %d to %d",
                version, OLDEST_VERSION, NEWEST_VERSION);
}

static bool holds_text(struct cursor in, const char *text)
{
    const uint8_t *bytes = cursor_take(&in, strlen(text));
    return bytes && cursor_left(&in) == 0 && memcmp(bytes, text, strlen(text)) == 0;
}

/* In these functions, an overrun of `in` means that more must come first. */
static bool take_opening(struct nettrace_stream *stream, struct cursor *in, GError **error)
{
    struct cursor magic = cursor_slice(in, strlen(MAGIC));
    uint32_t length = cursor_le32(in);
    struct cursor rest = cursor_slice(in, length ? strlen(SERIALIZER) : 2 * sizeof(uint32_t));

    if (in->overrun)
        return true;
    if (!holds_text(magic, MAGIC) || (length && !holds_text(rest, SERIALIZER)))
        return FAIL(error, "the trace does not begin as any known version of the format does");
    stream->facts.version = length ? OLDEST_VERSION : cursor_le32(&rest);
    return length || stream->facts.version == NEWEST_VERSION ||
           refuse_version(stream->facts.version, error);
}

static enum block_kind kind_named(struct cursor name)
{
    static const char *const names[] = { [BLOCK_TRACE] = "Trace",
                                         [BLOCK_EVENTS] = "EventBlock",
                                         [BLOCK_METADATA] = "MetadataBlock",
                                         [BLOCK_SEQUENCE_POINT] = "SPBlock",
                                         [BLOCK_STACKS] = "StackBlock" };
    for (size_t kind = BLOCK_TRACE; kind < G_N_ELEMENTS(names); kind++)
        if (holds_text(name, names[kind]))
            return kind;
    return BLOCK_OTHER;
}

static bool take_object(struct nettrace_stream *stream, struct cursor *in,
                        struct trace_block *block, GError **error)
{
    uint8_t tag = cursor_u8(in);
    if (tag == TAG_NULL)
        return true;
    bool sound =
        tag == TAG_BEGIN_OBJECT && cursor_u8(in) == TAG_BEGIN_OBJECT && cursor_u8(in) == TAG_NULL;
    uint32_t version = cursor_le32(in), reader_version = cursor_le32(in), length = cursor_le32(in);
    block->kind = kind_named(cursor_slice(in, MIN(length, MOST_TYPE_NAME_BYTES)));
    sound &= cursor_u8(in) == TAG_END_OBJECT;
    uint32_t bytes = block->kind == BLOCK_TRACE ? TRACE_OBJECT_BYTES : cursor_le32(in);
    if (in->overrun)
        return true;
    if (!sound || bytes > MOST_BLOCK_BYTES)
        return fail_as_damaged(stream, error);

    if (block->kind == BLOCK_TRACE) {
        if (version < OLDEST_VERSION || reader_version > NEWEST_OBJECT_VERSION)
            return refuse_version(version, error);
    } else {
        if (block->kind != BLOCK_OTHER && reader_version > NEWEST_BLOCK_VERSION)
            return FAIL(error,
                        "the trace has blocks of version %u, and this gcscope reads up to %d",
                        version, NEWEST_BLOCK_VERSION);
        cursor_take(in, -(stream->facts.bytes + in->offset) % 4);
    }
    block->body = cursor_over(cursor_take(in, bytes), bytes);
    return cursor_u8(in) == TAG_END_OBJECT || in->overrun || fail_as_damaged(stream, error);
}

static void take_block(struct cursor *in, struct trace_block *block)
{
    uint32_t header = cursor_le32(in), bytes = header & 0xffffff;
    block->kind = MIN(header >> 24, BLOCK_OTHER);
    block->body = cursor_over(cursor_take(in, bytes), bytes);
}

bool nettrace_stream_step(struct nettrace_stream *stream, const uint8_t *data, size_t size,
                          size_t *taken, GError **error)
{
    struct cursor in = cursor_over(data, size);
    struct trace_block block = { BLOCK_END, in };
    bool is_opening = stream->facts.bytes == 0;

    *taken = 0;
    if (stream->facts.ended || size == 0)
        return true;
    if (is_opening) {
        if (!take_opening(stream, &in, error))
            return false;
    } else if (stream->facts.version == NEWEST_VERSION) {
        take_block(&in, &block);
    } else if (!take_object(stream, &in, &block, error)) {
        return false;
    }
    if (in.overrun)
        return true;

    /* A file that a crash left unwritten reads as zeros, which look like the end in version 6. */
    bool ends_early =
        block.kind == BLOCK_END && cursor_left(&in) > 0 && stream->facts.version == NEWEST_VERSION;
    if (!is_opening && (ends_early || !nettrace_read_block(stream, block.kind, &block.body)))
        return fail_as_damaged(stream, error);
    *taken = in.offset;
    stream->facts.bytes += in.offset;
    return true;
}
