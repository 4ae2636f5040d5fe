/* The reader of an HPROF dump's values, and the walks through its collections. Whatever the
 * importer accepts, `inspect` must answer or refuse for every object, and come to an end. */
#include "analyzer/import/hprof/file.h"
#include "tests/fuzz/inspection.h"
#include "tests/fuzz/target.h"

enum { FIRST_NAME_ID = 1000 };

extern const struct importer importer_hprof;

/* A class's id is its position here plus one. Each field is a letter for its type, and its name. */
static const struct {
    const char *name, *fields;
} classes[] = {
    { "java/lang/String", "Lvalue Bcoder" },
    { "java/lang/Integer", "Ivalue" },
    { "[Ljava/lang/Object;", "" },
    { "Link", "Lkey Lvalue Lnext Lleft Lright Litem" },
    { "java/util/HashMap", "Ltable Isize" },
    { "java/util/TreeMap", "Lroot Isize" },
    { "java/util/LinkedList", "Lfirst Isize" },
    { "java/util/ArrayDeque", "Lelements Ihead Itail" },
    { "java/util/IdentityHashMap", "Ltable Isize" },
    { "java/util/HashSet", "Lmap" },
    { "java/util/RegularEnumSet", "Ielements Luniverse" },
    { "java/lang/StringBuilder", "Lvalue Bcoder Icount" },
};

enum {
    STRING = 1,
    INTEGER,
    ARRAY,
    LINK,
    HASH_MAP,
    TREE_MAP,
    LIST,
    DEQUE,
    IDENTITY,
    SET,
    BITS,
    BUILDER
};
enum { BYTES_ID = 100, TEXT_ID, BOX_ID, ARRAY_ID, FIRST_ID, SECOND_ID, MAP_ID, OTHER_IDS };

static const struct {
    uint32_t id, class, values[6];
} instances[] = {
    { TEXT_ID, STRING, { BYTES_ID, 1 } },
    { BOX_ID, INTEGER, { 7 } },
    { FIRST_ID, LINK, { TEXT_ID, BOX_ID, SECOND_ID, 0, SECOND_ID, TEXT_ID } },
    { SECOND_ID, LINK, { BOX_ID, MAP_ID, 0, 0, 0, BYTES_ID } },
    { MAP_ID, HASH_MAP, { ARRAY_ID, 2 } },
    { OTHER_IDS, TREE_MAP, { FIRST_ID, 2 } },
    { OTHER_IDS + 1, LIST, { FIRST_ID, 2 } },
    { OTHER_IDS + 2, DEQUE, { ARRAY_ID, 3, 1 } },
    { OTHER_IDS + 3, IDENTITY, { ARRAY_ID, 1 } },
    { OTHER_IDS + 4, SET, { MAP_ID } },
    { OTHER_IDS + 5, BITS, { 5, ARRAY_ID } },
    { OTHER_IDS + 6, BUILDER, { BYTES_ID, 0, 3 } },
};

static void put_byte(GByteArray *out, uint8_t byte)
{
    g_byte_array_append(out, &byte, 1);
}

static void put_words(GByteArray *out, const uint32_t *words, size_t count)
{
    for (size_t i = 0; i < count; i++)
        g_byte_array_append(out, (const uint8_t *)&(uint32_t){ htobe32(words[i]) }, 4);
}

#define PUT_WORDS(out, ...) \
    put_words(out, (const uint32_t[]){ __VA_ARGS__ }, sizeof((const uint32_t[]){ __VA_ARGS__ }) / 4)

static uint32_t put_name(GByteArray *file, const char *name)
{
    uint32_t id = FIRST_NAME_ID + file->len;
    put_byte(file, RECORD_STRING);
    PUT_WORDS(file, 0, 4 + strlen(name), id);
    g_byte_array_append(file, (const uint8_t *)name, strlen(name));
    return id;
}

static void put_class(GByteArray *file, GByteArray *heap, uint32_t id)
{
    uint32_t name = put_name(file, classes[id - 1].name);
    put_byte(file, RECORD_LOAD_CLASS);
    PUT_WORDS(file, 0, 16, id, id, 0, name);

    g_auto(GStrv) fields = g_strsplit(classes[id - 1].fields, " ", -1);
    put_byte(heap, TAG_CLASS);
    PUT_WORDS(heap, id, 0, 0, 0, 0, 0, 0, 0, 0, 1 /* no constants, and one static */, name);
    put_byte(heap, HPROF_REFERENCE);
    PUT_WORDS(heap, OTHER_IDS + id % 7);
    put_byte(heap, 0);
    put_byte(heap, g_strv_length(fields));
    for (char **field = fields; *field; field++) {
        PUT_WORDS(heap, put_name(file, *field + 1));
        put_byte(heap, **field == 'L' ? HPROF_REFERENCE : **field == 'B' ? HPROF_BYTE : HPROF_INT);
    }
}

static void put_instance(GByteArray *heap, uint32_t id, uint32_t class, const uint32_t *values)
{
    g_auto(GStrv) fields = g_strsplit(classes[class - 1].fields, " ", -1);
    g_autoptr(GByteArray) body = g_byte_array_new();
    for (int i = 0; fields[i]; i++) {
        if (fields[i][0] == 'B')
            put_byte(body, values[i]);
        else
            PUT_WORDS(body, values[i]);
    }
    put_byte(heap, TAG_INSTANCE);
    PUT_WORDS(heap, id, 0, class, body->len);
    g_byte_array_append(heap, body->data, body->len);
}

static void add_seeds(GPtrArray *seeds)
{
    static const uint8_t version[] = "JAVA PROFILE 1.0.2";
    GByteArray *file = g_byte_array_append(g_byte_array_new(), version, sizeof version);
    g_autoptr(GByteArray) heap = g_byte_array_new();
    PUT_WORDS(file, 4, 0, 0);
    for (uint32_t id = 1; id <= G_N_ELEMENTS(classes); id++)
        put_class(file, heap, id);
    for (size_t i = 0; i < G_N_ELEMENTS(instances); i++)
        put_instance(heap, instances[i].id, instances[i].class, instances[i].values);
    put_byte(heap, TAG_OBJECT_ARRAY);
    PUT_WORDS(heap, ARRAY_ID, 0, 4, ARRAY, FIRST_ID, 0, 0, 0);
    put_byte(heap, TAG_PRIMITIVE_ARRAY);
    PUT_WORDS(heap, BYTES_ID, 0, 8);
    put_byte(heap, HPROF_BYTE);
    PUT_WORDS(heap, 0x3dd800de, 0x61006200);

    put_byte(file, RECORD_WHOLE_HEAP);
    PUT_WORDS(file, 0, heap->len);
    g_ptr_array_add(seeds, g_byte_array_append(file, heap->data, heap->len));
}

static bool run(const uint8_t *data, size_t size)
{
    return hprof_recognise(data, size) && inspect_every_object(&importer_hprof, data, size);
}

FUZZ_TARGET(values, .add_seeds = add_seeds, .run = run, .quick_rounds = 300)
