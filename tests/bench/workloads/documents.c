/* A JSON pipeline: each document is parsed, rewritten and printed, and the latest are cached. */
#include "tests/bench/workloads/workload.h"

#include <string.h>

enum { SOURCES = 64, DOCUMENTS = 10000, CACHED = 400, SOURCE_DEPTH = 4 };

enum kind { NUMBER, STRING, ARRAY, OBJECT };

struct value {
    enum kind kind;
    uint32_t count, capacity;
    int64_t number;
    char *text;
    void **items; /* an object's are keys and values in turn */
};

static const gcs_type *value_type;
static void **sources, **cache;

static struct value *new_value(enum kind kind)
{
    struct value *value = gcs_new(value_type);
    value->kind = kind;
    return value;
}

static struct value *new_number(int64_t number)
{
    struct value *value = new_value(NUMBER);
    value->number = number;
    return value;
}

static struct value *append_text(struct value *string, const char *text, size_t length)
{
    if (string->count + length >= string->capacity) {
        string->capacity = 2 * string->count + length + 1;
        char *larger = gcs_new_bytes(string->capacity);
        if (string->count > 0)
            memcpy(larger, string->text, string->count);
        GCS_STORE(string->text, larger);
    }
    memcpy(string->text + string->count, text, length);
    string->count += length;
    return string;
}

static void append_item(struct value *container, struct value *item)
{
    if (container->count == container->capacity) {
        container->capacity = container->capacity ? 2 * container->capacity : 4;
        void **larger = gcs_new_refs(container->capacity);
        if (container->count > 0)
            gcs_copy_refs(larger, container->items, container->count);
        GCS_STORE(container->items, larger);
    }
    GCS_STORE(container->items[container->count++], item);
}

static struct value *random_word(void)
{
    static const char letters[] = "identifiernamecreatedstatusaddresspricequantitydescription";
    size_t start = next_random() % 30;
    return append_text(new_value(STRING), letters + start, 2 + next_random() % 20);
}

static struct value *random_value(int depth)
{
    uint64_t choice = next_random() % 8;
    if (depth == 0 || (depth < SOURCE_DEPTH && choice < 2))
        return choice % 2 ? random_word() : new_number((int64_t)(next_random() % 100000));
    struct value *container = new_value(choice % 3 ? OBJECT : ARRAY);
    for (uint64_t count = 2 + next_random() % 9; count > 0; count--) {
        if (container->kind == OBJECT)
            append_item(container, random_word());
        append_item(container, random_value(depth - 1));
    }
    return container;
}

static struct value *print(struct value *out, const struct value *value)
{
    if (value->kind == NUMBER) {
        char digits[20], *first = digits + sizeof digits;
        for (int64_t rest = value->number; rest > 0 || first == digits + sizeof digits; rest /= 10)
            *--first = (char)('0' + rest % 10);
        return append_text(out, first, digits + sizeof digits - first);
    }
    if (value->kind == STRING)
        return append_text(append_text(append_text(out, "\"", 1), value->text, value->count), "\"",
                           1);
    append_text(out, value->kind == ARRAY ? "[" : "{", 1);
    for (uint32_t i = 0; i < value->count; i++) {
        if (i > 0)
            append_text(out, value->kind == OBJECT && i % 2 ? ":" : ",", 1);
        print(out, value->items[i]);
    }
    return append_text(out, value->kind == ARRAY ? "]" : "}", 1);
}

/* Reads what print wrote. */
static struct value *parse(const char **cursor)
{
    char first = *(*cursor)++;
    if (first == '"') {
        const char *start = *cursor, *end = strchr(start, '"');
        *cursor = end + 1;
        return append_text(new_value(STRING), start, end - start);
    }
    if (first != '[' && first != '{') {
        int64_t number = first - '0';
        while (**cursor >= '0' && **cursor <= '9')
            number = number * 10 + *(*cursor)++ - '0';
        return new_number(number);
    }
    struct value *container = new_value(first == '[' ? ARRAY : OBJECT);
    char after;
    do {
        append_item(container, parse(cursor));
        after = *(*cursor)++;
    } while (after == ',' || after == ':');
    return container;
}

/* A copy with its numbers raised and the members with long keys dropped; strings are shared. */
static struct value *rewrite(struct value *value, int64_t raise)
{
    if (value->kind == STRING)
        return value;
    if (value->kind == NUMBER)
        return new_number(value->number + raise);
    struct value *copy = new_value(value->kind);
    for (uint32_t i = 0; i < value->count; i++) {
        struct value *item = value->items[i];
        if (value->kind == OBJECT && i % 2 == 0 && item->count > 18)
            i++;
        else
            append_item(copy, rewrite(item, raise));
    }
    return copy;
}

int main(int argc, char **argv)
{
    static const gcs_field fields[] = { GCS_FIELD(struct value, text),
                                        GCS_FIELD(struct value, items) };
    int halvings = workload_start(argc, argv);
    value_type = gcs_define_type("value", sizeof(struct value), fields, 2);
    gcs_add_root(&sources, "sources");
    gcs_add_root(&cache, "cache");
    sources = gcs_new_refs(SOURCES);
    cache = gcs_new_refs(CACHED);
    for (int i = 0; i < SOURCES; i++)
        GCS_STORE(sources[i], print(new_value(STRING), random_value(SOURCE_DEPTH)));

    uint64_t checksum = 0;
    for (int serial = 0; serial < DOCUMENTS >> halvings; serial++) {
        const struct value *source = sources[next_random() % SOURCES];
        const char *cursor = source->text;
        struct value *document = rewrite(parse(&cursor), serial);
        if (serial % 4 == 0) {
            struct value *evicted = cache[serial / 4 % CACHED];
            GCS_STORE(cache[serial / 4 % CACHED], document);
            document = evicted ? evicted : document;
        }
        const struct value *out = print(new_value(STRING), document);
        checksum = checksum * 31 + out->count + out->text[out->count / 2];
    }
    return workload_finish("documents", checksum);
}
