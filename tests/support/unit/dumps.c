#include "tests/support/unit/dumps.h"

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

static void put_extras(GByteArray *out, struct hprof_variant variant)
{
    enum { STRING = 20, REFERENCE, WEAK, LOADER, CLASS, BYTES, REFERENT, VALUE, CODER, END };
    enum { TEXT_ID = 0x8000, BYTES_ID = 0x8018, CHARS_ID = 0x8030, WEAK_ID = 0x8048 };
    const char *names[] = { "java/lang/String",
                            "java/lang/ref/Reference",
                            "java/lang/ref/SoftReference",
                            "java/lang/ClassLoader",
                            "java/lang/Class",
                            "[B",
                            "referent",
                            "value",
                            "coder" };
    g_autoptr(GByteArray) body = g_byte_array_new();
    for (uint64_t name = STRING; name < END; name++) {
        FIELDS(body, "i", name);
        put_bytes(body, names[name - STRING], strlen(names[name - STRING]));
        put_record(out, 0x01, body);
        FIELDS(body, "4i4i", name, name << 16, 0, name);
        put_record(out, name <= BYTES ? 0x02 : 0x7f, body);
    }
    FIELDS(body, "iiii44", 7, VALUE, VALUE, VALUE, STRING, 1);
    put_record(out, 0x04, body);
    FIELDS(body, "444i", 1, 1, 1, 7);
    put_record(out, 0x05, body);

    for (uint64_t name = STRING; name <= BYTES; name++) {
        FIELDS(body, "1i4iiiiii4", 0x20, name << 16, 0,
               name == WEAK ? REFERENCE << 16 : OBJECT_CLASS, 0, 0, 0, 0, 0, 16);
        FIELDS(body, "22142i1i", 1, 1, 10, 5, 1, VALUE, 2, WEAK_ID);
        FIELDS(body, "2", name == STRING ? 2 : name == REFERENCE);
        if (name == STRING)
            FIELDS(body, "i1i1", VALUE, 2, CODER, 8);
        if (name == REFERENCE)
            FIELDS(body, "i1", REFERENT, 2);
    }
    FIELDS(body, "1i4i4i1", 0x21, TEXT_ID, 0, STRING << 16, variant.id_bytes + 1, BYTES_ID, 1);
    FIELDS(body, "1i4i4i", 0x21, WEAK_ID, 0, WEAK << 16, variant.id_bytes, CHARS_ID);
    for (uint64_t id = BYTES_ID; id <= BYTES_ID + 0x100; id += 0x100)
        FIELDS(body, "1i44141i", 0x23, id, 0, 4, 8, 0x68006900, 0xff, id);
    FIELDS(body, "1i4414", 0x23, CHARS_ID, 0, 2, 5, 0x00680069);
    FIELDS(body, "1i441i441i", 0x08, WEAK_ID, 1, 1, 0x03, TEXT_ID, 1, 0, 0x05, STRING << 16);
    put_record(out, 0x1c, body);
}

/* Names a class, and two fields whose names have the next two ids. */
static void put_class_names(GByteArray *out, struct hprof_variant variant, uint64_t id,
                            const char *const names[3])
{
    g_autoptr(GByteArray) body = g_byte_array_new();
    for (uint64_t i = 0; i < 3; i++) {
        FIELDS(body, "i", id + i);
        put_bytes(body, names[i], strlen(names[i]));
        put_record(out, 0x01, body);
    }
    FIELDS(body, "4i4i", id, id, 0, id);
    put_record(out, 0x02, body);
}

static void put_stack_chunk(GByteArray *out, struct hprof_variant variant)
{
    enum { CLASS = 0x500, SIZE, OTHER, CHUNK_ID = 0x10000 };
    put_class_names(out, variant, CLASS,
                    (const char *[]){ "jdk/internal/vm/StackChunk", "size", "other" });
    g_autoptr(GByteArray) body = g_byte_array_new();
    FIELDS(body, "1i4iiiiii4222", 0x20, CLASS, 0, OBJECT_CLASS, 0, 0, 0, 0, 0, 0, 0, 0, 4);
    FIELDS(body, "i1i1i1i1", OTHER, 2, SIZE, 10, OTHER, 10, OTHER, 10);
    FIELDS(body, "1i4i4i444", 0x21, CHUNK_ID, 0, CLASS, variant.id_bytes + 12, 0, 100, 7, 7);
    FIELDS(body, "1i", 0xff, CHUNK_ID);
    put_record(out, 0x1c, body);
}

/* The agent's ids are serial numbers, so this class has an odd one. */
static void put_agent_class(GByteArray *out, struct hprof_variant variant)
{
    enum { CLASS = 0x601, OFFSET };
    put_class_names(
        out, variant, CLASS,
        (const char *[]){ "java.util.concurrent.atomic.AtomicInteger", "valueOffset", "value" });
    g_autoptr(GByteArray) body = g_byte_array_new();
    FIELDS(body, "1i4iiiiii422", 0x20, CLASS, 0, OBJECT_CLASS, 0, 0, 0, 0, 0, 0, 0, 1);
    FIELDS(body, "i182", OFFSET, 11, variant.agent_header_bytes, 0);
    put_record(out, 0x1c, body);
}

GByteArray *write_hprof(struct hprof_variant variant)
{
    GByteArray *out = g_byte_array_new();
    g_autoptr(GByteArray) body = g_byte_array_new();
    put_bytes(out, "JAVA PROFILE 1.0.", 17);
    FIELDS(out, "1148", variant.version, 0, variant.id_bytes, 0);
    if (!variant.classes_last)
        put_names(out, variant);
    if (variant.with_extras)
        put_extras(out, variant);
    if (variant.with_stack_chunk)
        put_stack_chunk(out, variant);
    if (variant.agent_header_bytes)
        put_agent_class(out, variant);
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
static void put_nodes(GByteArray *out, unsigned filler_nodes, unsigned item_links)
{
    g_autoptr(GByteArray) blob = g_byte_array_new();
    put_bytes(blob, "\0\0", 2);
    put_little(out, 4 + DUMP_ITEMS + filler_nodes, 4);
    for (int node = 0; node < 4 + DUMP_ITEMS; node++) {
        int children = node < 3 ? 1 : node == 3 ? DUMP_ITEMS : 0;
        put_little(out, blob->len, 4);
        put_little(blob, 2 * (1 + MIN(node, 4)), 1);
        unsigned links = node > 3 ? item_links : 0;
        /* Seven bits a byte, the highest first. */
        for (int shift = links ? 21 : 0; shift >= 0; shift -= 7)
            put_little(blob, (((children + links) >> shift) & 0x7f) | (shift ? 0x80 : 0), 1);
        for (unsigned link = 0; link < links; link++)
            put_little(blob, (4 + (int)(link % DUMP_ITEMS) - node) & 0x7f, 1);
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

/* One segment, in which the owner is in gen2, the array in gen1 and the items in gen0. */
static void put_segments(GByteArray *out)
{
    const uint64_t addresses[] = { 0x1000, 0x20000, 0x20000, 0x4000, 0x3000, 0, 0 };
    put_object_header(out, 0, 0, "DotNetHeapInfo");
    put_little(out, 0, 8);
    put_little(out, 1, 4);
    put_object_header(out, 1, 0, "GCHeapDumpSegment");
    for (size_t i = 0; i < G_N_ELEMENTS(addresses); i++)
        put_little(out, addresses[i], 8);
    put_bytes(out, "\6\6", 2);
}

static GByteArray *write_any_gcdump(float item_weight, unsigned filler_nodes, unsigned item_links,
                                    bool with_segments)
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
    put_nodes(out, filler_nodes, item_links);
    put_bytes(out, "\10\1\6\1", 4);
    put_bytes(out, (float[]){ item_weight, item_weight }, 8);
    put_bytes(out, "\1\1", 2 - with_segments);
    if (with_segments)
        put_segments(out);
    put_little(out, 0, 4 + 8 + 4 + 4 + 4 + 16);
    put_little(out, G_N_ELEMENTS(types), 4);
    put_bytes(out, (float[]){ 1, 1, 1, 1, 1, item_weight }, 24);
    return out;
}

GByteArray *write_gcdump(float item_weight, unsigned filler_nodes)
{
    return write_any_gcdump(item_weight, filler_nodes, 0, false);
}

GByteArray *write_gcdump_with_segments(void)
{
    return write_any_gcdump(1, 0, 0, true);
}

GByteArray *write_linked_gcdump(unsigned item_links)
{
    return write_any_gcdump(1, 0, item_links, false);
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

GByteArray *write_varied_heapsnapshot(void)
{
    static const char text[] =
        "{'snapshot':{'meta':{'node_fields':['type','name','id','self_size','edge_count'],"
        "'node_types':[['hidden','array','string','object','code','closure','regexp','number',"
        "'native','synthetic']],'edge_fields':['type','name_or_index','to_node'],"
        "'edge_types':[['context','element','property','internal','hidden','shortcut','weak']]},"
        "'node_count':11,'edge_count':12},'nodes':[9,0,1,0,2,9,1,3,0,1,3,2,5,24,7,8,3,7,32,0,"
        "2,4,9,16,0,2,4,11,16,0,5,4,13,64,0,0,5,15,80,0,1,0,17,40,2,4,0,19,8,0,7,0,21,8,0],"
        "'edges':[1,1,5,5,2,10,1,1,15,2,4,20,2,6,25,0,4,30,3,7,35,3,8,40,6,4,45,2,11,50,3,9,50,"
        "3,10,20],'strings':['','(Document DOM trees)','global / x','Detached <a b>','name',"
        "'system / Context','get a-b','map','12','1 / x pair in WeakMap (table @17)','2 / y',"
        "'<symbol a.b>']}";
    g_autofree char *quoted = g_strdelimit(g_strdup(text), "'", '"');
    return g_byte_array_append(g_byte_array_new(), (const uint8_t *)quoted, sizeof text - 1);
}

static GByteArray *begin_gcsnap(uint64_t objects)
{
    GByteArray *out = g_byte_array_new();
    struct snapshot_header header = {
        .version = 1, .header_bytes = sizeof header, .heap_base = 0x1000, .objects = objects
    };
    memcpy(header.magic, SNAPSHOT_MAGIC, sizeof header.magic);
    put_bytes(out, &header, sizeof header);
    return out;
}

GByteArray *write_varied_gcsnap(void)
{
    GByteArray *out = begin_gcsnap(5);
    static const char records[] = "\1\1\5Owner\0\2\1\5items\0"
                                  "\1\2\6Item[]\0\1\0\1\0"
                                  "\1\3\4Item\1\1\1\1a\2\1b\1c"
                                  "\2\3\3pin\2\2"
                                  "\2\1\5stack\0\30"
                                  "\3\2\32"
                                  "\5\0\0\177\0"
                                  "\4\2\1\2\12\1\1\4\0"
                                  "\4\2\2\22\3\20\1\44\0"
                                  "\4\22\3\2\0\1\3\4\0"
                                  "\4\2\3\2\31\1\1hashhash\0"
                                  "\4\2\3\2\24\1hashhash\0"
                                  "\6\3\1\20";
    put_bytes(out, records, sizeof records - 1);
    return out;
}

GByteArray *write_sealed_gcsnap(void)
{
    static const char section[] = "\7\143\5\6\6\6\6\6";
    g_autoptr(GByteArray) plain = write_gcsnap();
    GByteArray *out = g_byte_array_new();
    size_t header_bytes = sizeof(struct snapshot_header);

    put_bytes(out, plain->data, header_bytes);
    out->data[offsetof(struct snapshot_header, version)] = 2;
    put_bytes(out, section, sizeof section - 1);
    put_bytes(out, plain->data + header_bytes, plain->len - header_bytes);
    while (out->len % 8)
        put_little(out, 0, 1);
    put_little(out, snapshot_checksum(0, out->data, out->len / 8), 8);
    put_bytes(out, SNAPSHOT_SEAL_MARK, 8);
    return out;
}

GByteArray *write_gcsnap(void)
{
    GByteArray *out = begin_gcsnap(2 + DUMP_ITEMS);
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
