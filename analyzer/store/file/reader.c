#include "analyzer/store/file/reader.h"

#include <errno.h>
#include <stdatomic.h>
#include <sys/stat.h>
#include <unistd.h>

#include "analyzer/store/file/patch.h"
#include "analyzer/store/file/seal.h"

#define LOCK_PATIENCE_US (30 * G_USEC_PER_SEC)

struct file_reader {
    char *name;
    int fd;
    int64_t size;
    size_t page_bytes;
    struct patch patch;
    bool is_sealed;
    _Atomic(GError *) failure;
};

static bool fail_to_read(const struct file_reader *reader, GError **error)
{
    if (errno == ENODATA)
        return FAIL_WITH(error, ERROR_DAMAGED, "%s is damaged or cut short", reader->name);
    return FAIL(error, "cannot read %s: %s", reader->name, g_strerror(errno));
}

static bool fail_for_seal(const struct file_reader *reader, uint32_t number, GError **error)
{
    return FAIL_WITH(error, ERROR_DAMAGED, "%s is damaged: page %u does not match its checksum",
                     reader->name, number);
}

/* A writer keeps readers out only for the moment in which it overwrites pages. */
static bool lock_pages(const struct file_reader *reader, GError **error)
{
    int64_t deadline_us = g_get_monotonic_time() + LOCK_PATIENCE_US;

    while (!file_try_lock(reader->fd, LOCK_OF_PAGES, F_RDLCK)) {
        if (g_get_monotonic_time() > deadline_us)
            return FAIL(error, "%s stays locked by a program that is writing it", reader->name);
        g_usleep(500);
    }
    return true;
}

/* Someone may have switched the file to a write-ahead log, which we do not read. */
static bool check_for_log(const struct file_reader *reader, const uint8_t *header, GError **error)
{
    enum { HEADER_READ_VERSION = 19, WITH_LOG = 2 };
    g_autofree char *path =
        header[HEADER_READ_VERSION] == WITH_LOG ? file_current_path(reader->fd) : NULL;
    g_autofree char *log = path ? g_strconcat(path, "-wal", NULL) : NULL;
    struct stat status;

    return !log || stat(log, &status) != 0 || status.st_size == 0 ||
           FAIL(error,
                "another program has left changes to %s in a -wal file; close it, or run "
                "PRAGMA journal_mode = DELETE in sqlite3",
                reader->name);
}

static bool read_header(struct file_reader *reader, GError **error)
{
    uint8_t header[HEADER_BYTES];
    struct stat status;

    if (fstat(reader->fd, &status) != 0 || !file_read_at(reader->fd, header, sizeof header, 0))
        return fail_to_read(reader, error);
    reader->size = status.st_size;
    /* Two big-endian bytes, in which 1 stands for 65,536. */
    reader->page_bytes = header[HEADER_PAGE_BYTES] << 8 | header[HEADER_PAGE_BYTES + 1] << 16;
    if (!is_page_size(reader->page_bytes))
        return FAIL_WITH(error, ERROR_DAMAGED, "%s is damaged: its header is wrong", reader->name);
    reader->patch = patch_find(reader->fd, header, reader->size, reader->page_bytes);
    return check_for_log(reader, header, error);
}

static bool read_page(const struct file_reader *reader, uint32_t number, uint8_t *page,
                      GError **error)
{
    if (!patch_read_page(&reader->patch, reader->fd, number, page, reader->page_bytes))
        return fail_to_read(reader, error);
    return !reader->is_sealed || seal_holds(page, reader->page_bytes, number) ||
           fail_for_seal(reader, number, error);
}

static bool read_first_page(struct file_reader *reader, GError **error)
{
    g_autofree uint8_t *page = g_malloc(reader->page_bytes);
    if (!read_page(reader, 1, page, error))
        return false;
    enum sealing sealing = sealing_of_file(page, reader->page_bytes);
    reader->is_sealed = sealing == SEALING_WHOLE;

    /* SQLite then notices that pages are missing, also if the last is there in part. */
    reader->size -= reader->size % (int64_t)reader->page_bytes;
    /* A journal holds the pages that its commit has cut off. */
    GHashTableIter each;
    void *number;
    if (reader->patch.offsets) {
        g_hash_table_iter_init(&each, reader->patch.offsets);
        while (g_hash_table_iter_next(&each, &number, NULL))
            reader->size =
                MAX(reader->size, (int64_t)(GPOINTER_TO_SIZE(number) * reader->page_bytes));
    }
    return sealing != SEALING_BROKEN || fail_for_seal(reader, 1, error);
}

struct file_reader *file_reader_open(const char *path, const char *name, GError **error)
{
    struct file_reader *reader = g_atomic_rc_box_new0(struct file_reader);

    reader->name = g_strdup(name);
    reader->patch.fd = -1;
    reader->fd = open(path, O_RDONLY | O_CLOEXEC);
    if (reader->fd < 0)
        fail_to_read(reader, error);
    else if (lock_pages(reader, error) && read_header(reader, error) &&
             read_first_page(reader, error))
        return reader;
    file_reader_unref(reader);
    return NULL;
}

struct file_reader *file_reader_ref(struct file_reader *reader)
{
    return g_atomic_rc_box_acquire(reader);
}

static void clear_reader(void *pointer)
{
    struct file_reader *reader = pointer;

    if (reader->fd >= 0)
        close(reader->fd);
    patch_clear(&reader->patch);
    if (reader->failure)
        g_error_free(reader->failure);
    g_free(reader->name);
}

void file_reader_unref(struct file_reader *reader)
{
    g_atomic_rc_box_release_full(reader, clear_reader);
}

int64_t file_reader_size(const struct file_reader *reader)
{
    return reader->size;
}

size_t file_reader_page_bytes(const struct file_reader *reader)
{
    return reader->page_bytes;
}

bool file_reader_read(struct file_reader *reader, void *data, size_t size, int64_t offset)
{
    size_t start = (size_t)offset % reader->page_bytes;
    uint32_t number = (size_t)offset / reader->page_bytes + 1;
    g_autofree uint8_t *whole = size < reader->page_bytes ? g_malloc(reader->page_bytes) : NULL;
    g_autoptr(GError) error = NULL;

    if (start + size > reader->page_bytes)
        FAIL_WITH(&error, ERROR_DAMAGED, "%s is damaged: its header is wrong", reader->name);
    else if (read_page(reader, number, whole ? whole : data, &error) && whole)
        memcpy(data, whole + start, size);
    if (error)
        file_reader_note_failure(reader, error);
    return !error;
}

bool file_reader_is_sealed_throughout(struct file_reader *reader)
{
    g_autofree uint8_t *page = g_malloc(reader->page_bytes);
    bool ok = reader->is_sealed;

    for (size_t number = 1; ok && number <= (size_t)reader->size / reader->page_bytes; number++)
        ok = read_page(reader, number, page, NULL);
    return ok;
}

void file_reader_note_failure(struct file_reader *reader, const GError *failure)
{
    GError *none = NULL, *copy = g_error_copy(failure);
    if (!atomic_compare_exchange_strong(&reader->failure, &none, copy))
        g_error_free(copy);
}

bool file_reader_check(const struct file_reader *reader, GError **error)
{
    const GError *failure = reader->failure;
    if (failure)
        g_propagate_error(error, g_error_copy(failure));
    return !failure;
}
