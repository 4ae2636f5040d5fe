/* Programs that run on .NET. */
#include <signal.h>

#include "analyzer/record/dotnet/program.h"
#include "analyzer/record/state.h"
#include "tracer/dotnet/locate.h"
#include "tracer/dotnet/port.h"

enum { LOOKS_FOR_RUNTIME = 40 };

struct dotnet_source {
    struct recorder *recorder;
    GPtrArray *programs;
    struct dotnet_runtime *attached;

    struct dotnet_port *port;
    pid_t launched;
    /* A runtime whose diagnostics are off never calls. It is looked for, to say why. */
    const char *disabling_variable;
    unsigned looks;
    bool saw_runtime, had_arrival;
};

static struct dotnet_source *new_source(struct recorder *recorder)
{
    struct dotnet_source *source = g_new0(struct dotnet_source, 1);
    source->recorder = recorder;
    source->programs = g_ptr_array_new_with_free_func((GDestroyNotify)dotnet_program_free);
    return source;
}

static bool add_program(struct dotnet_source *source, struct dotnet_runtime *runtime,
                        GError **error)
{
    struct dotnet_program *program = dotnet_check_options(source->recorder->options, error)
                                         ? dotnet_program_begin(source->recorder, runtime, error)
                                         : NULL;
    if (program)
        g_ptr_array_add(source->programs, program);
    return program;
}

/* The command itself, if it cannot be recorded as asked, is ended before it has run any code. A
 * process that it started runs on, unrecorded. */
static bool welcome(struct dotnet_source *source, struct dotnet_runtime *runtime, GError **error)
{
    g_autoptr(GError) failure = NULL;
    bool is_command = runtime->pid == source->launched;

    source->had_arrival = true;
    if (is_command && !dotnet_check_options(source->recorder->options, error)) {
        kill(runtime->pid, SIGKILL);
        return false;
    }
    if (runtime->is_foreign && !is_command)
        FAIL(&failure, "it runs as another user");
    else
        add_program(source, runtime, &failure);
    dotnet_resume(runtime);
    if (!failure || g_error_matches(failure, DOTNET_ERROR, DOTNET_ERROR_GONE))
        return true;

    g_autofree char *text =
        g_strdup_printf("process %d is not recorded: %s", runtime->pid, failure->message);
    source->recorder->state->request->say(text);
    return catalog_warn(source->recorder->store, 0, false, error, "%s", text);
}

static bool poll_port(struct dotnet_source *source, GError **error)
{
    dotnet_port_accept(source->port, 0);
    for (struct dotnet_runtime *runtime; (runtime = dotnet_port_next_arrival(source->port));)
        if (!welcome(source, runtime, error))
            return false;
    if (!source->had_arrival && !source->saw_runtime && source->looks++ < LOOKS_FOR_RUNTIME)
        source->saw_runtime = dotnet_is_loaded(source->launched);
    return true;
}

static bool poll_source(void *state, GError **error)
{
    struct dotnet_source *source = state;

    if (source->port && !poll_port(source, error))
        return false;
    for (guint i = source->programs->len; i-- > 0;) {
        struct dotnet_program *program = source->programs->pdata[i];
        if (!dotnet_program_poll(program, error))
            return false;
        if (!program->trace || !program->trace->closed)
            continue;
        if (!dotnet_program_finish(program, error) ||
            !recorder_end_process(source->recorder, program->process, error))
            return false;
        g_ptr_array_remove_index(source->programs, i);
    }
    return true;
}

static bool take_snapshots(void *state, GError **error)
{
    struct dotnet_source *source = state;

    for (guint i = 0; i < source->programs->len; i++)
        if (!dotnet_program_snapshot(source->programs->pdata[i], error))
            return false;
    return true;
}

static bool explain_silence(const struct dotnet_source *source, GError **error)
{
    if (source->had_arrival || !source->saw_runtime)
        return true;
    if (source->disabling_variable)
        return FAIL(error, "nothing was recorded: %s=0 disables .NET's diagnostics",
                    source->disabling_variable);
    return FAIL(error, "nothing was recorded: the program's .NET runtime never connected. Its "
                       "diagnostics are disabled, or it is older than .NET 5 and needs record -p");
}

static bool stop(void *state, bool keep, GError **error)
{
    struct dotnet_source *source = state;
    bool ok = !keep || explain_silence(source, error);

    for (guint i = 0; keep && ok && i < source->programs->len; i++) {
        struct dotnet_program *program = source->programs->pdata[i];
        bool has_exited = procfs_start_ticks(program->runtime->pid) < 0;
        ok = dotnet_program_finish(program, error) &&
             (!has_exited || recorder_end_process(source->recorder, program->process, error));
    }
    g_ptr_array_unref(source->programs);
    g_clear_pointer(&source->port, dotnet_port_close);
    g_clear_pointer(&source->attached, dotnet_runtime_free);
    g_free(source);
    return ok;
}

/* A command that is no .NET program must not fail for want of a temporary folder. */
static void *prepare(struct recorder *recorder, char ***environment, GError **error G_GNUC_UNUSED)
{
    g_autoptr(GError) failure = NULL;
    struct dotnet_port *port = dotnet_port_open(environment, &failure);

    if (!port) {
        recorder->state->request->say(failure->message);
        return NULL;
    }
    struct dotnet_source *source = new_source(recorder);
    source->port = port;
    source->disabling_variable = dotnet_disabling_variable(*environment);
    return source;
}

static bool launched(void *state, pid_t pid, GError **error G_GNUC_UNUSED)
{
    ((struct dotnet_source *)state)->launched = pid;
    return true;
}

static void *attach(struct recorder *recorder, pid_t pid, GError **error)
{
    struct dotnet_runtime *runtime = dotnet_locate(pid, error);
    if (!runtime)
        return NULL;

    struct dotnet_source *source = new_source(recorder);
    source->attached = runtime;
    if (add_program(source, runtime, error))
        return source;
    stop(source, false, NULL);
    return NULL;
}

static bool owns_program(const char *program)
{
    g_autofree char *settings = g_strconcat(program, ".runtimeconfig.json", NULL);

    return g_regex_match_simple("(^|/)dotnet$", program, G_REGEX_RAW, 0) ||
           g_file_test(settings, G_FILE_TEST_EXISTS);
}

static const struct live_source dotnet_source = {
    .runtime = ".NET",
    .owns_program = owns_program,
    .prepare = prepare,
    .launched = launched,
    .attach = attach,
    .poll = poll_source,
    .snapshot = take_snapshots,
    .stop = stop,
};
LIVE_SOURCE(dotnet_source);
