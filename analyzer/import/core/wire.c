#include "analyzer/import/core/wire.h"

#define MOST_TEXT_BYTES (1 << 16)
#define ITEMS_AT_ONCE (1 << 16)

void wire_bytes(struct wire *wire, void *bytes, size_t size)
{
    if (size == 0)
        return;
    if (wire->is_sending)
        wire->is_broken |= fwrite(bytes, size, 1, wire->stream) != 1;
    else if (wire->is_broken || (wire->is_broken = fread(bytes, size, 1, wire->stream) != 1))
        memset(bytes, 0, size);
}

void wire_text(struct wire *wire, const char **text)
{
    uint16_t size = wire->is_sending && *text ? strnlen(*text, MOST_TEXT_BYTES - 1) : 0;
    wire_bytes(wire, &size, sizeof size);
    if (wire->is_sending) {
        wire_bytes(wire, (char *)*text, size);
        return;
    }
    g_autofree char *bytes = g_malloc0(size + 1);
    wire_bytes(wire, bytes, size);
    g_autofree char *valid = g_utf8_make_valid(bytes, -1);
    *text = *valid ? g_string_chunk_insert_const(wire->texts, valid) : NULL;
}

/* The list grows as its items arrive, so a wrong count cannot take much memory. */
void wire_list(struct wire *wire, GArray **list, size_t item_bytes)
{
    uint32_t count = wire->is_sending && *list ? (*list)->len : 0;
    wire_bytes(wire, &count, sizeof count);
    if (!wire->is_sending)
        g_ptr_array_add(wire->lists, *list = g_array_new(false, false, item_bytes));
    for (uint32_t done = 0, step; done < count && !wire->is_broken; done += step) {
        step = MIN(count - done, ITEMS_AT_ONCE);
        if (!wire->is_sending)
            g_array_set_size(*list, done + step);
        wire_bytes(wire, (*list)->data + done * item_bytes, step * item_bytes);
    }
}

/* Records travel whole, and each pointer in them is then replaced by what it pointed to. */

void wire_class(struct wire *wire, struct clr_class *class)
{
    wire_bytes(wire, class, sizeof *class);
    wire_text(wire, &class->name);
    wire_list(wire, &class->fields, sizeof(struct clr_field));
    for (guint i = 0; class->fields && i < class->fields->len; i++)
        wire_text(wire, &g_array_index(class->fields, struct clr_field, i).name);
}

void wire_constants(struct wire *wire, GArray **constants)
{
    wire_list(wire, constants, sizeof(struct clr_constant));
    for (guint i = 0; i < (*constants)->len; i++)
        wire_text(wire, &g_array_index(*constants, struct clr_constant, i).name);
}

static void wire_thread(struct wire *wire, struct clr_thread *thread)
{
    wire_list(wire, &thread->locals, sizeof(struct clr_local));
    wire_list(wire, &thread->frames, sizeof(struct clr_frame));
    for (guint i = 0; i < thread->frames->len; i++)
        wire_text(wire, &g_array_index(thread->frames, struct clr_frame, i).name);
}

void wire_process(struct wire *wire, struct clr_process *process)
{
    wire_bytes(wire, process, sizeof *process);
    wire_list(wire, &process->segments, sizeof(struct clr_segment));
    wire_list(wire, &process->holes, sizeof(struct clr_hole));
    wire_list(wire, &process->handles, sizeof(struct clr_handle));
    wire_list(wire, &process->finalizer_queue, sizeof(uint64_t));
    wire_list(wire, &process->threads, sizeof(struct clr_thread));
    for (guint i = 0; i < process->threads->len; i++)
        wire_thread(wire, &g_array_index(process->threads, struct clr_thread, i));
}
