#include "analyzer/store/file/writer.h"

#include <errno.h>
#include <sys/stat.h>
#include <unistd.h>

#include "analyzer/store/file/patch.h"
#include "analyzer/store/file/seal.h"
#include "analyzer/store/file/successor.h"

/* Most readers leave soon. They get this long, and about as long again as a copy would take. */
#define PATIENCE_US 100000
#define COPIED_BYTES_PER_US 1000
#define RETRY_COPY_US (2 * G_USEC_PER_SEC)

struct file_writer {
    int fd;
    size_t page_bytes;
    int64_t size;            /* as SQLite sees it */
    int64_t published_bytes; /* as readers see it */
    int64_t stored_bytes;    /* the file's real length, without a patch */
    GHashTable *waiting;     /* new contents for published pages, by page number */
    uint8_t *scratch;        /* one page */
    bool must_keep_patch;    /* the file is whole only with the patch at its end */

    int64_t copy_at_us; /* when to stop waiting for readers; 0 unless publishing is behind */
    struct successor *successor;
};

struct file_writer *file_writer_new(int fd, size_t page_bytes)
{
    struct file_writer *writer = g_new(struct file_writer, 1);
    *writer = (struct file_writer){
        .fd = fd,
        .page_bytes = page_bytes,
        .waiting = g_hash_table_new_full(NULL, NULL, NULL, g_free),
        .scratch = g_malloc(page_bytes),
    };
    /* Readers stay out until there is a first commit. */
    file_try_lock(fd, LOCK_OF_WRITER, F_WRLCK);
    file_try_lock(fd, LOCK_OF_PAGES, F_WRLCK);
    return writer;
}

static bool cut_to(struct file_writer *writer, int64_t bytes)
{
    writer->stored_bytes = bytes;
    return ftruncate(writer->fd, bytes) == 0;
}

void file_writer_unlock(const struct file_writer *writer)
{
    file_try_lock(writer->fd, LOCK_OF_PAGES, F_UNLCK);
    file_try_lock(writer->fd, LOCK_OF_WRITER, F_UNLCK);
}

/* A forked child may still have the descriptor, so closing alone would not end the locks. */
static void close_file(const struct file_writer *writer)
{
    file_writer_unlock(writer);
    close(writer->fd);
}

void file_writer_free(struct file_writer *writer)
{
    g_clear_pointer(&writer->successor, successor_cancel);
    if (!writer->must_keep_patch)
        cut_to(writer, writer->published_bytes);
    close_file(writer);
    g_hash_table_unref(writer->waiting);
    g_free(writer->scratch);
    g_free(writer);
}

int64_t file_writer_size(const struct file_writer *writer)
{
    return writer->size;
}

static uint32_t page_at(const struct file_writer *writer, int64_t offset)
{
    return (size_t)offset / writer->page_bytes + 1;
}

bool file_writer_read(struct file_writer *writer, void *data, size_t size, int64_t offset)
{
    const uint8_t *page =
        g_hash_table_lookup(writer->waiting, GUINT_TO_POINTER(page_at(writer, offset)));
    if (page)
        memcpy(data, page + (size_t)offset % writer->page_bytes, size);
    return page || file_read_at(writer->fd, data, size, offset);
}

bool file_writer_write(struct file_writer *writer, const void *page, size_t size, int64_t offset)
{
    g_assert(size == writer->page_bytes);
    uint32_t number = page_at(writer, offset);
    int64_t end = offset + (int64_t)size;

    if (writer->must_keep_patch) {
        errno = EIO;
        return false;
    }
    seal_page(memcpy(writer->scratch, page, size), size, number);
    if (offset < writer->published_bytes)
        g_hash_table_insert(writer->waiting, GUINT_TO_POINTER(number),
                            g_memdup2(writer->scratch, size));
    else if (!file_write_at(writer->fd, writer->scratch, size, offset))
        return false;
    writer->size = MAX(writer->size, end);
    writer->stored_bytes = MAX(writer->stored_bytes, end);
    return true;
}

void file_writer_truncate(struct file_writer *writer, int64_t size)
{
    writer->size = MIN(writer->size, size);
}

static bool append_patch(struct file_writer *writer)
{
    writer->must_keep_patch =
        patch_append(writer->fd, writer->stored_bytes, writer->waiting, writer->page_bytes);
    return writer->must_keep_patch;
}

/* Page 1 comes last, because its new commit number ends the patch's validity. */
static bool overwrite_pages(const struct file_writer *writer)
{
    size_t size = writer->page_bytes;
    GHashTableIter each;
    void *number, *page;

    g_hash_table_iter_init(&each, writer->waiting);
    while (g_hash_table_iter_next(&each, &number, &page)) {
        int64_t offset = (int64_t)((GPOINTER_TO_SIZE(number) - 1) * size);
        if (offset > 0 && !file_write_at(writer->fd, page, size, offset))
            return false;
    }
    page = g_hash_table_lookup(writer->waiting, GUINT_TO_POINTER(1));
    return !page || file_write_at(writer->fd, page, size, 0);
}

/* The caller has taken LOCK_OF_PAGES. A full disk stops this before any page is overwritten. */
static bool publish_and_unlock(struct file_writer *writer)
{
    g_clear_pointer(&writer->successor, successor_cancel);
    writer->copy_at_us = 0;
    bool ok = g_hash_table_size(writer->waiting) == 0 ||
              (append_patch(writer) && overwrite_pages(writer));
    if (ok) {
        g_hash_table_remove_all(writer->waiting);
        writer->must_keep_patch = false;
        writer->published_bytes = writer->size;
        ok = cut_to(writer, writer->size);
    }
    int cause = errno;
    file_try_lock(writer->fd, LOCK_OF_PAGES, F_UNLCK);
    errno = cause;
    return ok;
}

static bool move_to_successor(struct file_writer *writer)
{
    int fd = writer->successor
                 ? successor_take_over(g_steal_pointer(&writer->successor), writer->stored_bytes)
                 : -1;
    if (fd < 0)
        return false;
    close_file(writer);
    writer->fd = fd;
    return true;
}

bool file_writer_publish(struct file_writer *writer)
{
    int64_t now_us = g_get_monotonic_time();

    if (g_hash_table_size(writer->waiting) == 0 && writer->size == writer->published_bytes)
        return true;
    if (file_try_lock(writer->fd, LOCK_OF_PAGES, F_WRLCK))
        return publish_and_unlock(writer);
    if (!writer->copy_at_us) {
        writer->copy_at_us = now_us + PATIENCE_US + writer->published_bytes / COPIED_BYTES_PER_US;
    } else if (writer->successor) {
        if (successor_is_ready(writer->successor) && move_to_successor(writer))
            return publish_and_unlock(writer);
    } else if (now_us >= writer->copy_at_us) {
        writer->successor = successor_begin(writer->fd, writer->published_bytes);
        writer->copy_at_us = now_us + RETRY_COPY_US;
    }
    return true;
}

bool file_writer_is_behind(const struct file_writer *writer)
{
    return writer->copy_at_us != 0;
}

/* If no copy can be made, the patch stays in the file for good. gcscope then reads the whole
 * recording, and stock sqlite3 reads it as it was when the reader came. */
bool file_writer_publish_last(struct file_writer *writer)
{
    if (!file_writer_publish(writer))
        return false;
    if (!file_writer_is_behind(writer))
        return true;
    if (!writer->successor)
        writer->successor = successor_begin(writer->fd, writer->published_bytes);
    return move_to_successor(writer) ? publish_and_unlock(writer) : append_patch(writer);
}

char *file_writer_path(const struct file_writer *writer)
{
    return file_current_path(writer->fd);
}

bool file_writer_is_at(const struct file_writer *writer, const char *path)
{
    return file_is_at(writer->fd, path);
}

bool file_writer_is_deleted(const struct file_writer *writer)
{
    struct stat status;
    return fstat(writer->fd, &status) == 0 && status.st_nlink == 0;
}
