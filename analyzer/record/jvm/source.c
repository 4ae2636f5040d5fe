/* Programs that run on HotSpot. */
#include <string.h>

#include "analyzer/record/jvm/program.h"
#include "analyzer/record/state.h"
#include "tracer/jvm/readiness.h"
#include "tracer/jvm/scout.h"

struct jvm_source {
    struct recorder *recorder;
    GPtrArray *programs;
    struct jvm_scout *scout;
    GAsyncQueue *found; /* programs from the scout's thread */
    bool has_checked_options;
};

static struct jvm_source *new_source(struct recorder *recorder)
{
    struct jvm_source *source = g_new0(struct jvm_source, 1);

    source->recorder = recorder;
    source->programs = g_ptr_array_new_with_free_func((GDestroyNotify)jvm_program_free);
    source->found = g_async_queue_new();
    recorder_serve_runtime(recorder, "java");
    return source;
}

static bool check_options(const struct record_options *options, GError **error)
{
    if (options->snapshot_at_exit)
        return FAIL(error, "a JVM cannot take a snapshot at exit; use --snapshot oom or --snapshot "
                           "every=TIME, or gcscope snapshot -p");
    if (options->allocations == ALLOCATIONS_ALL || options->sample_interval_bytes)
        return FAIL(error, "a JVM picks its own allocation samples, so it cannot serve %s",
                    options->sample_interval_bytes ? "--sample-interval" : "--allocations all");
    return true;
}

/* A launched JVM is running by the time that it is found, so it is recorded as far as it can be. */
static bool welcome(struct jvm_source *source, GError **error)
{
    g_autoptr(GError) failure = NULL;
    struct recorder *recorder = source->recorder;

    for (struct jvm_program *program; (program = g_async_queue_try_pop(source->found));)
        g_ptr_array_add(source->programs, program);
    if (source->has_checked_options || source->programs->len == 0)
        return true;
    source->has_checked_options = true;
    if (check_options(recorder->options, &failure))
        return true;
    recorder->state->request->say(failure->message);
    return catalog_warn(recorder->store, 0, false, error, "%s", failure->message);
}

static bool finish_program(struct jvm_program *program, GError **error)
{
    return jvm_program_finish(program, error) &&
           (process_watch_has_memory(program->target->watch) ||
            recorder_end_process(program->recorder, program->process, error));
}

static bool poll_source(void *state, GError **error)
{
    struct jvm_source *source = state;

    if (!welcome(source, error))
        return false;
    for (guint i = 0; i < source->programs->len;) {
        struct jvm_program *program = source->programs->pdata[i];
        if (!jvm_program_poll(program, error) ||
            (program->is_done && !finish_program(program, error)))
            return false;
        if (program->is_done)
            g_ptr_array_remove_index(source->programs, i);
        else
            i++;
    }
    return true;
}

static bool take_snapshots(void *state, GError **error)
{
    struct jvm_source *source = state;

    for (guint i = 0; i < source->programs->len; i++)
        if (!jvm_program_snapshot(source->programs->pdata[i], error))
            return false;
    return true;
}

static bool stop(void *state, bool keep, GError **error)
{
    struct jvm_source *source = state;

    g_clear_pointer(&source->scout, jvm_scout_stop);
    source->has_checked_options |= !keep;
    bool ok = welcome(source, error);
    for (guint i = 0; keep && ok && i < source->programs->len; i++)
        ok = finish_program(source->programs->pdata[i], error);
    g_ptr_array_unref(source->programs);
    g_async_queue_unref(source->found);
    g_free(source);
    return ok;
}

static bool mentions_no_attach(char **words)
{
    while (*words && !strstr(*words, "+DisableAttachMechanism"))
        words++;
    return *words;
}

/* The kernel's probes tell more of a JVM that cannot be attached to than its counters do. */
static void *prepare(struct recorder *recorder, char ***environment, GError **error G_GNUC_UNUSED)
{
    bool is_for_kernel =
        recorder->options->kernel &&
        (mentions_no_attach(recorder->state->request->command) || mentions_no_attach(*environment));
    return is_for_kernel ? NULL : new_source(recorder);
}

static void take_found(struct jvm_target *target, void *state)
{
    struct jvm_source *source = state;

    g_async_queue_push(source->found, jvm_program_new(source->recorder, target, true));
    recorder_wake(source->recorder);
}

static bool launched(void *state, pid_t pid, GError **error G_GNUC_UNUSED)
{
    struct jvm_source *source = state;

    source->scout = jvm_scout_start(pid, take_found, source);
    return true;
}

static void explain_closed_process(pid_t pid, GError **error)
{
    g_autofree char *name = procfs_name(pid), *maps = procfs_read(pid, "maps");

    if (!maps && g_strcmp0(name, "java") == 0)
        FAIL(error, "process %d belongs to another user; run gcscope as that user, or root", pid);
}

static void *attach(struct recorder *recorder, pid_t pid, GError **error)
{
    g_autoptr(JvmTarget) target = jvm_target_open(pid);
    if (!target) {
        explain_closed_process(pid, error);
        return NULL;
    }
    g_autoptr(JvmCounters) counters = jvm_target_counters(target);
    if ((recorder->options->kernel && jvm_forbids_attach(target, counters)) ||
        !check_options(recorder->options, error))
        return NULL;

    struct jvm_source *source = new_source(recorder);
    g_ptr_array_add(source->programs, jvm_program_new(recorder, g_steal_pointer(&target), false));
    if (poll_source(source, error))
        return source;
    stop(source, false, NULL);
    return NULL;
}

static bool owns_program(const char *program)
{
    return g_regex_match_simple("(^|/)java$", program, G_REGEX_RAW, 0);
}

static const struct live_source jvm_source = {
    .runtime = "a JVM",
    .owns_program = owns_program,
    .prepare = prepare,
    .launched = launched,
    .attach = attach,
    .poll = poll_source,
    .snapshot = take_snapshots,
    .stop = stop,
};
LIVE_SOURCE(jvm_source);
