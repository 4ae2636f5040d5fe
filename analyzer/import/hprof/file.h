/* The outer records of an HPROF file: names, stacks, and where the heap dumps lie. */
#pragma once

#include "analyzer/import/cursor.h"
#include "analyzer/import/input.h"

enum hprof_basic_type {
    HPROF_REFERENCE = 2,
    HPROF_BOOLEAN = 4,
    HPROF_CHAR,
    HPROF_FLOAT,
    HPROF_DOUBLE,
    HPROF_BYTE,
    HPROF_SHORT,
    HPROF_INT,
    HPROF_LONG,
    HPROF_BASIC_TYPE_END,
};

enum record_tag {
    RECORD_STRING = 0x01,
    RECORD_LOAD_CLASS = 0x02,
    RECORD_FRAME = 0x04,
    RECORD_TRACE = 0x05,
    RECORD_WHOLE_HEAP = 0x0c,
    RECORD_HEAP_SEGMENT = 0x1c,
    RECORD_HEAP_END = 0x2c,
};

/* The records inside a heap segment, other than roots. */
enum heap_tag {
    TAG_CLASS = 0x20,
    TAG_INSTANCE = 0x21,
    TAG_OBJECT_ARRAY = 0x22,
    TAG_PRIMITIVE_ARRAY = 0x23,
    TAG_ARRAY_WITHOUT_DATA = 0xc3, /* Android's, as is the next */
    TAG_HEAP_NAME = 0xfe,
};

struct hprof_segment {
    struct cursor body;
    bool cut;       /* the file ends inside it */
    bool ends_dump; /* the file may hold another dump after it */
};

struct hprof_file {
    const struct input *input;
    unsigned id_bytes;
    bool from_android;
    uint64_t unix_ms;
    /* Each maps an id or serial number to the offset of its record's body. */
    GHashTable *strings, *classes_by_id, *classes_by_serial, *frames, *traces;
    GArray *segments; /* of struct hprof_segment */
    bool cut;
};

bool hprof_recognise(const uint8_t *head, size_t size);

/* Clear the result also after a failure. */
bool hprof_file_read(struct hprof_file *file, const struct input *input, GError **error);
void hprof_file_clear(struct hprof_file *file);

/* These give new strings, or NULL if the file lacks the records. */
char *hprof_string(const struct hprof_file *file, uint64_t id);
char *hprof_class_name(const struct hprof_file *file, uint64_t class_id); /* as java.util.List[] */
char *hprof_class_name_by_serial(const struct hprof_file *file, uint32_t serial);

/* It has no padding, so that equal frames are equal bytes. */
struct hprof_frame {
    uint64_t method_id, file_id; /* of strings */
    uint32_t class_serial;
    int32_t line;
};

/* Returns a stack trace as an array of struct hprof_frame, or NULL if the file lacks it. */
GArray *hprof_trace(const struct hprof_file *file, uint32_t serial);

const char *hprof_basic_type_name(enum hprof_basic_type type);

static inline uint64_t hprof_id(struct cursor *in, unsigned id_bytes)
{
    return id_bytes == 8 ? cursor_be64(in) : cursor_be32(in);
}

/* 0 for a number that is no type. */
static inline unsigned hprof_value_bytes(unsigned type, unsigned reference_bytes)
{
    if (type == HPROF_REFERENCE)
        return reference_bytes;
    return type >= HPROF_BOOLEAN && type < HPROF_BASIC_TYPE_END ? 1u << type % 4 : 0;
}
