/* The folders that an attendant makes for the files that the JVM writes. */
#include <dirent.h>
#include <errno.h>
#include <fcntl.h>
#include <linux/magic.h>
#include <string.h>
#include <sys/stat.h>
#include <sys/vfs.h>
#include <unistd.h>

#include "tracer/dotnet/dump_room.h"
#include "tracer/jvm/visit.h"

bool jvm_folder_make(const struct jvm_target *target, const char *parent, struct jvm_folder *folder,
                     GError **error)
{
    g_autofree char *name =
        g_strdup_printf("gcscope-%" G_GINT64_FORMAT "-%08x", target->own_pid, g_random_int());

    folder->parent = jvm_target_open_path(target, parent, O_PATH | O_DIRECTORY);
    if (folder->parent >= 0 && mkdirat(folder->parent, name, 0700) == 0) {
        folder->path = g_build_filename(parent, name, NULL);
        return true;
    }
    TRACER_FAIL(error, "cannot make a folder in its %s: %s", parent, g_strerror(errno));
    if (folder->parent >= 0)
        close(folder->parent);
    return false;
}

void jvm_folder_remove(struct jvm_folder *folder)
{
    if (!folder->path)
        return;
    g_autofree char *name = g_path_get_basename(folder->path);
    int fd = openat(folder->parent, name, O_RDONLY | O_DIRECTORY | O_NOFOLLOW | O_CLOEXEC);
    DIR *files = fd < 0 ? NULL : fdopendir(fd);

    for (struct dirent *file; files && (file = readdir(files));)
        unlinkat(fd, file->d_name, 0);
    if (files)
        closedir(files);
    unlinkat(folder->parent, name, AT_REMOVEDIR);
    close(folder->parent);
    g_clear_pointer(&folder->path, g_free);
}

void jvm_folder_remove_path(const struct jvm_target *target, const char *path)
{
    g_autofree char *parent = g_path_get_dirname(path);
    int fd = jvm_target_open_path(target, parent, O_PATH | O_DIRECTORY);

    if (fd >= 0)
        jvm_folder_remove(&(struct jvm_folder){ fd, g_strdup(path) });
}

/* A file in memory counts against the limit of the JVM's container, and could have it killed. */
static bool has_room(const struct jvm_target *target, const char *path,
                     const struct dump_room *room, bool in_memory)
{
    int fd = jvm_target_open_path(target, path, O_PATH | O_DIRECTORY);
    struct statfs disk;
    bool is_known = fd >= 0 && fstatfs(fd, &disk) == 0;

    if (fd >= 0)
        close(fd);
    /* With references of eight bytes in place of four, a dump can be larger than its heap. */
    double needed = 1.5 * (double)room->heap_bytes;
    return is_known && (disk.f_type == TMPFS_MAGIC) == in_memory &&
           (double)disk.f_bavail * (double)disk.f_bsize > needed &&
           (!in_memory || (double)room->spare_bytes > needed);
}

bool jvm_folder_make_for_dump(const struct jvm_target *target, struct jvm_folder *folder,
                              GError **error)
{
    g_autofree char *link = g_strdup_printf("/proc/%d/cwd", target->pid);
    g_autofree char *working = g_file_read_link(link, NULL);
    const char *places[] = { "/tmp", "/var/tmp", working };
    struct dump_room room = dump_room_measure(target->pid);

    for (int in_memory = 0; in_memory < 2; in_memory++)
        for (size_t i = 0; i < G_N_ELEMENTS(places) && places[i]; i++)
            if (has_room(target, places[i], &room, in_memory) &&
                jvm_folder_make(target, places[i], folder, NULL))
                return true;
    g_autofree char *size = g_format_size(room.heap_bytes + room.heap_bytes / 2);
    return TRACER_FAIL(error,
                       "a dump may take %s, and it can write that much neither in /tmp, /var/tmp "
                       "nor its working folder; give jcmd's GC.heap_dump a place that has room",
                       size);
}
