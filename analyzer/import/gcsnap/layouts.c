#include "analyzer/import/gcsnap/layouts.h"

#define SECTION_HEAD_BYTES 64 /* room for a section's tag and four numbers */
#define KIND_STRING_IN_FILE 1 /* GCS_KIND_STRING */

struct cursor section_at(struct dump *dump, uint64_t offset, enum snapshot_section kind,
                         uint64_t *end)
{
    struct cursor in = dump_at(dump, offset, SECTION_HEAD_BYTES);
    bool is_there = cursor_u8(&in) == SNAPSHOT_SECTION && cursor_varint(&in) == kind;
    uint64_t bytes = cursor_varint(&in);
    if (!is_there || in.overrun || bytes > dump_size(dump) - in.offset)
        return (struct cursor){ .overrun = true };
    *end = in.offset + bytes;
    in.size = MIN(in.size, *end);
    return in;
}

static char *read_name(struct cursor *in)
{
    uint64_t length = cursor_varint(in);
    const uint8_t *bytes = cursor_take(in, length);
    return g_strndup(bytes ? (const char *)bytes : "", bytes ? length : 0);
}

static bool read_members(struct cursor *in, struct layout *layout)
{
    for (uint64_t left = cursor_varint(in); left > 0 && !in->overrun; left--) {
        g_autofree char *name = read_name(in);
        uint64_t form = cursor_varint(in), bytes = cursor_varint(in);
        if (form > SNAPSHOT_FORM_TAGGED || bytes > UINT32_MAX || !snapshot_form_allows(form, bytes))
            return false;
        struct layout_member member = { g_intern_string(name), form, layout->member_bytes, bytes };
        if (form == SNAPSHOT_FORM_TAIL)
            layout->tail_name = member.name;
        else
            g_array_append_val(layout->members, member);
        layout->member_bytes += bytes;
    }
    return !in->overrun;
}

/* An array is its tail and nothing more. A string is its text, whatever else it has. */
static void make_views(struct layout *layout, bool is_array, bool is_string)
{
    layout->array_name = g_strconcat(layout->element ? layout->element->name : "", "[]", NULL);
    for (int is_text = 0; is_text < 2; is_text++) {
        struct value_type tail = { .name = layout->array_name,
                                   .has_elements = true,
                                   .has_text = is_text,
                                   .has_bytes = layout->has_byte_tail };
        struct value_type whole = is_array ? tail : (struct value_type){ 0 };
        whole.name = layout->name;
        whole.has_text = is_text && (is_array || is_string);
        layout->as_tail[is_text] = (struct layout_view){ tail, layout, VIEW_TAIL };
        layout->as_object[is_text] = (struct layout_view){ whole, layout, VIEW_OBJECT };
    }
    layout->as_element = (struct layout_view){ { .name = layout->name }, layout, VIEW_ELEMENT };
}

static void free_layout(void *pointer)
{
    struct layout *layout = pointer;
    g_array_unref(layout->members);
    g_free(layout->name);
    g_free(layout->array_name);
    g_free(layout);
}

static bool read_layout(struct cursor *in, GHashTable *layouts)
{
    struct layout *layout = g_new0(struct layout, 1);
    layout->members = g_array_new(false, false, sizeof(struct layout_member));
    layout->tail_name = g_intern_static_string("tail");
    layout->name = read_name(in);
    uint64_t id = cursor_varint(in), kind = cursor_varint(in), fixed_bytes = cursor_varint(in);
    uint64_t element_id = cursor_varint(in);
    layout->element = g_hash_table_lookup(layouts, GSIZE_TO_POINTER(element_id));
    layout->has_byte_tail = cursor_varint(in) && layout->element;
    if (!read_members(in, layout) || id == 0 || (element_id && !layout->element) ||
        g_hash_table_contains(layouts, GSIZE_TO_POINTER(id))) {
        free_layout(layout);
        return false;
    }
    if (layout->element)
        layout->element_bytes = layout->has_byte_tail ? 1 : layout->element->member_bytes;
    make_views(layout, layout->element && fixed_bytes == 0, kind == KIND_STRING_IN_FILE);
    g_hash_table_insert(layouts, GSIZE_TO_POINTER(id), layout);
    return true;
}

GHashTable *layouts_read(struct dump *dump)
{
    GHashTable *layouts = g_hash_table_new_full(NULL, NULL, NULL, free_layout);
    struct cursor header = dump_at(dump, offsetof(struct snapshot_header, header_bytes), 4);
    uint32_t header_bytes = cursor_le32(&header);
    for (uint64_t next = MAX(header_bytes, sizeof(struct snapshot_header));;) {
        struct cursor head = section_at(dump, next, SNAPSHOT_SECTION_LAYOUT, &next);
        if (head.overrun)
            return layouts;
        struct cursor in = dump_at(dump, head.offset, next - head.offset);
        if (!read_layout(&in, layouts)) {
            dump_note_damage(dump, "the layout of a type, at byte %zu, makes no sense",
                             head.offset);
            return layouts;
        }
    }
}
