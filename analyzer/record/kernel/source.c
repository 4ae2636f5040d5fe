/* `record --kernel`: sorts the kernel's events by process. */
#include <bpf/libbpf.h>
#include <errno.h>

#include "analyzer/record/kernel/traced.h"
#include "libgc/events/ring.h"
#include "viewer/table/format.h"

/* An event has its time a moment before it can be read. */
#define SETTLING_NS 10000000

struct kernel_source {
    struct recorder *recorder;
    struct kernel_tables tables;
    struct programs *programs;
    struct discovery *discovery;
    struct ring_buffer *events;
    int64_t clock_offset_ns;
    int64_t latest_ns;  /* of the events so far, by the recorder's CLOCK_MONOTONIC */
    int64_t reading_ns; /* when this round of reading began */
    GHashTable *living; /* of struct traced, by pid */
    GPtrArray *exited;  /* that wait for another source */
    bool has_own_runtime;
    char *problem; /* the first with a process that could not be examined */
};

static void take_findings(struct kernel_source *source, int64_t until_ns)
{
    for (struct finding *finding; (finding = discovery_take(source->discovery, until_ns));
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
        source->has_own_runtime |= !finding->runtime->reports_itself;
        traced_add_runtime(traced, finding->time_ns - source->recorder->origin_ns, finding);
    }
}

/* A negative result ends the round, which a busy process would otherwise keep going for ever. */
static int take_event(void *context, void *data, size_t size G_GNUC_UNUSED)
{
    struct kernel_source *source = context;
    const struct kernel_event *event = data;
    void *key = GUINT_TO_POINTER(event->pid);

    /* Two CPUs can take their places in the ring in one order, and read the clock in the other. */
    source->latest_ns =
        MAX(source->latest_ns + 1, (int64_t)event->time_ns + source->clock_offset_ns);
    take_findings(source, source->latest_ns);

    struct traced *traced = g_hash_table_lookup(source->living, key);
    if (traced) {
        traced_read(traced, source->latest_ns - source->recorder->origin_ns, event,
                    event->kind == KERNEL_PROBE ? discovery_site(source->discovery, event->site)
                                                : NULL);
        if (event->kind == KERNEL_EXIT && g_hash_table_steal(source->living, key))
            g_ptr_array_add(source->exited, traced);
    }
    return source->latest_ns > source->reading_ns ? -EAGAIN : 0;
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

static bool read_events(struct kernel_source *source, int64_t settling_ns, GError **error)
{
    source->reading_ns = (int64_t)ring_monotonic_ns();
    if (!recorder_is_full(source->recorder)) {
        ring_buffer__consume(source->events);
        take_findings(source, source->reading_ns);
        catch_up(source, source->reading_ns - settling_ns - source->recorder->origin_ns);
    }
    if (source->tables.error)
        return FAIL(error, "%s", source->tables.error->message);
    return true;
}

static bool poll_source(void *state, GError **error)
{
    return read_events(state, SETTLING_NS, error);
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
    if (keep && (ok = read_events(source, 0, error))) {
        finish(source);
        ok = !source->tables.error || FAIL(error, "%s", source->tables.error->message);
    }
    g_hash_table_unref(source->living);
    g_ptr_array_unref(source->exited);
    ring_buffer__free(source->events);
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
        .events = ring_buffer__new(programs_map(programs, "events"), take_event, source, NULL),
        .clock_offset_ns = programs_clock_offset_ns(),
        .living = g_hash_table_new_full(NULL, NULL, NULL, (GDestroyNotify)traced_free),
        .exited = g_ptr_array_new_with_free_func((GDestroyNotify)traced_free),
    };
    kernel_tables_open(&source->tables, recorder->store);
    if (source->events)
        return source;
    FAIL(error, "cannot map the kernel's ring of events");
    stop(source, false, NULL);
    return NULL;
}

static void *prepare(struct recorder *recorder, char ***environment G_GNUC_UNUSED, GError **error)
{
    return new_source(recorder, true, error);
}

static bool launched(void *state, pid_t pid, GError **error)
{
    struct kernel_source *source = state;
    return programs_follow(source->programs, pid, error) &&
           discovery_start(source->discovery, error);
}

static void *attach(struct recorder *recorder, pid_t pid, GError **error)
{
    struct kernel_source *source = new_source(recorder, false, error);
    if (!source)
        return NULL;

    if (programs_follow(source->programs, pid, error)) {
        discovery_examine(source->discovery, pid);
        take_findings(source, INT64_MAX);
        if (source->problem)
            FAIL(error, "%s", source->problem);
        else if ((source->has_own_runtime || recorder->source_count > 0) &&
                 discovery_start(source->discovery, error))
            return source;
    }
    stop(source, false, NULL);
    return NULL;
}

static const struct live_source kernel_source = {
    .comes_last = true,
    .prepare = prepare,
    .launched = launched,
    .attach = attach,
    .poll = poll_source,
    .stop = stop,
};
LIVE_SOURCE(kernel_source);
