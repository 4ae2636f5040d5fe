/* Stores a recording's snapshots, one at a time, on a thread beside the recorder's own. */
#include <stdatomic.h>

#include "analyzer/base/thread.h"
#include "analyzer/record/state.h"
#include "analyzer/store/heap/save.h"
#include "analyzer/store/retention.h"

enum { RECENT_SNAPSHOTS = 3 };

struct snapshot_import {
    struct recorder *recorder;
    struct recorded_process *process;
    snapshot_saver *save;
    void *content;
    GDestroyNotify free_content;
    struct staging staging; /* with --max-size */
    GThread *thread;
    GError *failure;
    atomic_bool is_over;
};

static void *run_import(void *pointer)
{
    struct snapshot_import *import = pointer;
    struct recorder *recorder = import->recorder;
    int64_t process = import->process->id;

    thread_prepare_for_overflow();
    if (!recorder->options->max_bytes)
        import->save(recorder->store, process, import->content, &import->failure);
    else if (staging_begin(&import->staging, recorder->store, process, &import->failure))
        import->save(import->staging.store, process, import->content, &import->failure);
    import->is_over = true;
    recorder_wake(recorder);
    return NULL;
}

static void free_import(void *pointer)
{
    struct snapshot_import *import = pointer;

    if (import->thread)
        g_thread_join(import->thread);
    import->process->unsaved_snapshots--;
    import->free_content(import->content);
    staging_clear(&import->staging);
    g_clear_error(&import->failure);
    g_free(import);
}

void recorder_save_snapshot(struct recorder *recorder, struct recorded_process *process,
                            snapshot_saver *save, void *content, GDestroyNotify free_content)
{
    struct snapshot_import *import = g_new(struct snapshot_import, 1);

    *import = (struct snapshot_import){ .recorder = recorder,
                                        .process = process,
                                        .save = save,
                                        .content = content,
                                        .free_content = free_content };
    process->unsaved_snapshots++;
    g_queue_push_tail(&recorder->state->imports, import);
}

bool recorder_snapshot_failed(struct recorder *recorder, struct recorded_process *process,
                              const GError *failure, GError **error)
{
    if (recorder->options->snapshot_only || store_has_lost_rows(recorder->store))
        return FAIL(error, "no snapshot of process %d: %s", process->pid, failure->message);
    g_autofree char *text = g_strdup_printf("a snapshot failed: %s", failure->message);
    recorder->state->failed_snapshots++;
    /* Every process, and every turn of a timer, tends to fail for the same reason. */
    if (g_str_hash(text) != recorder->state->said_failure)
        recorder->state->request->say(text);
    recorder->state->said_failure = g_str_hash(text);
    return catalog_warn(recorder->store, process->id, true, error, "%s", text);
}

bool recorder_forgo_snapshots(struct recorder *recorder, struct recorded_process *process,
                              const char *reason, GError **error)
{
    const struct record_options *options = recorder->options;

    if (!options->snapshot_at_exit && !options->snapshot_at_oom && !options->snapshot_every_ns)
        return true;
    recorder->state->failed_snapshots++;
    return catalog_warn(recorder->store, process->id, false, error, "there are no snapshots: %s",
                        reason);
}

/* The first snapshot is the baseline for growth, so it stays. */
static bool thin_out(struct store *store, int64_t process, GError **error)
{
    int64_t id;
    return retention_surplus_snapshot(store, process, RECENT_SNAPSHOTS, &id, error) &&
           (!id || heap_remove(store, id, error));
}

static bool take_result(struct recorder *recorder, const struct snapshot_import *import,
                        GError **error)
{
    bool kept = true;

    if (import->failure)
        return recorder_snapshot_failed(recorder, import->process, import->failure, error);
    if (import->staging.store && !recorder_admit_snapshot(recorder, &import->staging, &kept, error))
        return false;
    recorder->state->snapshots += kept;
    return thin_out(recorder->store, import->process->id, error);
}

bool recorder_advance_snapshots(struct recorder *recorder, GError **error)
{
    GQueue *imports = &recorder->state->imports;

    for (struct snapshot_import *import; (import = g_queue_peek_head(imports));) {
        if (!import->thread &&
            !(import->thread = g_thread_try_new("import", run_import, import, NULL)))
            run_import(import);
        if (!import->is_over)
            return true;
        bool ok = take_result(recorder, import, error);
        free_import(g_queue_pop_head(imports));
        if (!ok)
            return false;
    }
    return true;
}

void recorder_abandon_snapshots(struct recorder *recorder)
{
    g_queue_clear_full(&recorder->state->imports, free_import);
}
