/* Makes the shared file. All of it is mapped at once, since the program may close the descriptor,
 * but without access until it is used, so that mlockall does not fill it. */
#include <string.h>
#include <sys/auxv.h>
#include <sys/mman.h>
#include <sys/resource.h>
#include <sys/stat.h>
#include <unistd.h>

#include "libgc/observe/ring.h"
#include "version.h"

enum { FIRST_FD = 100 }; /* clear of the numbers that shells and daemons assign by hand */

struct ring_file ring_file = { .fd = -1 };
const char *ring_library_version = GCSCOPE_VERSION;

static uint64_t file_bytes(const struct ring_geometry *geometry)
{
    return ring_data_offset(geometry, RING_READERS, 0);
}

static bool shrink(struct ring_geometry *geometry)
{
    if (geometry->definition_bytes > 4 * RING_ALIGNMENT)
        geometry->definition_bytes /= 2;
    if (geometry->threads > RING_LARGE_RINGS)
        geometry->threads /= 2;
    else
        geometry->ring_bytes /= 2;
    return geometry->ring_bytes >= RING_MIN_BYTES;
}

/* Takes the largest layout that the limits on file size and address space leave room for. */
static void *map_file(int fd, struct ring_geometry *geometry)
{
    struct rlimit file_limit = { 0 }, space_limit = { 0 };
    getrlimit(RLIMIT_FSIZE, &file_limit);
    getrlimit(RLIMIT_AS, &space_limit);
    do {
        uint64_t bytes = file_bytes(geometry);
        if (bytes > file_limit.rlim_cur || bytes > space_limit.rlim_cur / 16 ||
            ftruncate(fd, (off_t)bytes) != 0)
            continue;
        void *base = mmap(NULL, bytes, PROT_NONE, MAP_SHARED | MAP_NORESERVE, fd, 0);
        if (base == MAP_FAILED)
            continue;
        madvise(base, bytes, MADV_DONTDUMP);
        if (mprotect(base, ring_definitions_offset(geometry), PROT_READ | PROT_WRITE) == 0)
            return base;
        munmap(base, bytes);
    } while (shrink(geometry));
    return NULL;
}

static void fill_header(struct ring_header *header, struct ring_geometry geometry)
{
    const char *program = (const char *)getauxval(AT_EXECFN);

    header->magic = RING_MAGIC;
    header->version = RING_VERSION;
    header->geometry = geometry;
    strncpy(header->program, program ? basename(program) : "", sizeof header->program - 1);
    strncpy(header->library_version, ring_library_version, sizeof header->library_version - 1);
}

int descriptor_move_aside(int fd)
{
    int moved = fd < 0 ? -1 : fcntl(fd, F_DUPFD_CLOEXEC, FIRST_FD);

    if (moved < 0)
        return fd;
    close(fd);
    return moved;
}

static void create_file(struct ring_geometry geometry)
{
    DEFER_CANCELLATION();
    ring_file = (struct ring_file){ .fd = -1 };
    int fd = memfd_create(RING_FILE_NAME, MFD_CLOEXEC | MFD_ALLOW_SEALING);
    if (fd < 0)
        return;
    fd = descriptor_move_aside(fd);

    struct stat status = { 0 };
    struct ring_header *header = fstat(fd, &status) == 0 ? map_file(fd, &geometry) : NULL;
    if (header) {
        ring_lock(fd, RING_PROGRAM_LOCK, F_WRLCK);
        fill_header(header, geometry);
    } else if (ftruncate(fd, 0) != 0) {
        close(fd);
        return;
    }
    fcntl(fd, F_ADD_SEALS, F_SEAL_SHRINK | F_SEAL_GROW | F_SEAL_SEAL);
    ring_file = (struct ring_file){ header, geometry, fd, status.st_ino };
}

bool ring_open(void)
{
    static bool tried;
    if (!tried)
        create_file((struct ring_geometry){ RING_MAX_THREADS, RING_MAX_BYTES, 512 << 20 });
    tried = true;
    return ring_file.header;
}

bool ring_file_is_open(void)
{
    struct stat status;
    return fstat(ring_file.fd, &status) == 0 && status.st_ino == ring_file.inode &&
           (uint64_t)status.st_size == file_bytes(&ring_file.geometry);
}

void ring_replace_file(void)
{
    struct ring_file old = ring_file;
    if (!old.header)
        return;
    DEFER_CANCELLATION();
    if (ring_file_is_open())
        close(old.fd);
    create_file(old.geometry);
    if (ring_file.header) {
        ring_file.header->forked = true;
        definitions_inherit((char *)old.header + ring_definitions_offset(&old.geometry));
    }
    munmap(old.header, file_bytes(&old.geometry));
}
