#include "analyzer/import/nettrace/blocks.h"

/* Writers put a sequence point every 10 MB. Without any, order is given up to bound memory. */
#define MOST_HELD_BYTES (128u << 20)
#define MOST_NS (INT64_C(1) << 60)
#define NS_PER_SECOND 1000000000

enum {
    HAS_METADATA_ID = 0x01,
    HAS_CAPTURE_THREAD = 0x02,
    HAS_THREAD = 0x04,
    HAS_STACK = 0x08,
    HAS_ACTIVITY = 0x10, /* in version 6, a list of labels */
    HAS_RELATED_ACTIVITY = 0x20,
    IS_SORTED = 0x40, /* no later record is older */
    HAS_PAYLOAD_SIZE = 0x80,
};
enum { GUID_BYTES = 16, COMPRESSED_HEADERS = 1 };
enum { FORGET_THREADS = 1, FORGET_METADATA = 2 };
enum { THREAD_NAME = 1, THREAD_PID, THREAD_ID, THREAD_KEY_VALUE };

struct record {
    uint32_t metadata_id, sequence, stack, payload_bytes;
    uint64_t capture_thread, thread, ticks;
    bool sorted;
    struct cursor payload;
};

static bool is_version6(const struct nettrace_stream *stream)
{
    return stream->facts.version >= 6;
}

static char *take_utf8(struct cursor *in)
{
    struct cursor text = cursor_slice(in, cursor_varint(in));
    return g_strndup((const char *)text.data + text.offset, cursor_left(&text));
}

static int64_t time_of(const struct nettrace_facts *facts, uint64_t ticks)
{
    int64_t elapsed = (int64_t)(ticks - facts->start_ticks);
    if (facts->ticks_per_second == NS_PER_SECOND)
        return CLAMP(elapsed, 0, MOST_NS);
    double ns = (double)elapsed * NS_PER_SECOND / (double)facts->ticks_per_second;
    return (int64_t)CLAMP(ns + 0.5, 0, (double)MOST_NS);
}

static struct trace_thread *thread_of(struct nettrace_stream *stream, uint64_t key)
{
    struct trace_thread *thread = g_hash_table_lookup(stream->threads, &key);
    if (!thread) {
        thread = g_new(struct trace_thread, 1);
        *thread = (struct trace_thread){ .key = key, .id = (int64_t)(key & INT64_MAX) };
        g_hash_table_add(stream->threads, thread);
    }
    return thread;
}

/* A thread numbers its events from 1, also those that it drops. A number that goes back belongs
 * to a new thread with an old id. */
static void count_lost(struct nettrace_stream *stream, struct trace_thread *thread,
                       uint32_t accounted_for)
{
    int32_t gap = (int32_t)(accounted_for - thread->sequence);
    if (gap > 0) {
        stream->facts.lost_events += (uint32_t)gap;
        thread->sequence = accounted_for;
    }
}

static void release(struct nettrace_stream *stream, int64_t until_ns)
{
    struct clr_event event = { .pointer_bytes = stream->facts.pointer_bytes };

    for (const struct held_event *held; (held = event_order_take(&stream->order, until_ns));) {
        event.kind = held->kind;
        event.time_ns = held->time_ns;
        event.thread = held->thread;
        event.stack = held->stack;
        event.rest = cursor_over(held + 1, held->payload_bytes);
        if (clr_event_parse(&event))
            stream->consume(stream->context, &event);
        else
            stream->facts.unreadable_events++;
    }
}

void nettrace_stream_flush(struct nettrace_stream *stream)
{
    release(stream, INT64_MAX);
}

/* What a header leaves out is as in the one before. The differences wrap around. */
static void take_compressed(struct cursor *in, struct record *record, bool version6)
{
    uint8_t flags = cursor_u8(in);

    if (flags & HAS_METADATA_ID)
        record->metadata_id = (uint32_t)cursor_varint(in);
    if (flags & HAS_CAPTURE_THREAD) {
        record->sequence += (uint32_t)cursor_varint(in);
        record->capture_thread = cursor_varint(in);
        cursor_varint(in); /* the processor */
    }
    record->sequence += version6 || record->metadata_id != 0;
    if (flags & HAS_THREAD)
        record->thread = cursor_varint(in);
    if (flags & HAS_STACK)
        record->stack = (uint32_t)cursor_varint(in);
    record->ticks += cursor_varint(in);
    if (flags & HAS_ACTIVITY && version6)
        cursor_varint(in);
    if (flags & (HAS_ACTIVITY | HAS_RELATED_ACTIVITY) && !version6)
        cursor_take_array(in, !!(flags & HAS_ACTIVITY) + !!(flags & HAS_RELATED_ACTIVITY),
                          GUID_BYTES);
    if (flags & HAS_PAYLOAD_SIZE)
        record->payload_bytes = (uint32_t)cursor_varint(in);
    record->sorted = flags & IS_SORTED;
    record->payload = cursor_slice(in, record->payload_bytes);
}

static void take_uncompressed(struct cursor *block, struct record *record, bool version6)
{
    struct cursor in = cursor_slice(block, cursor_le32(block));
    uint32_t id = cursor_le32(&in);

    record->metadata_id = id & INT32_MAX;
    record->sorted = id > INT32_MAX;
    record->sequence = cursor_le32(&in);
    record->thread = cursor_le64(&in);
    record->capture_thread = cursor_le64(&in);
    cursor_le32(&in); /* the processor */
    record->stack = cursor_le32(&in);
    record->ticks = cursor_le64(&in);
    cursor_take(&in, version6 ? sizeof(uint32_t) : 2 * GUID_BYTES);
    record->payload_bytes = cursor_le32(&in);
    record->payload = cursor_slice(&in, record->payload_bytes);
    block->overrun |= in.overrun;
    if (!version6)
        cursor_take(block, MIN(-block->offset % 4, cursor_left(block)));
}

static bool define_event(struct nettrace_stream *stream, struct cursor in)
{
    bool version6 = is_version6(stream);
    uint32_t metadata_id = version6 ? (uint32_t)cursor_varint(&in) : cursor_le32(&in);
    g_autofree char *provider = version6 ? take_utf8(&in) : clr_text_to_utf8(clr_take_text(&in));
    uint32_t id = version6 ? (uint32_t)cursor_varint(&in) : cursor_le32(&in);

    g_hash_table_insert(stream->kinds, GUINT_TO_POINTER(metadata_id),
                        GUINT_TO_POINTER(clr_event_kind_of(provider, id)));
    return !in.overrun;
}

/* A trace of version 6 may hold a whole machine. The first process with known events is read. */
static bool is_of_process(struct nettrace_facts *facts, const struct trace_thread *thread)
{
    if (!facts->pid)
        facts->pid = thread->pid;
    facts->other_processes |= thread->pid && thread->pid != facts->pid;
    return !thread->pid || thread->pid == facts->pid;
}

static void admit_symbols(struct nettrace_stream *stream)
{
    for (const struct held_event *held; (held = event_order_take(&stream->symbols, INT64_MAX));)
        if (!held->thread || held->thread == stream->facts.pid)
            event_order_add(&stream->order, held, (const uint8_t *)(held + 1));
}

/* Runs of records share their threads, which saves looking them up. */
struct recent_threads {
    struct trace_thread *writer, *subject;
};

static void hold_event(struct nettrace_stream *stream, const struct record *record,
                       struct recent_threads *recent)
{
    if (!recent->writer || recent->writer->key != record->capture_thread)
        recent->writer = thread_of(stream, record->capture_thread);
    if (!recent->subject || recent->subject->key != record->thread)
        recent->subject = thread_of(stream, record->thread);
    count_lost(stream, recent->writer, record->sequence - 1);
    recent->writer->sequence = record->sequence;

    void *kind = NULL;
    stream->facts.unreadable_events += !g_hash_table_lookup_extended(
        stream->kinds, GUINT_TO_POINTER(record->metadata_id), NULL, &kind);
    struct held_event event = {
        .time_ns = time_of(&stream->facts, record->ticks),
        .thread = recent->subject->id,
        .stack = record->stack,
        .kind = GPOINTER_TO_UINT(kind),
        .payload_bytes = cursor_left(&record->payload),
    };
    stream->facts.end_ns = MAX(stream->facts.end_ns, event.time_ns);
    if (record->sorted || stream->order.used > MOST_HELD_BYTES)
        release(stream, stream->order.used > MOST_HELD_BYTES ? INT64_MAX : event.time_ns);

    /* Every process has symbols, so they cannot tell which is the .NET program. */
    const uint8_t *payload = record->payload.data + record->payload.offset;
    if (event.kind == CLR_SYMBOL) {
        event.thread = recent->subject->pid;
        event_order_add(&stream->symbols, &event, payload);
    } else if (event.kind != CLR_UNKNOWN && is_of_process(&stream->facts, recent->subject)) {
        event_order_add(&stream->order, &event, payload);
    }
    if (stream->symbols.used && stream->facts.pid)
        admit_symbols(stream);
}

static bool read_records(struct nettrace_stream *stream, struct cursor *in, bool are_metadata)
{
    struct cursor header = *in;
    struct record record = { 0 };
    struct recent_threads recent = { 0 };

    cursor_take(in, cursor_le16(&header));
    bool compressed = cursor_le16(&header) & COMPRESSED_HEADERS;
    while (cursor_left(in) > 0) {
        if (compressed)
            take_compressed(in, &record, is_version6(stream));
        else
            take_uncompressed(in, &record, is_version6(stream));
        if (in->overrun || (are_metadata && !define_event(stream, record.payload)))
            return false;
        if (!are_metadata)
            hold_event(stream, &record, &recent);
    }
    return true;
}

static bool read_metadata_rows(struct nettrace_stream *stream, struct cursor *in)
{
    cursor_take(in, cursor_le16(in));
    while (cursor_left(in) > 0)
        if (!define_event(stream, cursor_slice(in, cursor_le16(in))))
            return false;
    return true;
}

static void read_stacks(struct nettrace_stream *stream, struct cursor *in)
{
    unsigned width = stream->facts.pointer_bytes;
    uint32_t id = cursor_le32(in);

    for (uint32_t count = cursor_le32(in); count > 0 && !in->overrun; count--, id++) {
        struct cursor frames = cursor_slice(in, cursor_le32(in));
        struct nettrace_stack stack = { stream->addresses->len, cursor_left(&frames) / width, 0 };
        g_array_set_size(stream->addresses, stack.first + stack.depth);
        for (size_t i = 0; i < stack.depth; i++)
            g_array_index(stream->addresses, uint64_t, stack.first + i) =
                clr_take_pointer(&frames, width);
        g_array_append_val(stream->stacks, stack);
        g_hash_table_insert(stream->stack_positions, GUINT_TO_POINTER(id),
                            GUINT_TO_POINTER(stream->stacks->len));
    }
}

struct nettrace_stack *nettrace_stream_stack(struct nettrace_stream *stream, uint32_t id,
                                             const uint64_t **addresses)
{
    unsigned position =
        GPOINTER_TO_UINT(g_hash_table_lookup(stream->stack_positions, GUINT_TO_POINTER(id)));
    struct nettrace_stack *stack =
        position ? &g_array_index(stream->stacks, struct nettrace_stack, position - 1) : NULL;
    if (!stack || stack->depth == 0)
        return NULL;
    *addresses = &g_array_index(stream->addresses, uint64_t, stack->first);
    return stack->depth == 1 && **addresses == 0 ? NULL : stack; /* how record-trace writes none */
}

static struct trace_thread *take_thread_count(struct nettrace_stream *stream, struct cursor *in)
{
    uint64_t key = is_version6(stream) ? cursor_varint(in) : cursor_le64(in);
    uint32_t sequence = is_version6(stream) ? (uint32_t)cursor_varint(in) : cursor_le32(in);
    struct trace_thread *thread = thread_of(stream, key);

    count_lost(stream, thread, sequence);
    return thread;
}

static void read_sequence_point(struct nettrace_stream *stream, struct cursor *in)
{
    cursor_le64(in); /* its time */
    uint32_t flags = is_version6(stream) ? cursor_le32(in) : 0;
    for (uint32_t count = cursor_le32(in); count > 0 && !in->overrun; count--)
        take_thread_count(stream, in);

    nettrace_stream_flush(stream);
    g_hash_table_remove_all(stream->stack_positions);
    g_array_set_size(stream->stacks, 0);
    g_array_set_size(stream->addresses, 0);
    if (flags & FORGET_THREADS)
        g_hash_table_remove_all(stream->threads);
    if (flags & FORGET_METADATA)
        g_hash_table_remove_all(stream->kinds);
}

static void read_thread(struct nettrace_stream *stream, struct cursor row)
{
    struct trace_thread *thread = thread_of(stream, cursor_varint(&row));

    for (uint8_t kind; (kind = cursor_u8(&row)) >= THREAD_NAME && kind <= THREAD_KEY_VALUE;) {
        uint64_t value = cursor_varint(&row);
        if (kind == THREAD_PID || kind == THREAD_ID)
            *(kind == THREAD_PID ? &thread->pid : &thread->id) = (int64_t)(value & INT64_MAX);
        else
            cursor_take(&row, value);
        if (kind == THREAD_KEY_VALUE)
            cursor_take(&row, cursor_varint(&row));
    }
}

static int64_t take_date(struct cursor *in)
{
    enum { YEAR, MONTH, WEEKDAY, DAY, HOUR, MINUTE, SECOND, MILLISECOND, PARTS };
    int part[PARTS];

    for (int i = 0; i < PARTS; i++)
        part[i] = cursor_le16(in);
    g_autoptr(GDateTime) date = g_date_time_new_utc(part[YEAR], part[MONTH], part[DAY], part[HOUR],
                                                    part[MINUTE], part[SECOND]);
    if (!date || part[YEAR] < 1970 || part[YEAR] > 2200)
        return 0;
    return g_date_time_to_unix(date) * NS_PER_SECOND + part[MILLISECOND] * INT64_C(1000000);
}

static bool read_trace(struct nettrace_stream *stream, struct cursor *in)
{
    struct nettrace_facts *facts = &stream->facts;

    facts->start_unix_ns = take_date(in);
    facts->start_ticks = cursor_le64(in);
    facts->ticks_per_second = cursor_le64(in);
    facts->pointer_bytes = cursor_le32(in);
    if (!is_version6(stream)) {
        facts->pid = cursor_le32(in);
        facts->processors = cursor_le32(in);
    }
    for (uint32_t count = is_version6(stream) ? cursor_le32(in) : 0; count > 0 && !in->overrun;
         count--) {
        g_autofree char *key = take_utf8(in);
        g_autofree char *value = take_utf8(in);
        if (g_str_equal(key, "ProcessId"))
            facts->pid = g_ascii_strtoll(value, NULL, 10);
        else if (g_str_equal(key, "HardwareThreadCount"))
            facts->processors = g_ascii_strtoll(value, NULL, 10);
    }
    facts->begun = !in->overrun && facts->ticks_per_second > 0 &&
                   (facts->pointer_bytes == 4 || facts->pointer_bytes == 8);
    return facts->begun;
}

bool nettrace_read_block(struct nettrace_stream *stream, enum block_kind kind, struct cursor *in)
{
    bool ok = true;

    if ((kind == BLOCK_TRACE) == stream->facts.begun)
        return false;
    switch (kind) {
    case BLOCK_TRACE:
        return read_trace(stream, in);
    case BLOCK_END:
        stream->facts.ended = true;
        nettrace_stream_flush(stream);
        event_order_clear(&stream->order);
        break;
    case BLOCK_EVENTS:
        ok = read_records(stream, in, false);
        break;
    case BLOCK_METADATA:
        ok = is_version6(stream) ? read_metadata_rows(stream, in) : read_records(stream, in, true);
        break;
    case BLOCK_SEQUENCE_POINT:
        read_sequence_point(stream, in);
        break;
    case BLOCK_STACKS:
        read_stacks(stream, in);
        break;
    case BLOCK_THREADS:
        while (cursor_left(in) > 0)
            read_thread(stream, cursor_slice(in, cursor_le16(in)));
        break;
    case BLOCK_REMOVED_THREADS:
        while (cursor_left(in) > 0)
            g_hash_table_remove(stream->threads, take_thread_count(stream, in));
        break;
    case BLOCK_OTHER:
        break;
    }
    return ok && !in->overrun;
}
