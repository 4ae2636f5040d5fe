#include "analyzer/import/cache.h"

#include <fcntl.h>
#include <fnmatch.h>
#include <glib/gstdio.h>
#include <unistd.h>

#include "analyzer/base/order.h"
#include "analyzer/import/gzip_index.h"
#include "libgc/events/quantity.h"

#define ABANDONED_SECONDS 3600
/* A smaller dump is unpacked in a few hundredths of a second. */
#define LEAST_INDEXED_BYTES (8u << 20)
/* File times come from a clock that ticks every 10 ms at worst. */
#define CLOCK_TICK_US 11000

char *cache_folder(void)
{
    g_autofree char *folder = g_build_filename(g_get_user_cache_dir(), "gcscope", NULL);
    struct stat status;
    if (g_mkdir_with_parents(folder, 0700) != 0 || stat(folder, &status) != 0 ||
        status.st_uid != geteuid() || access(folder, W_OK | X_OK) != 0 ||
        ((status.st_mode & 077) && chmod(folder, 0700) != 0))
        return NULL;
    return g_steal_pointer(&folder);
}

static void add_identity(GChecksum *sum, const struct stat *file)
{
    int64_t fields[] = { file->st_dev,         file->st_ino,          file->st_size,
                         file->st_mtim.tv_sec, file->st_mtim.tv_nsec, file->st_ctim.tv_sec,
                         file->st_ctim.tv_nsec };
    g_checksum_update(sum, (const guchar *)fields, sizeof fields);
}

/* A write in the same tick as the last one would not change the file's times. Once that tick is
 * over, every later write does. */
static void outwait_clock_tick(const struct stat *file)
{
    int64_t changed_us = file->st_ctim.tv_sec * G_USEC_PER_SEC + file->st_ctim.tv_nsec / 1000;
    int64_t age_us = g_get_real_time() - changed_us;
    if (age_us >= 0 && age_us < CLOCK_TICK_US)
        g_usleep(CLOCK_TICK_US - age_us);
}

char *cache_entry(const char *folder, const struct input *input)
{
    struct stat program;
    if (stat("/proc/self/exe", &program) != 0)
        return NULL;

    g_autoptr(GChecksum) sum = g_checksum_new(G_CHECKSUM_SHA256);
    add_identity(sum, &program);
    for (; input; input = input->next) {
        const struct stat *file = input_status(input);
        if (!file)
            return NULL;
        outwait_clock_tick(file);
        add_identity(sum, file);
        g_checksum_update(sum, input->data, (gssize)MIN(input->size, INPUT_HEAD_BYTES));
    }
    return g_strdup_printf("%s/%.32s.gcs", folder, g_checksum_get_string(sum));
}

/* An entry's modification time is that of its last use. We end that time with these six digits, so
 * that the time which the kernel sets on any write tells of that write. */
#define UNWRITTEN_MARK_NS 271828
#define MS_NS 1000000

void cache_note_use(struct store *store, const char *entry)
{
    struct timespec now;

    clock_gettime(CLOCK_REALTIME, &now);
    now.tv_nsec += UNWRITTEN_MARK_NS - now.tv_nsec % MS_NS;
    utimensat(AT_FDCWD, entry, (struct timespec[]){ now, now }, 0);
    store->cache_entry = g_strdup(entry);
}

/* Checking a whole entry takes longer than most questions do. It is needed only if something has
 * written to it, or the machine may have lost power, since its last use. */
static bool may_have_changed(const struct stat *file)
{
    struct timespec uptime;

    clock_gettime(CLOCK_BOOTTIME, &uptime);
    return file->st_mtim.tv_nsec % MS_NS != UNWRITTEN_MARK_NS ||
           file->st_mtime <= time(NULL) - uptime.tv_sec;
}

struct store *cache_open(const char *entry, const char *name)
{
    struct stat file;
    g_autoptr(Store) store = stat(entry, &file) == 0 ? store_open(entry, name, NULL) : NULL;

    if (!store || (may_have_changed(&file) && !store_is_intact(store)))
        return NULL;
    cache_note_use(store, entry);
    return g_steal_pointer(&store);
}

static char *index_path(const struct input *input)
{
    const char *setting = g_getenv("GCSCOPE_CACHE_SIZE");
    uint64_t bound;
    if (input_gzip_fd(input) < 0 || (setting && quantity_parse_bytes(setting, &bound) && !bound))
        return NULL;
    g_autofree char *folder = cache_folder();
    g_autofree char *entry = folder ? cache_entry(folder, input) : NULL;
    return entry ? g_strconcat(entry, ".index", NULL) : NULL;
}

void cache_save_gzip_index(const struct input *input, uint64_t digest)
{
    struct gzip_index *index = input_gzip_index(input);
    g_autofree char *path = index && input->size >= LEAST_INDEXED_BYTES ? index_path(input) : NULL;
    if (!path)
        return;
    gzip_index_facts(index)->digest = digest;
    gzip_index_save(index, path);
}

struct gzip_index *cache_load_gzip_index(const struct input *input)
{
    g_autofree char *path = index_path(input);
    if (!path || utimensat(AT_FDCWD, path, NULL, 0) != 0)
        return NULL;
    return gzip_index_load(path, input_gzip_fd(input));
}

struct cache_file {
    char *path;
    uint64_t bytes;
    int64_t used_ns;
};

static int newest_first(const void *a, const void *b)
{
    int64_t x = ((const struct cache_file *)a)->used_ns,
            y = ((const struct cache_file *)b)->used_ns;
    return COMPARE_DESCENDING(x, y);
}

void cache_trim(const char *folder, const char *kept, uint64_t bound_bytes)
{
    g_autoptr(GDir) listing = g_dir_open(folder, 0, NULL);
    g_autoptr(GArray) entries = g_array_new(false, false, sizeof(struct cache_file));
    for (const char *name; listing && (name = g_dir_read_name(listing));) {
        g_autofree char *path = g_build_filename(folder, name, NULL);
        struct stat file;
        if (lstat(path, &file) != 0 || !S_ISREG(file.st_mode))
            continue;
        if (g_str_has_suffix(name, ".gcs") || g_str_has_suffix(name, ".gcs.index")) {
            struct cache_file entry = { g_steal_pointer(&path), file.st_size,
                                        file.st_mtim.tv_sec * 1000000000 + file.st_mtim.tv_nsec };
            g_array_append_val(entries, entry);
        } else if (fnmatch("*.gcs*.??????", name, 0) == 0 &&
                   time(NULL) - file.st_mtime > ABANDONED_SECONDS) {
            unlink(path);
        }
    }

    g_array_sort(entries, newest_first);
    uint64_t total = 0;
    for (guint i = 0; i < entries->len; i++) {
        const struct cache_file *entry = &g_array_index(entries, struct cache_file, i);
        total += entry->bytes;
        if (total > bound_bytes && !g_str_equal(entry->path, kept))
            unlink(entry->path);
        g_free(entry->path);
    }
}
