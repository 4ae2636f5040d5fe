#include "analyzer/import/hprof/file.h"

#include "analyzer/import/cesu8.h"
#include "analyzer/import/heap_import.h"

#define MAGIC "JAVA PROFILE "

bool hprof_recognise(const uint8_t *head, size_t size)
{
    return size >= strlen(MAGIC) && memcmp(head, MAGIC, strlen(MAGIC)) == 0;
}

static bool read_header(struct hprof_file *file, struct cursor *in, GError **error)
{
    const char *version = (const char *)cursor_take(in, sizeof MAGIC "1.0.2");
    file->id_bytes = cursor_be32(in);
    file->unix_ms = cursor_be64(in);
    if (!cursor_check(in, "the dump's header", error) || !version)
        return false;
    version += strlen(MAGIC);
    if (memcmp(version, "1.0.", 4) != 0 || version[4] < '1' || version[4] > '3' || version[5])
        return FAIL(error, "the dump has HPROF version %.5s, and gcscope reads 1.0.1 to 1.0.3",
                    version);
    file->from_android = version[4] == '3';
    return file->id_bytes == 4 || file->id_bytes == 8 ||
           FAIL(error, "the dump has ids of %u bytes, where 4 or 8 are possible", file->id_bytes);
}

static void remember(GHashTable *table, uint64_t key, size_t offset)
{
    g_hash_table_insert(table, GSIZE_TO_POINTER(key), GSIZE_TO_POINTER(offset));
}

static void note_record(struct hprof_file *file, enum record_tag tag, struct cursor body)
{
    size_t start = body.offset;
    if (tag == RECORD_STRING || tag == RECORD_FRAME) {
        remember(tag == RECORD_STRING ? file->strings : file->frames,
                 hprof_id(&body, file->id_bytes), start);
    } else if (tag == RECORD_LOAD_CLASS) {
        remember(file->classes_by_serial, cursor_be32(&body), start);
        remember(file->classes_by_id, hprof_id(&body, file->id_bytes), start);
    } else if (tag == RECORD_TRACE) {
        remember(file->traces, cursor_be32(&body), start);
    }
}

static void read_records(struct hprof_file *file, struct cursor *in)
{
    struct read_pace pace = read_pace_begin(file->input);
    struct hprof_segment *last = NULL;
    while (cursor_left(in) > 0) {
        enum record_tag tag = cursor_u8(in);
        cursor_be32(in); /* time */
        uint64_t length = cursor_be32(in);
        /* An old JVM wrote a heap of any size as one record, whose length wrapped. */
        if (tag == RECORD_WHOLE_HEAP && (uint32_t)cursor_left(in) == length)
            length = cursor_left(in);
        struct cursor body = cursor_slice(in, length);

        if (tag == RECORD_WHOLE_HEAP || tag == RECORD_HEAP_SEGMENT) {
            struct hprof_segment segment = { body, in->overrun, tag == RECORD_WHOLE_HEAP };
            g_array_append_val(file->segments, segment);
            last = &g_array_index(file->segments, struct hprof_segment, file->segments->len - 1);
        } else if (tag == RECORD_HEAP_END && last) {
            last->ends_dump = true;
        } else if (!in->overrun) {
            note_record(file, tag, body);
        }
        read_pace_note(&pace, in->offset);
    }
    file->cut = in->overrun || (last && !last->ends_dump);
    if (last)
        last->ends_dump = true;
}

bool hprof_file_read(struct hprof_file *file, const struct input *input, GError **error)
{
    *file = (struct hprof_file){
        .input = input,
        .strings = g_hash_table_new(NULL, NULL),
        .classes_by_id = g_hash_table_new(NULL, NULL),
        .classes_by_serial = g_hash_table_new(NULL, NULL),
        .frames = g_hash_table_new(NULL, NULL),
        .traces = g_hash_table_new(NULL, NULL),
        .segments = g_array_new(false, false, sizeof(struct hprof_segment)),
    };
    struct cursor in = cursor_over(input->data, input->size);
    if (!read_header(file, &in, error))
        return false;
    read_records(file, &in);
    if (file->segments->len > 0)
        return true;
    return FAIL(error, "the file ends at byte %zu with no heap in it%s", input->size,
                file->cut ? ": it is cut short" : "");
}

void hprof_file_clear(struct hprof_file *file)
{
    g_hash_table_unref(file->strings);
    g_hash_table_unref(file->classes_by_id);
    g_hash_table_unref(file->classes_by_serial);
    g_hash_table_unref(file->frames);
    g_hash_table_unref(file->traces);
    g_array_unref(file->segments);
}

/* The body of a remembered record; if there is none, every read from it overruns. */
static struct cursor find_record(const struct hprof_file *file, GHashTable *table, uint64_t key)
{
    size_t offset = GPOINTER_TO_SIZE(g_hash_table_lookup(table, GSIZE_TO_POINTER(key)));
    struct cursor in = cursor_over(file->input->data, offset ? file->input->size : 0);
    cursor_take(&in, offset - sizeof(uint32_t));
    return cursor_slice(&in, cursor_be32(&in));
}

char *hprof_string(const struct hprof_file *file, uint64_t id)
{
    struct cursor body = find_record(file, file->strings, id);
    hprof_id(&body, file->id_bytes);
    /* The JVM allows no longer name. */
    size_t size = MIN(cursor_left(&body), UINT16_MAX);
    return body.overrun ? NULL : cesu8_to_utf8(body.data + body.offset, size);
}

const char *hprof_basic_type_name(enum hprof_basic_type type)
{
    static const char *const names[] = { "boolean", "char",  "float", "double",
                                         "byte",    "short", "int",   "long" };
    return names[type - HPROF_BOOLEAN];
}

/* HotSpot writes java/util/List, [B and [[Ljava/util/List; where Android has source spelling. */
static char *source_spelling(char *name)
{
    static const char letters[] = "ZCFDBSIJ";
    size_t dimensions = strspn(g_strdelimit(name, "/", '.'), "[");
    const char *element = name + dimensions;
    const char *letter = dimensions && *element ? strchr(letters, *element) : NULL;
    GString *text = g_string_new(element);
    if (letter && !element[1])
        g_string_assign(text, hprof_basic_type_name(HPROF_BOOLEAN + (letter - letters)));
    else if (dimensions && *element == 'L' && g_str_has_suffix(element, ";"))
        g_string_erase(g_string_truncate(text, text->len - 1), 0, 1);
    while (dimensions-- > 0)
        g_string_append(text, "[]");
    return g_string_free(text, false);
}

static char *loaded_class_name(const struct hprof_file *file, struct cursor body)
{
    cursor_take(&body, 2 * sizeof(uint32_t) + file->id_bytes);
    uint64_t id = hprof_id(&body, file->id_bytes);
    g_autofree char *name = body.overrun ? NULL : hprof_string(file, id);
    return name ? source_spelling(name) : NULL;
}

char *hprof_class_name(const struct hprof_file *file, uint64_t class_id)
{
    return loaded_class_name(file, find_record(file, file->classes_by_id, class_id));
}

char *hprof_class_name_by_serial(const struct hprof_file *file, uint32_t serial)
{
    return loaded_class_name(file, find_record(file, file->classes_by_serial, serial));
}

GArray *hprof_trace(const struct hprof_file *file, uint32_t serial)
{
    struct cursor trace = find_record(file, file->traces, serial);
    cursor_take_array(&trace, 2, sizeof(uint32_t)); /* its own serial number, and its thread's */
    uint32_t depth = cursor_be32(&trace);
    if (trace.overrun || !cursor_holds(&trace, depth, file->id_bytes))
        return NULL;

    GArray *frames = g_array_sized_new(false, false, sizeof(struct hprof_frame), depth);
    while (frames->len < depth) {
        struct cursor in = find_record(file, file->frames, hprof_id(&trace, file->id_bytes));
        struct hprof_frame frame;
        hprof_id(&in, file->id_bytes); /* its own id */
        frame.method_id = hprof_id(&in, file->id_bytes);
        hprof_id(&in, file->id_bytes); /* the method's signature */
        frame.file_id = hprof_id(&in, file->id_bytes);
        frame.class_serial = cursor_be32(&in);
        frame.line = (int32_t)cursor_be32(&in);
        g_array_append_val(frames, frame);
    }
    return frames;
}
