#include "analyzer/import/dump.h"

#include <errno.h>
#include <sys/mman.h>
#include <unistd.h>

#include "analyzer/import/cache.h"
#include "analyzer/import/gzip_index.h"
#include "analyzer/import/source_file.h"

/* A gzipped dump notes which of its pieces of this size it has unpacked. */
#define PIECE_SHIFT 12

struct dump {
    struct dump_bytes bytes; /* dump_at reads this in place */
    struct input *input;
    struct input *own_input; /* the same, unless it belongs to the store */
    GError *error;           /* the first */

    /* For a gzipped dump that is unpacked only where it is read, into a file that has no name. */
    struct gzip_index *index;
    int unpacked_fd;
    bool *has_piece;
};

typedef struct dump Dump;
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Dump, dump_close)

static bool map_unpacked(struct dump *dump, uint64_t size, GError **error)
{
    g_autofree char *path = NULL;
    dump->unpacked_fd = g_file_open_tmp("gcscope-XXXXXX", &path, error);
    if (dump->unpacked_fd < 0)
        return false;
    unlink(path);
    void *data = ftruncate(dump->unpacked_fd, (off_t)size) == 0
                     ? mmap(NULL, size, PROT_READ, MAP_SHARED, dump->unpacked_fd, 0)
                     : MAP_FAILED;
    if (data == MAP_FAILED)
        return FAIL(error, "cannot unpack %s into %s: %s", dump->input->name, g_get_tmp_dir(),
                    g_strerror(errno));
    dump->has_piece = g_new0(bool, (size >> PIECE_SHIFT) + 1);
    dump->bytes = (struct dump_bytes){ .data = data, .size = size, .is_partial = true };
    return true;
}

/* `is_known` says that the input is the very file that was imported. */
static bool load(struct dump *dump, const struct heap_file *file, bool is_known, GError **error)
{
    struct input *input = dump->input;
    bool was_loaded = input_is_loaded(input);
    dump->index = was_loaded ? NULL : cache_load_gzip_index(input);
    const struct gzip_facts *facts = dump->index ? gzip_index_facts(dump->index) : NULL;
    if (facts && facts->size == file->bytes && (is_known || facts->digest == file->digest))
        return map_unpacked(dump, facts->size, error);

    if ((!was_loaded && !input_load(input, error)) ||
        !source_file_check(file, input, is_known, error))
        return false;
    if (!was_loaded)
        cache_save_gzip_index(input, file->digest);
    dump->bytes = (struct dump_bytes){ .data = input->data, .size = input->size };
    return true;
}

struct dump *dump_open(const struct heap_file *file, struct input *origin, const char *path,
                       GError **error)
{
    g_autoptr(Dump) dump = g_new0(struct dump, 1);
    dump->unpacked_fd = -1;
    dump->input = origin;
    if ((path || !origin) && !(dump->input = dump->own_input = source_file_find(file, path, error)))
        return NULL;
    /* The origin was mapped long ago, and a file that has shrunk since cannot be read safely. */
    if (!dump_check_unchanged(dump, error))
        return NULL;
    bool is_known = dump->input == origin || source_file_is_untouched(file, dump->input);
    return load(dump, file, is_known, error) ? g_steal_pointer(&dump) : NULL;
}

void dump_close(struct dump *dump)
{
    if (!dump)
        return;
    if (dump->bytes.is_partial)
        munmap((void *)dump->bytes.data, dump->bytes.size);
    if (dump->unpacked_fd >= 0)
        close(dump->unpacked_fd);
    gzip_index_free(dump->index);
    input_close(dump->own_input);
    g_clear_error(&dump->error);
    g_free(dump->has_piece);
    g_free(dump);
}

bool dump_unpack(struct dump *dump, uint64_t start, uint64_t end)
{
    for (uint64_t piece = start >> PIECE_SHIFT; piece << PIECE_SHIFT < end; piece++) {
        if (dump->has_piece[piece])
            continue;
        if (dump->error)
            return false;
        if (!gzip_index_unpack(dump->index, piece << PIECE_SHIFT, (piece + 1) << PIECE_SHIFT,
                               dump->unpacked_fd, &dump->error)) {
            g_prefix_error(&dump->error, "cannot unpack %s into %s: ", dump->input->name,
                           g_get_tmp_dir());
            return false;
        }
        dump->has_piece[piece] = true;
    }
    return true;
}

struct input dump_as_input(struct dump *dump)
{
    struct cursor all = dump_at(dump, 0, dump_size(dump));
    struct input input = *dump->input;
    input.data = all.data;
    input.size = all.size;
    return input;
}

void dump_note_damage(struct dump *dump, const char *format, ...)
{
    if (dump->error)
        return;
    va_list arguments;
    va_start(arguments, format);
    g_autofree char *what = g_strdup_vprintf(format, arguments);
    va_end(arguments);
    FAIL(&dump->error, "%s is damaged: %s", dump->input->name, what);
}

bool dump_check(const struct dump *dump, GError **error)
{
    if (dump->error)
        g_propagate_error(error, g_error_copy(dump->error));
    return !dump->error;
}

bool dump_check_unchanged(const struct dump *dump, GError **error)
{
    return !input_has_changed(dump->input) ||
           FAIL(error, "%s changed while its values were read", dump->input->name);
}
