#include "analyzer/store/codec.h"

#include <string.h>
#include <zstd.h>

enum { CODING_DISTANCE, CODING_STEP };
#define HEADER_BYTES 2

struct workspace {
    ZSTD_CCtx *compressor;
    ZSTD_DCtx *decompressor;
    uint64_t values[CHUNK_ROWS], codes[CHUNK_ROWS];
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

static uint64_t all_ones(unsigned width)
{
    return UINT64_MAX >> (64 - 8 * width);
}

static void widen(const struct chunk_column *column, const void *from, uint64_t *restrict to,
                  size_t count)
{
    if (column->width == 8)
        memcpy(to, from, count * 8);
    for (size_t i = 0; column->width == 4 && i < count; i++)
        to[i] = ((const uint32_t *)from)[i];
    for (size_t i = 0; column->width == 2 && i < count; i++)
        to[i] = ((const uint16_t *)from)[i];
    for (size_t i = 0; column->width == 1 && i < count; i++)
        to[i] = ((const uint8_t *)from)[i];

    uint64_t null = all_ones(column->width);
    for (size_t i = 0; column->nullable && i < count; i++)
        to[i] = to[i] == null ? CHUNK_NULL : to[i];
}

static void narrow(const uint64_t *restrict from, void *to, unsigned width, size_t count)
{
    for (size_t i = 0; width == 4 && i < count; i++)
        ((uint32_t *)to)[i] = (uint32_t)from[i];
    for (size_t i = 0; width == 2 && i < count; i++)
        ((uint16_t *)to)[i] = (uint16_t)from[i];
    for (size_t i = 0; width == 1 && i < count; i++)
        ((uint8_t *)to)[i] = (uint8_t)from[i];
}

static struct chunk_shape shape_of(const uint64_t *values, unsigned count)
{
    struct chunk_shape shape = { count, INT64_MAX, INT64_MIN };
    for (size_t i = 0; i < count; i++) {
        shape.least = MIN(shape.least, (int64_t)values[i]);
        shape.greatest = MAX(shape.greatest, (int64_t)values[i]);
    }
    return shape;
}

/* Returns the number of planes that the codes need. */
static unsigned make_codes(const uint64_t *restrict values, uint64_t *restrict codes, size_t count,
                           uint64_t least, bool steps)
{
    uint64_t bits = 0;
    for (size_t i = 0; !steps && i < count; i++)
        codes[i] = values[i] - least;
    for (size_t i = 1; steps && i < count; i++)
        codes[i] = values[i] - values[i - 1];
    codes[0] = values[0] - least;
    for (size_t i = 0; steps && i < count; i++)
        codes[i] = codes[i] << 1 ^ -(codes[i] >> 63);
    for (size_t i = 0; i < count; i++)
        bits |= codes[i];
    return bits ? (71 - __builtin_clzll(bits)) / 8 : 0;
}

static void take_plane(const uint64_t *restrict codes, uint8_t *restrict plane, size_t count,
                       unsigned shift)
{
    for (size_t i = 0; i < count; i++)
        plane[i] = (uint8_t)(codes[i] >> shift);
}

static void put_plane(uint64_t *restrict codes, const uint8_t *restrict plane, size_t count,
                      unsigned shift)
{
    for (size_t i = 0; i < count; i++)
        codes[i] |= (uint64_t)plane[i] << shift;
}

size_t codec_encode(const struct chunk_column *column, const void *values,
                    struct chunk_shape *shape, uint8_t *data)
{
    struct workspace *space = thread_workspace();
    size_t count = shape->row_count;
    widen(column, values, space->values, count);
    *shape = shape_of(space->values, count);
    unsigned planes =
        make_codes(space->values, space->codes, count, (uint64_t)shape->least, column->delta);
    data[0] = column->delta ? CODING_STEP : CODING_DISTANCE;
    data[1] = (uint8_t)planes;
    if (planes == 0)
        return HEADER_BYTES;

    ZSTD_outBuffer out = { data, CODEC_MOST_BYTES, HEADER_BYTES };
    ZSTD_CCtx_setPledgedSrcSize(space->compressor, planes * count);
    for (unsigned plane = 0; plane < planes; plane++) {
        take_plane(space->codes, space->planes, count, 8 * plane);
        ZSTD_inBuffer in = { space->planes, count, 0 };
        size_t left = ZSTD_compressStream2(space->compressor, &out, &in,
                                           plane + 1 < planes ? ZSTD_e_flush : ZSTD_e_end);
        if (left != 0) /* the output always has room */
            g_error("cannot compress: %s", ZSTD_getErrorName(left));
    }
    return out.pos;
}

static bool fits_column(const struct chunk_column *column, const struct chunk_shape *shape)
{
    return column->width == 8 || (shape->least >= (column->nullable ? -1 : 0) &&
                                  shape->greatest <= (int64_t)all_ones(column->width));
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

    uint64_t *wide = width == 8 ? values : space->values;
    memset(wide, 0, count * 8);
    for (unsigned plane = 0; plane < planes; plane++)
        put_plane(wide, space->planes + plane * count, count, 8 * plane);

    uint64_t base = (uint64_t)shape->least;
    bool steps = data[0] == CODING_STEP;
    for (size_t i = 0; !steps && i < count; i++)
        wide[i] += base;
    for (size_t i = 0; steps && i < count; i++)
        wide[i] = base += wide[i] >> 1 ^ -(wide[i] & 1);

    /* The bounds lie outside the checksum, and searches rely on them. */
    struct chunk_shape found = shape_of(wide, count);
    narrow(wide, values, width, count);
    return found.least == shape->least && found.greatest == shape->greatest;
}
