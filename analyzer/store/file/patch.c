#include "analyzer/store/file/patch.h"

#include <unistd.h>

/* An appended patch is a series of records, each a page's number and its contents, and then an
 * ending: the count of records, the commit that they apply to, and this mark. */
static const char patch_mark[8] = "gcspatch";
enum { NUMBER_BYTES = 4, ENDING_COMMIT = 4, ENDING_MARK = 8, ENDING_BYTES = 16 };
enum { BUFFER_BYTES = 1 << 18 };

static bool flush(int fd, GByteArray *buffer, int64_t *offset)
{
    bool ok = file_write_at(fd, buffer->data, buffer->len, *offset);
    *offset += buffer->len;
    g_byte_array_set_size(buffer, 0);
    return ok;
}

bool patch_append(int fd, int64_t offset, GHashTable *pages, size_t page_bytes)
{
    g_autoptr(GByteArray) buffer = g_byte_array_new();
    uint8_t number[NUMBER_BYTES], ending[ENDING_BYTES];
    GHashTableIter each;
    void *key, *page;

    g_hash_table_iter_init(&each, pages);
    while (g_hash_table_iter_next(&each, &key, &page)) {
        store_be32(number, GPOINTER_TO_UINT(key));
        g_byte_array_append(g_byte_array_append(buffer, number, sizeof number), page, page_bytes);
        if (buffer->len >= BUFFER_BYTES && !flush(fd, buffer, &offset))
            return false;
    }
    store_be32(ending, g_hash_table_size(pages));
    memcpy(ending + ENDING_MARK, patch_mark, sizeof patch_mark);
    return file_read_at(fd, ending + ENDING_COMMIT, sizeof(uint32_t), HEADER_COMMIT) &&
           flush(fd, g_byte_array_append(buffer, ending, sizeof ending), &offset);
}

static void add_page(struct patch *patch, const uint8_t *number, int64_t record_offset)
{
    if (!patch->offsets)
        patch->offsets = g_hash_table_new(NULL, NULL);
    g_hash_table_insert(patch->offsets, GUINT_TO_POINTER(load_be32(number)),
                        GSIZE_TO_POINTER(record_offset + NUMBER_BYTES));
}

static void find_appended(struct patch *patch, const uint8_t *header, int64_t file_bytes,
                          size_t page_bytes)
{
    uint8_t number[NUMBER_BYTES], ending[ENDING_BYTES];
    int64_t end = file_bytes - ENDING_BYTES, record_bytes = NUMBER_BYTES + (int64_t)page_bytes;

    if (!file_read_at(patch->fd, ending, sizeof ending, end) ||
        memcmp(ending + ENDING_MARK, patch_mark, sizeof patch_mark) != 0 ||
        load_be32(ending + ENDING_COMMIT) != load_be32(header + HEADER_COMMIT))
        return;
    for (int64_t at = end - load_be32(ending) * record_bytes;
         at < end && file_read_at(patch->fd, number, sizeof number, at); at += record_bytes)
        add_page(patch, number, at);
}

/* SQLite's rollback journal is a series of segments, each a header that fills a sector and then
 * records. A record is a page's number, its old contents and a checksum. */
enum { JOURNAL_COUNT = 8, JOURNAL_NONCE = 12, JOURNAL_SECTOR = 20, JOURNAL_HEADER_BYTES = 28 };
static const uint8_t journal_mark[] = { 0xd9, 0xd5, 0x05, 0xf9, 0x20, 0xa1, 0x63, 0xd7 };

static bool is_whole_record(const uint8_t *record, size_t page_bytes, uint32_t nonce)
{
    enum { STRIDE = 200 };
    const uint8_t *page = record + NUMBER_BYTES;
    uint32_t sum = nonce;

    for (ptrdiff_t at = (ptrdiff_t)page_bytes - STRIDE; at > 0; at -= STRIDE)
        sum += page[at];
    return load_be32(record) != 0 && load_be32(page + page_bytes) == sum;
}

/* As in SQLite, the first header or record that is not whole ends the journal. */
static void read_journal(struct patch *patch, size_t page_bytes)
{
    size_t record_bytes = NUMBER_BYTES + page_bytes + sizeof(uint32_t);
    g_autofree uint8_t *record = g_malloc(record_bytes);
    uint8_t header[JOURNAL_HEADER_BYTES];

    for (int64_t at = 0; file_read_at(patch->fd, header, sizeof header, at) &&
                         memcmp(header, journal_mark, sizeof journal_mark) == 0;) {
        int64_t sector_bytes = MAX(load_be32(header + JOURNAL_SECTOR), sizeof header);
        at += sector_bytes;
        for (uint32_t left = load_be32(header + JOURNAL_COUNT); left > 0; left--) {
            if (!file_read_at(patch->fd, record, record_bytes, at) ||
                !is_whole_record(record, page_bytes, load_be32(header + JOURNAL_NONCE)))
                return;
            add_page(patch, record, at);
            at += (int64_t)record_bytes;
        }
        at = (at + sector_bytes - 1) / sector_bytes * sector_bytes;
    }
}

/* The journal of a writer that still runs is of no concern: while we hold LOCK_OF_PAGES, it has
 * overwritten nothing. */
static int open_journal(int fd)
{
    g_autofree char *path = file_has_writer(fd) ? NULL : file_current_path(fd);
    g_autofree char *journal = path ? g_strconcat(path, "-journal", NULL) : NULL;
    return journal ? open(journal, O_RDONLY | O_CLOEXEC | O_NONBLOCK) : -1;
}

struct patch patch_find(int fd, const uint8_t *header, int64_t file_bytes, size_t page_bytes)
{
    struct patch patch = { .fd = fd };

    find_appended(&patch, header, file_bytes, page_bytes);
    patch.fd = patch.offsets ? fcntl(fd, F_DUPFD_CLOEXEC, 0) : open_journal(fd);
    if (!patch.offsets && patch.fd >= 0)
        read_journal(&patch, page_bytes);
    return patch;
}

void patch_clear(struct patch *patch)
{
    if (patch->fd >= 0)
        close(patch->fd);
    g_clear_pointer(&patch->offsets, g_hash_table_unref);
}

bool patch_read_page(const struct patch *patch, int fd, uint32_t number, void *page, size_t size)
{
    void *offset =
        patch->offsets ? g_hash_table_lookup(patch->offsets, GUINT_TO_POINTER(number)) : NULL;
    return offset ? file_read_at(patch->fd, page, size, (int64_t)GPOINTER_TO_SIZE(offset))
                  : file_read_at(fd, page, size, (int64_t)(number - 1) * (int64_t)size);
}
