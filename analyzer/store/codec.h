/* One chunk of a column, as bytes.
 *
 * Each value becomes its distance from the least value or, with deltas, its zigzag-coded step from
 * the one before. These are split into byte planes, lowest first and as many as the greatest needs,
 * and zstd compresses each plane as a block of its own. Planes need no branch to code, and keep
 * noisy low bytes away from the high ones, which are nearly constant.
 *
 *     u8 coding (0 distance, 1 step), u8 planes (0 to 8), one zstd frame with a checksum
 */
#pragma once

#include "analyzer/store/chunks.h"

#define CODEC_MOST_BYTES (CHUNK_ROWS * 8 + 4096)

struct chunk_shape {
    unsigned row_count;      /* 1 to CHUNK_ROWS */
    int64_t least, greatest; /* null counts as -1 */
};

/* Fills in the bounds and returns the size of `data`, which has room for CODEC_MOST_BYTES. */
size_t codec_encode(const struct chunk_column *column, const void *values,
                    struct chunk_shape *shape, uint8_t *data);

/* Returns false unless the data is intact, has that shape and fits the column. `width` is that of
 * `values`: the column's own, or 8. */
bool codec_decode(const struct chunk_column *column, const struct chunk_shape *shape,
                  const uint8_t *data, size_t size, void *values, unsigned width);
