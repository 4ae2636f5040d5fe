#include "analyzer/record/kernel/companion.h"

#include "analyzer/model/timeline/terms.h"
#include "analyzer/store/catalog.h"

#define STILL_OPEN INT64_MAX
enum { MOST_HELD_CALLS = 1 << 18 };

struct held_call {
    int64_t time_ns;
    struct call_event call;
};

struct companion {
    struct kernel_tables *tables;
    struct schedule *schedule;
    pid_t pid;
    const struct runtime *runtime;
    int64_t process;
    int64_t next_ns; /* pauses that start before it are done with */
    GQueue brackets; /* of struct span: from a probe at a pause's beginning to one at its end */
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
                                     .calls = g_array_new(false, false, sizeof(struct held_call)) };
    return companion;
}

void companion_free(struct companion *companion)
{
    g_queue_clear_full(&companion->brackets, g_free);
    g_array_unref(companion->calls);
    g_free(companion);
}

int64_t companion_process(const struct companion *companion)
{
    return companion->process;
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

void companion_read_probe(struct companion *companion, enum probe_role role, int64_t time_ns)
{
    struct span *last = g_queue_peek_tail(&companion->brackets), opened = { time_ns, STILL_OPEN };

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

/* After an exec there are several with its pid. */
#define ITS_PROCESSES "FROM processes WHERE pid = ?1 AND runtime = ?2"

static void find_process(struct companion *companion)
{
    struct kernel_tables *tables = companion->tables;
    int64_t known = companion->process;

    if (store_integer(tables->store, "SELECT max(id) " ITS_PROCESSES,
                      PARAMS(cell_integer(companion->pid), cell_text(companion->runtime->name)),
                      &companion->process, kernel_tables_error(tables)) &&
        companion->process != known)
        store_run(tables->store, "REPLACE INTO capabilities SELECT id, ?3 " ITS_PROCESSES,
                  PARAMS(cell_integer(companion->pid), cell_text(companion->runtime->name),
                         cell_text(CAPABILITY_KERNEL)),
                  kernel_tables_error(tables));
}

static void drop_brackets_before(struct companion *companion, int64_t time_ns)
{
    for (struct span *first;
         (first = g_queue_peek_head(&companion->brackets)) && first->to_ns < time_ns;)
        g_free(g_queue_pop_head(&companion->brackets));
}

/* Returns false if it is too early to tell. The two clocks can differ by a microsecond, so a pause
 * belongs to the bracket around its middle. */
static bool match_pause(struct companion *companion, sqlite3_stmt *row)
{
    int64_t start_ns = sqlite3_column_int64(row, 1), duration_ns = sqlite3_column_int64(row, 2);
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
    if (seen && schedule_cost(companion->schedule, *seen, pause, sqlite3_column_int(row, 3), &cost))
        kernel_tables_add_pause(companion->tables, sqlite3_column_int64(row, 0), start_ns,
                                sqlite3_column_int64(row, 4), &cost);
    if (seen == bracket)
        g_free(g_queue_pop_head(&companion->brackets));
    companion->next_ns = start_ns + 1;
    return true;
}

static void match_pauses(struct companion *companion, int64_t until_ns)
{
    struct kernel_tables *tables = companion->tables;
    g_autoptr(sqlite3_stmt) query = store_prepare(
        tables->store,
        "SELECT process, start_ns, duration_ns, thread, ifnull(collection, ?5) FROM pauses"
        " WHERE process IN (SELECT id " ITS_PROCESSES ") AND start_ns >= ?3"
        " AND duration_ns BETWEEN 0 AND ?4 - start_ns ORDER BY start_ns",
        PARAMS(cell_integer(companion->pid), cell_text(companion->runtime->name),
               cell_integer(companion->next_ns), cell_integer(until_ns), cell_integer(UNRECORDED)),
        kernel_tables_error(tables));
    bool ok = query;

    while (ok && store_next(tables->store, query, &ok, kernel_tables_error(tables)) &&
           match_pause(companion, query))
        continue;
}

int64_t companion_catch_up(struct companion *companion, int64_t until_ns)
{
    bool by_brackets = companion->runtime->probes;

    if (!companion->process || companion->calls->len || companion->brackets.length)
        find_process(companion);
    if (companion->process) {
        for (guint i = 0; i < companion->calls->len; i++) {
            const struct held_call *held = &g_array_index(companion->calls, struct held_call, i);
            kernel_tables_add_call(companion->tables, companion->process, held->time_ns,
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
