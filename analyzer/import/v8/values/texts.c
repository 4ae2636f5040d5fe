/* Reads texts from the file, and puts together the strings that V8 keeps in parts. */
#include "analyzer/import/v8/scan.h"
#include "analyzer/import/v8/values/reader.h"

#define FIRST_WINDOW_BYTES 256
/* V8 writes no more UTF-16 units of a string, unless --heap-snapshot-string-limit is given. */
#define USUAL_LIMIT 1024
/* A string this small may only point to its text. */
#define LARGEST_STRING_HEADER 64
#define STEPS_CHECKED_IN_FULL 32

static char *from_utf16(const struct js_reader *reader, const struct cursor *window, size_t *size)
{
    size_t count = cursor_left(window) / 2;
    g_autofree gunichar2 *units = g_memdup2(window->data + window->offset, count * 2);
    for (size_t i = 0; i < count; i++)
        units[i] = reader->encoding == JS_UTF16_BIG ? GUINT16_FROM_BE(units[i])
                                                    : GUINT16_FROM_LE(units[i]);
    long written = 0;
    char *text = units ? g_utf16_to_utf8(units, (long)count, &(long){ 0 }, &written, NULL) : NULL;
    *size = text ? written : 0;
    return text;
}

/* Returns NULL if the text does not end within these bytes. */
static char *parse_text(const uint8_t *data, size_t size, bool *is_number)
{
    struct cursor in = cursor_over(data, size);
    *is_number = scan_peek(&in) != '"';
    if (*is_number) {
        scan_take(&in, '-');
        while (cursor_left(&in) > 0 && g_ascii_isdigit(data[in.offset]))
            in.offset++;
        return cursor_left(&in) > 0 ? g_strndup((const char *)data, in.offset) : NULL;
    }
    scan_skip_string(&in);
    return in.overrun ? NULL : scan_string_at(&(struct input){ .data = data, .size = size }, 0);
}

char *js_text_at(struct js_reader *reader, uint64_t offset, bool *is_number)
{
    for (uint64_t wanted = FIRST_WINDOW_BYTES; offset; wanted *= 8) {
        struct cursor window = dump_at(reader->dump, offset, wanted);
        size_t size = cursor_left(&window);
        g_autofree char *converted =
            reader->encoding == JS_UTF8 ? NULL : from_utf16(reader, &window, &size);
        g_autofree char *text =
            parse_text(converted ? (const uint8_t *)converted : window.data + window.offset, size,
                       is_number ? is_number : &(bool){ false });
        if (text)
            return g_utf8_validate(text, -1, NULL) ? g_steal_pointer(&text)
                                                   : g_utf8_make_valid(text, -1);
        if (cursor_left(&window) < wanted)
            break;
    }
    return NULL;
}

char *js_node_name(struct js_reader *reader, uint32_t node)
{
    return node == HEAP_NONE ? NULL
                             : js_text_at(reader, heap_source_offset(reader->heap, node), NULL);
}

/* V8 writes only the low 16 bits of a character. Those of the emoji fall into this range. */
static bool may_be_emoji(gunichar character)
{
    return character >= 0xf000 && character <= 0xfaff;
}

static uint64_t string_bytes(const struct js_reader *reader, uint64_t text_bytes)
{
    uint64_t slot = reader->slot_bytes, header = slot + 2 * sizeof(uint32_t);
    return (header + text_bytes + slot - 1) / slot * slot;
}

/* The file does not say that it cut a string, but the string's size shows it. */
static bool was_cut(struct js_reader *reader, uint32_t node, const char *text)
{
    uint64_t length = 0, wide = 0, emoji = 0;
    for (const char *at = text; *at; at = g_utf8_next_char(at), length++) {
        gunichar character = *at & 0x80 ? g_utf8_get_char(at) : 0;
        wide += character > 0xff;
        emoji += may_be_emoji(character);
    }
    reader->gaps.met[GAP_EMOJI] |= emoji > 0;
    uint64_t bytes = heap_bytes(reader->heap, node);
    if (bytes <= LARGEST_STRING_HEADER)
        return length <= USUAL_LIMIT && length + emoji >= USUAL_LIMIT;
    /* Each wide character may stand for two units. */
    if (length <= USUAL_LIMIT && length + wide >= USUAL_LIMIT)
        return bytes > string_bytes(reader, wide ? 2 * USUAL_LIMIT : USUAL_LIMIT);
    return bytes > string_bytes(reader, 2 * (length + wide));
}

struct assembly {
    struct js_reader *reader;
    GString *text;
    uint64_t limit, length;
};

/* Returns false if the text cannot go on behind this part. */
static bool add_part(struct assembly *assembly, uint32_t node)
{
    struct js_reader *reader = assembly->reader;
    enum js_form form = node == HEAP_NONE ? JS_SYSTEM : js_form_of_type(reader, node);
    reader->gaps.met[GAP_SLICE] |= form == JS_SLICED_STRING;
    g_autofree char *part = form == JS_STRING ? js_node_name(reader, node) : NULL;
    if (!part)
        return false;
    const char *end = part;
    for (; *end && assembly->length < assembly->limit; assembly->length++)
        end = g_utf8_next_char(end);
    g_string_append_len(assembly->text, part, end - part);
    bool is_cut = was_cut(reader, node, part);
    reader->gaps.met[GAP_CUT] |= is_cut && !*end;
    return !is_cut && !*end;
}

struct cons_step {
    uint32_t node;
    bool is_in_second;
};

/* A path that goes round in a circle repeats itself, so one day it is where it was at half its
 * length. A short path is searched whole, since a small circle could fill the text before that. */
static bool is_on_path(const GArray *path, uint32_t node)
{
    const struct cons_step *steps = (const void *)path->data;
    for (unsigned i = 0; i < MIN(path->len, STEPS_CHECKED_IN_FULL); i++)
        if (steps[i].node == node)
            return true;
    return path->len > 0 && steps[path->len / 2].node == node;
}

/* A concatenation is a tree of its parts. Appending in a loop makes one that is millions deep. */
static bool add_concatenation(struct assembly *assembly, uint32_t whole)
{
    struct js_reader *reader = assembly->reader;
    g_autoptr(GArray) path = g_array_new(false, false, sizeof(struct cons_step));
    uint32_t node = whole;
    for (uint64_t steps = 0;; steps++) {
        /* Parts may be shared, so a damaged string can have no circle and yet endless empty ones.
         */
        if (steps / 4 > reader->heap->node_count + assembly->length || is_on_path(path, node)) {
            dump_note_damage(reader->dump, "the parts of the string %s have no end",
                             heap_id_text(reader->heap, whole).text);
            return false;
        }
        if (node != HEAP_NONE && js_form_of_type(reader, node) == JS_CONS_STRING) {
            g_array_append_vals(path, &(struct cons_step){ .node = node }, 1);
            node = js_follow(reader, node, EDGE_INTERNAL, "first");
            continue;
        }
        if (!add_part(assembly, node))
            return false;
        while (path->len > 0 && g_array_index(path, struct cons_step, path->len - 1).is_in_second)
            g_array_set_size(path, path->len - 1);
        if (path->len == 0)
            return true;
        struct cons_step *last = &g_array_index(path, struct cons_step, path->len - 1);
        last->is_in_second = true;
        node = js_follow(reader, last->node, EDGE_INTERNAL, "second");
    }
}

uint64_t js_string_text(struct js_reader *reader, uint32_t node, uint64_t limit, GString *text)
{
    struct assembly assembly = { reader, text, .limit = MIN(limit, TEXT_UNKNOWN - 2) };
    bool is_whole = node != HEAP_NONE && js_form_of_type(reader, node) == JS_CONS_STRING
                        ? add_concatenation(&assembly, node)
                        : add_part(&assembly, node);
    return is_whole                            ? assembly.length
           : assembly.length == 0 && limit > 0 ? TEXT_UNKNOWN
                                               : assembly.limit + 1;
}
