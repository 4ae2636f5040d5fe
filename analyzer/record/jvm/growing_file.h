/* A file that a JVM is still writing, copied into memory as it grows. */
#pragma once

#include <glib.h>
#include <unistd.h>

/* Far more than a JVM writes to one file before it begins another. */
#define GROWING_FILE_MOST_BYTES (1u << 30)

struct growing_file {
    int fd; /* may be -1 */
    GByteArray *bytes;
};

static inline struct growing_file growing_file_new(int fd)
{
    return (struct growing_file){ fd, g_byte_array_new() };
}

static inline void growing_file_clear(struct growing_file *file)
{
    if (file->fd >= 0)
        close(file->fd);
    g_byte_array_unref(file->bytes);
}

/* Appends what has been written since the last call. */
static inline void growing_file_read(struct growing_file *file)
{
    guint8 block[1 << 16];

    for (ssize_t size; file->fd >= 0 && file->bytes->len < GROWING_FILE_MOST_BYTES &&
                       (size = read(file->fd, block, sizeof block)) > 0;)
        g_byte_array_append(file->bytes, block, (guint)size);
}
