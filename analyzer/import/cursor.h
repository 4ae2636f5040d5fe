/* Bounds-checked reading of binary input.
 *
 * A read past the end gives zero and marks the cursor, which then stays at its end, so a parser
 * reads a whole record and asks cursor_check once, before it trusts what it read. */
#pragma once

#include <endian.h>
#include <inttypes.h>
#include <string.h>

#include "analyzer/base/error.h"

struct cursor {
    const uint8_t *data; /* offsets count from here, also in a slice */
    size_t offset, size; /* offset <= size */
    bool overrun;
};

static inline struct cursor cursor_over(const void *data, size_t size)
{
    return (struct cursor){ .data = data, .size = size };
}

static inline size_t cursor_left(const struct cursor *in)
{
    return in->size - in->offset;
}

/* Whether `count` items of `width` bytes are left. Ask before allocating for a count. */
static inline bool cursor_holds(const struct cursor *in, uint64_t count, size_t width)
{
    uint64_t bytes;
    return !__builtin_mul_overflow(count, width, &bytes) && bytes <= cursor_left(in);
}

/* Steps over `count` items of `width` bytes and returns them, or NULL. */
static inline const uint8_t *cursor_take_array(struct cursor *in, uint64_t count, size_t width)
{
    if (G_UNLIKELY(!cursor_holds(in, count, width))) {
        in->overrun = true;
        in->offset = in->size;
        return NULL;
    }
    in->offset += count * width;
    return in->data + in->offset - count * width;
}

static inline const uint8_t *cursor_take(struct cursor *in, uint64_t bytes)
{
    return cursor_take_array(in, bytes, 1);
}

/* Steps over `bytes` and returns a cursor over them, or over as many as there are. */
static inline struct cursor cursor_slice(struct cursor *in, uint64_t bytes)
{
    size_t start = in->offset;
    cursor_take(in, bytes);
    return (struct cursor){ .data = in->data, .offset = start, .size = in->offset };
}

#define CURSOR_READER(name, type, convert)                    \
    static inline type cursor_##name(struct cursor *in)       \
    {                                                         \
        type value = 0;                                       \
        const uint8_t *bytes = cursor_take(in, sizeof value); \
        if (G_LIKELY(bytes))                                  \
            memcpy(&value, bytes, sizeof value);              \
        return convert(value);                                \
    }
CURSOR_READER(u8, uint8_t, )
CURSOR_READER(le16, uint16_t, le16toh)
CURSOR_READER(le32, uint32_t, le32toh)
CURSOR_READER(le64, uint64_t, le64toh)
CURSOR_READER(be16, uint16_t, be16toh)
CURSOR_READER(be32, uint32_t, be32toh)
CURSOR_READER(be64, uint64_t, be64toh)
#undef CURSOR_READER

/* Unsigned LEB128. More than ten bytes count as an overrun. */
static inline uint64_t cursor_varint(struct cursor *in)
{
    uint64_t value = 0;
    for (unsigned shift = 0; shift < 64; shift += 7) {
        uint8_t byte = cursor_u8(in);
        value |= (uint64_t)(byte & 0x7f) << shift;
        if (byte < 0x80)
            return value;
    }
    cursor_take(in, UINT64_MAX);
    return 0;
}

/* Sets an error that says where, and is false. `format` is a literal. */
#define CURSOR_FAIL(in, error, format, ...) \
    FAIL(error, format " (at byte %zu)", ##__VA_ARGS__, (in)->offset)

/* Fails with ERROR_TRUNCATED if a read has overrun. `what` is like "a class record". */
static inline bool cursor_check(const struct cursor *in, const char *what, GError **error)
{
    return !in->overrun ||
           FAIL_WITH(error, ERROR_TRUNCATED, "%s is cut short at byte %zu", what, in->size);
}
