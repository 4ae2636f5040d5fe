/* A metadata event is a list of strings, and then a tree of elements as in XML, whose names and
 * attributes are positions in that list. Only the elements `class` and `field` matter here. */
#include "analyzer/import/jfr/metadata.h"

#include "analyzer/base/hash.h"

enum { DEEPEST_ELEMENT = 32, LOW_IDS = 1024 };

struct jfr_metadata {
    GPtrArray *strings;
    GHashTable *types;                   /* by id */
    struct jfr_type *low_types[LOW_IDS]; /* a quicker way to those of the JVM's own events */
    GBytes *source;
};

struct jfr_element {
    const char *tag, *name, *id, *type, *pooled, *dimension;
};

struct metadata_reader {
    struct cursor in;
    struct jfr_metadata *metadata;
    GArray *fields; /* of the class that is being read */
};

static void free_type(void *pointer)
{
    struct jfr_type *type = pointer;
    g_free(type->fields);
    g_free(type);
}

static void clear_metadata(void *pointer)
{
    struct jfr_metadata *metadata = pointer;
    g_ptr_array_unref(metadata->strings);
    g_hash_table_unref(metadata->types);
    g_bytes_unref(metadata->source);
}

void jfr_metadata_release(struct jfr_metadata *metadata)
{
    g_rc_box_release_full(metadata, clear_metadata);
}

struct jfr_type *jfr_metadata_type(const struct jfr_metadata *metadata, uint64_t id)
{
    return id < LOW_IDS ? metadata->low_types[id]
                        : g_hash_table_lookup(metadata->types, GSIZE_TO_POINTER(id));
}

int jfr_type_field(const struct jfr_type *type, const char *name)
{
    for (unsigned i = 0; i < type->field_count; i++)
        if (strcmp(type->fields[i].name, name) == 0)
            return (int)i;
    return -1;
}

/* A field may name a type that is declared further on, so a type is made on its first mention. */
static struct jfr_type *mention_type(struct jfr_metadata *metadata, const char *id_text)
{
    uint64_t id = g_ascii_strtoull(id_text, NULL, 10);
    struct jfr_type *type = jfr_metadata_type(metadata, id);

    if (type)
        return type;
    type = g_new(struct jfr_type, 1);
    *type = (struct jfr_type){ .id = id, .name = "" };
    g_hash_table_insert(metadata->types, GSIZE_TO_POINTER(id), type);
    if (id < LOW_IDS)
        metadata->low_types[id] = type;
    return type;
}

static enum jfr_layout layout_of(const char *name)
{
    static const struct {
        const char *name;
        enum jfr_layout layout;
    } primitives[] = {
        { "boolean", JFR_BYTE }, { "byte", JFR_BYTE },     { "char", JFR_SHORT },
        { "short", JFR_SHORT },  { "int", JFR_INT },       { "long", JFR_LONG },
        { "float", JFR_FLOAT },  { "double", JFR_DOUBLE }, { "java.lang.String", JFR_STRING },
    };
    for (size_t i = 0; i < G_N_ELEMENTS(primitives); i++)
        if (strcmp(name, primitives[i].name) == 0)
            return primitives[i].layout;
    return JFR_STRUCT;
}

static const char *read_listed(struct metadata_reader *reader)
{
    const GPtrArray *strings = reader->metadata->strings;
    uint64_t index = jfr_read_number(&reader->in);

    if (index >= strings->len)
        cursor_take(&reader->in, UINT64_MAX);
    return index < strings->len && strings->pdata[index] ? strings->pdata[index] : "";
}

static struct jfr_element read_attributes(struct metadata_reader *reader)
{
    struct jfr_element element = { read_listed(reader), "", "", "", "", "" };

    for (uint64_t left = jfr_read_number(&reader->in); left > 0 && !reader->in.overrun; left--) {
        const char *key = read_listed(reader), *value = read_listed(reader);
        if (strcmp(key, "name") == 0)
            element.name = value;
        else if (strcmp(key, "id") == 0)
            element.id = value;
        else if (strcmp(key, "class") == 0)
            element.type = value;
        else if (strcmp(key, "constantPool") == 0)
            element.pooled = value;
        else if (strcmp(key, "dimension") == 0)
            element.dimension = value;
    }
    return element;
}

static void read_element(struct metadata_reader *reader, unsigned depth)
{
    struct jfr_element element = read_attributes(reader);

    if (depth > DEEPEST_ELEMENT)
        cursor_take(&reader->in, UINT64_MAX);
    for (uint64_t left = jfr_read_number(&reader->in); left > 0 && !reader->in.overrun; left--)
        read_element(reader, depth + 1);

    if (strcmp(element.tag, "field") == 0) {
        struct jfr_field field = { .name = element.name,
                                   .type = mention_type(reader->metadata, element.type),
                                   .is_array = g_ascii_strtoll(element.dimension, NULL, 10) > 0,
                                   .is_pooled = strcmp(element.pooled, "true") == 0 };
        g_array_append_val(reader->fields, field);
    } else if (strcmp(element.tag, "class") == 0) {
        struct jfr_type *type = mention_type(reader->metadata, element.id);
        g_free(type->fields);
        type->name = element.name;
        type->layout = layout_of(element.name);
        type->field_count = type->layout == JFR_STRUCT ? reader->fields->len : 0;
        type->fields = g_array_steal(reader->fields, NULL);
    }
}

static void note_only_numbers(void *id G_GNUC_UNUSED, void *value, void *context G_GNUC_UNUSED)
{
    struct jfr_type *type = value;

    type->only_numbers = type->field_count > 0;
    for (unsigned i = 0; i < type->field_count; i++)
        type->only_numbers &= jfr_field_is_number(&type->fields[i]);
}

/* The event begins with its time, its duration and a serial number. */
static void skip_preamble(struct cursor *in)
{
    for (int i = 0; i < 3; i++)
        jfr_read_number(in);
}

bool jfr_metadata_equals(const struct jfr_metadata *metadata, struct cursor in)
{
    size_t size;
    const void *source = g_bytes_get_data(metadata->source, &size);

    skip_preamble(&in);
    return cursor_left(&in) == size && memcmp(in.data + in.offset, source, size) == 0;
}

struct jfr_metadata *jfr_metadata_read(struct cursor in, GError **error)
{
    g_autoptr(GArray) fields = g_array_new(false, false, sizeof(struct jfr_field));
    struct jfr_metadata *metadata = g_rc_box_new0(struct jfr_metadata);

    skip_preamble(&in);
    metadata->source = g_bytes_new(in.data + in.offset, cursor_left(&in));
    metadata->strings = g_ptr_array_new_with_free_func(g_free);
    metadata->types = g_hash_table_new_full(pair_hash, NULL, NULL, free_type);
    for (uint64_t left = jfr_read_number(&in); left > 0 && !in.overrun; left--)
        g_ptr_array_add(metadata->strings, jfr_read_string(&in));

    struct metadata_reader reader = { in, metadata, fields };
    read_element(&reader, 0);
    if (reader.in.overrun) {
        jfr_metadata_release(metadata);
        FAIL(error, "the list of its event types is damaged");
        return NULL;
    }
    g_hash_table_foreach(metadata->types, note_only_numbers, NULL);
    return metadata;
}
