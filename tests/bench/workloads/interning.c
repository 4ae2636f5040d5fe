/* A runtime's string table: every string is interned through a weak table. Most are used once, some
 * come back often, and some are kept for a long while, so the table has entries of every age. */
#include "tests/bench/workloads/workload.h"

#include <string.h>

enum { STRINGS = 5 << 19, KEPT = 1 << 17, COMMON = 4096, LONGEST = 24 };

struct string {
    size_t length;
    char bytes[];
};

struct text {
    size_t length;
    char bytes[LONGEST];
};

static const gcs_type *string_type;
static gcs_weak_table *strings;
static struct string **kept;

static int has_text(const void *object, const void *key)
{
    const struct string *string = object;
    const struct text *text = key;
    return string->length == text->length && memcmp(string->bytes, text->bytes, text->length) == 0;
}

static struct string *intern(uint64_t number)
{
    struct text text = { .length = 3, .bytes = "id_" };
    uint64_t hash = 14695981039346656037u;

    for (; number; number /= 16)
        text.bytes[text.length++] = (char)('a' + number % 16);
    for (size_t i = 0; i < text.length; i++)
        hash = (hash ^ (uint8_t)text.bytes[i]) * 1099511628211u;
    struct string *string = gcs_weak_table_find(strings, hash, has_text, &text);
    if (string)
        return string;
    string = gcs_new_flexible(string_type, text.length);
    string->length = text.length;
    memcpy(string->bytes, text.bytes, text.length);
    if (gcs_weak_table_add(strings, hash, string) != 0)
        abort();
    return string;
}

int main(int argc, char **argv)
{
    int halvings = workload_start(argc, argv);
    size_t kept_count = (size_t)KEPT >> halvings;
    uint64_t *kept_numbers = calloc(kept_count, sizeof *kept_numbers), checksum = 0;
    string_type = define_flexible("string", offsetof(struct string, bytes), gcs_byte_type());
    strings = gcs_weak_table_new();
    if (!kept_numbers || !strings)
        abort();
    gcs_add_root(&kept, "kept");
    kept = (struct string **)gcs_new_refs(kept_count);

    for (size_t step = 0; step < (size_t)STRINGS >> halvings; step++) {
        uint64_t choice = next_random();
        size_t place = (choice >> 8) % kept_count;
        uint64_t number = choice % 8 < 2    ? (choice >> 32) % COMMON
                          : choice % 8 == 2 ? kept_numbers[place]
                                            : COMMON + step;
        struct string *string = intern(number);
        /* While a string is kept, its text must give the very same object. */
        checksum = checksum * 31 + string->length + (string == kept[place]);
        if (choice % 16 == 3) {
            GCS_STORE(kept[place], string);
            kept_numbers[place] = number;
        }
    }
    free(kept_numbers);
    return workload_finish("interning", checksum);
}
