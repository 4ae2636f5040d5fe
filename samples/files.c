/* files FILE...: counts lines, like wc -l, to show two patterns for I/O.
 *
 * Buffers come from a pool in the pinned heap: the kernel writes into them while other objects
 * move, and they leave no holes in the young generations. A file is closed as soon as it is done
 * with; its finalizer is only the net under a path that forgets. */
#include <errno.h>
#include <fcntl.h>
#include <gcscope/gc.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

enum { BUFFER_BYTES = 64 << 10, POOL_SIZE = 4 };

struct file {
    int descriptor;
};

static const gcs_type *file_type;
static void *pool[POOL_SIZE];
static size_t pooled, buffers_made;

static void *checked(void *object)
{
    if (!object) {
        fputs("files: out of memory\n", stderr);
        exit(1);
    }
    return object;
}

static char *rent_buffer(void)
{
    if (pooled == 0) {
        buffers_made++;
        return checked(gcs_new_pinned(gcs_byte_type(), BUFFER_BYTES));
    }
    char *buffer = pool[--pooled];
    pool[pooled] = NULL;
    return buffer;
}

/* One that the pool has no room for is simply garbage. */
static void return_buffer(char *buffer)
{
    if (pooled < POOL_SIZE)
        pool[pooled++] = buffer;
}

static void file_finalize(void *object)
{
    const struct file *file = object;
    if (file->descriptor >= 0)
        close(file->descriptor);
}

/* Without the second step, a closed file would still outlive a collection to be finalized. */
static void file_dispose(struct file *file)
{
    file_finalize(file);
    gcs_suppress_finalizer(file);
}

static struct file *file_open(const char *path)
{
    struct file *file = checked(gcs_new(file_type));
    file->descriptor = open(path, O_RDONLY | O_CLOEXEC);
    if (file->descriptor >= 0)
        return file;
    int cause = errno;
    file_dispose(file);
    errno = cause;
    return NULL;
}

struct read_request {
    int descriptor;
    char *buffer;
    ssize_t result; /* bytes read, or minus errno */
};

static void *do_read(void *argument)
{
    struct read_request *request = argument;
    ssize_t count = read(request->descriptor, request->buffer, BUFFER_BYTES);
    request->result = count < 0 ? -errno : count;
    return NULL;
}

static ssize_t file_read(const struct file *file, char *buffer)
{
    struct read_request request = { .descriptor = file->descriptor, .buffer = buffer };
    gcs_blocking(do_read, &request);
    /* Or the file could be finalized, and so closed, in the middle of the read. */
    gcs_keep_alive(file);
    return request.result;
}

/* Returns the count, or minus errno. */
static long count_lines(const char *path)
{
    struct file *file = file_open(path);
    if (!file)
        return -errno;
    char *buffer = rent_buffer();
    long lines = 0;
    ssize_t count;
    while ((count = file_read(file, buffer)) > 0)
        for (ssize_t i = 0; i < count; i++)
            lines += buffer[i] == '\n';
    return_buffer(buffer);
    file_dispose(file);
    return count < 0 ? count : lines;
}

int main(int argc, char **argv)
{
    if (argc < 2) {
        fputs("usage: files FILE...\n", stderr);
        return 2;
    }
    if (gcs_init(NULL) != 0)
        return 1;
    file_type = gcs_define_type_from(&(gcs_type_spec){ .size = sizeof(gcs_type_spec),
                                                       .name = "file",
                                                       .object_size = sizeof(struct file),
                                                       .finalizer = file_finalize });
    gcs_add_root_range(pool, POOL_SIZE, "pool");

    int status = 0;
    for (int i = 1; i < argc; i++) {
        long lines = count_lines(argv[i]);
        if (lines >= 0) {
            printf("%ld %s\n", lines, argv[i]);
        } else {
            fprintf(stderr, "files: %s: %s\n", argv[i], strerror((int)-lines));
            status = 1;
        }
    }

    gcs_collect(2);
    gcs_wait_for_finalizers();
    gcs_stats stats;
    gcs_get_stats(&stats, sizeof stats);
    printf("buffers made: %zu; files left to the finalizer: %llu\n", buffers_made,
           (unsigned long long)stats.finalizers_run);
    return status;
}
