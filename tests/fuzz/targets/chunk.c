/* One stored chunk: u8 column, u16 rows - 1, i64 least, i64 greatest, and its data. Unless the
 * column's byte says AS_STORED, the planes are compressed here, so that they pass the checksum. */
#include <zstd.h>

#include "analyzer/import/cursor.h"
#include "analyzer/store/codec.h"
#include "tests/fuzz/target.h"

enum { WIDTH_MASK = 3, DELTA = 4, NULLABLE = 8, AS_STORED = 16, CODEC_HEADER_BYTES = 2 };

static struct chunk_column column_of(unsigned flags)
{
    return (struct chunk_column){ .width = 1u << (flags & WIDTH_MASK),
                                  .delta = flags & DELTA,
                                  .nullable = flags & NULLABLE };
}

static void check_round_trip(const struct chunk_column *column, const void *values, unsigned count)
{
    static uint8_t data[CODEC_MOST_BYTES];
    struct chunk_shape shape = { .row_count = count };
    size_t size = codec_encode(column, values, &shape, data);
    g_autofree void *again = g_malloc_n(count, column->width);
    g_assert_true(codec_decode(column, &shape, data, size, again, column->width));
    g_assert_cmpmem(again, count * column->width, values, count * column->width);
}

/* Searches trust the bounds, and a reader may ask for either width. */
static bool check_decoding(const struct chunk_column *column, const struct chunk_shape *shape,
                           const uint8_t *data, size_t size)
{
    g_autofree int64_t *wide = g_new(int64_t, shape->row_count);
    g_autofree uint8_t *narrow = g_malloc_n(shape->row_count, column->width);
    bool ok = codec_decode(column, shape, data, size, wide, sizeof *wide);
    g_assert_true(codec_decode(column, shape, data, size, narrow, column->width) == ok);
    for (size_t i = 0; ok && i < shape->row_count; i++) {
        g_assert_true(wide[i] >= shape->least && wide[i] <= shape->greatest);
        g_assert_true(memcmp(&wide[i], narrow + i * column->width, column->width) == 0);
    }
    return ok;
}

static bool run(const uint8_t *data, size_t size)
{
    struct cursor in = cursor_over(data, size);
    unsigned flags = cursor_u8(&in);
    struct chunk_column column = column_of(flags);
    struct chunk_shape shape = { .row_count = cursor_le16(&in) % CHUNK_ROWS + 1 };
    shape.least = (int64_t)cursor_le64(&in);
    shape.greatest = (int64_t)cursor_le64(&in);
    size = cursor_left(&in);
    if (size < CODEC_HEADER_BYTES)
        return false;

    g_autofree uint8_t *rest = g_memdup2(data + in.offset, size);
    if (size >= column.width)
        check_round_trip(&column, rest, MIN(size / column.width, CHUNK_ROWS));
    if (flags & AS_STORED)
        return check_decoding(&column, &shape, rest, size);

    size_t room = ZSTD_compressBound(size);
    g_autofree uint8_t *packed = g_malloc(CODEC_HEADER_BYTES + room);
    memcpy(packed, rest, CODEC_HEADER_BYTES);
    size = ZSTD_compress(packed + CODEC_HEADER_BYTES, room, rest + CODEC_HEADER_BYTES,
                         size - CODEC_HEADER_BYTES, 1);
    return check_decoding(&column, &shape, packed, CODEC_HEADER_BYTES + size);
}

static void add_seeds(GPtrArray *seeds)
{
    static const uint64_t values[] = { 7, 0x0102, UINT64_MAX, 0x7000000000, 9, 9, 0x80000001, 0 };
    static uint8_t data[CODEC_MOST_BYTES];
    for (unsigned flags = 0; flags < 2 * AS_STORED; flags += 3) {
        struct chunk_column column = column_of(flags);
        struct chunk_shape shape = { .row_count = G_N_ELEMENTS(values) };
        size_t size = codec_encode(&column, values, &shape, data);
        uint8_t planes[sizeof values];
        if (!(flags & AS_STORED)) {
            size = ZSTD_decompress(planes, sizeof planes, data + CODEC_HEADER_BYTES,
                                   size - CODEC_HEADER_BYTES);
            memcpy(data + CODEC_HEADER_BYTES, planes, size);
            size += CODEC_HEADER_BYTES;
        }
        GByteArray *seed = g_byte_array_new();
        g_byte_array_append(seed, (uint8_t[]){ flags, shape.row_count - 1, 0 }, 3);
        g_byte_array_append(seed, (uint8_t *)(int64_t[]){ shape.least, shape.greatest }, 16);
        g_ptr_array_add(seeds, g_byte_array_append(seed, data, size));
    }
}

FUZZ_TARGET(chunk, .add_seeds = add_seeds, .run = run, .notices_cuts = true, .quick_rounds = 2000)
