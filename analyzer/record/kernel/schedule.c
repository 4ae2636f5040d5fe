#include "analyzer/record/kernel/schedule.h"

#include "analyzer/base/order.h"

enum { GAP = 0xffff, MOST_ENTRIES = 4 << 20 };

/* From the least active to the most. */
enum thread_state { ASLEEP, WAITING, RUNNING, STATES };

struct schedule_entry {
    int64_t time_ns;
    uint32_t thread, faults, major_faults;
    uint16_t kind;
};

struct scheduled_thread {
    enum thread_state state;
    uint32_t faults, major_faults; /* counted so far */
};

struct schedule {
    GArray *entries;
    int64_t forgotten_ns;
    GHashTable *threads; /* by id; only during schedule_cost */
};

struct schedule *schedule_new(void)
{
    struct schedule *schedule = g_new(struct schedule, 1);
    *schedule = (struct schedule){ g_array_new(false, false, sizeof(struct schedule_entry)),
                                   INT64_MIN, g_hash_table_new_full(NULL, NULL, NULL, g_free) };
    return schedule;
}

void schedule_free(struct schedule *schedule)
{
    g_array_unref(schedule->entries);
    g_hash_table_unref(schedule->threads);
    g_free(schedule);
}

static const struct schedule_entry *entry_at(const struct schedule *schedule, guint index)
{
    return &g_array_index(schedule->entries, struct schedule_entry, index);
}

static int64_t latest_ns(const struct schedule *schedule)
{
    guint count = schedule->entries->len;
    return count ? entry_at(schedule, count - 1)->time_ns : schedule->forgotten_ns;
}

void schedule_add(struct schedule *schedule, int64_t time_ns, const struct kernel_event *event)
{
    struct schedule_entry entry = { time_ns, event->thread, event->faults, event->major_faults,
                                    event->kind };
    g_array_append_val(schedule->entries, entry);
}

void schedule_add_gap(struct schedule *schedule)
{
    struct schedule_entry entry = { .time_ns = latest_ns(schedule), .kind = GAP };
    g_array_append_val(schedule->entries, entry);
}

static guint first_from(const struct schedule *schedule, int64_t time_ns)
{
    return LOWER_BOUND(at, 0, schedule->entries->len, entry_at(schedule, at)->time_ns < time_ns);
}

void schedule_forget(struct schedule *schedule, int64_t before_ns)
{
    guint count = schedule->entries->len;
    if (count > MOST_ENTRIES)
        before_ns = MAX(before_ns, entry_at(schedule, count / 2 + 1)->time_ns);
    schedule->forgotten_ns = MAX(schedule->forgotten_ns, before_ns);

    /* One more stays, in case it is a gap. Waiting for half keeps the moving linear. */
    guint dead = first_from(schedule, before_ns);
    if (dead > 1 && dead >= count / 2)
        g_array_remove_range(schedule->entries, 0, dead - 1);
}

static enum thread_state state_before(const struct schedule_entry *entry)
{
    return entry->kind == KERNEL_WOKEN ? ASLEEP : entry->kind == KERNEL_RUNS ? WAITING : RUNNING;
}

static enum thread_state state_after(const struct schedule_entry *entry, enum thread_state before)
{
    switch (entry->kind) {
    case KERNEL_WOKEN: /* it may have been woken before it fell asleep */
        return MAX(before, WAITING);
    case KERNEL_PREEMPTED:
        return WAITING;
    case KERNEL_SLEEPS:
        return ASLEEP;
    case KERNEL_STILL_RUNS: /* read from another CPU, so it may be out of date */
        return before;
    default:
        return RUNNING;
    }
}

static struct scheduled_thread *find_thread(const struct schedule *schedule, uint32_t id)
{
    return g_hash_table_lookup(schedule->threads, GUINT_TO_POINTER(id));
}

/* Counts them by state, and returns false at a gap. */
static bool meet_threads(struct schedule *schedule, guint first, guint end, uint32_t pausing,
                         unsigned counts[STATES])
{
    g_hash_table_remove_all(schedule->threads);
    if (first > 0 && entry_at(schedule, first - 1)->kind == GAP)
        return false;

    for (guint i = first; i < end; i++) {
        const struct schedule_entry *entry = entry_at(schedule, i);
        if (entry->kind == GAP)
            return false;
        if (entry->kind == KERNEL_STILL_RUNS || find_thread(schedule, entry->thread))
            continue;
        struct scheduled_thread thread = { entry->thread == pausing ? RUNNING : state_before(entry),
                                           entry->faults, entry->major_faults };
        g_hash_table_insert(schedule->threads, GUINT_TO_POINTER(entry->thread),
                            g_memdup2(&thread, sizeof thread));
        counts[thread.state]++;
    }
    return true;
}

/* The counters wrap, and one that was read from another CPU may be behind. */
static uint32_t advance(uint32_t *counted, uint32_t now)
{
    uint32_t more = (int32_t)(now - *counted) > 0 ? now - *counted : 0;
    *counted += more;
    return more;
}

bool schedule_cost(struct schedule *schedule, struct span seen, struct span pause, uint32_t thread,
                   struct pause_cost *cost)
{
    guint first = first_from(schedule, seen.from_ns), end = first_from(schedule, seen.to_ns + 1);
    unsigned counts[STATES] = { 0 };
    if (seen.from_ns < schedule->forgotten_ns ||
        !meet_threads(schedule, first, end, thread, counts))
        return false;

    const struct scheduled_thread *pausing = find_thread(schedule, thread);
    int64_t spent_ns[STATES] = { 0 }, now_ns = pause.from_ns;
    *cost = (struct pause_cost){ 0 };

    for (guint i = first; i <= end; i++) {
        const struct schedule_entry *entry = i < end ? entry_at(schedule, i) : NULL;
        int64_t next_ns = entry ? CLAMP(entry->time_ns, now_ns, pause.to_ns) : pause.to_ns;
        enum thread_state state = pausing ? pausing->state : RUNNING;
        if (state == ASLEEP)
            state = counts[RUNNING] ? RUNNING : counts[WAITING] ? WAITING : ASLEEP;
        spent_ns[state] += next_ns - now_ns;
        now_ns = next_ns;

        struct scheduled_thread *moved = entry ? find_thread(schedule, entry->thread) : NULL;
        if (!moved)
            continue;
        counts[moved->state]--;
        moved->state = state_after(entry, moved->state);
        counts[moved->state]++;
        cost->page_faults +=
            advance(&moved->faults, entry->faults + (entry->kind == KERNEL_FAULTS));
        cost->major_faults += advance(&moved->major_faults, entry->major_faults);
    }
    cost->cpu_ns = spent_ns[RUNNING];
    cost->runqueue_ns = spent_ns[WAITING];
    cost->blocked_ns = spent_ns[ASLEEP];
    return true;
}
