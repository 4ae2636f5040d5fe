/* Says in a few words what an object holds. A count claims no more than the snapshot shows. */
#include "analyzer/import/v8/values/reader.h"
#include "table/format.h"

#define MOST_KEYS_SHOWN 6
#define MOST_EDGES_FOR_KEYS 64

uint64_t js_array_length(struct js_reader *reader, uint32_t array, bool *is_exact)
{
    uint64_t room = js_slot_count(reader, js_follow(reader, array, EDGE_INTERNAL, "elements"));
    const GArray *list = js_entries_of(reader, array, JS_ARRAY);
    uint64_t length = list->len ? g_array_index(list, struct js_entry, list->len - 1).index + 1 : 0;
    /* A hash table has several slots for each element, so one with many gaps may match by chance.
     */
    *is_exact = length == room && (list->len == length || list->len > length / 3);
    return length;
}

static void append_count(GString *text, uint64_t count, bool is_exact, const char *one,
                         const char *many)
{
    if (count == 0 && !is_exact)
        g_string_append_printf(text, "no %s recorded", many);
    else
        g_string_append_printf(text, "%s%s %s", is_exact ? "" : "at least ",
                               format_count((int64_t)count).text, count == 1 ? one : many);
}

static void summarise_array(struct js_reader *reader, uint32_t node, GString *text)
{
    bool is_exact;
    uint64_t length = js_array_length(reader, node, &is_exact);
    uint64_t recorded = js_entries_of(reader, node, JS_ARRAY)->len;
    append_count(text, is_exact ? length : recorded, is_exact, "element", "elements");
    reader->gaps.met[GAP_ARRAY] |= !is_exact;
}

static void summarise_table(struct js_reader *reader, uint32_t node, enum js_form form,
                            GString *text)
{
    bool is_weak = form == JS_WEAK_MAP || form == JS_WEAK_SET;
    bool is_map = form == JS_MAP || form == JS_WEAK_MAP;
    append_count(text, js_entries_of(reader, node, form)->len, is_weak,
                 is_map ? "entry" : "element", is_map ? "entries" : "elements");
    reader->gaps.met[GAP_TABLE] |= !is_weak;
}

static void append_cut(GString *text, const char *part, uint64_t limit)
{
    bool is_cut = (uint64_t)g_utf8_strlen(part, -1) > limit;
    g_string_append_len(text, part,
                        is_cut ? g_utf8_offset_to_pointer(part, (long)limit) - part : -1);
    g_string_append(text, is_cut ? "…" : "");
}

static void append_keys(struct js_reader *reader, uint32_t node, enum js_form form, uint64_t limit,
                        GString *text)
{
    /* No value is shown here, so what they lack needs no explaining. */
    struct js_gaps gaps = reader->gaps;
    g_autoptr(GArray) fields = g_array_new(false, false, sizeof(struct value_field));
    js_add_fields(reader, node, form, fields);
    reader->gaps = gaps;

    g_autoptr(GString) keys = g_string_new(NULL);
    for (unsigned i = 0, shown = 0; i < fields->len && shown <= MOST_KEYS_SHOWN; i++) {
        const struct value_field *field = &g_array_index(fields, struct value_field, i);
        if (field->is_internal)
            continue;
        g_string_append(keys, shown ? ", " : "");
        g_string_append(keys, shown++ < MOST_KEYS_SHOWN ? field->name : "…");
    }
    g_string_append_c(text, '{');
    append_cut(text, keys->str, limit);
    g_string_append_c(text, '}');
}

static void summarise_keys(struct js_reader *reader, uint32_t node, enum js_form form,
                           uint64_t limit, GString *text)
{
    struct heap_range edges = heap_edges_from(reader->heap, node);
    if (edges.end - edges.first <= MOST_EDGES_FOR_KEYS)
        append_keys(reader, node, form, limit, text);
    else
        g_string_append(text, "{…}");
}

static bool summarise_function(struct js_reader *reader, uint32_t node, uint64_t limit,
                               GString *text)
{
    struct heap_location location = heap_location_of(reader->heap, node);
    if (location.line == 0)
        return false;
    /* The end of a long path tells most. */
    g_autofree char *file =
        g_utf8_make_valid(location.file ? location.file : "(unnamed script)", -1);
    uint64_t length = g_utf8_strlen(file, -1), skipped = length - MIN(length, limit);
    g_string_append_printf(text, "%s%s:%u", skipped ? "…" : "",
                           g_utf8_offset_to_pointer(file, (long)skipped), location.line);
    return true;
}

static bool summarise_slice(struct js_reader *reader, uint32_t node, uint64_t limit, GString *text)
{
    g_autoptr(GString) whole = g_string_new(NULL);
    uint32_t parent = js_follow(reader, node, EDGE_INTERNAL, "parent");
    uint64_t length = js_string_text(reader, parent, limit, whole);
    reader->gaps.met[GAP_SLICE] = true;
    if (length != TEXT_UNKNOWN)
        g_string_append_printf(text, "(some part of \"%s\"%s)", whole->str,
                               length > limit ? "…" : "");
    return length != TEXT_UNKNOWN;
}

static bool summarise_regexp(struct js_reader *reader, uint32_t node, uint64_t limit, GString *text)
{
    g_autofree char *source = js_node_name(reader, node);
    if (!source)
        return false;
    g_string_append_c(text, '/');
    append_cut(text, source, limit);
    g_string_append_c(text, '/');
    return true;
}

bool js_summarise(struct js_reader *reader, uint32_t node, enum js_form form, uint64_t limit,
                  GString *text)
{
    switch (form) {
    case JS_SLICED_STRING:
        return summarise_slice(reader, node, limit, text);
    case JS_FUNCTION:
        return summarise_function(reader, node, limit, text);
    case JS_REGEXP:
        return summarise_regexp(reader, node, limit, text);
    case JS_ARRAY:
        summarise_array(reader, node, text);
        return true;
    case JS_MAP:
    case JS_SET:
    case JS_WEAK_MAP:
    case JS_WEAK_SET:
        summarise_table(reader, node, form, text);
        return true;
    case JS_OBJECT: /* only a plain one, whose type says nothing */
        if (!g_str_equal(heap_title(reader->heap, node), "Object"))
            return false;
        summarise_keys(reader, node, form, limit, text);
        return true;
    default:
        return false;
    }
}
