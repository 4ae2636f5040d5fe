#include "analyzer/record/jvm/repository.h"

#include <fcntl.h>
#include <string.h>
#include <sys/stat.h>

#include "analyzer/record/jvm/growing_file.h"

enum { STATE_OFFSET = 64, BEING_UPDATED = 255, MOST_WAITING = 256, LOOK_EVERY_US = 200000 };

struct chunk_file {
    char *name;
    struct growing_file file;
    struct jfr_chunk *chunk; /* NULL until there is something to read */
    size_t decoded;
};

struct jfr_repository {
    const struct jvm_target *target;
    char *path;
    struct jfr_decoder *decoder;
    int64_t since_unix_ns, next_look_us;
    GHashTable *listed; /* the files that have been opened */
    GQueue waiting;     /* oldest first; only the first is being read */
    struct chunk_file *previous;
    GError *damage;
    bool has_unfinished;
};

static void free_chunk_file(void *pointer)
{
    struct chunk_file *chunk = pointer;

    g_clear_pointer(&chunk->chunk, jfr_chunk_free);
    growing_file_clear(&chunk->file);
    g_free(chunk->name);
    g_free(chunk);
}

struct jfr_repository *repository_open(const struct jvm_target *target, const char *path,
                                       struct jfr_decoder *decoder, int64_t since_unix_ns)
{
    struct jfr_repository repository = { .target = target,
                                         .path = g_strdup(path),
                                         .decoder = decoder,
                                         .since_unix_ns = since_unix_ns,
                                         .listed = g_hash_table_new_full(g_str_hash, g_str_equal,
                                                                         g_free, NULL) };
    return g_memdup2(&repository, sizeof repository);
}

void repository_free(struct jfr_repository *repository)
{
    jfr_decoder_free(repository->decoder);
    g_queue_clear_full(&repository->waiting, free_chunk_file);
    g_clear_pointer(&repository->previous, free_chunk_file);
    g_hash_table_unref(repository->listed);
    g_clear_error(&repository->damage);
    g_free(repository->path);
    g_free(repository);
}

const struct jfr_facts *repository_facts(const struct jfr_repository *repository)
{
    return jfr_decoder_facts(repository->decoder);
}

static int by_name(const void *first, const void *second, void *context G_GNUC_UNUSED)
{
    return strverscmp(((const struct chunk_file *)first)->name,
                      ((const struct chunk_file *)second)->name);
}

/* JDK 8 and 11 make an empty NAME.jfr, write the chunk as NAME.part, and then rename that over it.
 */
static void open_chunk(struct jfr_repository *repository, int folder, const char *name)
{
    g_autofree char *stem = g_strndup(name, strcspn(name, "."));
    struct stat status;

    if (fstatat(folder, name, &status, AT_SYMLINK_NOFOLLOW) != 0 ||
        (status.st_size == 0 && !g_str_has_suffix(name, ".part")))
        return;
    g_autofree char *identity = g_strdup_printf("%s %ju", stem, (uintmax_t)status.st_ino);
    if (g_hash_table_contains(repository->listed, identity))
        return;
    g_autofree char *path = g_build_filename(repository->path, name, NULL);
    int fd = jvm_target_open_path(repository->target, path, O_RDONLY);
    if (fd < 0)
        return;
    struct chunk_file *chunk = g_new(struct chunk_file, 1);
    *chunk = (struct chunk_file){ .name = g_strdup(stem), .file = growing_file_new(fd) };
    g_hash_table_add(repository->listed, g_steal_pointer(&identity));
    g_queue_insert_sorted(&repository->waiting, chunk, by_name, NULL);
}

static void open_new_files(struct jfr_repository *repository)
{
    int folder = jvm_target_open_path(repository->target, repository->path, O_PATH | O_DIRECTORY);
    if (folder < 0)
        return;
    g_autofree char *link = g_strdup_printf("/proc/self/fd/%d", folder);
    g_autoptr(GDir) listing = g_dir_open(link, 0, NULL);

    for (const char *name;
         listing && repository->waiting.length < MOST_WAITING && (name = g_dir_read_name(listing));)
        open_chunk(repository, folder, name);
    close(folder);
}

/* The JVM rewrites the header in place, so only two equal readings can be trusted. JDK 8 and
 * 11 fill it in field by field as they close the chunk, and the ticks come last. */
static bool read_header(const struct chunk_file *chunk, struct jfr_header *header)
{
    uint8_t first[JFR_HEADER_BYTES], second[JFR_HEADER_BYTES];

    return pread(chunk->file.fd, first, sizeof first, 0) == sizeof first &&
           pread(chunk->file.fd, second, sizeof second, 0) == sizeof second &&
           memcmp(first, second, sizeof first) == 0 && first[STATE_OFFSET] != BEING_UPDATED &&
           jfr_has_magic(first, sizeof first) &&
           jfr_header_read(first, sizeof first, header, NULL) && header->start_ticks != 0;
}

static void decode(struct jfr_repository *repository, struct chunk_file *chunk,
                   const struct jfr_header *header)
{
    const GByteArray *bytes = chunk->file.bytes;

    /* The JVM fills in some sizes after it has written past them, so nothing beyond the size that
     * the header vouches for may be kept. */
    growing_file_read(&chunk->file);
    size_t size = MIN(header->size, bytes->len);
    g_byte_array_set_size(chunk->file.bytes, size);
    lseek(chunk->file.fd, (off_t)size, SEEK_SET);

    if (!chunk->chunk)
        chunk->chunk =
            jfr_chunk_new(header, repository->previous ? repository->previous->chunk : NULL);
    chunk->chunk->header = *header;
    if (size < chunk->chunk->indexed ||
        !jfr_chunk_index(chunk->chunk, bytes->data, size, &repository->damage) ||
        !chunk->chunk->metadata)
        return;
    jfr_decoder_read(repository->decoder, chunk->chunk, MAX(chunk->decoded, JFR_HEADER_BYTES));
    chunk->decoded = chunk->chunk->indexed;
}

/* Returns whether the file is done with. At the end, whatever it has is all that it will get. */
static bool advance(struct jfr_repository *repository, struct chunk_file *chunk, bool is_last)
{
    struct jfr_header header;

    if (!read_header(chunk, &header)) {
        repository->has_unfinished |= is_last;
        return is_last;
    }
    if (header.is_finished && !chunk->chunk && header.start_unix_ns < repository->since_unix_ns)
        return true;
    if (header.size > MAX(chunk->decoded, JFR_HEADER_BYTES))
        decode(repository, chunk, &header);
    repository->has_unfinished |= is_last && !header.is_finished;
    return is_last || header.is_finished;
}

static void read_chunks(struct jfr_repository *repository, bool is_last)
{
    open_new_files(repository);
    for (struct chunk_file *chunk; !repository->damage &&
                                   (chunk = g_queue_peek_head(&repository->waiting)) &&
                                   advance(repository, chunk, is_last);) {
        g_queue_pop_head(&repository->waiting);
        if (!chunk->chunk) {
            free_chunk_file(chunk);
            continue;
        }
        chunk->chunk->previous = NULL;
        g_clear_pointer(&repository->previous, free_chunk_file);
        repository->previous = chunk;
    }
}

void repository_poll(struct jfr_repository *repository)
{
    int64_t now_us = g_get_monotonic_time();

    if (now_us < repository->next_look_us)
        return;
    repository->next_look_us = now_us + LOOK_EVERY_US;
    read_chunks(repository, false);
}

/* In a JVM that lives on, the open chunk is that of somebody else's recording. */
bool repository_finish(struct jfr_repository *repository, struct store *store, int64_t process,
                       GError **error)
{
    read_chunks(repository, true);
    jfr_decoder_finish(repository->decoder);
    if (repository->damage)
        return catalog_warn(store, process, true, error,
                            "later allocation samples are missing: Flight Recorder wrote a chunk "
                            "that cannot be read, since %s",
                            repository->damage->message);
    return jfr_decoder_warn(repository->decoder, store, process, error) &&
           (!repository->has_unfinished || process_watch_has_memory(repository->target->watch) ||
            catalog_warn(store, process, false, error,
                         "the JVM did not close its flight recording, so the last allocation "
                         "samples are missing"));
}
