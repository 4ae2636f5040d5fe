#include "analyzer/import/input.h"

#include <errno.h>
#include <fcntl.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <unistd.h>
#include <zlib.h>

#include "analyzer/base/progress.h"
#include "analyzer/import/folder.h"
#include "analyzer/import/gzip_index.h"

#define UNPACK_BYTES (1 << 20)

struct input_source {
    int fd;
    gzFile stream; /* reads plain data too */
    struct stat status;
    char *real_path; /* from malloc */
    bool named, mapped;
    int unpacked_fd;
    struct gzip_index *index; /* once a gzipped file that has a name is loaded */
    uint8_t head[INPUT_HEAD_BYTES];
};

/* Returns the number of bytes, or -1. */
static int read_stream(struct input *input, void *buffer, unsigned size, GError **error)
{
    int count = gzread(input->source->stream, buffer, size), code = Z_OK;
    const char *message = gzerror(input->source->stream, &code);
    if (code == Z_OK || code == Z_BUF_ERROR) {
        input->truncated |= code == Z_BUF_ERROR;
        return MAX(count, 0);
    }
    const char *cause = strstr(message, ": "); /* after zlib's name for the file */
    FAIL(error, code == Z_ERRNO ? "cannot read %s: %s" : "%s is a damaged gzip file: %s",
         input->name, cause ? cause + 2 : message);
    return -1;
}

static bool read_head(struct input *input, const char *path, GError **error)
{
    struct input_source *source = input->source;
    if (!source->named && isatty(STDIN_FILENO))
        return FAIL(error, "standard input is a terminal; name a file, or pipe one in");
    if (source->named && g_file_test(path, G_FILE_TEST_IS_DIR)) {
        source->named = false; /* it is read as a pipe is, and so never cached */
        if ((source->fd = folder_join_chunks(path, error)) < 0)
            return false;
    } else {
        source->fd = source->named ? open(path, O_RDONLY | O_CLOEXEC)
                                   : fcntl(STDIN_FILENO, F_DUPFD_CLOEXEC, 0);
    }
    if (source->fd < 0 || fstat(source->fd, &source->status) != 0 ||
        !(source->stream = gzdopen(source->fd, "rb")))
        return FAIL(error, "cannot open %s: %s", input->name, g_strerror(errno));

    source->real_path = input_status(input) ? realpath(path, NULL) : NULL;
    gzbuffer(source->stream, 1 << 16);
    int count = read_stream(input, source->head, sizeof source->head, error);
    if (count < 0)
        return false;
    input->data = source->head;
    input->size = count;
    if (count == 0 && g_str_has_suffix(input->name, ".jfr"))
        return FAIL(error,
                    "%s is empty: a JVM fills it only when the recording ends well. If the JVM "
                    "runs or was killed, name its repository, a folder such as /tmp/DATE_PID",
                    input->name);
    return count > 0 || FAIL(error, "%s is %s", input->name,
                             input->truncated ? "a gzip file that is cut short" : "empty");
}

struct input *input_open(const char *path, GError **error)
{
    g_autoptr(Input) input = g_new0(struct input, 1);
    input->source = g_new0(struct input_source, 1);
    input->source->fd = input->source->unpacked_fd = -1;
    input->source->named = strcmp(path, "-") != 0;
    input->name = g_strdup(input->source->named ? path : "standard input");
    return read_head(input, path, error) ? g_steal_pointer(&input) : NULL;
}

const struct stat *input_status(const struct input *input)
{
    const struct input_source *source = input->source;
    return source && source->named && S_ISREG(source->status.st_mode) ? &source->status : NULL;
}

const char *input_real_path(const struct input *input)
{
    return input->source ? input->source->real_path : NULL;
}

bool input_is_plain(const struct input *input)
{
    return input_status(input) && gzdirect(input->source->stream);
}

bool input_has_changed(const struct input *input)
{
    const struct stat *before = input_status(input);
    struct stat now;
    return before && (fstat(input->source->fd, &now) != 0 || now.st_size != before->st_size ||
                      now.st_mtim.tv_sec != before->st_mtim.tv_sec ||
                      now.st_mtim.tv_nsec != before->st_mtim.tv_nsec);
}

bool input_has_grown(const struct input *input)
{
    const struct stat *before = input_status(input);
    struct stat now;
    return before && fstat(input->source->fd, &now) == 0 && now.st_size >= before->st_size;
}

static bool write_all(int fd, const uint8_t *data, size_t size)
{
    for (ssize_t written; size > 0; data += written, size -= written)
        if ((written = write(fd, data, size)) < 0)
            return false;
    return true;
}

bool input_copy_to(struct input *input, int fd, const char *folder, GError **error)
{
    g_autofree uint8_t *buffer = g_malloc(UNPACK_BYTES);
    int count = (int)input->size;
    memcpy(buffer, input->data, count);

    progress_begin("Unpacking", input_status(input) ? input_status(input)->st_size : 0);
    for (; count > 0; count = read_stream(input, buffer, UNPACK_BYTES, error)) {
        if (!write_all(fd, buffer, count))
            return FAIL(error, "cannot unpack %s into %s: %s", input->name, folder,
                        g_strerror(errno));
        progress_update(MAX(gzoffset(input->source->stream), 0));
    }
    progress_end();
    return count == 0;
}

static bool map_file(struct input *input, int fd, GError **error)
{
    off_t size = lseek(fd, 0, SEEK_END);
    void *data = size > 0 ? mmap(NULL, size, PROT_READ, MAP_PRIVATE, fd, 0) : MAP_FAILED;
    if (data == MAP_FAILED)
        return FAIL(error, "cannot map %s: %s", input->name, g_strerror(errno));
    input->data = data;
    input->size = size;
    return input->source->mapped = true;
}

static bool unpack_with_index(struct input *input, GError **error)
{
    struct input_source *source = input->source;
    progress_begin("Unpacking", source->status.st_size);
    source->index =
        gzip_index_build(source->fd, input->name, source->unpacked_fd, g_get_tmp_dir(), error);
    progress_end();
    input->truncated = source->index && gzip_index_facts(source->index)->truncated;
    return source->index;
}

bool input_is_loaded(const struct input *input)
{
    return !input->source || input->source->mapped;
}

int input_gzip_fd(const struct input *input)
{
    return input_status(input) && !input_is_plain(input) ? input->source->fd : -1;
}

struct gzip_index *input_gzip_index(const struct input *input)
{
    return input->source ? input->source->index : NULL;
}

bool input_load(struct input *input, GError **error)
{
    struct input_source *source = input->source;
    if (input_is_plain(input))
        return map_file(input, source->fd, error);

    g_autofree char *path = NULL;
    source->unpacked_fd = g_file_open_tmp("gcscope-XXXXXX", &path, error);
    if (source->unpacked_fd < 0)
        return false;
    unlink(path);
    return (input_status(input)
                ? unpack_with_index(input, error)
                : input_copy_to(input, source->unpacked_fd, g_get_tmp_dir(), error)) &&
           map_file(input, source->unpacked_fd, error);
}

void input_release(const struct input *input, size_t offset, size_t size)
{
    if (!input->source || !input->source->mapped || offset >= input->size)
        return;
    size_t page = sysconf(_SC_PAGESIZE), start = offset / page * page;
    size_t end = (offset + MIN(size, input->size - offset)) / page * page;
    madvise((uint8_t *)input->data + start, end - start, MADV_DONTNEED);
}

void input_close(struct input *input)
{
    if (!input)
        return;
    struct input_source *source = input->source;
    input_close(input->next);
    if (source->mapped)
        munmap((void *)input->data, input->size);
    if (source->stream)
        gzclose(source->stream);
    else if (source->fd >= 0)
        close(source->fd);
    if (source->unpacked_fd >= 0)
        close(source->unpacked_fd);
    gzip_index_free(source->index);
    free(source->real_path);
    g_free(source);
    g_free(input->name);
    g_free(input);
}
