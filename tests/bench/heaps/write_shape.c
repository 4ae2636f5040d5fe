/* write_shape SHAPE COUNT: writes an HPROF dump of that many objects to stdout.
 *
 *     list     one list
 *     array    one array that holds them all
 *     cycles   each has three references to random others
 *     types    an array of objects of 100,000 classes, each with a reference to a random other
 *     records  an array of records: five objects, of which one refers to a random other record
 */
#include <endian.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

enum shape { LIST, ARRAY, CYCLES, TYPES, RECORDS, SHAPE_COUNT };
enum { RECORD_OBJECTS = 5, OBJECT_BYTES = 24, FIELDS = 3, SEGMENT_BYTES = 1 << 20 };
enum { FIELD_NAME = 0x7fffffff };

#define FIRST_OBJECT UINT64_C(0x100000000)

static unsigned char segment[SEGMENT_BYTES + 256];
static size_t segment_bytes;

static void put(uint64_t value, unsigned bytes)
{
    uint64_t big = htobe64(value << (64 - 8 * bytes));
    memcpy(segment + segment_bytes, &big, sizeof big);
    segment_bytes += bytes;
}

static void write_body(void)
{
    fwrite(segment, 1, segment_bytes, stdout);
    segment_bytes = 0;
}

/* `more_bytes` of the record are still to come. */
static void write_record(uint8_t tag, uint64_t more_bytes)
{
    uint64_t time_and_length = htobe64(segment_bytes + more_bytes);
    putchar(tag);
    fwrite(&time_and_length, sizeof time_and_length, 1, stdout);
    write_body();
}

static void write_string(uint64_t id, const char *text)
{
    put(id, 8);
    while (*text)
        put((unsigned char)*text++, 1);
    write_record(0x01, 0);
}

static uint64_t class_id(uint64_t number)
{
    return 0x1000 + 8 * number;
}

/* Class 0 is the array's. */
static void write_class(uint64_t number)
{
    char name[32];
    snprintf(name, sizeof name, "C%llu", (unsigned long long)number);
    write_string(number + 1, number ? name : "[Ljava/lang/Object;");
    put(number + 1, 4), put(class_id(number), 8), put(0, 4), put(number + 1, 8);
    write_record(0x02, 0);

    put(0x20, 1), put(class_id(number), 8), put(0, 4);
    for (int id = 0; id < 6; id++)
        put(0, 8);
    put(0, 8), put(number ? FIELDS : 0, 2);
    for (int field = 0; number && field < FIELDS; field++)
        put(FIELD_NAME - field, 8), put(2, 1);
    write_record(0x1c, 0);
}

static uint64_t random_below(uint64_t limit)
{
    static uint64_t state = 42;
    state = state * 6364136223846793005u + 1442695040888963407u;
    return (state >> 32) * limit >> 32;
}

/* The number of the object that a field refers to; `count` stands for null. */
static uint64_t target_of(enum shape shape, uint64_t object, int field, uint64_t count)
{
    uint64_t member = object % RECORD_OBJECTS;
    if (shape == CYCLES || (shape == TYPES && field == 0))
        return random_below(count);
    if (shape == RECORDS && member == 0 && field == 2)
        return random_below(count / RECORD_OBJECTS) * RECORD_OBJECTS;
    if (shape == RECORDS && member == 0)
        return object + 1 + 2 * field;
    return field == 0 && (shape == LIST || (shape == RECORDS && member % 2)) ? object + 1 : count;
}

static void write_object(enum shape shape, uint64_t object, uint64_t class, uint64_t count)
{
    put(0x21, 1), put(FIRST_OBJECT + object * OBJECT_BYTES, 8), put(0, 4);
    put(class_id(class), 8), put(8 * FIELDS, 4);
    for (int field = 0; field < FIELDS; field++) {
        uint64_t target = target_of(shape, object, field, count);
        put(target < count ? FIRST_OBJECT + target * OBJECT_BYTES : 0, 8);
    }
    if (segment_bytes >= SEGMENT_BYTES)
        write_record(0x1c, 0);
}

static void write_rooted_array(uint64_t length, uint64_t stride, uint64_t id)
{
    put(0xff, 1), put(id, 8);
    put(0x22, 1), put(id, 8), put(0, 4), put(length, 4), put(class_id(0), 8);
    write_record(0x1c, 8 * length);
    for (uint64_t i = 0; i < length; i++) {
        put(FIRST_OBJECT + i * stride * OBJECT_BYTES, 8);
        if (segment_bytes >= SEGMENT_BYTES)
            write_body();
    }
    write_body();
    write_record(0x2c, 0);
}

int main(int argc, char **argv)
{
    static const char *const names[] = { "list", "array", "cycles", "types", "records" };
    enum shape shape = 0;
    while (argc == 3 && shape < SHAPE_COUNT && strcmp(names[shape], argv[1]) != 0)
        shape++;
    if (argc != 3 || shape == SHAPE_COUNT) {
        fputs("usage: write_shape list|array|cycles|types|records COUNT\n", stderr);
        return 2;
    }
    uint64_t count = strtoull(argv[2], NULL, 10);
    uint64_t stride = shape == RECORDS ? RECORD_OBJECTS : 1;
    uint64_t classes = shape == TYPES ? 100000 : stride;

    fwrite("JAVA PROFILE 1.0.2\0\0\0\0\10\0\0\0\0\0\0\0\0", 1, 31, stdout);
    for (int field = 0; field < FIELDS; field++)
        write_string(FIELD_NAME - field, (char[]){ (char)('a' + field), 0 });
    for (uint64_t number = 0; number <= classes; number++)
        write_class(number);
    for (uint64_t object = 0; object < count; object++)
        write_object(shape, object, 1 + object % classes, count);
    write_rooted_array(shape == LIST || shape == CYCLES ? 1 : count / stride, stride,
                       FIRST_OBJECT + count * OBJECT_BYTES);
    return fflush(stdout) != 0;
}
