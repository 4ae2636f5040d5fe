#include "libgc/observe/snapshot_output.h"

#include <errno.h>
#include <unistd.h>

#include "libgc/os/working_memory.h"

void output_begin(struct snapshot_output *out, int fd)
{
    *out = (struct snapshot_output){ .fd = fd };
    out->next = out->buffer = working_memory_map(OUTPUT_BUFFER_BYTES);
}

static void write_out(struct snapshot_output *out, const void *bytes, size_t count)
{
    for (size_t done = 0; done < count && !out->error;) {
        ssize_t written = write(out->fd, (const uint8_t *)bytes + done, count - done);
        if (written >= 0)
            done += written;
        else if (errno != EINTR)
            out->error = errno;
    }
}

/* The checksum takes whole words, so up to seven bytes stay in the buffer. */
void output_flush(struct snapshot_output *out)
{
    size_t words = (out->next - out->buffer) / sizeof(uint64_t);
    size_t rest = (out->next - out->buffer) % sizeof(uint64_t);

    out->checksum = snapshot_checksum(out->checksum, out->buffer, words);
    write_out(out, out->buffer, words * sizeof(uint64_t));
    memmove(out->buffer, out->next - rest, rest);
    out->next = out->buffer + rest;
}

void put_bytes(struct snapshot_output *out, const void *bytes, size_t count)
{
    for (size_t done = 0; done < count;) {
        if (out->next == out->buffer + OUTPUT_BUFFER_BYTES)
            output_flush(out);
        size_t step = min_size(count - done, out->buffer + OUTPUT_BUFFER_BYTES - out->next);
        memcpy(out->next, (const uint8_t *)bytes + done, step);
        out->next += step;
        done += step;
    }
}

void put_text(struct snapshot_output *out, const char *text)
{
    put_number(out, strlen(text));
    put_bytes(out, text, strlen(text));
}

int output_end(struct snapshot_output *out)
{
    while ((out->next - out->buffer) % sizeof(uint64_t) != 0)
        put_number(out, 0);
    output_flush(out);

    struct snapshot_seal seal = { .checksum = out->checksum };
    memcpy(seal.mark, SNAPSHOT_SEAL_MARK, sizeof seal.mark);
    write_out(out, &seal, sizeof seal);
    os_unmap(out->buffer, OUTPUT_BUFFER_BYTES);
    return out->error;
}
