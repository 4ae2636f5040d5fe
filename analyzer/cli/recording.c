#include "analyzer/cli/recording.h"

#include <glib/gstdio.h>
#include <string.h>
#include <unistd.h>

#include "analyzer/base/shell.h"
#include "analyzer/store/heap/copy.h"
#include "table/format.h"
#include "tracer/procfs.h"

bool cli_parse_pid(const char *text, pid_t *pid, GError **error)
{
    g_autofree char *digits = g_strstrip(g_strdup(text));
    int64_t number;

    if (!g_ascii_string_to_signed(digits, 10, 1, G_MAXINT32, &number, NULL))
        return FAIL(error, "-p takes one process id, not \"%s\"", text);
    *pid = (pid_t)number;
    return true;
}

/* Keeps the letters and digits of any script. */
static char *stem_of(const char *program)
{
    enum { MOST_BYTES = 64 };
    g_autofree char *valid = g_utf8_make_valid(program, -1);
    GString *stem = g_string_new(NULL);

    for (const char *at = valid; *at && stem->len < MOST_BYTES; at = g_utf8_next_char(at)) {
        gunichar c = g_utf8_get_char(at);
        g_string_append_unichar(stem, g_unichar_isalnum(c) || g_unichar_ismark(c) ? c : '_');
    }
    return g_string_free(stem, false);
}

/* As "server-20270102-061500-4711.gcs". */
static char *unused_name(const struct record_request *request)
{
    g_autofree char *program =
        request->command ? g_path_get_basename(request->command[0]) : procfs_name(request->pid);
    g_autoptr(GDateTime) now = g_date_time_new_now_local();
    g_autofree char *time = g_date_time_format(now, "%Y%m%d-%H%M%S");
    g_autofree char *stem = stem_of(program ? program : "");

    /* The recorder's own pid sets apart those that start in the same second. */
    return g_strdup_printf("%s-%s-%d.gcs", stem, time, getpid());
}

static void say(const char *text)
{
    cli_say("%s", text);
}

/* The user should know both that a file holds secrets, and that it lacks what was asked for. */
static void tell_of_values(const struct scope *scope, const char *path)
{
    g_autoptr(Heap) heap = heap_open(scope, NULL, NULL);
    if (heap && heap_copy_size(heap) > 0)
        cli_say("%s holds the program's values, which may include secrets", path);
    else if (heap)
        cli_say("%s holds no values: only a program on libgcscope "
                "gives them, and not one on version 0.2.0",
                path);
}

/* Opening the file also passes its warnings on. */
static bool announce(struct invocation *call, const struct record_request *request, GError **error)
{
    struct scope *scope = cli_open(call, request->path, error);
    GStatBuf file = { 0 };
    if (!scope)
        return false;

    g_autofree char *quoted = shell_word(request->path);
    if (request->options.keep_values)
        tell_of_values(scope, request->path);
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
    request->options.keep_values = call->keep_values;
    if (request->watch && !call->output_path)
        return recorder_run(request, outcome, error);
    if (strcmp(path, "-") == 0)
        return FAIL(error, "a recording cannot go to standard output; give -o a file's name");
    if (!cli_check_output_name(call, "a recording", ".gcs", error))
        return false;
    request->path = path;
    request->overwrite = call->force;
    bool ok = recorder_run(request, outcome, error);
    g_autofree char *new_path = g_steal_pointer(&outcome->new_path);
    if (new_path)
        request->path = new_path;
    if (ok)
        return announce(call, request, error);
    if (outcome->kept && error && !g_error_matches(*error, GCSCOPE_ERROR, ERROR_DELETED)) {
        g_autoptr(GError) cause = g_steal_pointer(error);
        FAIL(error, "%s; the file keeps what came before", cause->message);
    }
    return false;
}
