#include "tests/support/unit/flight_writer.h"

#include <endian.h>
#include <stdint.h>
#include <string.h>

#define MB (1 << 20)
enum { FIRST_ID = 1010, HEADER_BYTES = 68 }; /* the ids lie on both sides of 1024 */

/* A name, and then fields as NAME:TYPE. A type after * is a key, and one after [ is an array. */
static const char *const types[] = {
    "long",
    "int",
    "boolean",
    "double",
    "java.lang.String",
    "Symbol string:java.lang.String",
    "Class hidden:boolean name:*Symbol",
    "Method name:*Symbol type:*Class",
    "Frame lineNumber:int method:*Method",
    "Trace truncated:boolean frames:[Frame",
    "Thread javaName:java.lang.String osThreadId:long",
    "Space reserved:double committedSize:long",
    "Field name:java.lang.String",
    "Reference field:*Field object:*Old",
    "Old description:java.lang.String referrer:*Reference type:*Class",
    ("jdk.JVMInformation pid:long jvmStartTime:long javaArguments:java.lang.String "
     "jvmVersion:java.lang.String"),
    "jdk.LongFlag value:long name:java.lang.String",
    ("jdk.GarbageCollection gcId:int duration:long startTime:long cause:*Symbol name:*Symbol "
     "sumOfPauses:long"),
    "jdk.GCPhasePause startTime:long duration:long gcId:int name:java.lang.String",
    "jdk.GCPhasePauseLevel1 startTime:long duration:long gcId:int name:java.lang.String",
    "jdk.GCHeapSummary heapSpace:Space gcId:int when:*Symbol heapUsed:long",
    "jdk.SystemGC startTime:long duration:long stackTrace:*Trace",
    "jdk.SafepointBegin startTime:long duration:long safepointId:long totalThreadCount:int",
    ("jdk.ExecuteVMOperation startTime:long duration:long safepointId:long safepoint:boolean "
     "operation:*Symbol"),
    "jdk.ZAllocationStall startTime:long duration:long eventThread:*Thread size:long",
    "jdk.NativeMemoryUsage startTime:long type:*Symbol reserved:long committed:long",
    "jdk.ResidentSetSize startTime:long size:long",
    ("jdk.ObjectAllocationSample weight:long objectClass:*Class stackTrace:*Trace "
     "eventThread:*Thread startTime:long"),
    ("jdk.ObjectAllocationInNewTLAB tlabSize:long objectClass:*Class stackTrace:*Trace "
     "eventThread:*Thread startTime:long allocationSize:long"),
    "jdk.OldObjectSample startTime:long allocationTime:long object:*Old stackTrace:*Trace",
};

static const char *const symbols[] = {
    "G1New",
    "G1Full",
    "G1 Evacuation Pause",
    "System.gc()",
    "Before GC",
    "After GC",
    "app/Shop",
    "open",
    "close",
    "[[Ljava/lang/String;",
    "java/lang/Class",
    "[Ljava/lang/Object;",
    "G1CollectFull",
    "Thread",
};
enum {
    G1_NEW = 1,
    G1_FULL,
    EVACUATION,
    SYSTEM_GC,
    BEFORE,
    AFTER,
    SHOP,
    OPEN,
    CLOSE,
    STRINGS,
    CLASS,
    OBJECTS,
    OPERATION,
    THREADS
};

static uint64_t id_of(const char *name)
{
    size_t i = 0, length = strlen(name);
    while (strncmp(types[i], name, length) != 0 || (types[i][length] && types[i][length] != ' '))
        i++;
    return FIRST_ID + i;
}

static void put_number(GByteArray *out, uint64_t value)
{
    for (int i = 0; i < 8 && value >= 0x80; i++, value >>= 7)
        g_byte_array_append(out, &(uint8_t){ value | 0x80 }, 1);
    g_byte_array_append(out, &(uint8_t){ value }, 1);
}

static void put_numbers(GByteArray *out, const uint64_t *values, size_t count)
{
    for (size_t i = 0; i < count; i++)
        put_number(out, values[i]);
}
#define PUT(out, ...) \
    put_numbers(out, (uint64_t[]){ __VA_ARGS__ }, G_N_ELEMENTS(((uint64_t[]){ __VA_ARGS__ })))

/* ASCII reads the same in UTF-8, UTF-16 and Latin-1, so the length picks the form. */
static void put_text(GByteArray *out, const char *text)
{
    PUT(out, 3 + strlen(text) % 3, strlen(text));
    g_byte_array_append(out, (const uint8_t *)text, strlen(text));
}

/* Moves the body to the chunk, after a size that is padded to four bytes. */
static void end_record(GByteArray *chunk, GByteArray *body)
{
    guint size = body->len + 4;
    g_byte_array_append(chunk, (uint8_t[]){ size | 0x80, size >> 7 | 0x80, size >> 14 | 0x80, 0 },
                        4);
    g_byte_array_append(chunk, body->data, body->len);
    g_byte_array_set_size(body, 0);
}

static uint64_t listed(GPtrArray *strings, const char *text)
{
    guint at;
    if (g_ptr_array_find_with_equal_func(strings, text, g_str_equal, &at))
        return at;
    g_ptr_array_add(strings, g_strdup(text));
    return strings->len - 1;
}

static void put_attribute(GByteArray *tree, GPtrArray *strings, const char *key, const char *value)
{
    put_number(tree, listed(strings, key));
    put_number(tree, listed(strings, value));
}

static void put_type(GByteArray *tree, GPtrArray *strings, const char *description)
{
    g_auto(GStrv) words = g_strsplit_set(description, " :", -1);
    char id[24];

    PUT(tree, listed(strings, "class"), 2);
    put_attribute(tree, strings, "name", words[0]);
    g_snprintf(id, sizeof id, "%" G_GUINT64_FORMAT, id_of(words[0]));
    put_attribute(tree, strings, "id", id);
    put_number(tree, g_strv_length(words) / 2);
    for (char **field = words + 1; *field; field += 2) {
        PUT(tree, listed(strings, "field"), 4);
        put_attribute(tree, strings, "name", field[0]);
        g_snprintf(id, sizeof id, "%" G_GUINT64_FORMAT, id_of(field[1] + strspn(field[1], "*[")));
        put_attribute(tree, strings, "class", id);
        put_attribute(tree, strings, "constantPool", *field[1] == '*' ? "true" : "false");
        put_attribute(tree, strings, "dimension", *field[1] == '[' ? "1" : "0");
        put_number(tree, 0);
    }
}

static void put_metadata(GByteArray *body)
{
    g_autoptr(GPtrArray) strings = g_ptr_array_new_with_free_func(g_free);
    g_autoptr(GByteArray) tree = g_byte_array_new();

    PUT(tree, listed(strings, "root"), 0, G_N_ELEMENTS(types));
    for (size_t i = 0; i < G_N_ELEMENTS(types); i++)
        put_type(tree, strings, types[i]);
    PUT(body, 0, 0, 0, 1, strings->len);
    for (guint i = 0; i < strings->len; i++)
        put_text(body, strings->pdata[i]);
    g_byte_array_append(body, tree->data, tree->len);
}

/* A class and a method have the key of their name. A stack has that of its innermost method. */
static void put_constants(GByteArray *body)
{
    enum { NO_TEXT, SHOP_CLASS = 4, ARRAY };

    PUT(body, 1, 0, 0, 0, 0, 8, id_of("Symbol"), G_N_ELEMENTS(symbols));
    for (size_t i = 0; i < G_N_ELEMENTS(symbols); i++) {
        put_number(body, i + 1);
        put_text(body, symbols[i]);
    }
    PUT(body, id_of("Class"), 4, SHOP, 0, SHOP, STRINGS, 0, STRINGS, CLASS, 0, CLASS, OBJECTS, 0,
        OBJECTS);
    PUT(body, id_of("Method"), 2, OPEN, OPEN, SHOP, CLOSE, CLOSE, SHOP);
    PUT(body, id_of("Trace"), 2, OPEN, 0, 2, 12, OPEN, UINT64_MAX, CLOSE, CLOSE, 0, 1, 40, CLOSE);
    PUT(body, id_of("Thread"), 1, 1);
    put_text(body, "main");
    PUT(body, 77, id_of("Field"), 1, 1);
    put_text(body, "carts");
    PUT(body, id_of("Reference"), 2, ARRAY, 0, ARRAY, SHOP_CLASS, 1, SHOP_CLASS);
    PUT(body, id_of("Old"), 5, 1, NO_TEXT, ARRAY, STRINGS, 2, NO_TEXT, ARRAY, STRINGS, 3, NO_TEXT,
        ARRAY, STRINGS, ARRAY, NO_TEXT, SHOP_CLASS, OBJECTS, SHOP_CLASS);
    put_text(body, "Class Name: app.Shop");
    PUT(body, 0, CLASS);
}

#define EVENT(name, ...) (PUT(body, id_of("jdk." name), __VA_ARGS__), end_record(chunk, body))
#define NAMED_EVENT(name, text, ...) \
    (PUT(body, id_of("jdk." name), __VA_ARGS__), put_text(body, text), end_record(chunk, body))
#define DOUBLE 0, 0, 0, 0, 0, 0, 0, 0

static void put_events(GByteArray *chunk, GByteArray *body, struct flight_variant variant)
{
    uint64_t at = variant.first_tick, id = at / 1000;

    PUT(body, id_of("jdk.JVMInformation"), 4711, variant.jvm_start);
    put_text(body, "/srv/shop.jar --password=secret");
    put_text(body, "OpenJDK 64-Bit Server VM (21.0.2+13) for linux-amd64 JRE (21.0.2+13)");
    end_record(chunk, body);
    NAMED_EVENT("LongFlag", "MaxHeapSize", 64 * MB);
    EVENT("GarbageCollection", id + 1, 30000, at + 500000, SYSTEM_GC, G1_FULL, 30000);
    EVENT("GarbageCollection", id, 1900, at + 100050, EVACUATION, G1_NEW, 2000);
    NAMED_EVENT("GCPhasePause", "GC Pause", at + 100000, 2000, id);
    NAMED_EVENT("GCPhasePauseLevel1", "Phase 1: Mark live objects", at + 500100, 9000, id + 1);
    EVENT("GCHeapSummary", DOUBLE, 16 * MB, id, AFTER, 3 * MB);
    EVENT("GCHeapSummary", DOUBLE, 12 * MB, id, BEFORE, 9 * MB);
    if (variant.with_earlier_cycle) {
        EVENT("GarbageCollection", id - 1, 350000, at - 300000, 0, 0, 600);
        for (uint64_t i = 3; i > 0; i--)
            NAMED_EVENT("GCPhasePause", "Pause Mark", at - i * 100000, i * 100, id - 1);
    }
    EVENT("SystemGC", at + 499000, 32000, CLOSE);
    EVENT("ExecuteVMOperation", at + 499900, 30200, id, 1, OPERATION);
    EVENT("SafepointBegin", at + 499200, 700, id, 9);
    EVENT("ZAllocationStall", at + 600000, 15000, 1, 2 * MB);
    EVENT("NativeMemoryUsage", at + 700000, THREADS, 20 * MB, MB);
    EVENT("ResidentSetSize", at + 700000, 90 * MB);
    for (uint64_t i = 3; i > 0; i--) {
        /* The first weight of a thread is all that it has ever allocated. */
        EVENT("ObjectAllocationSample", i == 1 && at == 0 ? 900 * MB : MB, STRINGS, OPEN, 1,
              at + i * 1000);
        if (variant.with_tlabs)
            EVENT("ObjectAllocationInNewTLAB", 2 * MB, STRINGS, OPEN, 1, at + i * 1000, 64);
        EVENT("OldObjectSample", at + 900000, at + i * 1000, i, OPEN);
    }
}

GByteArray *write_flight_chunk(struct flight_variant variant)
{
    GByteArray *chunk = g_byte_array_set_size(g_byte_array_new(), HEADER_BYTES);
    g_autoptr(GByteArray) body = g_byte_array_new();

    put_events(chunk, body, variant);
    uint64_t constants = chunk->len;
    put_constants(body);
    end_record(chunk, body);
    uint64_t metadata = chunk->len;
    put_metadata(body);
    end_record(chunk, body);

    uint64_t start_ns = UINT64_C(1700000000000000000) + variant.first_tick * UINT64_C(1000);
    uint64_t words[] = { chunk->len, constants,          metadata, start_ns,
                         1000000000, variant.first_tick, 1000000 };
    for (size_t i = 0; i < G_N_ELEMENTS(words); i++)
        words[i] = htobe64(words[i]);
    memcpy(chunk->data, (uint8_t[]){ 'F', 'L', 'R', 0, 0, 2, 0, 1 }, 8);
    memcpy(chunk->data + 8, words, sizeof words);
    memcpy(chunk->data + 64, (uint8_t[]){ 0, 0, 0, 1 }, 4);
    return chunk;
}
