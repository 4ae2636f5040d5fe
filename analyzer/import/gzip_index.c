#include "analyzer/import/gzip_index.h"

#include <errno.h>
#include <string.h>
#include <sys/random.h>
#include <sys/stat.h>
#include <unistd.h>
#include <xxhash.h>
#include <zlib.h>
#include <zstd.h>

#include "analyzer/base/order.h"
#include "analyzer/base/progress.h"

#define SPAN_BYTES (512u << 10) /* at least, unless a member of the file ends first */
#define WINDOW_BYTES 32768
#define PACKED_BUFFER_BYTES (64u << 10)
#define UNPACKED_BUFFER_BYTES (256u << 10)
#define KEY_SAMPLES 64
#define KEY_SAMPLE_BYTES 1024

/* The bits of z_stream.data_type after inflate with Z_BLOCK. */
#define UNUSED_BITS 7
#define IN_LAST_BLOCK 64
#define AT_BLOCK_START 128

struct gzip_index_span {
    uint64_t start;        /* among the unpacked bytes */
    uint64_t packed_start; /* the first whole byte in the gzip file */
    uint64_t window_start; /* in `windows` */
    uint32_t window_size;  /* compressed; 0 at the start of a member */
    uint32_t leading_bits; /* that the span has in the byte before `packed_start` */
};

/* A saved index is this, the spans, the windows, and a hash of all those. */
struct index_head {
    struct gzip_facts facts;
    uint64_t span_count;
    uint8_t salt[16];
};

struct gzip_index {
    int fd;
    struct index_head head;
    uint8_t key[32];
    GArray *spans;
    GByteArray *windows;
    bool *is_unpacked; /* of each span */
};

void gzip_index_free(struct gzip_index *index)
{
    if (!index)
        return;
    g_array_unref(index->spans);
    g_byte_array_unref(index->windows);
    g_free(index->is_unpacked);
    g_free(index);
}

struct gzip_facts *gzip_index_facts(struct gzip_index *index)
{
    return &index->head.facts;
}

static struct gzip_index *index_new(int fd, const struct index_head *head)
{
    struct gzip_index *index = g_new(struct gzip_index, 1);
    *index =
        (struct gzip_index){ .fd = fd,
                             .head = *head,
                             .spans = g_array_new(false, false, sizeof(struct gzip_index_span)),
                             .windows = g_byte_array_new() };
    g_autoptr(GChecksum) sum = g_checksum_new(G_CHECKSUM_SHA256);
    g_checksum_update(sum, head->salt, sizeof head->salt);
    struct stat status = { 0 };
    fstat(fd, &status);
    for (int i = 0; i < KEY_SAMPLES; i++) {
        uint8_t sample[KEY_SAMPLE_BYTES];
        ssize_t size = pread(fd, sample, sizeof sample, status.st_size / KEY_SAMPLES * i);
        g_checksum_update(sum, sample, MAX(size, 0));
    }
    g_checksum_get_digest(sum, index->key, &(gsize){ sizeof index->key });
    return index;
}

/* Encrypts or decrypts. The key stream is SHA-512 of the key and each block's position. */
static void apply_key(const struct gzip_index *index, const struct gzip_index_span *span,
                      uint8_t *window)
{
    g_autoptr(GChecksum) sum = g_checksum_new(G_CHECKSUM_SHA512);
    uint8_t stream[64];
    for (size_t done = 0; done < span->window_size; done += sizeof stream) {
        uint64_t position = span->window_start + done;
        g_checksum_reset(sum);
        g_checksum_update(sum, index->key, sizeof index->key);
        g_checksum_update(sum, (const guchar *)&position, sizeof position);
        g_checksum_get_digest(sum, stream, &(gsize){ sizeof stream });
        for (size_t i = 0; i < MIN(sizeof stream, span->window_size - done); i++)
            window[done + i] ^= stream[i];
    }
}

/* One run of inflate, from the gzip file to the unpacked one. */
struct unpacking {
    z_stream stream;
    int fd, out_fd;
    uint64_t packed_end, end; /* how far each file has been read or written */
    int failure;              /* an errno of reading or writing */
    bool failed_to_write;
    uint8_t packed[PACKED_BUFFER_BYTES], unpacked[UNPACKED_BUFFER_BYTES];
};

static struct unpacking *unpacking_new(int fd, int out_fd, int window_bits)
{
    struct unpacking *job = g_new0(struct unpacking, 1);
    job->fd = fd;
    job->out_fd = out_fd;
    if (inflateInit2(&job->stream, window_bits) != Z_OK)
        g_error("failed to allocate memory for zlib");
    return job;
}

static void unpacking_free(struct unpacking *job)
{
    inflateEnd(&job->stream);
    g_free(job);
}

typedef struct unpacking Unpacking;
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Unpacking, unpacking_free)

static uint64_t packed_position(const struct unpacking *job)
{
    return job->packed_end - job->stream.avail_in;
}

/* Gives at most `most` more bytes. Returns zlib's code: Z_BUF_ERROR if the file has ended. */
static int unpack_some(struct unpacking *job, uint64_t most, int flush)
{
    z_stream *stream = &job->stream;
    if (stream->avail_in == 0) {
        ssize_t count = pread(job->fd, job->packed, sizeof job->packed, (off_t)job->packed_end);
        if (count < 0)
            return job->failure = errno, Z_ERRNO;
        stream->next_in = job->packed;
        job->packed_end += stream->avail_in = count;
    }
    stream->next_out = job->unpacked;
    stream->avail_out = MIN(most, sizeof job->unpacked);
    int code = inflate(stream, flush);
    for (const uint8_t *at = job->unpacked; at < stream->next_out;) {
        ssize_t count = pwrite(job->out_fd, at, stream->next_out - at, (off_t)job->end);
        if (count < 0) {
            job->failure = errno;
            job->failed_to_write = true;
            return Z_ERRNO;
        }
        at += count;
        job->end += count;
    }
    return code;
}

static void add_span(struct gzip_index *index, struct unpacking *job)
{
    uint8_t window[WINDOW_BYTES], packed[ZSTD_COMPRESSBOUND(WINDOW_BYTES)];
    unsigned size = 0;
    inflateGetDictionary(&job->stream, window, &size);
    size_t packed_size = size ? ZSTD_compress(packed, sizeof packed, window, size, 1) : 0;
    if (ZSTD_isError(packed_size) || packed_size > G_MAXUINT - index->windows->len)
        return; /* the span before this grows longer instead */
    struct gzip_index_span span = { job->end, packed_position(job), index->windows->len,
                                    packed_size, job->stream.data_type & UNUSED_BITS };
    apply_key(index, &span, packed);
    g_byte_array_append(index->windows, packed, packed_size);
    g_array_append_val(index->spans, span);
}

/* As gzip does, it ignores anything else that follows a member. */
static bool has_next_member(const struct unpacking *job)
{
    uint8_t mark[2];
    return pread(job->fd, mark, 2, (off_t)packed_position(job)) == 2 &&
           memcmp(mark, "\x1f\x8b", 2) == 0;
}

static int unpack_all(struct gzip_index *index, struct unpacking *job)
{
    uint64_t next_span = 0;
    for (;;) {
        int code = unpack_some(job, UINT64_MAX, Z_BLOCK);
        if (code == Z_STREAM_END && has_next_member(job)) {
            inflateReset(&job->stream);
            next_span = 0;
        } else if (code != Z_OK) {
            return code;
        } else if ((job->stream.data_type & (AT_BLOCK_START | IN_LAST_BLOCK)) == AT_BLOCK_START &&
                   job->end >= next_span) {
            add_span(index, job);
            next_span = job->end + SPAN_BYTES;
            progress_update(job->packed_end);
        }
    }
}

struct gzip_index *gzip_index_build(int fd, const char *name, int out_fd, const char *folder,
                                    GError **error)
{
    struct index_head head = { 0 };
    if (getentropy(head.salt, sizeof head.salt) != 0) {
        FAIL(error, "cannot unpack %s without random bytes: %s", name, g_strerror(errno));
        return NULL;
    }
    g_autoptr(GzipIndex) index = index_new(fd, &head);
    g_autoptr(Unpacking) job = unpacking_new(fd, out_fd, MAX_WBITS + 16);
    int code = unpack_all(index, job);
    index->head.facts = (struct gzip_facts){ .size = job->end, .truncated = code == Z_BUF_ERROR };
    index->head.span_count = index->spans->len;
    if (code == Z_STREAM_END || code == Z_BUF_ERROR)
        return g_steal_pointer(&index);
    if (job->failed_to_write)
        FAIL(error, "cannot unpack %s into %s: %s", name, folder, g_strerror(job->failure));
    else if (job->failure)
        FAIL(error, "cannot read %s: %s", name, g_strerror(job->failure));
    else
        FAIL(error, "%s is a damaged gzip file: %s", name,
             job->stream.msg ? job->stream.msg : zError(code));
    return NULL;
}

void gzip_index_save(const struct gzip_index *index, const char *path)
{
    g_autoptr(GString) file = g_string_new_len((const char *)&index->head, sizeof index->head);
    g_string_append_len(file, index->spans->data,
                        (gssize)(index->spans->len * sizeof(struct gzip_index_span)));
    g_string_append_len(file, (const char *)index->windows->data, index->windows->len);
    uint64_t hash = XXH3_64bits(file->str, file->len);
    g_string_append_len(file, (const char *)&hash, sizeof hash);
    g_file_set_contents_full(path, file->str, (gssize)file->len, G_FILE_SET_CONTENTS_CONSISTENT,
                             0600, NULL);
}

struct gzip_index *gzip_index_load(const char *path, int fd)
{
    g_autofree char *file = NULL;
    gsize size;
    struct index_head head;
    uint64_t hash;
    if (!g_file_get_contents(path, &file, &size, NULL) || size < sizeof head + sizeof hash)
        return NULL;
    size -= sizeof hash;
    memcpy(&head, file, sizeof head);
    memcpy(&hash, file + size, sizeof hash);
    if (hash != XXH3_64bits(file, size) || head.span_count == 0 ||
        head.span_count > (size - sizeof head) / sizeof(struct gzip_index_span))
        return NULL;

    struct gzip_index *index = index_new(fd, &head);
    size_t windows_start = sizeof head + head.span_count * sizeof(struct gzip_index_span);
    g_array_append_vals(index->spans, file + sizeof head, head.span_count);
    memmove(file, file + windows_start, size - windows_start);
    g_byte_array_unref(index->windows);
    index->windows = g_byte_array_new_take((uint8_t *)g_steal_pointer(&file), size - windows_start);
    index->is_unpacked = g_new0(bool, head.span_count);
    return index;
}

static bool restart_at(const struct gzip_index *index, const struct gzip_index_span *span,
                       struct unpacking *job)
{
    job->packed_end = span->packed_start;
    job->end = span->start;
    uint8_t before;
    if (span->leading_bits &&
        (pread(job->fd, &before, 1, (off_t)span->packed_start - 1) != 1 ||
         inflatePrime(&job->stream, (int)span->leading_bits, before >> (8 - span->leading_bits))))
        return false;
    if (span->window_size == 0)
        return true;
    uint8_t window[WINDOW_BYTES];
    g_autofree uint8_t *packed =
        g_memdup2(index->windows->data + span->window_start, span->window_size);
    apply_key(index, span, packed);
    size_t size = ZSTD_decompress(window, sizeof window, packed, span->window_size);
    return !ZSTD_isError(size) && inflateSetDictionary(&job->stream, window, size) == Z_OK;
}

static bool unpack_span(const struct gzip_index *index, size_t number, int out_fd, GError **error)
{
    const struct gzip_index_span *span =
        &g_array_index(index->spans, struct gzip_index_span, number);
    uint64_t end = number + 1 < index->spans->len ? span[1].start : index->head.facts.size;
    g_autoptr(Unpacking) job = unpacking_new(index->fd, out_fd, -MAX_WBITS);
    for (bool more = restart_at(index, span, job); more && job->end < end;)
        more = unpack_some(job, end - job->end, Z_NO_FLUSH) == Z_OK;
    return job->end == end ||
           FAIL(error, "%s", job->failure ? g_strerror(job->failure) : "it has changed");
}

bool gzip_index_unpack(struct gzip_index *index, uint64_t start, uint64_t end, int out_fd,
                       GError **error)
{
    const struct gzip_index_span *spans = (const void *)index->spans->data;
    size_t number = LOWER_BOUND(at, 1u, index->spans->len, spans[at].start <= start) - 1;
    for (; number < index->spans->len && spans[number].start < end; number++) {
        if (!index->is_unpacked[number] && !unpack_span(index, number, out_fd, error))
            return false;
        index->is_unpacked[number] = true;
    }
    return true;
}
