/* Strings from 16 B to 300 KB: created, sliced, and joined in growing buffers. */
#include "tests/bench/workloads/workload.h"

#include <string.h>

enum { SLOTS = 20000, STEPS = 1500000, MIN_LENGTH = 16, MAX_LENGTH = 300000 };

struct string {
    unsigned char *bytes;
    size_t length;
};

static const gcs_type *string_type;
static void **table;

/* Mostly short, sometimes a few kilobytes, one in two hundred up to the maximum. */
static size_t random_length(void)
{
    uint64_t choice = next_random() % 200;
    size_t limit = choice == 0 ? MAX_LENGTH : choice < 20 ? 8000 : 200;
    return MIN_LENGTH + next_random() % (limit - MIN_LENGTH + 1);
}

static struct string *random_string(void)
{
    return table[next_random() % SLOTS];
}

static size_t min(size_t a, size_t b)
{
    return a < b ? a : b;
}

static struct string *wrap(unsigned char *bytes, size_t length)
{
    struct string *string = gcs_new(string_type);
    GCS_STORE(string->bytes, bytes);
    string->length = length;
    return string;
}

/* The last byte is never written, so the checksum depends on zeroing. */
static struct string *fresh(size_t length)
{
    unsigned char *bytes = gcs_new_bytes(length);
    memset(bytes, 'a' + next_random() % 26, length - 1);
    return wrap(bytes, length);
}

static struct string *suffix(const struct string *source, size_t length)
{
    length = min(length, source->length);
    const unsigned char *start = source->bytes + source->length - length;
    return wrap(memcpy(gcs_new_bytes(length), start, length), length);
}

static struct string *join(size_t length)
{
    size_t used = 0, capacity = MIN_LENGTH;
    unsigned char *buffer = gcs_new_bytes(capacity);
    while (used < length) {
        const struct string *piece = random_string();
        size_t count = min(piece->length, length - used);
        if (used + count > capacity) {
            capacity = min(2 * (used + count), MAX_LENGTH);
            buffer = memcpy(gcs_new_bytes(capacity), buffer, used);
        }
        memcpy(buffer + used, piece->bytes, count);
        used += count;
    }
    return wrap(buffer, length);
}

static uint64_t digest(const struct string *string)
{
    const unsigned char *bytes = string->bytes;
    return string->length + bytes[0] + 3 * bytes[string->length / 2] +
           5 * bytes[string->length - 1];
}

int main(int argc, char **argv)
{
    static const gcs_field fields[] = { GCS_FIELD(struct string, bytes) };
    int halvings = workload_start(argc, argv);
    string_type = gcs_define_type("string", sizeof(struct string), fields, 1);
    gcs_add_root(&table, "table");
    table = gcs_new_refs(SLOTS);
    for (int slot = 0; slot < SLOTS; slot++)
        GCS_STORE(table[slot], fresh(random_length()));

    uint64_t checksum = 0;
    for (int step = 0; step < STEPS >> halvings; step++) {
        size_t length = random_length();
        struct string *string = step % 3 == 0   ? fresh(length)
                                : step % 3 == 1 ? suffix(random_string(), length)
                                                : join(length);
        checksum = checksum * 31 + digest(string);
        if (step % 8 == 0) {
            size_t slot = next_random() % SLOTS;
            checksum += digest(table[slot]);
            GCS_STORE(table[slot], string);
        }
    }
    return workload_finish("strings", checksum);
}
