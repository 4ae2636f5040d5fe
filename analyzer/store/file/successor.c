#include "analyzer/store/file/successor.h"

#include <stdatomic.h>
#include <stdio.h>
#include <sys/stat.h>
#include <sys/statvfs.h>
#include <unistd.h>

#include "analyzer/store/file/layout.h"

enum { STEP_BYTES = 4 << 20 };

struct successor {
    int old_fd, fd;
    char *path;
    off_t copied, wanted;
    GThread *copier;
    atomic_bool is_ready, is_cancelled;
};

/* Where the file system can share blocks between files, this copies no data. */
static bool copy(struct successor *successor)
{
    while (successor->copied < successor->wanted && !successor->is_cancelled) {
        size_t step = MIN(successor->wanted - successor->copied, STEP_BYTES);
        if (copy_file_range(successor->old_fd, &successor->copied, successor->fd, NULL, step, 0) <=
            0)
            break;
    }
    return successor->copied >= successor->wanted;
}

static void *copy_in_background(void *pointer)
{
    struct successor *successor = pointer;
    copy(successor);
    successor->is_ready = true;
    return NULL;
}

/* The copy must not take the room that the recording needs to go on. */
static bool has_room(int fd, int64_t bytes)
{
    struct statvfs disk;
    return fstatvfs(fd, &disk) == 0 && disk.f_bavail * disk.f_frsize / 2 >= (uint64_t)bytes;
}

struct successor *successor_begin(int fd, int64_t bytes)
{
    g_autofree char *old_path = has_room(fd, bytes) ? file_current_path(fd) : NULL;
    g_autofree char *folder = old_path ? g_path_get_dirname(old_path) : NULL;
    g_autofree char *path = folder ? g_build_filename(folder, "gcscope-copy.XXXXXX", NULL) : NULL;
    int new_fd = path ? g_mkstemp_full(path, O_RDWR | O_CLOEXEC, 0600) : -1;
    if (new_fd < 0)
        return NULL;

    struct successor *successor = g_new(struct successor, 1);
    *successor = (struct successor){
        .old_fd = fd, .fd = new_fd, .path = g_steal_pointer(&path), .wanted = bytes
    };
    successor->copier = g_thread_try_new("copy", copy_in_background, successor, NULL);
    if (!successor->copier)
        successor->is_ready = true; /* successor_take_over then copies all of it */
    return successor;
}

bool successor_is_ready(const struct successor *successor)
{
    return successor->is_ready;
}

/* The user may have opened the recording to others. Only root can give a file away. */
static bool copy_permissions(const struct successor *successor)
{
    struct stat old;
    if (fstat(successor->old_fd, &old) != 0)
        return false;
    bool has_owners = fchown(successor->fd, old.st_uid, old.st_gid) == 0;
    fchmod(successor->fd, old.st_mode & (has_owners ? 0777 : 0707));
    return true;
}

int successor_take_over(struct successor *successor, int64_t bytes)
{
    g_clear_pointer(&successor->copier, g_thread_join);
    successor->wanted = bytes;
    bool is_whole = copy(successor) && copy_permissions(successor) &&
                    file_try_lock(successor->fd, LOCK_OF_WRITER, F_WRLCK) &&
                    file_try_lock(successor->fd, LOCK_OF_PAGES, F_WRLCK);
    g_autofree char *name = is_whole ? file_current_path(successor->old_fd) : NULL;
    if (!name || rename(successor->path, name) != 0) {
        successor_cancel(successor);
        return -1;
    }
    int fd = successor->fd;
    g_free(successor->path);
    g_free(successor);
    return fd;
}

void successor_cancel(struct successor *successor)
{
    successor->is_cancelled = true;
    g_clear_pointer(&successor->copier, g_thread_join);
    unlink(successor->path);
    close(successor->fd);
    g_free(successor->path);
    g_free(successor);
}
