#include "analyzer/import/core/shapes.h"

#include "analyzer/base/pattern.h"
#include "analyzer/import/core/layouts.h"
#include "analyzer/import/core/scalars.h"

static enum clr_shape_form form_of(const struct clr_class *class, const struct clr_shape *parent)
{
    static const struct {
        const char *pattern;
        enum clr_shape_form form;
    } forms[] = {
        { "System.Nullable<*>", SHAPE_NULLABLE },
        { "System.Decimal", SHAPE_DECIMAL },
        { "System.DateTime", SHAPE_DATE },
        { "System.TimeSpan", SHAPE_TIME_SPAN },
        { "System.Guid", SHAPE_GUID },
        { "System.Text.StringBuilder", SHAPE_BUILDER },
        { "System.MulticastDelegate", SHAPE_DELEGATE },
        { "System.Collections.Concurrent.ConcurrentQueueSegment<*>", SHAPE_QUEUE_SEGMENT },
        { "System.Collections.Concurrent.ConcurrentBag+WorkStealingQueue<*>", SHAPE_BAG_QUEUE },
    };
    if (class->element_bytes)
        return class->is_string ? SHAPE_STRING : SHAPE_ARRAY;
    if (parent && parent->form == SHAPE_DELEGATE)
        return SHAPE_DELEGATE;
    if (parent && g_str_equal(parent->type.name, "System.Enum"))
        return SHAPE_ENUM;
    if (clr_number_kind(class->name))
        return SHAPE_NUMBER;
    for (size_t i = 0; class->name && i < G_N_ELEMENTS(forms); i++)
        if (pattern_matches(forms[i].pattern, class->name))
            return forms[i].form;
    return SHAPE_FIELDS;
}

static void add_fields(struct clr_contents *contents, struct clr_shape *shape,
                       const struct clr_shape *parent)
{
    const struct clr_class *class = shape->class;
    for (guint i = 0; i < class->fields->len; i++) {
        struct clr_field field = g_array_index(class->fields, struct clr_field, i);
        if (field.storage != CLR_IN_INSTANCE)
            continue;
        g_autofree char *stand_in = g_strdup_printf("(field at %u)", field.offset);
        field.name = g_intern_string(field.name ? field.name : stand_in);
        if (field.offset < class->base_bytes)
            g_array_append_val(shape->fields, field);
        else
            dump_note_damage(contents->dump, "a field of %s lies outside it", shape->type.name);
    }
    if (parent)
        g_array_append_vals(shape->fields, parent->fields->data, parent->fields->len);
}

static struct clr_shape *new_part(const struct clr_shape *whole, enum clr_shape_form form)
{
    struct clr_shape part = {
        .type = { .name = form == SHAPE_ITEMS ? "(items)" : whole->type.name,
                  .has_elements = form == SHAPE_ITEMS },
        .form = form,
        .class = whole->class,
        .fields = g_array_new(false, false, sizeof(struct clr_field)),
        .of = whole,
    };
    return g_memdup2(&part, sizeof part);
}

static struct clr_shape *shape_at_depth(struct clr_contents *contents, uint64_t type, int depth)
{
    struct clr_shape *shape = g_hash_table_lookup(contents->shapes, GSIZE_TO_POINTER(type));
    if (shape)
        return shape;
    const struct clr_class *class = clr_reader_class(contents->reader, type);
    clr_check_reader(contents);
    if (depth == CLR_MOST_ANCESTORS)
        dump_note_damage(contents->dump, "a class inherits from itself");
    if (!class || depth == CLR_MOST_ANCESTORS)
        return NULL;
    const struct clr_shape *parent = shape_at_depth(contents, class->parent, depth + 1);
    /* If the class is among its own ancestors, it has got a shape in the meantime. */
    if ((shape = g_hash_table_lookup(contents->shapes, GSIZE_TO_POINTER(type))))
        return shape;

    g_autofree char *name = clr_class_title(class);
    enum clr_shape_form form = form_of(class, parent);
    bool is_characters = class->element_bytes == 2 && g_str_equal(name, "System.Char[]");
    shape = g_new(struct clr_shape, 1);
    *shape = (struct clr_shape){
        .type = { .name = g_intern_string(name),
                  .base = parent ? &parent->type : NULL,
                  .has_elements = form == SHAPE_ARRAY,
                  .has_text = form == SHAPE_STRING || form == SHAPE_BUILDER || is_characters,
                  .has_bytes = g_str_equal(name, "System.Byte[]") },
        .form = form,
        .class = class,
        .fields = g_array_new(false, false, sizeof(struct clr_field)),
    };
    add_fields(contents, shape, parent);
    shape->statics = new_part(shape, SHAPE_STATICS);
    if (form >= SHAPE_DELEGATE)
        shape->items = new_part(shape, SHAPE_ITEMS);
    g_hash_table_insert(contents->shapes, GSIZE_TO_POINTER(type), shape);
    return shape;
}

struct clr_shape *clr_shape_at(struct clr_contents *contents, uint64_t type)
{
    return shape_at_depth(contents, type, 0);
}

void clr_shape_free(void *pointer)
{
    struct clr_shape *shape = pointer;
    g_clear_pointer(&shape->items, clr_shape_free);
    g_clear_pointer(&shape->statics, clr_shape_free);
    g_array_unref(shape->fields);
    g_free(shape);
}

void clr_check_reader(struct clr_contents *contents)
{
    if (!clr_reader_check(contents->reader, NULL))
        dump_note_damage(contents->dump, ".NET's own reader crashed or hung on it");
}

bool clr_read_bytes(struct clr_contents *contents, uint64_t address, void *buffer, size_t bytes)
{
    memset(buffer, 0, bytes);
    return core_copy(contents->core, address, buffer, bytes) == bytes ||
           !core_is_cut(contents->core);
}

bool clr_locate(struct clr_contents *contents, struct value *object)
{
    /* The import took only objects that lie within their segment, so lengths can be trusted. */
    uint32_t node = heap_find_id(contents->heap, object->id);
    if (node == HEAP_NONE || !heap_source_offset(contents->heap, node))
        return false;
    struct clr_shape *shape =
        clr_shape_at(contents, clr_type_in_header(core_word(contents->core, object->id)));
    if (!shape)
        return false;
    object->type = &shape->type;
    object->at = object->id + CLR_WORD_BYTES;
    if (clr_is_scalar(shape))
        *object = clr_scalar_at(contents, shape, object->at);
    return true;
}

static struct value struct_at(struct clr_contents *contents, uint64_t type, uint64_t address)
{
    struct clr_shape *shape = clr_shape_at(contents, type);
    if (!shape || !shape->class->is_value)
        return CLR_UNKNOWN;
    if (clr_is_scalar(shape))
        return clr_scalar_at(contents, shape, address);
    return (struct value){ .kind = VALUE_STRUCT, .type = &shape->type, .at = address };
}

struct value clr_value_at(struct clr_contents *contents, const struct clr_field *field,
                          uint64_t address)
{
    if (field->kind == CLR_STRUCT)
        return struct_at(contents, field->type, address);
    if (field->kind == CLR_REFERENCE) {
        uint64_t id;
        if (!clr_read_bytes(contents, address, &id, sizeof id))
            return CLR_UNKNOWN;
        return (struct value){ .kind = id ? VALUE_OBJECT : VALUE_NULL, .id = id };
    }
    struct clr_shape *shape = clr_shape_at(contents, field->type);
    if (shape && shape->form == SHAPE_ENUM)
        return clr_scalar_at(contents, shape, address);
    struct value number = clr_number_at(contents, field->kind, address);
    number.type = shape ? &shape->type : NULL;
    return number;
}

struct value clr_field_value(struct clr_contents *contents, const struct value *owner,
                             const char *name)
{
    bool has_fields = owner->kind == VALUE_OBJECT || owner->kind == VALUE_STRUCT;
    const GArray *fields = has_fields ? clr_shape_in(owner)->fields : NULL;
    for (guint i = 0; fields && i < fields->len; i++) {
        const struct clr_field *field = &g_array_index(fields, struct clr_field, i);
        if (!g_str_equal(field->name, name))
            continue;
        struct value value = clr_value_at(contents, field, owner->at + field->offset);
        return value.kind != VALUE_OBJECT || clr_locate(contents, &value) ? value : CLR_UNKNOWN;
    }
    return CLR_ABSENT;
}

uint64_t clr_length(struct clr_contents *contents, const struct value *array)
{
    bool has_length = array->kind == VALUE_OBJECT && clr_shape_in(array)->class->element_bytes;
    return has_length ? (uint32_t)core_word(contents->core, array->at) : 0;
}

uint64_t clr_elements_address(const struct value *array)
{
    const struct clr_class *class = clr_shape_in(array)->class;
    return array->id +
           (class->is_string ? CLR_CHARACTERS_OFFSET : class->base_bytes - CLR_WORD_BYTES);
}

struct value clr_element(struct clr_contents *contents, const struct value *array, uint64_t index)
{
    const struct clr_class *class = clr_shape_in(array)->class;
    const struct clr_shape *element = clr_shape_at(contents, class->element);
    struct clr_field field = { .type = class->element, .kind = CLR_STRUCT };
    if (!element || !element->class->is_value)
        field.kind = class->has_references ? CLR_REFERENCE : CLR_POINTER;
    return clr_value_at(contents, &field,
                        clr_elements_address(array) + index * class->element_bytes);
}
