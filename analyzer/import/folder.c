#include "analyzer/import/folder.h"

#include <errno.h>
#include <fcntl.h>
#include <glib/gstdio.h>
#include <string.h>
#include <sys/sendfile.h>
#include <unistd.h>

static void find_chunks(const char *folder, unsigned depth, GPtrArray *paths)
{
    g_autoptr(GDir) listing = g_dir_open(folder, 0, NULL);

    for (const char *name; listing && (name = g_dir_read_name(listing));) {
        g_autofree char *path = g_build_filename(folder, name, NULL);
        /* JDK 8 and 11 give the chunk that they are writing the ending .part. */
        bool is_chunk = g_str_has_suffix(name, ".jfr") || g_str_has_suffix(name, ".part");
        if (is_chunk && g_file_test(path, G_FILE_TEST_IS_REGULAR))
            g_ptr_array_add(paths, g_steal_pointer(&path));
        else if (depth == 0)
            find_chunks(path, depth + 1, paths);
    }
}

/* A chunk is named after the second in which it began, and later ones of that second have _1, _2
 * and so on before their ending. */
static int by_name(const void *first, const void *second)
{
    return strverscmp(*(char *const *)first, *(char *const *)second);
}

static bool append_file(int to, const char *path, GError **error)
{
    int from = open(path, O_RDONLY | O_CLOEXEC);
    ssize_t sent = from < 0 ? -1 : 1;

    while (sent > 0)
        sent = sendfile(to, from, NULL, 1 << 30);
    bool ok = sent == 0 ||
              FAIL(error, "cannot copy %s to %s: %s", path, g_get_tmp_dir(), g_strerror(errno));
    if (from >= 0)
        close(from);
    return ok;
}

int folder_join_chunks(const char *path, GError **error)
{
    g_autoptr(GPtrArray) chunks = g_ptr_array_new_with_free_func(g_free);
    g_autofree char *joined_path = NULL;

    find_chunks(path, 0, chunks);
    if (chunks->len == 0) {
        FAIL(error, "%s is a folder, and no Flight Recorder repository; name a file in it", path);
        return -1;
    }
    g_ptr_array_sort(chunks, by_name);
    int joined = g_file_open_tmp("gcscope-XXXXXX", &joined_path, error);
    if (joined < 0)
        return -1;
    unlink(joined_path);
    for (guint i = 0; i < chunks->len; i++) {
        if (!append_file(joined, chunks->pdata[i], error)) {
            close(joined);
            return -1;
        }
    }
    lseek(joined, 0, SEEK_SET);
    return joined;
}
