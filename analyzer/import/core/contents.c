/* Gives the values in a .NET core. shapes.h reads fields and elements as they are stored, and
 * presented.h works out what takes more. */
#include "analyzer/import/core/presented.h"

static void close_contents(void *state)
{
    struct clr_contents *contents = state;
    g_hash_table_unref(contents->shapes);
    g_string_chunk_free(contents->words);
    g_clear_pointer(&contents->reader, clr_reader_free);
    g_clear_pointer(&contents->core, core_free);
    g_free(contents);
}

static void *open_contents(struct heap *heap, struct dump *dump, GError **error)
{
    struct clr_contents *contents = g_new(struct clr_contents, 1);
    *contents = (struct clr_contents){
        .heap = heap,
        .dump = dump,
        .input = dump_as_input(dump),
        .shapes = g_hash_table_new_full(NULL, NULL, NULL, clr_shape_free),
        .words = g_string_chunk_new(1 << 12),
    };
    if (dump_check(dump, error) && (contents->core = core_open(&contents->input, error)) &&
        (contents->reader = clr_reader_open(contents->core, error)))
        return contents;
    close_contents(contents);
    return NULL;
}

static bool locate(void *state, struct value *object)
{
    return clr_locate(state, object);
}

static void list_fields(void *state, const struct value *owner, GArray *fields)
{
    const struct clr_shape *shape = clr_shape_in(owner);
    clr_add_presented_fields(state, owner, fields);
    for (guint i = 0; i < shape->fields->len; i++) {
        const struct clr_field *stored = &g_array_index(shape->fields, struct clr_field, i);
        struct value_field field = {
            .name = stored->name,
            .value = clr_value_at(state, stored, owner->at + stored->offset),
            .is_internal = shape->form == SHAPE_DELEGATE,
        };
        g_array_append_val(fields, field);
    }
}

static struct value find_field(void *state, const struct value *owner, const char *name)
{
    const GArray *stored = clr_shape_in(owner)->fields;
    for (guint i = 0; i < stored->len; i++) {
        const struct clr_field *field = &g_array_index(stored, struct clr_field, i);
        if (field->name == name)
            return clr_value_at(state, field, owner->at + field->offset);
    }
    g_autoptr(GArray) presented = g_array_new(false, false, sizeof(struct value_field));
    clr_add_presented_fields(state, owner, presented);
    for (guint i = 0; i < presented->len; i++)
        if (g_array_index(presented, struct value_field, i).name == name)
            return g_array_index(presented, struct value_field, i).value;
    return CLR_ABSENT;
}

static uint64_t read_length(void *state, const struct value *owner)
{
    return (clr_shape_in(owner)->form == SHAPE_ITEMS ? clr_item_count : clr_length)(state, owner);
}

static struct value read_element(void *state, const struct value *owner, uint64_t index)
{
    return (clr_shape_in(owner)->form == SHAPE_ITEMS ? clr_item : clr_element)(state, owner, index);
}

static uint64_t read_text(void *state, const struct value *owner, uint64_t limit, GString *text)
{
    return clr_append_text(state, owner, limit, text);
}

static void list_classes(void *state, const char *name, GArray *classes)
{
    clr_add_classes(state, name, classes);
}

const struct value_reader value_reader_core = {
    .open = open_contents,
    .close = close_contents,
    .locate = locate,
    .fields = list_fields,
    .field = find_field,
    .length = read_length,
    .element = read_element,
    .text = read_text,
    .classes = list_classes,
};
