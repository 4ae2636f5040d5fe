/* The agent's end of the ring. It never waits for gcscope. */
#include <fcntl.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/syscall.h>
#include <unistd.h>

#include "tracer/node/agent/agent.h"

static struct node_ring *ring;
static uint64_t record_size; /* so far, of the one that is being written */
static bool record_fits;

int records_open(void)
{
    /* The C library of an old container may have no function for this call. */
    int fd = (int)syscall(SYS_memfd_create, "gcscope-node", MFD_CLOEXEC | MFD_ALLOW_SEALING);
    if (fd < 0)
        return -1;
    if (ftruncate(fd, sizeof *ring) == 0 && fcntl(fd, F_ADD_SEALS, F_SEAL_SHRINK) == 0) {
        ring = mmap(NULL, sizeof *ring, PROT_READ | PROT_WRITE, MAP_SHARED, fd, 0);
        if (ring != MAP_FAILED)
            return fd;
    }
    ring = NULL;
    close(fd);
    return -1;
}

void records_close(void)
{
    if (ring)
        munmap(ring, sizeof *ring);
    ring = NULL;
}

static void copy_in(uint64_t position, const void *bytes, size_t size)
{
    size_t offset = position % NODE_RING_BYTES;
    size_t first = size < NODE_RING_BYTES - offset ? size : NODE_RING_BYTES - offset;

    memcpy(ring->bytes + offset, bytes, first);
    memcpy(ring->bytes, (const char *)bytes + first, size - first);
}

static bool has_room(size_t size)
{
    return ring->written + record_size + size - ring->read <= NODE_RING_BYTES;
}

void record_begin(void)
{
    record_size = sizeof(struct node_record);
    record_fits = has_room(0);
}

void record_append(const void *bytes, size_t size)
{
    record_fits = record_fits && has_room(size);
    if (record_fits)
        copy_in(ring->written + record_size, bytes, size);
    record_size += size;
}

void record_end(enum node_record_kind kind, int64_t start_ns, int64_t end_ns)
{
    struct node_record header = { kind, (uint32_t)record_size, start_ns, end_ns };

    if (!record_fits) {
        ring->lost_records = ring->lost_records + 1;
        return;
    }
    copy_in(ring->written, &header, sizeof header);
    ring->written = ring->written + record_size;
}
