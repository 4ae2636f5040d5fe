/* A picture, page or export is written under another name, and replaces the old one only whole. */
#include <errno.h>
#include <fcntl.h>
#include <glib/gstdio.h>
#include <string.h>
#include <unistd.h>

#include "analyzer/cli/command.h"
#include "analyzer/import/import.h"

/* A device, a pipe, a link or a file in a closed folder can only be written in place. */
static FILE *open_draft(struct invocation *call)
{
    GStatBuf old;
    bool exists = g_lstat(call->output_path, &old) == 0;
    g_autofree char *draft = g_strconcat(call->output_path, ".XXXXXX", NULL);

    if (exists && (!S_ISREG(old.st_mode) || access(call->output_path, W_OK) != 0))
        return fopen(call->output_path, "we");
    int fd = g_mkstemp_full(draft, O_WRONLY | O_CLOEXEC, exists ? (int)(old.st_mode & 0777) : 0666);
    if (fd < 0)
        return errno == EACCES || errno == ENAMETOOLONG ? fopen(call->output_path, "we") : NULL;
    store_mark_unfinished(call->draft_path = g_steal_pointer(&draft));
    return fdopen(fd, "w");
}

FILE *cli_begin_output(struct invocation *call, GError **error)
{
    const char *path = call->output_path;
    if (!path || strcmp(path, "-") == 0)
        return stdout;
    FILE *file = NULL;
    if (!store_check_not_live(path, error))
        return NULL;
    if (!call->force && g_file_test(path, G_FILE_TEST_IS_REGULAR) && import_recognises(path))
        FAIL(error, "%s is a recording, dump or trace; --force overwrites it", path);
    else if (!(file = open_draft(call)))
        FAIL(error, "cannot write %s: %s", path, g_strerror(errno));
    return file;
}

bool cli_end_output(const struct invocation *call, FILE *file, GError **error)
{
    if (file == stdout)
        return true;
    bool failed = ferror(file);
    return (fclose(file) == 0 && !failed) ||
           FAIL(error, "cannot write %s: %s", call->output_path, g_strerror(errno));
}

bool cli_write_output(struct invocation *call, const void *data, size_t size, GError **error)
{
    FILE *file = cli_begin_output(call, error);
    if (file)
        fwrite(data, 1, size, file);
    return file && cli_end_output(call, file, error);
}

bool cli_settle_output(struct invocation *call, bool ok, GError **error)
{
    if (!call->draft_path)
        return ok;
    ok = ok && store_check_not_live(call->output_path, error) &&
         (g_rename(call->draft_path, call->output_path) == 0 ||
          FAIL(error, "cannot write %s: %s", call->output_path, g_strerror(errno)));
    if (!ok)
        g_unlink(call->draft_path);
    store_mark_unfinished(NULL);
    g_clear_pointer(&call->draft_path, g_free);
    return ok;
}
