#include "analyzer/cli/recording.h"

#include <glib/gstdio.h>
#include <string.h>
#include <unistd.h>

#include "tracer/procfs.h"
#include "viewer/table/format.h"

bool cli_parse_pid(const char *text, pid_t *pid, GError **error)
{
    g_autofree char *digits = g_strstrip(g_strdup(text));
    int64_t number;

    if (!g_ascii_string_to_signed(digits, 10, 1, G_MAXINT32, &number, NULL))
        return FAIL(error, "-p takes one process id, not \"%s\"", text);
    *pid = (pid_t)number;
    return true;
}

/* As "server-20270102-061500-4711.gcs". */
static char *unused_name(const struct record_request *request)
{
    g_autofree char *program =
        request->command ? g_path_get_basename(request->command[0]) : procfs_name(request->pid);
    g_autoptr(GDateTime) now = g_date_time_new_now_local();
    g_autofree char *time = g_date_time_format(now, "%Y%m%d-%H%M%S");
    const char *stem =
        program ? g_strcanon(program, G_CSET_a_2_z G_CSET_A_2_Z G_CSET_DIGITS, '_') : "";

    /* The recorder's own pid sets apart those that start in the same second. */
    return g_strdup_printf("%.64s-%s-%d.gcs", stem, time, getpid());
}

static void say(const char *text)
{
    cli_say("%s", text);
}

/* Opening the file also passes its warnings on. */
static bool announce(struct invocation *call, const struct record_request *request, GError **error)
{
    struct scope *scope = cli_open(call, request->path, error);
    GStatBuf file = { 0 };
    if (!scope)
        return false;

    g_autofree char *quoted = request->path[strcspn(request->path, " \t\n'\"\\$`&;|<>()*?[]{}!#~")]
                                  ? g_shell_quote(request->path)
                                  : g_strdup(request->path);
    g_stat(request->path, &file);
    cli_say("wrote %s; next: gcscope %s %s", format_bytes(file.st_size).text,
            request->options.snapshot_only ? "leaks" : "report", quoted);
    return true;
}

bool cli_record(struct invocation *call, struct record_request *request,
                struct record_outcome *outcome, GError **error)
{
    g_autofree char *path = call->output_path ? g_strdup(call->output_path) : unused_name(request);

    *outcome = (struct record_outcome){ 0 };
    request->say = say;
    if (request->watch && !call->output_path)
        return recorder_run(request, outcome, error);
    if (strcmp(path, "-") == 0)
        return FAIL(error, "a recording cannot go to standard output; give -o a file's name");
    request->path = path;
    request->overwrite = call->force;
    if (recorder_run(request, outcome, error))
        return announce(call, request, error);
    if (outcome->kept && error) {
        g_autoptr(GError) cause = g_steal_pointer(error);
        FAIL(error, "%s; the file keeps what came before", cause->message);
    }
    return false;
}
