#include "tests/fuzz/fake_ring.h"

#include <sys/mman.h>
#include <unistd.h>

const struct ring_geometry fake_ring_geometry = { FAKE_RING_THREADS, RING_MIN_BYTES,
                                                  RING_ALIGNMENT };

static size_t file_bytes(void)
{
    return ring_data_offset(&fake_ring_geometry, RING_READERS, 0);
}

struct fake_ring fake_ring_open(void)
{
    struct fake_ring ring = { .fd = memfd_create(RING_FILE_NAME, MFD_ALLOW_SEALING) };
    g_assert_true(ftruncate(ring.fd, (off_t)file_bytes()) == 0 &&
                  fcntl(ring.fd, F_ADD_SEALS, F_SEAL_SHRINK) == 0);
    ring.file = mmap(NULL, file_bytes(), PROT_READ | PROT_WRITE, MAP_SHARED, ring.fd, 0);
    ring.header = (void *)ring.file;
    *ring.header = (struct ring_header){ .magic = RING_MAGIC,
                                         .version = RING_VERSION,
                                         .geometry = fake_ring_geometry,
                                         .threads_used = FAKE_RING_THREADS };

    /* Only a lock that another opening of the file holds is seen. */
    g_autofree char *path = g_strdup_printf("/proc/self/fd/%d", ring.fd);
    ring.program = open(path, O_RDWR);
    g_assert_true(ring_lock(ring.program, RING_PROGRAM_LOCK, F_WRLCK));
    return ring;
}

void fake_ring_end_program(const struct fake_ring *ring)
{
    close(ring->program);
}

void fake_ring_close(const struct fake_ring *ring)
{
    munmap(ring->file, file_bytes());
    close(ring->fd);
}

struct ring_cursor *fake_ring_cursor(const struct fake_ring *ring, unsigned thread)
{
    return (void *)(ring->file + ring_cursor_offset(&fake_ring_geometry, 0, thread));
}

void fake_ring_add(const struct fake_ring *ring, unsigned thread, struct cursor bytes)
{
    struct ring_cursor *cursor = fake_ring_cursor(ring, thread);
    uint8_t *records = ring->file + ring_data_offset(&fake_ring_geometry, 0, thread);
    memcpy(records + cursor->head % ring_size(&fake_ring_geometry, thread),
           bytes.data + bytes.offset, cursor_left(&bytes));
    cursor->head += cursor_left(&bytes);
}
