#include "tests/support/unit/trace_writer.h"

#include <string.h>

#define START_TICKS 5000000

enum { END, TRACE, EVENTS, METADATA, SEQUENCE_POINT, STACKS, THREADS, UNKNOWN_KIND = 99 };

const char *const trace_providers[] = { "Microsoft-Windows-DotNETRuntime",
                                        "Microsoft-Windows-DotNETRuntimeRundown",
                                        "Microsoft-Windows-DotNETRuntimePrivate",
                                        "Microsoft-DotNETCore-EventPipe",
                                        "Universal.System",
                                        NULL };

static void put(GByteArray *out, uint64_t value, unsigned bytes)
{
    for (; bytes > 0; bytes--, value >>= 8)
        g_byte_array_append(out, &(uint8_t){ (uint8_t)value }, 1);
}

static void put_varint(GByteArray *out, uint64_t value)
{
    for (; value >= 0x80; value >>= 7)
        put(out, value | 0x80, 1);
    put(out, value, 1);
}

static void put_bytes(GByteArray *out, const char *text)
{
    g_byte_array_append(out, (const uint8_t *)text, strlen(text));
}

static void put_utf8(GByteArray *out, const char *text)
{
    put_varint(out, strlen(text));
    put_bytes(out, text);
}

static void put_utf16(GByteArray *out, const char *text)
{
    glong units;
    g_autofree gunichar2 *wide = g_utf8_to_utf16(text, -1, NULL, &units, NULL);
    g_byte_array_append(out, (const uint8_t *)wide, 2 * (units + 1));
}

static void move_bytes(GByteArray *out, GByteArray *in)
{
    g_byte_array_append(out, in->data, in->len);
    g_byte_array_set_size(in, 0);
}

static void put_block(struct trace_writer *trace, unsigned kind, GByteArray *body)
{
    static const char *const names[] = { NULL,      "Trace",     "EventBlock", "MetadataBlock",
                                         "SPBlock", "StackBlock" };
    const char *name = kind <= STACKS ? names[kind] : "LaterBlock";
    GByteArray *out = trace->file;

    if (trace->form.version == 6) {
        put(out, kind << 24 | body->len, 4);
        move_bytes(out, body);
        return;
    }
    put(out, 0x010505, 3);
    put(out, kind == TRACE ? trace->form.version : 2, 4);
    put(out, kind == TRACE ? 4 : 2, 4);
    put(out, strlen(name), 4);
    put_bytes(out, name);
    put(out, 6, 1);
    if (kind != TRACE) {
        put(out, body->len, 4);
        put(out, 0, -out->len % 4);
    }
    move_bytes(out, body);
    put(out, 6, 1);
}

static void put_threads(struct trace_writer *trace, GByteArray *body)
{
    for (unsigned thread = 0; thread < G_N_ELEMENTS(trace->sequences); thread++) {
        g_autoptr(GByteArray) row = g_byte_array_new();
        put_varint(row, thread);
        put(row, 1, 1);
        put_utf8(row, "worker");
        put(row, 2, 1);
        put_varint(row, TRACE_PID + (thread == TRACE_FOREIGN_THREAD));
        put(row, 3, 1);
        put_varint(row, TRACE_FIRST_TID + thread);
        put(body, row->len, 2);
        move_bytes(body, row);
    }
    put_block(trace, THREADS, body);
}

struct trace_writer trace_begin(struct trace_form form)
{
    static const unsigned date[] = { 2026, 3, 0, 1, 12, 0, 0, 0 };
    struct trace_writer trace = { .form = form,
                                  .file = g_byte_array_new(),
                                  .block = g_byte_array_new(),
                                  .payload = g_byte_array_new(),
                                  .defined = g_hash_table_new(NULL, NULL) };
    g_autoptr(GByteArray) body = g_byte_array_new();

    put_bytes(trace.file, "Nettrace");
    put(trace.file, form.version == 6 ? 0 : 20, 4);
    if (form.version == 6)
        put(trace.file, UINT64_C(3) << 32 | 6, 8);
    else
        put_bytes(trace.file, "!FastSerialization.1");

    for (size_t i = 0; i < G_N_ELEMENTS(date); i++)
        put(body, date[i], 2);
    put(body, START_TICKS, 8);
    put(body, 1000000, 8);
    put(body, form.pointer_bytes, 4);
    put(body, form.version == 6 ? 1 : TRACE_PID, 4);
    if (form.version == 6) {
        put_utf8(body, "HardwareThreadCount");
        put_utf8(body, "12");
    } else {
        put(body, 12, 8);
    }
    put_block(&trace, TRACE, body);
    put_bytes(body, "from a later version");
    put_block(&trace, UNKNOWN_KIND, body);
    if (form.version == 6)
        put_threads(&trace, body);

    put(body, UINT64_C(1) << 32 | 1, 8);
    put(body, 2 * form.pointer_bytes, 4);
    put(body, 0x1010, form.pointer_bytes);
    put(body, 0x2010, form.pointer_bytes);
    put_block(&trace, STACKS, body);
    return trace;
}

void trace_put(struct trace_writer *trace, const char *fields, ...)
{
    va_list values;

    va_start(values, fields);
    for (const char *letter = fields; *letter; letter++) {
        const char *widths = "bhiq", *width = strchr(widths, g_ascii_tolower(*letter));
        if (*letter == 's')
            put_utf16(trace->payload, va_arg(values, const char *));
        else
            put(trace->payload, g_ascii_islower(*letter) ? va_arg(values, uint64_t) : 0,
                width ? 1u << (width - widths) : trace->form.pointer_bytes);
    }
    va_end(values);
}

static uint64_t thread_key(const struct trace_writer *trace, unsigned thread)
{
    return trace->form.version == 6 ? thread : TRACE_FIRST_TID + thread;
}

struct header {
    uint32_t id, sequence, stack;
    uint64_t thread, ticks;
};

/* In a compressed header, the sequence number and the time are differences. */
static void put_record(const struct trace_form *form, GByteArray *block, struct header header,
                       GByteArray *payload)
{
    unsigned activity_bytes = form->version == 6 ? 4 : 32;

    if (block->len == 0) {
        put(block, (unsigned)form->compressed << 16 | 24, 4);
        put(block, 0, 20);
    }
    if (form->compressed) {
        const uint64_t numbers[] = { header.id,     header.sequence, header.thread, 0,
                                     header.thread, header.stack,    header.ticks };
        put(block, 0x9f, 1);
        for (size_t i = 0; i < G_N_ELEMENTS(numbers); i++)
            put_varint(block, numbers[i]);
        put(block, 0, form->version == 6 ? 1 : 16);
        put_varint(block, payload->len);
    } else {
        put(block, 44 + activity_bytes + payload->len, 4);
        put(block, (uint64_t)header.sequence << 32 | header.id, 8);
        put(block, header.thread, 8);
        put(block, header.thread, 8);
        put(block, (uint64_t)header.stack << 32, 8);
        put(block, header.ticks, 8);
        put(block, 0, activity_bytes);
        put(block, payload->len, 4);
    }
    move_bytes(block, payload);
    if (!form->compressed && form->version < 6)
        put(block, 0, -block->len % 4);
}

static void define(struct trace_writer *trace, uint32_t id)
{
    g_autoptr(GByteArray) row = g_byte_array_new(), body = g_byte_array_new();
    const char *provider = trace_providers[id / TRACE_PROVIDER_STEP];

    if (trace->form.version == 6) {
        put_varint(row, id);
        put_utf8(row, provider);
        put_varint(row, id % TRACE_PROVIDER_STEP);
        put(row, 0, 5); /* no name, fields or options */
        put(body, 2, 4);
        put(body, row->len, 2);
        move_bytes(body, row);
    } else {
        put(row, id, 4);
        put_utf16(row, provider);
        put(row, id % TRACE_PROVIDER_STEP, 4);
        put(row, 0, 22);
        if (trace->form.version == 5)
            put(row, UINT64_C(0x070100000001), 6); /* a tag with an opcode */
        put_record(&trace->form, body, (struct header){ 0 }, row);
    }
    put_block(trace, METADATA, body);
}

void trace_event(struct trace_writer *trace, unsigned thread, uint64_t us, uint32_t id,
                 uint32_t stack)
{
    struct header header = { id, ++trace->sequences[thread], stack, thread_key(trace, thread),
                             START_TICKS + us };

    if (g_hash_table_add(trace->defined, GUINT_TO_POINTER(id)))
        define(trace, id);
    if (trace->form.compressed) {
        header.sequence -= trace->last_sequence + 1;
        header.ticks -= trace->last_ticks;
    }
    trace->last_sequence = trace->sequences[thread];
    trace->last_ticks = START_TICKS + us;
    put_record(&trace->form, trace->block, header, trace->payload);
}

void trace_symbol(struct trace_writer *trace, unsigned thread, uint64_t start, uint64_t last,
                  const char *name)
{
    put(trace->payload, 0, 2); /* its id and its mapping's */
    put_varint(trace->payload, start);
    put_varint(trace->payload, last);
    put(trace->payload, strlen(name), 2);
    put_bytes(trace->payload, name);
    trace_event(trace, thread, 0, 4 * TRACE_PROVIDER_STEP + 4, 0);
}

void trace_drop(struct trace_writer *trace, unsigned thread)
{
    trace->sequences[thread]++;
    g_byte_array_set_size(trace->payload, 0);
}

void trace_end_block(struct trace_writer *trace)
{
    if (trace->block->len > 0)
        put_block(trace, EVENTS, trace->block);
    trace->last_sequence = 0;
    trace->last_ticks = 0;
}

GByteArray *trace_finish(struct trace_writer *trace)
{
    GByteArray *body = trace->block;
    bool version6 = trace->form.version == 6;

    trace_end_block(trace);
    put(body, 0, version6 ? 12 : 8);
    put(body, G_N_ELEMENTS(trace->sequences), 4);
    for (unsigned thread = 0; thread < G_N_ELEMENTS(trace->sequences); thread++) {
        if (version6) {
            put_varint(body, thread);
            put_varint(body, trace->sequences[thread]);
        } else {
            put(body, thread_key(trace, thread), 8);
            put(body, trace->sequences[thread], 4);
        }
    }
    put_block(trace, SEQUENCE_POINT, body);
    put(trace->file, !version6, version6 ? 4 : 1);
    g_byte_array_unref(trace->block);
    g_byte_array_unref(trace->payload);
    g_hash_table_unref(trace->defined);
    return trace->file;
}
