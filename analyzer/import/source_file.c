#include "analyzer/import/source_file.h"

#include <errno.h>
#include <unistd.h>
#include <xxhash.h>

#include "analyzer/base/parallel.h"
#include "analyzer/store/heap/copy.h"

/* Blocks are hashed side by side, and the digest is the hash of their hashes. Recordings store it,
 * so neither this size nor the hash function may change. */
#define BLOCK_BYTES (4u << 20)

#define NAME_IT "values are read from it, so name it with --dump FILE"

struct hashing {
    const struct input *input;
    uint64_t *hashes;
};

static bool hash_block(size_t index, void *context, GError **error G_GNUC_UNUSED)
{
    const struct hashing *hashing = context;
    size_t start = index * BLOCK_BYTES, size = MIN(BLOCK_BYTES, hashing->input->size - start);
    hashing->hashes[index] = GUINT64_TO_LE(XXH3_64bits(hashing->input->data + start, size));
    input_release(hashing->input, start, size);
    return true;
}

static uint64_t digest_of(const struct input *input)
{
    size_t count = (input->size + BLOCK_BYTES - 1) / BLOCK_BYTES;
    g_autofree uint64_t *hashes = g_new(uint64_t, count);
    parallel_for(count, hash_block, &(struct hashing){ input, hashes }, NULL);
    return XXH3_64bits(hashes, count * sizeof *hashes);
}

/* A number that changes whenever the file is written or replaced. It is 0 for a pipe. */
static uint64_t stamp_of(const struct input *input)
{
    const struct stat *status = input_status(input);
    if (!status)
        return 0;
    int64_t fields[] = { (int64_t)status->st_dev, (int64_t)status->st_ino, status->st_size,
                         status->st_mtim.tv_sec,  status->st_mtim.tv_nsec, status->st_ctim.tv_sec,
                         status->st_ctim.tv_nsec };
    return XXH3_64bits(fields, sizeof fields) | 1;
}

struct heap_file source_file_describe(const struct input *input)
{
    return (struct heap_file){
        .path = input_real_path(input),
        .bytes = input->size,
        .digest = digest_of(input),
        .stamp = stamp_of(input),
    };
}

static bool unpack_copy(struct heap *heap, int fd, GError **error)
{
    g_autofree uint8_t *block = g_malloc(BLOCK_BYTES);
    for (uint64_t offset = 0, size = heap_copy_size(heap); offset < size;) {
        size_t count = MIN(BLOCK_BYTES, size - offset);
        if (!heap_copy_read(heap, offset, count, block, error))
            return false;
        ssize_t written = write(fd, block, count);
        if (written < 0)
            return FAIL(error, "cannot unpack the values of %s into %s: %s", heap->store->name,
                        g_get_tmp_dir(), g_strerror(errno));
        offset += written;
    }
    return true;
}

/* The copy holds values, so its file loses its name before anything is written to it. */
static struct input *open_copy(struct heap *heap, GError **error)
{
    g_autofree char *name = NULL;
    int fd = g_file_open_tmp("gcscope-XXXXXX", &name, error);
    if (fd < 0)
        return NULL;
    unlink(name);
    g_autofree char *path = g_strdup_printf("/proc/self/fd/%d", fd);
    struct input *input = unpack_copy(heap, fd, error) ? input_open(path, error) : NULL;
    close(fd);
    if (input) {
        g_free(input->name);
        input->name = g_strdup(heap->store->name);
    }
    return input;
}

struct input *source_file_find(const struct heap_file *file, const char *path, GError **error)
{
    if (file->copied_in && !path)
        return open_copy(file->copied_in, error);
    if (file->bytes == 0)
        FAIL_WITH(error, ERROR_NOT_RECORDED,
                  "this snapshot does not record where its objects lie in a dump");
    else if (!path && !file->path)
        FAIL(error, "the dump was read from a pipe, so gcscope cannot find it again; " NAME_IT);
    /* A recording may come from anyone, so its path must not lead to a device or a pipe. */
    else if (!path && !g_file_test(file->path, G_FILE_TEST_IS_REGULAR))
        FAIL(error, "the dump is no longer at %s; " NAME_IT, file->path);
    else
        return input_open(path ? path : file->path, error);
    return NULL;
}

bool source_file_is_untouched(const struct heap_file *file, const struct input *input)
{
    return file->stamp && stamp_of(input) == file->stamp;
}

bool source_file_check(const struct heap_file *file, const struct input *input, bool is_known,
                       GError **error)
{
    return (input->size == file->bytes && (is_known || digest_of(input) == file->digest)) ||
           FAIL(error, "%s is not the dump that was imported: it has changed, or is another file",
                input->name);
}
