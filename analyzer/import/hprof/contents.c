/* Reads objects' values from an HPROF dump. A value's `at` is the end of an instance's values, or
 * the place of an array's length. */
#include "analyzer/import/hprof/shapes.h"
#include "analyzer/import/hprof/values.h"
#include "analyzer/store/heap/offsets.h"

struct hprof_contents {
    struct java_shapes shapes;
    struct offset_finder *offsets;
    struct value_type primitives[HPROF_BASIC_TYPE_END];
    struct java_shape nameless_array; /* for arrays whose class the dump does not describe */
    const struct java_shape *string;  /* once it has been looked for */
    struct {
        const char *value, *coder, *count, *offset;
    } names; /* of a string's fields, interned */
};

static const struct value absent = { .kind = VALUE_ABSENT };

static void *open_contents(struct heap *heap, struct dump *dump, GError **error)
{
    g_autofree struct hprof_contents *contents = g_new0(struct hprof_contents, 1);
    if (!java_shapes_init(&contents->shapes, heap, dump, error))
        return NULL;
    contents->offsets = offset_finder_new(heap);
    for (int type = HPROF_BOOLEAN; type < HPROF_BASIC_TYPE_END; type++)
        contents->primitives[type].name = hprof_basic_type_name(type);
    contents->nameless_array = (struct java_shape){
        .type = { .name = "java.lang.Object[]", .has_elements = true },
        .form = SHAPE_ARRAY,
        .element = HPROF_REFERENCE,
    };
    contents->names.value = g_intern_static_string("value");
    contents->names.coder = g_intern_static_string("coder");
    contents->names.count = g_intern_static_string("count");
    contents->names.offset = g_intern_static_string("offset");
    return g_steal_pointer(&contents);
}

static void close_contents(void *state)
{
    struct hprof_contents *contents = state;
    java_shapes_clear(&contents->shapes);
    offset_finder_free(contents->offsets);
    g_free(contents);
}

static const struct java_shape *shape_of(const struct value *value)
{
    return (const struct java_shape *)value->type;
}

/* `in` stands after the record's id and stack. */
static const struct java_shape *read_head(struct hprof_contents *contents, enum heap_tag tag,
                                          struct cursor *in, struct value *object)
{
    struct java_shapes *shapes = &contents->shapes;
    object->at = in->offset;
    if (tag == TAG_INSTANCE) {
        const struct java_shape *shape = java_shape_of(shapes, hprof_id(in, shapes->id_bytes));
        if (!shape || shape->form != SHAPE_INSTANCE || cursor_be32(in) < shape->value_bytes)
            return NULL;
        object->at = in->offset + shape->value_bytes;
        return shape;
    }
    if (tag == TAG_CLASS)
        return java_shape_of_statics(shapes, object->id);
    cursor_be32(in); /* the length */
    if (tag == TAG_OBJECT_ARRAY) {
        const struct java_shape *shape = java_shape_of(shapes, hprof_id(in, shapes->id_bytes));
        return shape && shape->form == SHAPE_ARRAY ? shape : &contents->nameless_array;
    }
    unsigned element = cursor_u8(in);
    return tag == TAG_PRIMITIVE_ARRAY && hprof_value_bytes(element, 0)
               ? &shapes->primitive_arrays[element]
               : NULL;
}

static bool locate(void *state, struct value *object)
{
    struct hprof_contents *contents = state;
    struct java_shapes *shapes = &contents->shapes;
    uint64_t offset = offset_finder_find(contents->offsets, object->id);
    if (!offset)
        return false;
    struct cursor in = dump_at(shapes->dump, offset, 1 + 2 * (shapes->id_bytes + sizeof(uint32_t)));
    enum heap_tag tag = cursor_u8(&in);
    if (hprof_id(&in, shapes->id_bytes) != object->id) {
        dump_note_damage(shapes->dump, "the object 0x%" PRIx64 " is not at byte %" PRIu64,
                         object->id, offset);
        return false;
    }
    cursor_be32(&in); /* stack */
    const struct java_shape *shape = read_head(contents, tag, &in, object);
    object->type = shape ? &shape->type : NULL;
    return shape;
}

static struct value read_primitive(enum hprof_basic_type type, struct cursor *in)
{
    union {
        uint64_t long_bits;
        uint32_t int_bits;
        double as_double;
        float as_float;
    } real;
    switch (type) {
    case HPROF_BOOLEAN:
        return (struct value){ .kind = VALUE_BOOLEAN, .integer = cursor_u8(in) != 0 };
    case HPROF_CHAR:
        return (struct value){ .kind = VALUE_CHARACTER, .integer = cursor_be16(in) };
    case HPROF_FLOAT:
        real.int_bits = cursor_be32(in);
        return (struct value){ .kind = VALUE_FLOAT, .real = real.as_float };
    case HPROF_DOUBLE:
        real.long_bits = cursor_be64(in);
        return (struct value){ .kind = VALUE_DOUBLE, .real = real.as_double };
    case HPROF_BYTE:
        return (struct value){ .kind = VALUE_INTEGER, .integer = (int8_t)cursor_u8(in) };
    case HPROF_SHORT:
        return (struct value){ .kind = VALUE_INTEGER, .integer = (int16_t)cursor_be16(in) };
    case HPROF_INT:
        return (struct value){ .kind = VALUE_INTEGER, .integer = (int32_t)cursor_be32(in) };
    default:
        return (struct value){ .kind = VALUE_INTEGER, .integer = (int64_t)cursor_be64(in) };
    }
}

static struct value read_value(struct hprof_contents *contents, enum hprof_basic_type type,
                               uint64_t offset)
{
    struct java_shapes *shapes = &contents->shapes;
    struct cursor in = dump_at(shapes->dump, offset, hprof_value_bytes(type, shapes->id_bytes));
    struct value value;
    if (type == HPROF_REFERENCE) {
        uint64_t id = hprof_id(&in, shapes->id_bytes);
        value = (struct value){ .kind = id ? VALUE_OBJECT : VALUE_NULL, .id = id };
    } else {
        value = read_primitive(type, &in);
        value.type = &contents->primitives[type];
    }
    if (G_LIKELY(!in.overrun))
        return value;
    dump_note_damage(shapes->dump, "an object goes on past the end of the file");
    return absent;
}

static struct value read_field(struct hprof_contents *contents, const struct value *owner,
                               const struct java_field *field)
{
    bool is_static = shape_of(owner)->form == SHAPE_STATICS;
    return read_value(contents, field->type,
                      is_static ? field->position : owner->at - field->position);
}

/* Up to JDK 20, HotSpot writes each class's fields from the last to the first. A String, whose
 * first field is its value, shows which way round this dump has them. */
static bool has_reversed_fields(struct hprof_contents *contents)
{
    const struct heap *heap = contents->shapes.heap;
    for (uint32_t type = 0; !contents->string && type < heap->type_count; type++)
        if (heap->types[type].kind == KIND_STRING)
            contents->string = java_shape_of(&contents->shapes, heap->types[type].class_id);
    const GArray *fields = contents->string ? contents->string->fields : NULL;
    return fields && fields->len > 1 &&
           g_array_index(fields, struct java_field, fields->len - 1).name == contents->names.value;
}

static unsigned inherited_count(const struct java_shape *shape)
{
    return shape->type.base ? ((const struct java_shape *)shape->type.base)->fields->len : 0;
}

static void append_own_fields(struct hprof_contents *contents, const struct value *owner,
                              const struct java_shape *shape, GArray *fields)
{
    unsigned count = shape->fields->len - inherited_count(shape);
    bool is_reversed = has_reversed_fields(contents);
    for (unsigned i = 0; i < count; i++) {
        const struct java_field *declared =
            &g_array_index(shape->fields, struct java_field, is_reversed ? count - 1 - i : i);
        struct value_field field = {
            .name = declared->name,
            .value = read_field(contents, owner, declared),
            .is_static = shape->form == SHAPE_STATICS,
            /* HotSpot adds <resolved_references> and others to a class's statics. */
            .is_internal = declared->name[0] == '<' || g_str_has_prefix(declared->name, "shadow$"),
        };
        g_array_append_val(fields, field);
    }
}

static void list_fields(void *state, const struct value *owner, GArray *fields)
{
    for (const struct value_type *type = owner->type; type && !type->has_elements;
         type = type->base)
        append_own_fields(state, owner, (const struct java_shape *)type, fields);
}

static struct value find_field(void *state, const struct value *owner, const char *name)
{
    const struct java_shape *shape = shape_of(owner);
    for (unsigned i = 0; shape->form != SHAPE_ARRAY && i < shape->fields->len; i++)
        if (g_array_index(shape->fields, struct java_field, i).name == name)
            return read_field(state, owner, &g_array_index(shape->fields, struct java_field, i));
    return absent;
}

static uint64_t array_length(void *state, const struct value *array)
{
    const struct hprof_contents *contents = state;
    struct cursor in = dump_at(contents->shapes.dump, array->at, sizeof(uint32_t));
    return cursor_be32(&in);
}

static uint64_t element_offset(const struct hprof_contents *contents, const struct value *array,
                               uint64_t index)
{
    unsigned element = shape_of(array)->element, id_bytes = contents->shapes.id_bytes;
    return array->at + sizeof(uint32_t) + (element == HPROF_REFERENCE ? id_bytes : 1) +
           index * hprof_value_bytes(element, id_bytes);
}

static struct value read_element(void *state, const struct value *array, uint64_t index)
{
    return read_value(state, shape_of(array)->element, element_offset(state, array, index));
}

/* Where a text lies in its array, in characters. */
struct text_place {
    struct value array;
    enum java_coding coding;
    uint64_t first, count;
};

/* From JDK 9 on a string has bytes and a coder, and before that chars. A builder has a count, and a
 * string of JDK 6 an offset too. */
static bool find_text(struct hprof_contents *contents, const struct value *owner,
                      struct text_place *place)
{
    bool is_array = owner->type->has_elements;
    place->array = is_array ? *owner : find_field(contents, owner, contents->names.value);
    if (!is_array && (place->array.kind != VALUE_OBJECT || !locate(contents, &place->array)))
        return false;
    const struct java_shape *shape = shape_of(&place->array);
    if (shape->form != SHAPE_ARRAY ||
        (shape->element != HPROF_BYTE && shape->element != HPROF_CHAR))
        return false;
    bool is_utf16 = find_field(contents, owner, contents->names.coder).integer == JAVA_CODER_UTF16;
    place->coding = shape->element == HPROF_CHAR ? JAVA_CHARS : is_utf16 ? JAVA_UTF16 : JAVA_LATIN1;

    uint64_t capacity = array_length(contents, &place->array) >> (place->coding == JAVA_UTF16);
    struct value count = find_field(contents, owner, contents->names.count);
    place->first = find_field(contents, owner, contents->names.offset).integer;
    place->count = count.kind == VALUE_INTEGER ? (uint64_t)count.integer : capacity;
    if (place->first <= capacity && place->count <= capacity - place->first)
        return true;
    dump_note_damage(contents->shapes.dump, "the string 0x%" PRIx64 " is longer than its array",
                     owner->id);
    return false;
}

static uint64_t read_text(void *state, const struct value *owner, uint64_t limit, GString *text)
{
    struct hprof_contents *contents = state;
    struct text_place place;
    if (!find_text(contents, owner, &place))
        return TEXT_UNKNOWN;
    unsigned width = place.coding == JAVA_LATIN1 ? 1 : 2;
    /* A character may take two units. */
    uint64_t units = limit < place.count / 2 ? 2 * limit : place.count;
    struct cursor in =
        dump_at(contents->shapes.dump,
                element_offset(contents, &place.array, 0) + place.first * width, units * width);
    uint64_t start = in.offset, characters = java_append_text(text, &in, place.coding, limit);
    return characters + place.count - (in.offset - start) / width;
}

const struct value_reader value_reader_hprof = {
    .open = open_contents,
    .close = close_contents,
    .locate = locate,
    .fields = list_fields,
    .field = find_field,
    .length = array_length,
    .element = read_element,
    .text = read_text,
};
