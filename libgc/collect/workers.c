#include "libgc/collect/workers.h"

#include <pthread.h>

#include "libgc/heap/config.h"
#include "libgc/observe/trace.h"
#include "libgc/os/cpu.h"
#include "libgc/os/starter.h"

enum {
    STEP_OBJECTS = 256,
    STEPS_ALONE = 16,           /* less work than this does not repay waking a thread */
    STEPS_ALONE_AFTER_GAIN = 2, /* when the helpers traced GAIN_BYTES the last time */
    GAIN_BYTES = 128 * 1024,
    IDLE_SPINS = 4000,
};

_Atomic bool workers_share_processors;

/* Work that one thread has given up for the others. */
static struct pool {
    pthread_mutex_t lock;
    struct words entries;
    struct traversal settings;
    struct traversal *helping[MAX_WORKERS]; /* those that have joined this trace */
    size_t helping_count;
    uint64_t trace;
    unsigned sleepers;
    unsigned wanted;      /* at work at once, the collecting thread included */
    uint64_t deadline_ns; /* or 0 */
    bool expired;
    size_t helped_bytes; /* in the latest trace */
    _Atomic unsigned busy;
    _Atomic bool has_work;
    _Atomic uint32_t changes;
} pool = { .lock = PTHREAD_MUTEX_INITIALIZER };

static void unlock_and_announce(void)
{
    bool has_sleepers = pool.sleepers > 0;

    pool.changes++;
    pthread_mutex_unlock(&pool.lock);
    if (has_sleepers)
        os_wake_all(&pool.changes);
}

/* With the lock, which it drops meanwhile. */
static void wait_for_change(void)
{
    uint32_t seen = pool.changes;

    pthread_mutex_unlock(&pool.lock);
    for (int spin = 0; spin < IDLE_SPINS && pool.changes == seen && pool.busy > 0; spin++)
        cpu_relax();
    pthread_mutex_lock(&pool.lock);
    if (pool.changes != seen)
        return;
    pool.sleepers++;
    pthread_mutex_unlock(&pool.lock);
    os_wait(&pool.changes, seen, 0);
    pthread_mutex_lock(&pool.lock);
    pool.sleepers--;
}

/* Every other entry, so that both sides get some of the oldest, which lead to the most. */
static void give_half(struct words *stack)
{
    size_t kept = 0;

    pthread_mutex_lock(&pool.lock);
    for (size_t i = 0; i < stack->count; i++) {
        if (i % 2 == 0)
            words_push(&pool.entries, stack->items[i]);
        else
            stack->items[kept++] = stack->items[i];
    }
    stack->count = kept;
    pool.has_work = true;
    unlock_and_announce();
}

static void take_share(struct words *stack)
{
    size_t idle = max_size(1, excess(pool.wanted, pool.busy)),
           count = (pool.entries.count + idle - 1) / idle;

    pool.entries.count -= count;
    words_append(stack, pool.entries.items + pool.entries.count, count);
    pool.has_work = pool.entries.count > 0;
    pool.busy++;
}

static bool has_passed(uint64_t deadline_ns)
{
    return deadline_ns && os_now_ns() > deadline_ns;
}

/* Returns with the lock. */
static void work(struct traversal *traversal)
{
    while (traversal_step(traversal, STEP_OBJECTS) && !has_passed(pool.deadline_ns))
        if (pool.busy < pool.wanted && !pool.has_work && traversal->stack.count > 1)
            give_half(&traversal->stack);

    pthread_mutex_lock(&pool.lock);
    pool.expired |= traversal->stack.count > 0;
    words_append(&pool.entries, traversal->stack.items, traversal->stack.count);
    traversal->stack.count = 0;
    pool.busy--;
}

static bool can_take(void)
{
    return pool.has_work && !pool.expired;
}

static void *help(void *unused)
{
    (void)unused;
    struct traversal traversal = { 0 };
    uint64_t trace = 0;

    pthread_mutex_lock(&pool.lock);
    for (;;) {
        while (!can_take() || pool.busy >= pool.wanted)
            wait_for_change();
        if (trace != pool.trace) {
            struct words stack = traversal.stack;
            trace = pool.trace;
            traversal = pool.settings;
            traversal.stack = stack;
            pool.helping[pool.helping_count++] = &traversal;
        }
        take_share(&traversal.stack);
        pthread_mutex_unlock(&pool.lock);
        work(&traversal);
        unlock_and_announce();
        pthread_mutex_lock(&pool.lock);
    }
    return NULL;
}

static struct crew helpers = { .name = TRACE_THREAD_PREFIX "worker", .run = help };

void workers_start(void)
{
    starter_order(&helpers, config.workers - 1);
}

void workers_forget(void)
{
    helpers.count = 0;
    pool = (struct pool){ .lock = PTHREAD_MUTEX_INITIALIZER, .entries = pool.entries };
}

static void open_pool(struct traversal *traversal, unsigned wanted, uint64_t deadline_ns)
{
    traversal->shared = true;
    traversal->copy_budget_bytes /= wanted;
    pool.settings = *traversal;
    pool.settings.moved_bytes = pool.settings.filled_bytes = 0;
    memset(pool.settings.survived_bytes, 0, sizeof pool.settings.survived_bytes);
    memset(pool.settings.regions, 0, sizeof pool.settings.regions);
    memset(pool.settings.searches, 0, sizeof pool.settings.searches);
    pool.trace++;
    pool.helping_count = 0;
    pool.wanted = wanted;
    pool.deadline_ns = deadline_ns;
    pool.expired = false;
    pool.busy = 1;
}

static void close_pool(struct traversal *traversal)
{
    size_t unclaimed_budget =
        pool.settings.copy_budget_bytes * excess(pool.wanted - 1, pool.helping_count);

    pool.helped_bytes = 0;
    for (size_t i = 0; i < pool.helping_count; i++) {
        struct traversal *helper = pool.helping[i];
        pool.helped_bytes += traversal_total_bytes(helper);
        for (size_t generation = 0; generation < GENERATION_COUNT; generation++)
            traversal->survived_bytes[generation] += helper->survived_bytes[generation];
        traversal->moved_bytes += helper->moved_bytes;
        traversal->filled_bytes += helper->filled_bytes;
        unclaimed_budget += helper->copy_budget_bytes;
        words_clear(&helper->stack);
    }
    traversal->copy_budget_bytes += unclaimed_budget;
    traversal->shared = false;
    words_append(&traversal->stack, pool.entries.items, pool.entries.count);
    pool.has_work = false;
    words_clear(&pool.entries);
}

static void drain_together(struct traversal *traversal, unsigned wanted, uint64_t deadline_ns)
{
    pthread_mutex_lock(&pool.lock);
    open_pool(traversal, wanted, deadline_ns);
    for (;;) {
        pthread_mutex_unlock(&pool.lock);
        work(traversal);
        while (!can_take() && pool.busy > 0)
            wait_for_change();
        if (!can_take())
            break;
        take_share(&traversal->stack);
    }
    close_pool(traversal);
    pthread_mutex_unlock(&pool.lock);
}

void workers_drain_until(struct traversal *traversal, uint64_t deadline_ns)
{
    unsigned wanted = helpers.count + 1;
    size_t alone = pool.helped_bytes >= GAIN_BYTES ? STEPS_ALONE_AFTER_GAIN : STEPS_ALONE;

    if (workers_share_processors && wanted == config.processors)
        wanted--;
    for (size_t steps = 0; traversal_step(traversal, STEP_OBJECTS) && !has_passed(deadline_ns);
         steps++)
        if (wanted > 1 && !traversal->watched && steps >= alone && traversal->stack.count > 1)
            drain_together(traversal, wanted, deadline_ns);
}
