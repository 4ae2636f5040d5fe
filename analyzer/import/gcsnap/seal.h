/* Checks a snapshot against the checksum at its end. */
#pragma once

#include "analyzer/import/cursor.h"

/* The checksum of the start of a file. It follows the reader, while the bytes are still cached. */
struct running_checksum {
    size_t bytes;
    uint64_t sum;
};

void checksum_catch_up(struct running_checksum *checksum, const uint8_t *data, size_t end);

/* Reads the seal that follows SNAPSHOT_END, and fails if it is wrong. A seal that is cut short only
 * makes the cursor overrun. */
bool seal_read(struct cursor *in, struct running_checksum *checksum, GError **error);

/* For a file that could not be read to its end: fails if it has a seal which shows damage. */
bool seal_check_file(const struct cursor *in, struct running_checksum *checksum, GError **error);
