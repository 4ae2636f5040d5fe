/* `record --kernel`: sorts the kernel's events by process. */
#include "analyzer/record/kernel/traced.h"
#include "table/format.h"
#include "tracer/bpf/pump.h"

enum { POLL_BUDGET_US = 50000 };

struct kernel_source {
    struct recorder *recorder;
    struct kernel_tables tables;
    struct programs *programs;
    struct discovery *discovery;
    struct kernel_pump *pump; /* NULL until there is a process */
    GHashTable *living;       /* of struct traced, by pid */
    GPtrArray *exited;        /* that wait for another source */
    GQueue held;              /* findings that wait until the other sources have tried to attach */
    char *problem;            /* the first with a process that could not be examined */
};

static struct discovered *next_finding(struct kernel_source *source, int64_t until_ns)
{
    struct discovered *finding = g_queue_pop_head(&source->held);
    return finding ? finding : discovery_take(source->discovery, until_ns);
}

static void take_findings(struct kernel_source *source, int64_t until_ns)
{
    for (struct discovered *finding; (finding = next_finding(source, until_ns));
         finding_free(finding)) {
        void *key = GINT_TO_POINTER(finding->pid);
        struct traced *traced = g_hash_table_lookup(source->living, key);

        if (!finding->runtime) {
            source->problem = source->problem ? source->problem : g_strdup(finding->problem);
            continue;
        }
        if (!traced) {
            traced = traced_new(source->recorder, &source->tables, finding->pid);
            g_hash_table_insert(source->living, key, traced);
        }
        traced_add_runtime(traced, finding->time_ns - source->recorder->origin_ns, finding);
    }
}

static void take_event(struct kernel_source *source, const struct kernel_event *event)
{
    void *key = GUINT_TO_POINTER(event->pid);

    take_findings(source, (int64_t)event->time_ns);
    struct traced *traced = g_hash_table_lookup(source->living, key);
    if (!traced)
        return;
    traced_read(traced, (int64_t)event->time_ns - source->recorder->origin_ns, event,
                event->kind == KERNEL_PROBE ? discovery_site(source->discovery, event->site)
                                            : NULL);
    if (event->kind == KERNEL_EXIT && g_hash_table_steal(source->living, key))
        g_ptr_array_add(source->exited, traced);
}

static void catch_up(struct kernel_source *source, int64_t until_ns)
{
    GHashTableIter each;
    struct traced *traced;

    g_hash_table_iter_init(&each, source->living);
    while (g_hash_table_iter_next(&each, NULL, (void **)&traced))
        traced_catch_up(traced, until_ns);
    for (guint i = source->exited->len; i-- > 0;) {
        if (!traced_catch_up(source->exited->pdata[i], until_ns)) {
            traced_finish(source->exited->pdata[i], 0);
            g_ptr_array_remove_index_fast(source->exited, i);
        }
    }
}

static bool take_batches(struct kernel_source *source, int64_t until_us, GError **error)
{
    for (struct kernel_batch *batch; !source->tables.error && !recorder_is_full(source->recorder) &&
                                     (batch = kernel_pump_take(source->pump));) {
        for (size_t at = 0; at < batch->events->len;) {
            const struct kernel_event *event = (const void *)(batch->events->data + at);
            take_event(source, event);
            at += kernel_event_bytes(event);
        }
        take_findings(source, batch->until_ns);
        catch_up(source, batch->until_ns - source->recorder->origin_ns);
        kernel_batch_free(batch);
        if (!source->tables.error)
            recorder_make_room(source->recorder, kernel_tables_error(&source->tables));
        if (g_get_monotonic_time() > until_us) {
            recorder_wake(source->recorder);
            break;
        }
    }
    return !source->tables.error || FAIL(error, "%s", source->tables.error->message);
}

static bool poll_source(void *source, GError **error)
{
    take_findings(source, 0);
    return take_batches(source, g_get_monotonic_time() + POLL_BUDGET_US, error);
}

static void finish(struct kernel_source *source)
{
    struct store *store = source->recorder->store;
    uint64_t strays = programs_strays(source->programs);
    GHashTableIter each;
    void *pid, *traced;

    g_hash_table_iter_init(&each, source->living);
    while (g_hash_table_iter_next(&each, &pid, &traced))
        traced_finish(traced, programs_lost(source->programs, GPOINTER_TO_INT(pid)));
    for (guint i = 0; i < source->exited->len; i++)
        traced_finish(source->exited->pdata[i], 0);
    if (strays)
        catalog_warn(store, 0, true, kernel_tables_error(&source->tables),
                     "%s kernel events were lost, so whole processes may be missing",
                     format_count((int64_t)strays).text);
    if (source->problem)
        catalog_warn(store, 0, true, kernel_tables_error(&source->tables),
                     "a process could not be searched for a runtime: %s", source->problem);
}

static bool stop(void *state, bool keep, GError **error)
{
    struct kernel_source *source = state;
    bool ok = true;

    /* The probes come out in the background, while the rest is stored. */
    discovery_stop(source->discovery);
    if (source->pump)
        kernel_pump_stop(source->pump);
    if (keep && source->pump && (ok = take_batches(source, INT64_MAX, error))) {
        finish(source);
        ok = !source->tables.error || FAIL(error, "%s", source->tables.error->message);
    }
    g_queue_clear_full(&source->held, (GDestroyNotify)finding_free);
    g_hash_table_unref(source->living);
    g_ptr_array_unref(source->exited);
    g_clear_pointer(&source->pump, kernel_pump_free);
    discovery_free(source->discovery);
    programs_unload(source->programs);
    kernel_tables_close(&source->tables);
    g_free(source->problem);
    g_free(source);
    return ok;
}

static struct kernel_source *new_source(struct recorder *recorder, bool follow_children,
                                        GError **error)
{
    struct programs *programs =
        recorder->options->kernel ? programs_load(follow_children, error) : NULL;
    if (!programs)
        return NULL;

    struct kernel_source *source = g_new(struct kernel_source, 1);
    *source = (struct kernel_source){
        .recorder = recorder,
        .programs = programs,
        .discovery = discovery_new(programs),
        .living = g_hash_table_new_full(NULL, NULL, NULL, (GDestroyNotify)traced_free),
        .exited = g_ptr_array_new_with_free_func((GDestroyNotify)traced_free),
    };
    kernel_tables_open(&source->tables, recorder->store);
    return source;
}

static void *prepare(struct recorder *recorder, char ***environment G_GNUC_UNUSED, GError **error)
{
    return new_source(recorder, true, error);
}

static bool follow(struct kernel_source *source, pid_t pid, GError **error)
{
    return programs_follow(source->programs, pid, error) &&
           (source->pump = kernel_pump_start(source->programs, error));
}

static bool launched(void *state, pid_t pid, GError **error)
{
    struct kernel_source *source = state;
    return follow(source, pid, error) && discovery_start(source->discovery, error);
}

static void *attach(struct recorder *recorder, pid_t pid, GError **error)
{
    struct kernel_source *source = new_source(recorder, false, error);
    if (!source)
        return NULL;

    if (follow(source, pid, error)) {
        discovery_examine(source->discovery, pid);
        const char *problem = NULL;
        for (struct discovered *finding;
             (finding = discovery_take(source->discovery, INT64_MAX));) {
            problem = problem || finding->runtime ? problem : finding->problem;
            g_queue_push_tail(&source->held, finding);
        }
        if (problem)
            FAIL(error, "%s", problem);
        else if (discovery_start(source->discovery, error))
            return source;
    }
    stop(source, false, NULL);
    return NULL;
}

static const struct live_source kernel_source = {
    .surrounds = true,
    .prepare = prepare,
    .launched = launched,
    .attach = attach,
    .poll = poll_source,
    .stop = stop,
};
LIVE_SOURCE(kernel_source);
