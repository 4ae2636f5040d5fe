#include "analyzer/record/kernel/companion.h"

#include "analyzer/store/processes.h"
#include "analyzer/store/timeline/reader.h"

#define STILL_OPEN INT64_MAX
enum { MOST_HELD_CALLS = 1 << 18 };

struct held_call {
    int64_t time_ns;
    struct call_event call;
};

/* From a probe at a pause's beginning to one at its end. */
struct probed_bracket {
    struct span span;
    uint32_t thread;
};

struct companion {
    struct kernel_tables *tables;
    struct schedule *schedule;
    pid_t pid;
    const struct runtime *runtime;
    GArray *processes; /* of int64_t, in order. After an exec there are several with its pid. */
    int64_t next_ns;   /* pauses that start before it are done with */
    GQueue brackets;   /* of struct probed_bracket, each of which can be read as its span */
    GArray *calls;
    uint64_t dropped;
};

struct companion *companion_new(struct kernel_tables *tables, struct schedule *schedule, pid_t pid,
                                const struct runtime *runtime, int64_t since_ns)
{
    struct companion *companion = g_new(struct companion, 1);
    *companion = (struct companion){ .tables = tables,
                                     .schedule = schedule,
                                     .pid = pid,
                                     .runtime = runtime,
                                     .next_ns = since_ns,
                                     .processes = g_array_new(false, false, sizeof(int64_t)),
                                     .calls = g_array_new(false, false, sizeof(struct held_call)) };
    return companion;
}

void companion_free(struct companion *companion)
{
    g_queue_clear_full(&companion->brackets, g_free);
    g_array_unref(companion->processes);
    g_array_unref(companion->calls);
    g_free(companion);
}

int64_t companion_process(const struct companion *companion)
{
    const GArray *ids = companion->processes;
    return ids->len ? g_array_index(ids, int64_t, ids->len - 1) : 0;
}

uint64_t companion_dropped(const struct companion *companion)
{
    return companion->dropped;
}

void companion_drop_open_pause(struct companion *companion)
{
    const struct span *last = g_queue_peek_tail(&companion->brackets);
    if (last && last->to_ns == STILL_OPEN)
        g_free(g_queue_pop_tail(&companion->brackets));
}

void companion_read_probe(struct companion *companion, enum probe_role role, int64_t time_ns,
                          uint32_t thread)
{
    struct span *last = g_queue_peek_tail(&companion->brackets);
    struct probed_bracket opened = { { time_ns, STILL_OPEN }, thread };

    if (role == ROLE_END && last && last->to_ns == STILL_OPEN)
        last->to_ns = time_ns;
    if (role == ROLE_BEGIN) {
        companion_drop_open_pause(companion);
        g_queue_push_tail(&companion->brackets, g_memdup2(&opened, sizeof opened));
    }
}

void companion_read_call(struct companion *companion, int64_t time_ns,
                         const struct call_event *call)
{
    struct held_call held = { time_ns, *call };

    if (companion->calls->len < MOST_HELD_CALLS)
        g_array_append_val(companion->calls, held);
    else
        companion->dropped++;
}

static void find_processes(struct companion *companion)
{
    struct kernel_tables *tables = companion->tables;
    g_autoptr(GArray) entries =
        processes_with_pid(tables->store, companion->pid, kernel_tables_error(tables));

    for (guint i = 0; entries && i < entries->len; i++) {
        const struct process_entry *entry = &g_array_index(entries, struct process_entry, i);
        if (entry->id > companion_process(companion) &&
            g_strcmp0(entry->info.runtime, companion->runtime->name) == 0 &&
            catalog_add_capability(tables->store, entry->id, CAPABILITY_KERNEL,
                                   kernel_tables_error(tables)))
            g_array_append_val(companion->processes, entry->id);
    }
}

static void drop_brackets_before(struct companion *companion, int64_t time_ns)
{
    for (struct span *first;
         (first = g_queue_peek_head(&companion->brackets)) && first->to_ns < time_ns;)
        g_free(g_queue_pop_head(&companion->brackets));
}

/* Returns false if it is too early to tell. The two clocks can differ by a microsecond, so a pause
 * belongs to the bracket around its middle. */
static bool match_pause(struct companion *companion, int64_t process, const struct pause *row)
{
    int64_t start_ns = row->start_ns, duration_ns = row->duration_ns;
    int64_t middle_ns = start_ns + duration_ns / 2;
    struct span pause = { start_ns, start_ns + duration_ns };
    struct pause_cost cost;

    drop_brackets_before(companion, middle_ns);
    struct span *bracket = g_queue_peek_head(&companion->brackets);
    const struct span *seen = !companion->runtime->probes                ? &pause
                              : bracket && bracket->from_ns <= middle_ns ? bracket
                                                                         : NULL;
    if (seen && seen->to_ns == STILL_OPEN)
        return false;
    /* A log names no thread, and a container's JVM knows its threads by other ids. */
    uint32_t thread = seen && seen == bracket ? ((struct probed_bracket *)bracket)->thread
                                              : (uint32_t)MAX(row->thread, 0);
    if (seen && schedule_cost(companion->schedule, *seen, pause, thread, &cost))
        kernel_tables_add_pause(companion->tables, process, start_ns, row->collection, &cost);
    if (seen == bracket)
        g_free(g_queue_pop_head(&companion->brackets));
    companion->next_ns = start_ns + 1;
    return true;
}

static bool keep_pauses(const struct pause *pauses, size_t count, void *kept)
{
    g_array_append_vals(kept, pauses, (guint)count);
    return true;
}

static void match_pauses(struct companion *companion, int64_t until_ns)
{
    struct kernel_tables *tables = companion->tables;

    for (guint i = 0; i < companion->processes->len; i++) {
        struct period period =
            period_of_process(tables->store, g_array_index(companion->processes, int64_t, i));
        g_autoptr(GArray) pauses = g_array_new(false, false, sizeof(struct pause));
        period.from_ns = companion->next_ns;
        period.to_ns = until_ns;
        visit_pauses(&period, keep_pauses, pauses, kernel_tables_error(tables));

        for (guint j = 0; j < pauses->len; j++) {
            const struct pause *pause = &g_array_index(pauses, struct pause, j);
            bool has_ended =
                pause->duration_ns >= 0 && pause->start_ns + pause->duration_ns <= until_ns;
            if (has_ended && !match_pause(companion, period.process, pause))
                return;
        }
    }
}

int64_t companion_catch_up(struct companion *companion, int64_t until_ns)
{
    bool by_brackets = companion->runtime->probes;

    if (!companion->processes->len || companion->calls->len || companion->brackets.length)
        find_processes(companion);
    if (companion->processes->len) {
        for (guint i = 0; i < companion->calls->len; i++) {
            const struct held_call *held = &g_array_index(companion->calls, struct held_call, i);
            kernel_tables_add_call(companion->tables, companion_process(companion), held->time_ns,
                                   &held->call);
        }
        g_array_set_size(companion->calls, 0);
        if (!by_brackets || companion->brackets.length)
            match_pauses(companion, until_ns);
    }

    drop_brackets_before(companion, until_ns - COMPANION_PATIENCE_NS);
    const struct span *first = g_queue_peek_head(&companion->brackets);
    if (by_brackets)
        return first ? first->from_ns : INT64_MAX;
    return MAX(companion->next_ns, until_ns - COMPANION_PATIENCE_NS);
}
