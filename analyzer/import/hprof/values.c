#include "analyzer/import/hprof/values.h"

#include "analyzer/import/value_reader.h"

#define SHOWN_CHARACTERS 200

struct array {
    uint64_t id;
    const uint8_t *data;
    uint32_t length;
    enum hprof_basic_type element;
};

struct java_values {
    const struct hprof_file *file;
    GArray *arrays;
    GHashTable *utf16_arrays;
};

static gunichar read_unit(struct cursor *in, enum java_coding coding)
{
    return coding == JAVA_CHARS   ? cursor_be16(in)
           : coding == JAVA_UTF16 ? cursor_le16(in)
                                  : cursor_u8(in);
}

uint64_t java_append_text(GString *text, struct cursor *in, enum java_coding coding, uint64_t limit)
{
    uint64_t count = 0;
    if (coding == JAVA_LATIN1) { /* most strings are ASCII, which needs no conversion */
        const uint8_t *bytes = in->data + in->offset;
        while (count < MIN(limit, cursor_left(in)) && bytes[count] > 0 && bytes[count] < 0x80)
            count++;
        g_string_append_len(text, (const char *)bytes, (gssize)count);
        cursor_take(in, count);
    }
    for (; count < limit && cursor_left(in) > (coding != JAVA_LATIN1); count++) {
        gunichar character = read_unit(in, coding);
        if (character >= 0xd800 && character < 0xdc00) {
            struct cursor after = *in;
            gunichar low = read_unit(&after, coding);
            if (low >= 0xdc00 && low < 0xe000) {
                character = 0x10000 + ((character - 0xd800) << 10) + (low - 0xdc00);
                *in = after;
            }
        }
        text_append_character(text, character);
    }
    return count;
}

char *java_text(const uint8_t *data, uint32_t length, enum hprof_basic_type element, bool is_utf16)
{
    bool of_chars = element == HPROF_CHAR;
    struct cursor in = cursor_over(data, (size_t)length * (of_chars ? 2 : 1));
    GString *text = g_string_new(NULL);
    java_append_text(text, &in,
                     of_chars   ? JAVA_CHARS
                     : is_utf16 ? JAVA_UTF16
                                : JAVA_LATIN1,
                     SHOWN_CHARACTERS);
    return g_string_free(text, false);
}

static char *read_value(void *context, size_t index)
{
    const struct java_values *values = context;
    struct array array = g_array_index(values->arrays, struct array, index);
    return java_text(array.data, array.length, array.element,
                     g_hash_table_contains(values->utf16_arrays, GSIZE_TO_POINTER(array.id)));
}

struct java_values *java_values_new(struct java_classes *classes)
{
    struct java_values *values = g_new(struct java_values, 1);
    *values = (struct java_values){ classes->file, g_array_new(false, false, sizeof(struct array)),
                                    g_hash_table_new(NULL, NULL) };
    classes->heap->read_value = read_value;
    classes->heap->value_context = values;
    return values;
}

void java_values_free(struct java_values *values)
{
    g_array_unref(values->arrays);
    g_hash_table_unref(values->utf16_arrays);
    g_free(values);
}

void java_values_note_array(struct java_values *values, uint64_t id, enum hprof_basic_type element,
                            const uint8_t *data, uint32_t length)
{
    struct array array = { id, data, length, element };
    g_array_append_val(values->arrays, array);
}

/* String's only reference is its array, and its only byte the coder. */
void java_values_note_instance(struct java_values *values, const struct java_class *class,
                               struct cursor fields)
{
    if (!g_str_equal(class->name, "java.lang.String"))
        return;
    unsigned id_bytes = values->file->id_bytes;
    uint64_t array = 0;
    bool is_utf16 = false;
    struct cursor declared = class->fields;
    for (unsigned left = cursor_be16(&declared); left > 0; left--) {
        hprof_id(&declared, id_bytes);
        unsigned type = cursor_u8(&declared);
        struct cursor value = cursor_slice(&fields, hprof_value_bytes(type, id_bytes));
        if (type == HPROF_REFERENCE)
            array = hprof_id(&value, id_bytes);
        else if (type == HPROF_BYTE)
            is_utf16 |= cursor_u8(&value) == JAVA_CODER_UTF16;
    }
    if (is_utf16)
        g_hash_table_add(values->utf16_arrays, GSIZE_TO_POINTER(array));
}
