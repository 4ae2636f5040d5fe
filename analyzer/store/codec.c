#include "analyzer/store/codec.h"

#include <string.h>
#include <zstd.h>

enum { CODING_DISTANCE, CODING_STEP };
#define HEADER_BYTES 2

struct workspace {
    ZSTD_CCtx *compressor;
    ZSTD_DCtx *decompressor;
    uint32_t low[CHUNK_ROWS], high[CHUNK_ROWS]; /* the halves of each code */
    uint8_t planes[CHUNK_ROWS * 8];
};

static void free_workspace(void *pointer)
{
    struct workspace *space = pointer;
    ZSTD_freeCCtx(space->compressor);
    ZSTD_freeDCtx(space->decompressor);
    g_free(space);
}

static struct workspace *thread_workspace(void)
{
    static GPrivate key = G_PRIVATE_INIT(free_workspace);
    struct workspace *space = g_private_get(&key);
    if (!space) {
        space = g_new(struct workspace, 1);
        space->compressor = ZSTD_createCCtx();
        space->decompressor = ZSTD_createDCtx();
        if (!space->compressor || !space->decompressor)
            g_error("out of memory");
        ZSTD_CCtx_setParameter(space->compressor, ZSTD_c_compressionLevel, 1);
        ZSTD_CCtx_setParameter(space->compressor, ZSTD_c_checksumFlag, 1);
        /* Short matches in a noisy plane cost time and save nothing. */
        ZSTD_CCtx_setParameter(space->compressor, ZSTD_c_minMatch, 7);
        ZSTD_CCtx_setParameter(space->compressor, ZSTD_c_hashLog, 10);
        g_private_set(&key, space);
    }
    return space;
}

/* Each function marked so is compiled once for every width, with no test left in its loops. */
#define PER_WIDTH static inline __attribute__((always_inline))
#define FOR_WIDTH(width, function, ...)        \
    ((width) == 8   ? function(8, __VA_ARGS__) \
     : (width) == 4 ? function(4, __VA_ARGS__) \
     : (width) == 2 ? function(2, __VA_ARGS__) \
                    : function(1, __VA_ARGS__))

static uint64_t all_ones(unsigned width)
{
    return UINT64_MAX >> (64 - 8 * width);
}

/* Adding `nullable` before widening turns all ones into 0, and so into CHUNK_NULL. */
PER_WIDTH uint64_t load(unsigned width, const void *values, size_t i, unsigned nullable)
{
    if (width == 8)
        return ((const uint64_t *)values)[i];
    uint32_t value = width == 4   ? ((const uint32_t *)values)[i] + nullable
                     : width == 2 ? (uint16_t)(((const uint16_t *)values)[i] + nullable)
                                  : (uint8_t)(((const uint8_t *)values)[i] + nullable);
    return (uint64_t)value - nullable;
}

PER_WIDTH void store(unsigned width, void *values, size_t i, uint64_t value)
{
    if (width == 8)
        ((uint64_t *)values)[i] = value;
    else if (width == 4)
        ((uint32_t *)values)[i] = (uint32_t)value;
    else if (width == 2)
        ((uint16_t *)values)[i] = (uint16_t)value;
    else
        ((uint8_t *)values)[i] = (uint8_t)value;
}

PER_WIDTH struct chunk_shape shape_of(unsigned width, const void *values, unsigned count,
                                      unsigned nullable)
{
    int64_t least = INT64_MAX, greatest = INT64_MIN;
    for (size_t i = 0; width == 8 && i < count; i++) {
        least = MIN(least, (int64_t)load(8, values, i, 0));
        greatest = MAX(greatest, (int64_t)load(8, values, i, 0));
    }
    if (width == 8)
        return (struct chunk_shape){ count, least, greatest };

    uint32_t low = UINT32_MAX, high = 0;
    for (size_t i = 0; i < count; i++) {
        uint32_t value = (uint32_t)(load(width, values, i, nullable) + nullable);
        low = MIN(low, value);
        high = MAX(high, value);
    }
    return (struct chunk_shape){ count, (int64_t)low - nullable, (int64_t)high - nullable };
}

static uint32_t zigzag32(uint32_t step)
{
    return step << 1 ^ -(step >> 31);
}

/* Returns all the codes' bits together. Values that lie close, as most do, need only 32-bit
 * arithmetic, of which every processor does twice as much at a time. */
PER_WIDTH uint64_t make_codes(unsigned width, const struct chunk_column *column,
                              const void *restrict values, const struct chunk_shape *shape,
                              struct workspace *restrict space)
{
    size_t count = shape->row_count;
    unsigned nullable = column->nullable;
    uint64_t base = (uint64_t)shape->least, range = (uint64_t)shape->greatest - base;
    if (range <= INT32_MAX && !column->delta) {
        for (size_t i = 0; i < count; i++)
            space->low[i] = (uint32_t)load(width, values, i, nullable) - (uint32_t)base;
        return range;
    }
    if (range <= INT32_MAX) {
        uint32_t bits = space->low[0] =
            zigzag32((uint32_t)(load(width, values, 0, nullable) - base));
        for (size_t i = 1; i < count; i++)
            bits |= space->low[i] = zigzag32((uint32_t)load(width, values, i, nullable) -
                                             (uint32_t)load(width, values, i - 1, nullable));
        return bits;
    }

    uint64_t bits = 0;
    for (size_t i = 0; i < count; i++) {
        uint64_t code = load(width, values, i, nullable) - base;
        if (column->delta) {
            base += code;
            code = code << 1 ^ -(code >> 63);
        }
        space->low[i] = (uint32_t)code;
        space->high[i] = (uint32_t)(code >> 32);
        bits |= code;
    }
    return bits;
}

static void take_plane(const uint32_t *restrict half, uint8_t *restrict plane, size_t count,
                       unsigned shift)
{
    for (size_t i = 0; i < count; i++)
        plane[i] = (uint8_t)(half[i] >> shift);
}

size_t codec_encode(const struct chunk_column *column, const void *values,
                    struct chunk_shape *shape, uint8_t *data)
{
    struct workspace *space = thread_workspace();
    size_t count = shape->row_count;
    unsigned width = column->width;
    bool constant = memcmp(values, (const uint8_t *)values + width, (count - 1) * width) == 0;
    *shape = FOR_WIDTH(width, shape_of, values, constant ? 1 : count, column->nullable);
    shape->row_count = count;
    uint64_t bits = constant ? 0 : FOR_WIDTH(width, make_codes, column, values, shape, space);
    unsigned planes = bits ? (71 - __builtin_clzll(bits)) / 8 : 0;
    data[0] = column->delta ? CODING_STEP : CODING_DISTANCE;
    data[1] = (uint8_t)planes;
    if (planes == 0)
        return HEADER_BYTES;

    ZSTD_outBuffer out = { data, CODEC_MOST_BYTES, HEADER_BYTES };
    ZSTD_CCtx_setPledgedSrcSize(space->compressor, planes * count);
    for (unsigned plane = 0; plane < planes; plane++) {
        take_plane(plane < 4 ? space->low : space->high, space->planes, count, plane % 4 * 8);
        ZSTD_inBuffer in = { space->planes, count, 0 };
        size_t left = ZSTD_compressStream2(space->compressor, &out, &in,
                                           plane + 1 < planes ? ZSTD_e_flush : ZSTD_e_end);
        if (left != 0) /* the output always has room */
            g_error("cannot compress: %s", ZSTD_getErrorName(left));
    }
    return out.pos;
}

/* Joins four planes from `first` on, of which those past the chunk's own are zero. */
static void join_planes(const uint8_t *planes, unsigned first, unsigned plane_count, size_t count,
                        uint32_t *restrict half)
{
    static const uint8_t zeros[CHUNK_ROWS];
    const uint8_t *from[4];
    for (unsigned i = 0; i < 4; i++)
        from[i] = first + i < plane_count ? planes + (first + i) * count : zeros;
    for (size_t i = 0; i < count; i++)
        half[i] = from[0][i] | from[1][i] << 8 | from[2][i] << 16 | (uint32_t)from[3][i] << 24;
}

/* Both return whether the values have the shape's bounds, which lie outside the checksum and on
 * which searches rely. */
PER_WIDTH bool restore_close(unsigned width, uint32_t *restrict codes, bool steps,
                             const struct chunk_shape *shape, void *restrict values)
{
    size_t count = shape->row_count;
    uint32_t distance = 0;
    for (size_t i = 0; steps && i < count; i++)
        codes[i] = codes[i] >> 1 ^ -(codes[i] & 1);
    for (size_t i = 0; steps && i < count; i++)
        codes[i] = distance += codes[i];

    int32_t least = INT32_MAX, greatest = INT32_MIN;
    for (size_t i = 0; i < count; i++) {
        least = MIN(least, (int32_t)codes[i]);
        greatest = MAX(greatest, (int32_t)codes[i]);
    }
    for (size_t i = 0; i < count; i++)
        store(width, values, i, (uint64_t)shape->least + codes[i]);
    return least == 0 && greatest == shape->greatest - shape->least;
}

PER_WIDTH bool restore_far(unsigned width, const struct workspace *space, bool steps,
                           const struct chunk_shape *shape, void *values)
{
    uint64_t value = (uint64_t)shape->least;
    int64_t least = INT64_MAX, greatest = INT64_MIN;
    for (size_t i = 0; i < shape->row_count; i++) {
        uint64_t code = (uint64_t)space->high[i] << 32 | space->low[i];
        value = steps ? value + (code >> 1 ^ -(code & 1)) : (uint64_t)shape->least + code;
        least = MIN(least, (int64_t)value);
        greatest = MAX(greatest, (int64_t)value);
        store(width, values, i, value);
    }
    return least == shape->least && greatest == shape->greatest;
}

static bool fits_column(const struct chunk_column *column, const struct chunk_shape *shape)
{
    return shape->least <= shape->greatest &&
           (column->width == 8 || (shape->least >= (column->nullable ? -1 : 0) &&
                                   shape->greatest <= (int64_t)all_ones(column->width)));
}

bool codec_decode(const struct chunk_column *column, const struct chunk_shape *shape,
                  const uint8_t *data, size_t size, void *values, unsigned width)
{
    struct workspace *space = thread_workspace();
    size_t count = shape->row_count;
    if (size < HEADER_BYTES || data[0] > CODING_STEP || data[1] > 8 || !fits_column(column, shape))
        return false;
    unsigned planes = data[1];
    if (ZSTD_decompressDCtx(space->decompressor, space->planes, planes * count, data + HEADER_BYTES,
                            size - HEADER_BYTES) != planes * count)
        return false;

    bool steps = data[0] == CODING_STEP;
    join_planes(space->planes, 0, planes, count, space->low);
    if ((uint64_t)shape->greatest - (uint64_t)shape->least <= INT32_MAX)
        return planes <= 4 && FOR_WIDTH(width, restore_close, space->low, steps, shape, values);
    join_planes(space->planes, 4, planes, count, space->high);
    return FOR_WIDTH(width, restore_far, space, steps, shape, values);
}
