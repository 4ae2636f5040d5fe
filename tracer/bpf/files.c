#include "tracer/bpf/files.h"

#include <errno.h>
#include <fcntl.h>
#include <stdio.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

struct file_cache {
    struct programs *programs;
    GMutex lock;
    GHashTable *by_identity; /* to a struct runtime_file, or to NULL if it has no runtime */
    GHashTable *by_inode;    /* the same; NULL only if no file with that number has one */
    GPtrArray *files;
    unsigned site_count;
    const struct probe_site *_Atomic sites[MOST_SITES];
};

static void free_file(void *pointer)
{
    struct runtime_file *file = pointer;
    close(file->fd);
    g_array_unref(file->runtimes);
    g_free(file);
}

struct file_cache *file_cache_new(struct programs *programs)
{
    struct file_cache *cache = g_new0(struct file_cache, 1);
    cache->programs = programs;
    cache->by_identity = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
    cache->by_inode = g_hash_table_new(NULL, NULL);
    cache->files = g_ptr_array_new_with_free_func(free_file);
    return cache;
}

void file_cache_free(struct file_cache *cache)
{
    g_hash_table_unref(cache->by_identity);
    g_hash_table_unref(cache->by_inode);
    g_ptr_array_unref(cache->files);
    g_free(cache);
}

const struct probe_site *file_cache_site(const struct file_cache *cache, unsigned cookie)
{
    return cookie < MOST_SITES ? cache->sites[cookie] : NULL;
}

static bool look_up(struct file_cache *cache, const char *identity, struct runtime_file **file)
{
    g_mutex_lock(&cache->lock);
    bool known = g_hash_table_lookup_extended(cache->by_identity, identity, NULL, (void **)file);
    g_mutex_unlock(&cache->lock);
    return known;
}

bool file_cache_lacks_runtime(struct file_cache *cache, uint64_t inode)
{
    void *file = NULL;
    g_mutex_lock(&cache->lock);
    bool known =
        g_hash_table_lookup_extended(cache->by_inode, GSIZE_TO_POINTER(inode), NULL, &file);
    g_mutex_unlock(&cache->lock);
    return known && !file;
}

static void clear_mapping(void *pointer)
{
    g_free(((struct mapping *)pointer)->range);
    g_free(((struct mapping *)pointer)->identity);
}

/* A line reads "start-end r-xp offset device inode   path". */
static void consider(struct file_cache *cache, pid_t pid, const char *line, GArray *mappings)
{
    const char *access = strstr(line, "xp "), *path = strchr(line, '/');
    const char *device = access && path > access ? strchr(access + strlen("xp "), ' ') : NULL;
    struct runtime_file *file = NULL;

    if (!device || device > path || (look_up(cache, device, &file) && !file))
        return;
    char *rest;
    uint64_t start = g_ascii_strtoull(line, &rest, 16), end = g_ascii_strtoull(rest + 1, NULL, 16);
    struct mapping mapping = {
        .pid = pid,
        .range = g_strdup_printf("%" G_GINT64_MODIFIER "x-%" G_GINT64_MODIFIER "x", start, end),
        .identity = g_strdup(device),
        .inode = g_ascii_strtoull(strchrnul(device + 1, ' '), NULL, 10),
    };
    mapping.path = mapping.identity + (path - device);
    g_array_append_val(mappings, mapping);
}

GArray *file_cache_candidates(struct file_cache *cache, pid_t pid, GError **error)
{
    g_autofree char *name = g_strdup_printf("/proc/%d/maps", pid);
    FILE *maps = fopen(name, "re");
    if (!maps && errno != ENOENT && errno != ESRCH) {
        TRACER_FAIL(error, "cannot read %s: %s", name, g_strerror(errno));
        return NULL;
    }

    GArray *mappings = g_array_new(false, false, sizeof(struct mapping));
    g_autofree char *line = NULL;
    g_array_set_clear_func(mappings, clear_mapping);
    for (size_t size = 0; maps && getline(&line, &size, maps) > 0;)
        consider(cache, pid, g_strchomp(line), mappings);
    g_clear_pointer(&maps, fclose);
    return mappings;
}

/* The first way is exact, but needs CAP_SYS_ADMIN. The path of a deleted file opens nothing. */
static int open_mapped(const struct mapping *mapping)
{
    g_autofree char *exact = g_strdup_printf("/proc/%d/map_files/%s", mapping->pid, mapping->range);
    g_autofree char *by_name = g_strdup_printf("/proc/%d/root%s", mapping->pid, mapping->path);
    const char *paths[] = { exact, by_name };
    struct stat file;

    for (size_t i = 0; i < G_N_ELEMENTS(paths); i++) {
        if (stat(paths[i], &file) == 0 && S_ISREG(file.st_mode))
            return open(paths[i], O_RDONLY | O_CLOEXEC | O_NONBLOCK);
    }
    return -1;
}

static struct timespec time_modified(int fd)
{
    struct stat file = { 0 };
    fstat(fd, &file);
    return file.st_mtim;
}

/* Offsets from before a file was overwritten would put a trap inside an instruction. */
static bool is_unchanged(const struct runtime_file *file)
{
    struct timespec now = time_modified(file->fd);
    return now.tv_sec == file->modified.tv_sec && now.tv_nsec == file->modified.tv_nsec;
}

static bool define_sites(struct file_cache *cache, GArray *sites, GError **error)
{
    for (guint i = 0; sites && i < sites->len; i++) {
        struct probe_site *site = &g_array_index(sites, struct probe_site, i);
        if (!programs_define_site(cache->programs, cache->site_count, &site->program, error))
            return false;
        site->uprobe.cookie = cache->site_count;
        cache->sites[cache->site_count++] = site;
    }
    return true;
}

const struct runtime_file *file_cache_read(struct file_cache *cache, const struct mapping *mapping,
                                           GError **error)
{
    struct runtime_file *file = NULL;
    if (look_up(cache, mapping->identity, &file) && (!file || is_unchanged(file)))
        return file;
    int fd = open_mapped(mapping);
    if (fd < 0)
        return NULL;
    file = g_new(struct runtime_file, 1);
    *file = (struct runtime_file){ fd, sites_find(fd), time_modified(fd) };
    if (file->runtimes->len == 0)
        g_clear_pointer(&file, free_file);

    g_autoptr(GMutexLocker) locker G_GNUC_UNUSED = g_mutex_locker_new(&cache->lock);
    if (file)
        g_ptr_array_add(cache->files, file);
    for (guint i = 0; file && i < file->runtimes->len; i++) {
        if (!define_sites(cache, g_array_index(file->runtimes, struct runtime_sites, i).sites,
                          error))
            return NULL;
    }
    g_hash_table_insert(cache->by_identity, g_strdup(mapping->identity), file);
    if (file || !g_hash_table_contains(cache->by_inode, GSIZE_TO_POINTER(mapping->inode)))
        g_hash_table_insert(cache->by_inode, GSIZE_TO_POINTER(mapping->inode), file);
    return file;
}
