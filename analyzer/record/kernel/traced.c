#include "analyzer/record/kernel/traced.h"

#include "analyzer/record/kernel/companion.h"
#include "analyzer/record/kernel/probed.h"
#include "table/format.h"

/* Boehm's is the quickest to collect after it is mapped, and takes about this long. */
#define HARMLESS_DELAY_NS 1000000

/* A runtime that has no source of its own. */
struct guest {
    const struct runtime *runtime;
    char *program;
    int64_t since_ns;
    /* NULL while this is a forked child that has not collected: most only go on to exec. */
    struct recorded_process *process;
    struct probed *probed;
};

struct traced {
    struct recorder *recorder;
    struct kernel_tables *tables;
    pid_t pid;
    struct schedule *schedule;
    GArray *guests; /* of its present program */
    struct companion *companion;
    const struct runtime *companion_runtime;
    char *companion_problem;
    uint32_t lost;
    int64_t exit_ns; /* 0 until then */
};

static struct guest *guest_at(const struct traced *traced, guint index)
{
    return &g_array_index(traced->guests, struct guest, index);
}

static void clear_guest(void *pointer)
{
    struct guest *guest = pointer;
    g_free(guest->program);
    g_clear_pointer(&guest->probed, probed_free);
}

struct traced *traced_new(struct recorder *recorder, struct kernel_tables *tables, pid_t pid)
{
    struct traced *traced = g_new(struct traced, 1);
    *traced = (struct traced){ .recorder = recorder,
                               .tables = tables,
                               .pid = pid,
                               .schedule = schedule_new(),
                               .guests = g_array_new(false, false, sizeof(struct guest)) };
    g_array_set_clear_func(traced->guests, clear_guest);
    return traced;
}

void traced_free(struct traced *traced)
{
    g_array_unref(traced->guests);
    g_clear_pointer(&traced->companion, companion_free);
    g_free(traced->companion_problem);
    schedule_free(traced->schedule);
    g_free(traced);
}

/* ---- Runtimes ---- */

static bool add_to_recording(struct traced *traced, struct guest *guest, bool has_probes)
{
    struct process_info info = { traced->pid, guest->program, guest->runtime->name, NULL, 0 };

    guest->process =
        recorder_add_process(traced->recorder, &info, kernel_tables_error(traced->tables));
    if (!guest->process)
        return false;
    struct timeline *timeline = guest->process->timeline;
    guest->process->claimed = true;
    recorder_forgo_snapshots(traced->recorder, guest->process,
                             "--kernel sees only the pauses of this runtime. If it is "
                             "Boehm's collector, record without --kernel to get snapshots",
                             kernel_tables_error(traced->tables));
    timeline_observe(timeline, guest->since_ns);
    timeline_declare(timeline, CAPABILITY_EVENTS);
    timeline_declare(timeline, CAPABILITY_KERNEL);
    if (has_probes) {
        timeline_declare(timeline, CAPABILITY_COLLECTIONS);
        guest->probed = probed_new(traced->tables, guest->process, traced->schedule);
    }
    return true;
}

static struct guest *find_guest(const struct traced *traced, const struct runtime *runtime)
{
    for (guint i = 0; i < traced->guests->len; i++) {
        if (guest_at(traced, i)->runtime == runtime)
            return guest_at(traced, i);
    }
    return NULL;
}

static void add_guest(struct traced *traced, int64_t time_ns, const struct discovered *finding)
{
    struct store *store = traced->recorder->store;
    const char *title = finding->runtime->title;
    struct guest guest = { .runtime = finding->runtime,
                           .program = g_strdup(finding->program),
                           .since_ns = time_ns };
    bool added = !finding->forked && add_to_recording(traced, &guest, !finding->problem);

    g_array_append_val(traced->guests, guest);
    if (finding->problem)
        catalog_warn(store, added ? guest.process->id : 0, true,
                     kernel_tables_error(traced->tables),
                     "the collections of %s were not recorded: %s", title, finding->problem);
    else if (added && finding->unseen_ns > HARMLESS_DELAY_NS)
        catalog_warn(store, guest.process->id, false, kernel_tables_error(traced->tables),
                     "%s ran for up to %s before its probes were in; its first collections may be "
                     "missing",
                     title, format_ms((double)finding->unseen_ns / 1e6).text);
}

void traced_add_runtime(struct traced *traced, int64_t time_ns, const struct discovered *finding)
{
    if (!finding->runtime->reports_itself &&
        !recorder_serves_runtime(traced->recorder, finding->runtime->name)) {
        if (!find_guest(traced, finding->runtime))
            add_guest(traced, time_ns, finding);
    } else if (!traced->companion) {
        traced->companion_runtime = finding->runtime;
        traced->companion_problem = g_strdup(finding->problem);
        traced->companion =
            companion_new(traced->tables, traced->schedule, traced->pid, finding->runtime, time_ns);
    }
}

static void end_guests(struct traced *traced, int64_t time_ns)
{
    for (guint i = 0; i < traced->guests->len; i++) {
        struct recorded_process *process = guest_at(traced, i)->process;
        if (process) {
            timeline_observe(process->timeline, time_ns);
            recorder_end_process(traced->recorder, process, kernel_tables_error(traced->tables));
        }
    }
    g_array_set_size(traced->guests, 0);
}

/* ---- Events ---- */

/* Two CPUs can send their counts in the wrong order. */
static void note_lost(struct traced *traced, uint32_t lost)
{
    int32_t more = (int32_t)(lost - traced->lost);
    if (more <= 0)
        return;

    traced->lost = lost;
    schedule_add_gap(traced->schedule);
    if (traced->companion)
        companion_drop_open_pause(traced->companion);
    for (guint i = 0; i < traced->guests->len; i++) {
        struct guest *guest = guest_at(traced, i);
        if (guest->process || add_to_recording(traced, guest, true))
            timeline_count_lost(guest->process->timeline, (uint64_t)more);
        if (guest->probed)
            probed_drop_open_pauses(guest->probed);
    }
}

static void read_probe(struct traced *traced, int64_t time_ns, const struct probe_event *event,
                       const struct probe_site *site)
{
    struct guest *guest = find_guest(traced, site->runtime);

    if (site->runtime == traced->companion_runtime) {
        /* A companion follows one heap, which is then that of the main thread. */
        if (!site->runtime->has_heap_per_thread || event->head.thread == event->head.pid)
            companion_read_probe(traced->companion, site->probe->role, time_ns, event->head.thread);
    } else if (guest && (guest->process || add_to_recording(traced, guest, true)) &&
               guest->probed) {
        probed_read(guest->probed, site, time_ns, event);
    }
}

static void read_call(struct traced *traced, int64_t time_ns, const struct call_event *call)
{
    if (traced->companion)
        companion_read_call(traced->companion, time_ns, call);
    for (guint i = 0; i < traced->guests->len; i++) {
        const struct recorded_process *process = guest_at(traced, i)->process;
        if (process)
            kernel_tables_add_call(traced->tables, process->id, time_ns, call);
    }
}

void traced_read(struct traced *traced, int64_t time_ns, const struct kernel_event *event,
                 const struct probe_site *site)
{
    note_lost(traced, event->lost);
    if (event->kind == KERNEL_MEMORY_CALL) {
        read_call(traced, time_ns, (const struct call_event *)event);
    } else if (event->kind == KERNEL_EXEC || event->kind == KERNEL_EXIT) {
        end_guests(traced, time_ns);
        traced->exit_ns = event->kind == KERNEL_EXIT ? time_ns : 0;
    } else {
        schedule_add(traced->schedule, time_ns, event);
        if (site)
            read_probe(traced, time_ns, (const struct probe_event *)event, site);
    }
}

bool traced_catch_up(struct traced *traced, int64_t until_ns)
{
    int64_t needed_ns =
        traced->companion ? companion_catch_up(traced->companion, until_ns) : INT64_MAX;

    for (guint i = 0; i < traced->guests->len; i++) {
        if (guest_at(traced, i)->probed)
            needed_ns = MIN(needed_ns, probed_open_since_ns(guest_at(traced, i)->probed));
    }
    schedule_forget(traced->schedule, MIN(needed_ns, until_ns));

    bool awaits_process = traced->companion && !companion_process(traced->companion) &&
                          until_ns - traced->exit_ns < COMPANION_PATIENCE_NS;
    return !traced->exit_ns || needed_ns <= traced->exit_ns || awaits_process;
}

void traced_finish(struct traced *traced, uint32_t lost)
{
    struct store *store = traced->recorder->store;
    int64_t process = traced->companion ? companion_process(traced->companion) : 0;

    if (!traced->exit_ns)
        note_lost(traced, lost);
    if (!process)
        return;
    uint64_t missing = traced->lost + companion_dropped(traced->companion);
    if (missing)
        catalog_warn(store, process, true, kernel_tables_error(traced->tables),
                     "%s kernel events were lost, so some pauses and memory calls lack its view",
                     format_count((int64_t)missing).text);
    if (traced->companion_problem)
        catalog_warn(store, process, true, kernel_tables_error(traced->tables),
                     "the kernel's view of its pauses was not recorded: %s",
                     traced->companion_problem);
}
