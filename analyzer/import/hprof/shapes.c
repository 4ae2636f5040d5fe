#include "analyzer/import/hprof/shapes.h"

#include "analyzer/import/cesu8.h"

#define ID_SIZE_OFFSET sizeof "JAVA PROFILE 1.0.2"
#define RECORD_HEAD_BYTES 9
/* No real hierarchy is this deep, and a damaged one may be a cycle. */
#define MAX_SUPERCLASSES 512

static void free_shape(void *pointer)
{
    struct java_shape *shape = pointer;
    if (shape)
        g_array_unref(shape->fields);
    g_free(shape);
}

bool java_shapes_init(struct java_shapes *shapes, struct heap *heap, struct dump *dump,
                      GError **error)
{
    struct cursor in = dump_at(dump, ID_SIZE_OFFSET, sizeof(uint32_t) + sizeof(uint64_t));
    unsigned id_bytes = cursor_be32(&in);
    if (id_bytes != 4 && id_bytes != 8)
        return FAIL(error, "the dump has ids of %u bytes, where 4 or 8 are possible", id_bytes);
    *shapes = (struct java_shapes){
        .heap = heap,
        .dump = dump,
        .id_bytes = id_bytes,
        .instances = g_hash_table_new_full(NULL, NULL, NULL, free_shape),
        .statics = g_hash_table_new_full(NULL, NULL, NULL, free_shape),
        .names = g_hash_table_new(NULL, NULL),
        .next_record = in.size,
    };
    for (int element = HPROF_BOOLEAN; element < HPROF_BASIC_TYPE_END; element++) {
        g_autofree char *name = g_strconcat(hprof_basic_type_name(element), "[]", NULL);
        shapes->primitive_arrays[element] = (struct java_shape){
            .type = { .name = g_intern_string(name),
                      .has_elements = true,
                      .has_text = element == HPROF_CHAR,
                      .has_bytes = element == HPROF_BYTE },
            .form = SHAPE_ARRAY,
            .element = element,
        };
    }
    return true;
}

void java_shapes_clear(struct java_shapes *shapes)
{
    g_hash_table_unref(shapes->instances);
    g_hash_table_unref(shapes->statics);
    g_hash_table_unref(shapes->names);
}

/* HotSpot writes all strings before the heap, so the search seldom goes far into the file. */
static uint64_t find_string(struct java_shapes *shapes, uint64_t id)
{
    uint64_t found = GPOINTER_TO_SIZE(g_hash_table_lookup(shapes->names, GSIZE_TO_POINTER(id)));
    while (!found && shapes->next_record < dump_size(shapes->dump)) {
        uint64_t start = shapes->next_record;
        struct cursor in = dump_at(shapes->dump, start, RECORD_HEAD_BYTES + shapes->id_bytes);
        enum record_tag tag = cursor_u8(&in);
        cursor_be32(&in); /* time */
        shapes->next_record += RECORD_HEAD_BYTES + (uint64_t)cursor_be32(&in);
        uint64_t its_id = hprof_id(&in, shapes->id_bytes);
        if (tag != RECORD_STRING || in.overrun)
            continue;
        g_hash_table_insert(shapes->names, GSIZE_TO_POINTER(its_id), GSIZE_TO_POINTER(start));
        found = its_id == id ? start : 0;
    }
    return found;
}

static const char *field_name(struct java_shapes *shapes, uint64_t id)
{
    uint64_t start = find_string(shapes, id);
    if (!start)
        return g_intern_static_string("(unnamed)");
    struct cursor in = dump_at(shapes->dump, start + RECORD_HEAD_BYTES - 4, 4);
    uint32_t size = cursor_be32(&in);
    size -= MIN(size, shapes->id_bytes);
    /* The JVM allows no longer name. */
    in = dump_at(shapes->dump, in.size + shapes->id_bytes, MIN(size, UINT16_MAX));
    g_autofree char *name = cesu8_to_utf8(in.data + in.offset, cursor_left(&in));
    return g_intern_string(name);
}

/* A class record has three lists, one after the other. Only the old hprof agent fills the first. */
enum field_list { CONSTANT_POOL, STATIC_FIELDS, INSTANCE_FIELDS };

/* Moves `*offset` past one list. `fields`, which may be NULL, gets each with its value's offset. */
static bool read_list(struct java_shapes *shapes, enum field_list list, uint64_t *offset,
                      GArray *fields)
{
    unsigned id_bytes = shapes->id_bytes;
    struct cursor in = dump_at(shapes->dump, *offset, sizeof(uint16_t));
    unsigned count = cursor_be16(&in);
    if (in.overrun)
        return false;
    in = dump_at(shapes->dump, in.size, (uint64_t)count * (id_bytes + 1 + sizeof(uint64_t)));
    for (; count > 0; count--) {
        uint64_t name = list == CONSTANT_POOL ? cursor_be16(&in) : hprof_id(&in, id_bytes);
        unsigned type = cursor_u8(&in), bytes = hprof_value_bytes(type, id_bytes);
        struct java_field field = { .type = type, .position = in.offset };
        if (!bytes || !cursor_take(&in, list == INSTANCE_FIELDS ? 0 : bytes))
            return false;
        if (fields) {
            field.name = field_name(shapes, name);
            g_array_append_val(fields, field);
        }
    }
    *offset = in.offset;
    return true;
}

/* Gives the shape its name, and one of the lists for its fields. */
static struct java_shape *read_class(struct java_shapes *shapes, uint64_t class_id,
                                     enum field_list wanted, uint64_t *super_id)
{
    unsigned id_bytes = shapes->id_bytes;
    uint32_t node = heap_find_id(shapes->heap, class_id);
    uint64_t offset = node == HEAP_NONE ? 0 : heap_source_offset(shapes->heap, node);
    struct cursor in = dump_at(shapes->dump, offset, 1 + 7 * id_bytes + 2 * sizeof(uint32_t));
    if (!offset || cursor_u8(&in) != TAG_CLASS)
        return NULL;
    cursor_take(&in, id_bytes + sizeof(uint32_t));
    *super_id = hprof_id(&in, id_bytes);

    g_autoptr(GArray) fields = g_array_new(false, false, sizeof(struct java_field));
    offset = in.size;
    for (enum field_list list = CONSTANT_POOL; list <= wanted; list++)
        if (!read_list(shapes, list, &offset, list == wanted ? fields : NULL))
            return NULL;
    struct java_shape shape = { .type.name = heap_title(shapes->heap, node),
                                .class_id = class_id,
                                .fields = g_steal_pointer(&fields) };
    return g_memdup2(&shape, sizeof shape);
}

const struct java_shape *java_shape_of_statics(struct java_shapes *shapes, uint64_t class_id)
{
    struct java_shape *shape = g_hash_table_lookup(shapes->statics, GSIZE_TO_POINTER(class_id));
    uint64_t super_id;
    if (!shape && (shape = read_class(shapes, class_id, STATIC_FIELDS, &super_id))) {
        shape->form = SHAPE_STATICS;
        g_hash_table_insert(shapes->statics, GSIZE_TO_POINTER(class_id), shape);
    }
    return shape;
}

static void lay_out(const struct java_shapes *shapes, struct java_shape *shape,
                    const struct java_shape *super)
{
    shape->value_bytes = super ? super->value_bytes : 0;
    for (unsigned i = shape->fields->len; i-- > 0;) {
        struct java_field *field = &g_array_index(shape->fields, struct java_field, i);
        field->position = shape->value_bytes += hprof_value_bytes(field->type, shapes->id_bytes);
    }
    if (super) {
        shape->type.base = &super->type;
        g_array_append_vals(shape->fields, super->fields->data, super->fields->len);
    }
}

static void classify(struct java_shape *shape)
{
    const char *space = strchr(shape->type.name, ' '); /* the title is "class NAME" */
    const char *name = shape->type.name = space ? space + 1 : shape->type.name;
    shape->element = HPROF_REFERENCE;
    shape->type.has_elements = g_str_has_suffix(name, "[]");
    shape->form = shape->type.has_elements ? SHAPE_ARRAY : SHAPE_INSTANCE;
    shape->type.has_text = g_str_equal(name, "java.lang.String") ||
                           g_str_equal(name, "java.lang.StringBuilder") ||
                           g_str_equal(name, "java.lang.StringBuffer");
}

static struct java_shape *look_up(struct java_shapes *shapes, uint64_t class_id, int depth)
{
    void *known;
    if (g_hash_table_lookup_extended(shapes->instances, GSIZE_TO_POINTER(class_id), NULL, &known))
        return known;
    /* It counts as missing meanwhile, so a class that inherits from itself is not followed. */
    g_hash_table_insert(shapes->instances, GSIZE_TO_POINTER(class_id), NULL);
    uint64_t super_id;
    struct java_shape *shape =
        depth < MAX_SUPERCLASSES ? read_class(shapes, class_id, INSTANCE_FIELDS, &super_id) : NULL;
    if (!shape)
        return NULL;
    const struct java_shape *super = super_id ? look_up(shapes, super_id, depth + 1) : NULL;
    classify(shape);
    if (super_id && !super && shape->form == SHAPE_INSTANCE) {
        free_shape(shape);
        return NULL;
    }
    lay_out(shapes, shape, super);
    g_hash_table_insert(shapes->instances, GSIZE_TO_POINTER(class_id), shape);
    return shape;
}

struct java_shape *java_shape_look_up(struct java_shapes *shapes, uint64_t class_id)
{
    return look_up(shapes, class_id, 0);
}
