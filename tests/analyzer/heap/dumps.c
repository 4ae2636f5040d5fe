#include "tests/analyzer/heap/dumps.h"

#include <string.h>

#include "libgc/events/snapshot.h"

static void put_bytes(GByteArray *out, const void *bytes, size_t size)
{
    g_byte_array_append(out, bytes, size);
}

static void put_big(GByteArray *out, uint64_t value, unsigned bytes)
{
    while (bytes-- > 0)
        put_bytes(out, &(uint8_t){ bytes < 8 ? value >> 8 * bytes : 0 }, 1);
}

static void put_little(GByteArray *out, uint64_t value, unsigned bytes)
{
    for (unsigned i = 0; i < bytes; i++)
        put_bytes(out, &(uint8_t){ i < 8 ? value >> 8 * i : 0 }, 1);
}

/* Writes numbers by a pattern: a digit is that many bytes, and 'i' an id. */
static void put_fields(GByteArray *out, unsigned id_bytes, const char *pattern,
                       const uint64_t *values)
{
    for (; *pattern; pattern++)
        put_big(out, *values++, *pattern == 'i' ? id_bytes : (unsigned)(*pattern - '0'));
}
#define FIELDS(out, pattern, ...) \
    put_fields(out, variant.id_bytes, pattern, (const uint64_t[]){ __VA_ARGS__ })

static void put_record(GByteArray *out, uint8_t tag, GByteArray *body)
{
    put_fields(out, 0, "144", (const uint64_t[]){ tag, 0, body->len });
    put_bytes(out, body->data, body->len);
    g_byte_array_set_size(body, 0);
}

enum { OBJECT_CLASS = 0x100, OWNER_CLASS = 0x200, ITEM_CLASS = 0x300, ARRAY_CLASS = 0x400 };
enum { OWNER_ID = 0x1008, ARRAY_ID = 0x2000, ITEM_IDS = 0x3000, ITEMS_NAME = 9 };

static void put_names(GByteArray *out, struct hprof_variant variant)
{
    const char *names[] = { "java/lang/Object", "Owner", "Item",
                            variant.version == '3' ? "Item[]" : "[LItem;", "items" };
    g_autoptr(GByteArray) body = g_byte_array_new();
    for (uint64_t i = 0; i < G_N_ELEMENTS(names); i++) {
        FIELDS(body, "i", i < 4 ? i + 1 : ITEMS_NAME);
        put_bytes(body, names[i], strlen(names[i]));
        put_record(out, 0x01, body);
        FIELDS(body, "4i4i", i + 1, (i + 1) * OBJECT_CLASS, 0, i + 1);
        put_record(out, i < 4 ? 0x02 : 0x7f, body);
    }
}

static void put_classes(GByteArray *body, struct hprof_variant variant)
{
    for (uint64_t id = ARRAY_CLASS; id > 0; id -= OBJECT_CLASS) {
        bool has_field = id == OWNER_CLASS || id == ITEM_CLASS;
        FIELDS(body, "1i4iiiiii4222", 0x20, id, 0, id == OBJECT_CLASS ? 0 : OBJECT_CLASS, 0, 0, 0,
               0, 0, 16, 0, 0, has_field);
        if (has_field)
            FIELDS(body, "i1", ITEMS_NAME, id == OWNER_CLASS ? 2 : 10);
    }
}

static void put_objects(GByteArray *body, struct hprof_variant variant)
{
    if (variant.version == '3')
        FIELDS(body, "14i1i1i441", 0xfe, 'A', 1, 0x8d, OWNER_ID, 0xc3, 0x9000, 0, 100, 8);
    else
        FIELDS(body, "1ii", 0x01, OWNER_ID, 77);
    for (uint64_t i = DUMP_ITEMS; i-- > 0;)
        FIELDS(body, "1i4i44", 0x21, ITEM_IDS + 16 * i, 0, ITEM_CLASS, 4, i);
    FIELDS(body, "1i4i4i", 0x21, OWNER_ID, 0, OWNER_CLASS, variant.id_bytes, ARRAY_ID);
    FIELDS(body, "1i44i", 0x22, ARRAY_ID, 0, variant.overlong_array ? 0x7ffffff0 : DUMP_ITEMS,
           ARRAY_CLASS);
    for (uint64_t i = 0; i < DUMP_ITEMS; i++)
        FIELDS(body, "i", ITEM_IDS + 16 * i);
    if (variant.unknown_record)
        FIELDS(body, "1i", 0x77, 0);
}

GByteArray *write_hprof(struct hprof_variant variant)
{
    GByteArray *out = g_byte_array_new();
    g_autoptr(GByteArray) body = g_byte_array_new();
    put_bytes(out, "JAVA PROFILE 1.0.", 17);
    FIELDS(out, "1148", variant.version, 0, variant.id_bytes, 0);
    if (!variant.classes_last)
        put_names(out, variant);
    for (int part = 0; part < 2; part++) {
        (part == variant.classes_last ? put_classes : put_objects)(body, variant);
        if (variant.version != '1' || part == 1)
            put_record(out, variant.version == '1' ? 0x0c : 0x1c, body);
    }
    if (variant.version != '1')
        put_record(out, 0x2c, body);
    if (variant.classes_last)
        put_names(out, variant);
    return out;
}

static void put_string(GByteArray *out, const char *text)
{
    put_little(out, strlen(text), 4);
    put_bytes(out, text, strlen(text));
}

static void put_object_header(GByteArray *out, int version, int least_version, const char *name)
{
    put_bytes(out, "\4\4\1", 3);
    put_little(out, version, 4);
    put_little(out, least_version, 4);
    put_string(out, name);
    put_little(out, 6, 1);
}

/* Nodes: the root, a static variable, the owner, the array, the items, and the filler. */
static void put_nodes(GByteArray *out, unsigned filler_nodes)
{
    g_autoptr(GByteArray) blob = g_byte_array_new();
    put_bytes(blob, "\0\0", 2);
    put_little(out, 4 + DUMP_ITEMS + filler_nodes, 4);
    for (int node = 0; node < 4 + DUMP_ITEMS; node++) {
        int children = node < 3 ? 1 : node == 3 ? DUMP_ITEMS : 0;
        put_little(out, blob->len, 4);
        put_little(blob, 2 * (1 + MIN(node, 4)), 1);
        put_little(blob, children, 1);
        for (int child = 1; child <= children; child++)
            put_little(blob, child, 1);
    }
    size_t start = out->len;
    g_byte_array_set_size(out, start + 4 * filler_nodes);
    memset(out->data + start, 0, out->len - start);
    put_little(out, blob->len, 4);
    put_bytes(out, blob->data, blob->len);

    put_little(out, 4 + DUMP_ITEMS + filler_nodes, 4);
    for (int node = 0; node < 4 + DUMP_ITEMS; node++)
        put_little(out, node < 2 ? 0 : 0x1000 * node, 8);
    start = out->len;
    g_byte_array_set_size(out, start + 8 * filler_nodes);
    memset(out->data + start, 0, out->len - start);
}

GByteArray *write_gcdump(float item_weight, unsigned filler_nodes)
{
    static const char *const types[] = {
        "UNDEFINED", "[.NET Roots]",        "[static var App.owner]",
        "Owner",     "Item[] (Bytes > 1K)", "Item"
    };
    GByteArray *out = g_byte_array_new();
    put_string(out, "!FastSerialization.1");
    put_object_header(out, 10, 8, "GCHeapDump");
    put_object_header(out, 1, 0, "Graphs.MemoryGraph");
    put_little(out, 0, 12);
    put_little(out, G_N_ELEMENTS(types), 4);
    for (size_t type = 0; type < G_N_ELEMENTS(types); type++) {
        put_string(out, types[type]);
        put_little(out, type < 3 ? 0 : 16, 4);
        put_little(out, UINT32_MAX, 4);
    }
    put_nodes(out, filler_nodes);
    put_bytes(out, "\10\1\6\1", 4);
    put_bytes(out, (float[]){ item_weight, item_weight }, 8);
    put_bytes(out, "\1\1", 2);
    put_little(out, 0, 4 + 8 + 4 + 4 + 4 + 16);
    put_little(out, G_N_ELEMENTS(types), 4);
    put_bytes(out, (float[]){ 1, 1, 1, 1, 1, item_weight }, 24);
    return out;
}

GByteArray *write_heapsnapshot(const char *space)
{
    g_autoptr(GString) text = g_string_new(NULL);
    g_string_printf(
        text,
        "{\"snapshot\":{\"meta\":{\"node_fields\":[\"id\",\"edge_count\",\"type\",\"name\",\"self_"
        "size\"],"
        "\"node_types\":[\"number\",\"number\",[\"object\",\"synthetic\"],\"string\",\"number\"],"
        "\"edge_fields\":[\"to_node\",\"type\",\"name_or_index\"],"
        "\"edge_types\":[\"node\",[\"shortcut\",\"element\",\"property\"],\"number\"]},"
        "\"node_count\":%d,\"edge_count\":%d},\"nodes\":[1,1,1,0,0\n,3,1,0,1,16\n,5,%d,0,2,16",
        3 + DUMP_ITEMS, 2 + DUMP_ITEMS, DUMP_ITEMS);
    for (int i = 0; i < DUMP_ITEMS; i++)
        g_string_append_printf(text, "\n,%" G_GUINT64_FORMAT ",0,0,3,16",
                               UINT64_C(7) << (2 * i + 1) | 1);
    g_string_append(text, "],\"locations\":[[1,\"]\"],{}],\"edges\":[5,0,0,10,2,4");
    for (int i = 0; i < DUMP_ITEMS; i++)
        g_string_append_printf(text, "\n,%d,1,%d", 15 + 5 * i, i);
    g_string_append(text, "],\"strings\":[\"\\\\\",\"Owner\",\"Array\",\"\\u0049tem\",\"items\"]}");
    g_autofree char *comma = g_strconcat(",", space, NULL), *colon = g_strconcat(":", space, NULL);
    g_string_replace(text, ",", comma, 0);
    g_string_replace(text, ":", colon, 0);
    return g_byte_array_append(g_byte_array_new(), (const uint8_t *)text->str, text->len);
}

GByteArray *write_gcsnap(void)
{
    GByteArray *out = g_byte_array_new();
    struct snapshot_header header = { .version = SNAPSHOT_VERSION,
                                      .header_bytes = sizeof header,
                                      .heap_base = 0x1000,
                                      .objects = 2 + DUMP_ITEMS };
    memcpy(header.magic, SNAPSHOT_MAGIC, sizeof header.magic);
    put_bytes(out, &header, sizeof header);
    static const char start[] = "\1\1\5Owner\0\0\1\5items\0"
                                "\1\2\6Item[]\0\1\0\1\0"
                                "\1\3\4Item\0\0\0\0"
                                "\2\0\5owner\0\2"
                                "\4\2\1\2\0\1\4\0"
                                "\4\2\2\2\0\24";
    put_bytes(out, start, sizeof start - 1);
    for (int i = 1; i <= DUMP_ITEMS; i++)
        put_bytes(out, (uint8_t[]){ i, 4 * i }, 2);
    put_little(out, 0, 1);
    for (int i = 0; i < DUMP_ITEMS; i++)
        put_bytes(out, "\4\2\3\2\0\0", 6);
    put_bytes(out, (uint8_t[]){ SNAPSHOT_END, 1 + DUMP_ITEMS, 0, 0 }, 4);
    return out;
}
