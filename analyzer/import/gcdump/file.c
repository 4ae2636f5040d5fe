#include "analyzer/import/gcdump/file.h"

#include "analyzer/base/order.h"
#include "analyzer/import/cesu8.h"
#include "analyzer/runtimes/dotnet_names.h"

#define SIGNATURE "\x14\0\0\0!FastSerialization.1"
#define SIGNATURE_BYTES (sizeof SIGNATURE - 1)
#define OLDEST_VERSION 9
#define NEWEST_VERSION 10
#define LEAST_TYPE_BYTES 12
#define MAX_WEIGHT 1e9f

enum { TAG_NULL = 1, TAG_REFERENCE = 2, TAG_BEGIN = 4, TAG_BEGIN_PRIVATE = 5, TAG_END = 6 };

struct object_header {
    int32_t version, least_reader_version;
};

bool gcdump_recognise(const uint8_t *head, size_t size)
{
    return size >= SIGNATURE_BYTES && memcmp(head, SIGNATURE, SIGNATURE_BYTES) == 0 &&
           memmem(head, MIN(size, 64), "GCHeapDump", strlen("GCHeapDump"));
}

/* The length counts UTF-16 units, each of one to three bytes. A null string gives "". */
static char *read_string(struct cursor *in)
{
    int32_t units = (int32_t)cursor_le32(in);
    size_t start = in->offset;
    for (; units > 0 && !in->overrun; units--) {
        uint8_t lead = cursor_u8(in);
        cursor_take(in, lead < 0x80 ? 0 : lead < 0xe0 ? 1 : 2);
    }
    return cesu8_to_utf8(in->data + start, in->overrun ? 0 : in->offset - start);
}

static char *read_type_name(struct cursor *in)
{
    g_autofree char *name = read_string(in);
    return dotnet_mend_brackets(name);
}

static float read_float(struct cursor *in)
{
    uint32_t bits = cursor_le32(in);
    float value;
    memcpy(&value, &bits, sizeof value);
    return value;
}

/* False for a null object. A type that came before is only referred to, and leaves `header`. */
static bool begin_object(struct cursor *in, struct object_header *header)
{
    uint8_t tag = cursor_u8(in);
    if (tag != TAG_BEGIN && tag != TAG_BEGIN_PRIVATE)
        return false;
    if (cursor_u8(in) == TAG_REFERENCE) {
        cursor_le32(in);
        return true;
    }
    cursor_u8(in); /* the type's own type is null */
    header->version = (int32_t)cursor_le32(in);
    header->least_reader_version = (int32_t)cursor_le32(in);
    g_free(read_string(in));
    cursor_u8(in);
    return true;
}

static bool read_headers(struct cursor *in, GError **error)
{
    struct object_header dump = { 0 }, graph = { 0 };
    cursor_take(in, SIGNATURE_BYTES);
    bool found = begin_object(in, &dump) && begin_object(in, &graph);
    if (!cursor_check(in, "the dump's header", error))
        return false;
    if (!found)
        return CURSOR_FAIL(in, error, "the dump holds no graph");
    if (dump.version < OLDEST_VERSION || dump.least_reader_version > NEWEST_VERSION)
        return FAIL(error, "the dump has format version %d, and gcscope reads %d and %d",
                    dump.version, OLDEST_VERSION, NEWEST_VERSION);
    return graph.least_reader_version == 0 ||
           FAIL(error, "the dump's graph has version %d, whose type names are in symbol files",
                graph.version);
}

static bool read_types(struct gcdump *dump, struct cursor *in, GError **error)
{
    uint32_t count = cursor_le32(in);
    if (!cursor_holds(in, count, LEAST_TYPE_BYTES))
        return CURSOR_FAIL(in, error, "the file is cut short or damaged: it cannot hold %u types",
                           count);
    for (uint32_t i = 0; i < count && !in->overrun; i++) {
        struct gcdump_type type = { .name = read_type_name(in) };
        type.default_bytes = (int32_t)cursor_le32(in);
        type.module = read_string(in);
        g_array_append_val(dump->types, type);
    }
    return cursor_check(in, "the list of types", error);
}

static bool read_graph(struct gcdump *dump, struct cursor *in, GError **error)
{
    cursor_le64(in); /* total bytes */
    dump->root = cursor_le32(in);
    if (!read_types(dump, in, error))
        return false;
    dump->node_count = cursor_le32(in);
    if (!cursor_holds(in, dump->node_count + UINT64_C(1), sizeof(uint32_t)))
        return CURSOR_FAIL(in, error, "the file is cut short or damaged: it cannot hold %u objects",
                           dump->node_count);
    dump->node_offsets = cursor_take_array(in, dump->node_count, sizeof(uint32_t));
    struct cursor blob = cursor_slice(in, cursor_le32(in));
    dump->blob = cursor_over(blob.data + blob.offset, cursor_left(&blob));
    if (in->overrun) {
        dump->missing = "some objects, and all addresses";
        return true;
    }

    uint32_t address_count = cursor_le32(in);
    if (!in->overrun && address_count != dump->node_count)
        return CURSOR_FAIL(in, error, "the dump has %u addresses for %u objects", address_count,
                           dump->node_count);
    dump->addresses = cursor_take_array(in, dump->node_count, sizeof(uint64_t));
    if (in->overrun)
        dump->missing = "the objects' addresses, and whether they are a sample";
    while (!in->overrun && cursor_u8(in) != TAG_END) /* a tagged flag for 64 bits */
        cursor_u8(in);
    return true;
}

static int compare_segments(const void *a, const void *b)
{
    uint64_t left = ((const struct gcdump_segment *)a)->start;
    uint64_t right = ((const struct gcdump_segment *)b)->start;
    return COMPARE_ASCENDING(left, right);
}

static void read_segments(struct gcdump *dump, struct cursor *in)
{
    struct object_header header = { 0 };
    cursor_le64(in); /* their total size */
    for (uint32_t left = cursor_le32(in); left > 0 && begin_object(in, &header); left--) {
        struct gcdump_segment segment = { .start = cursor_le64(in) };
        segment.end = cursor_le64(in);
        for (int generation = 0; generation < (header.version >= 1 ? 5 : 4); generation++)
            segment.generation_ends[generation] = cursor_le64(in);
        if (cursor_u8(in) == TAG_END)
            g_array_append_val(dump->segments, segment);
    }
    g_array_sort(dump->segments, compare_segments);
}

/* PerfView weights each type by itself; the average stands in where it has not. */
static void read_weights(struct gcdump *dump, struct cursor *in, float average)
{
    uint32_t count = cursor_le32(in);
    for (uint32_t i = 0; i < MAX(count, dump->types->len) && !in->overrun; i++) {
        float weight = i < count ? read_float(in) : count ? 1 : average;
        if (i < dump->types->len && weight > 1 && weight <= MAX_WEIGHT) {
            g_array_index(dump->types, struct gcdump_type, i).weight = weight;
            dump->sampled = true;
        }
    }
}

static void read_trailer(struct gcdump *dump, struct cursor *in)
{
    struct object_header header;
    cursor_u8(in); /* 64 bits, again */
    float count_multiplier = read_float(in);
    read_float(in);                /* for sizes */
    if (begin_object(in, &header)) /* about a JavaScript heap; empty */
        cursor_u8(in);
    if (begin_object(in, &header)) {
        read_segments(dump, in);
        cursor_u8(in);
    }
    g_free(read_string(in)); /* the log */
    cursor_le64(in);         /* the time, in an unknown zone */
    g_free(read_string(in)); /* the machine */
    dump->process_name = read_string(in);
    dump->pid = (int32_t)cursor_le32(in);
    cursor_take_array(in, 2, sizeof(uint64_t)); /* commit and working set */
    read_weights(dump, in, count_multiplier);
    if (in->overrun && !dump->missing)
        dump->missing = "the part that says whether the objects are a sample";
}

bool gcdump_read(struct gcdump *dump, struct cursor *in, GError **error)
{
    *dump = (struct gcdump){
        .types = g_array_new(false, false, sizeof(struct gcdump_type)),
        .segments = g_array_new(false, false, sizeof(struct gcdump_segment)),
    };
    if (!read_headers(in, error) || !read_graph(dump, in, error))
        return false;
    read_trailer(dump, in);
    return dump->root < dump->node_count || FAIL(error, "the dump is damaged: it has no root");
}

void gcdump_clear(struct gcdump *dump)
{
    for (unsigned i = 0; i < dump->types->len; i++) {
        g_free(g_array_index(dump->types, struct gcdump_type, i).name);
        g_free(g_array_index(dump->types, struct gcdump_type, i).module);
    }
    g_array_unref(dump->types);
    g_array_unref(dump->segments);
    g_free(dump->process_name);
}

/* Signed, seven bits to a byte, most significant first. */
static inline uint32_t read_number(struct cursor *in)
{
    uint8_t byte = cursor_u8(in);
    uint32_t value = (byte & 0x3fu) - (byte & 0x40u);
    for (int more = 4; byte & 0x80 && more > 0; more--) {
        byte = cursor_u8(in);
        value = value << 7 | (byte & 0x7f);
    }
    return value;
}

bool gcdump_node(const struct gcdump *dump, uint32_t index, struct gcdump_node *node)
{
    struct cursor offset = cursor_over(dump->node_offsets + (size_t)index * 4, 4);
    struct cursor in = dump->blob;
    cursor_take(&in, cursor_le32(&offset));
    uint32_t type_and_flag = read_number(&in);
    node->type = type_and_flag >> 1;
    if (node->type >= dump->types->len)
        return false;
    node->bytes =
        type_and_flag & 1
            ? read_number(&in)
            : (uint32_t)g_array_index(dump->types, struct gcdump_type, node->type).default_bytes;
    node->child_count = read_number(&in);
    node->children = in;
    return !in.overrun && cursor_holds(&in, node->child_count, 1);
}

uint32_t gcdump_next_child(struct gcdump_node *node, uint32_t index)
{
    uint32_t child = index + read_number(&node->children);
    return node->children.overrun ? UINT32_MAX : child;
}

uint64_t gcdump_address(const struct gcdump *dump, uint32_t index)
{
    struct cursor in = cursor_over(dump->addresses + (size_t)index * 8, 8);
    return cursor_le64(&in);
}
