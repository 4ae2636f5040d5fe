/* The buffer through which a snapshot is written. It uses no malloc, and keeps the checksum. */
#pragma once

#include <string.h>

#include "libgc/events/snapshot.h"
#include "libgc/os/os.h"

enum { OUTPUT_BUFFER_BYTES = 256 * 1024, LONGEST_NUMBER = 10 };

struct snapshot_output {
    int fd, error;
    uint8_t *buffer, *next;
    uint64_t checksum; /* of what has left the buffer */
};

void output_begin(struct snapshot_output *out, int fd);
/* Writes the rest and the seal, and frees the buffer. Returns 0 or an errno value. */
int output_end(struct snapshot_output *out);

void output_flush(struct snapshot_output *out);

static inline void put_number(struct snapshot_output *out, uint64_t number)
{
    if (UNLIKELY(out->buffer + OUTPUT_BUFFER_BYTES - out->next < LONGEST_NUMBER))
        output_flush(out);
    uint8_t *next = out->next;
    for (; number >= 0x80; number >>= 7)
        *next++ = number | 0x80;
    *next = number;
    out->next = next + 1;
}

void put_bytes(struct snapshot_output *out, const void *bytes, size_t count);
void put_text(struct snapshot_output *out, const char *text);

/* How many bytes put_number and put_text would write. */
static inline size_t number_bytes(uint64_t number)
{
    size_t bytes = 1;
    for (; number >= 0x80; number >>= 7)
        bytes++;
    return bytes;
}

static inline size_t text_bytes(const char *text)
{
    return number_bytes(strlen(text)) + strlen(text);
}
