#include "libgc/collect/workers.h"

#include <pthread.h>

#include "libgc/heap/config.h"
#include "libgc/observe/trace.h"
#include "libgc/os/cpu.h"

enum {
    STEP_OBJECTS = 256,
    STEPS_ALONE = 16, /* less work than this does not repay waking a thread */
    IDLE_SPINS = 4000,
};

/* Work that one thread has given up for the others. */
static struct pool {
    pthread_mutex_t lock;
    struct words entries;
    struct tracer settings;
    size_t survived_bytes[GENERATION_COUNT];
    unsigned helpers, sleepers;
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
    size_t idle = pool.helpers + 1 - pool.busy, count = (pool.entries.count + idle - 1) / idle;

    pool.entries.count -= count;
    words_append(stack, pool.entries.items + pool.entries.count, count);
    pool.has_work = pool.entries.count > 0;
    pool.busy++;
}

static void work(struct tracer *tracer)
{
    while (tracer_step(tracer, STEP_OBJECTS))
        if (pool.busy <= pool.helpers && !pool.has_work && tracer->stack.count > 1)
            give_half(&tracer->stack);
}

static void *help(void *unused)
{
    (void)unused;
    struct words stack = { 0 };

    for (;;) {
        pthread_mutex_lock(&pool.lock);
        while (!pool.has_work)
            wait_for_change();
        struct tracer tracer = pool.settings;
        tracer.stack = stack;
        take_share(&tracer.stack);
        pthread_mutex_unlock(&pool.lock);

        work(&tracer);
        stack = tracer.stack;
        words_clear(&stack);

        pthread_mutex_lock(&pool.lock);
        for (size_t generation = 0; generation < GENERATION_COUNT; generation++)
            pool.survived_bytes[generation] += tracer.survived_bytes[generation];
        pool.busy--;
        unlock_and_announce();
    }
    return NULL;
}

void workers_start(void)
{
    while (pool.helpers + 1 < config.workers &&
           os_start_thread(TRACE_THREAD_PREFIX "worker", help, NULL))
        pool.helpers++;
}

void workers_forget(void)
{
    pool = (struct pool){ .lock = PTHREAD_MUTEX_INITIALIZER, .entries = pool.entries };
}

static void drain_together(struct tracer *tracer)
{
    tracer->shared = true;
    pthread_mutex_lock(&pool.lock);
    pool.settings = *tracer;
    memset(pool.settings.survived_bytes, 0, sizeof pool.settings.survived_bytes);
    memset(pool.settings.regions, 0, sizeof pool.settings.regions);
    pool.busy = 1;
    for (;;) {
        pthread_mutex_unlock(&pool.lock);
        work(tracer);
        pthread_mutex_lock(&pool.lock);
        pool.busy--;
        while (!pool.has_work && pool.busy > 0)
            wait_for_change();
        if (!pool.has_work)
            break;
        take_share(&tracer->stack);
    }
    for (size_t generation = 0; generation < GENERATION_COUNT; generation++)
        tracer->survived_bytes[generation] += pool.survived_bytes[generation];
    memset(pool.survived_bytes, 0, sizeof pool.survived_bytes);
    words_clear(&pool.entries);
    pthread_mutex_unlock(&pool.lock);
    tracer->shared = false;
}

void workers_drain(struct tracer *tracer)
{
    bool may_share = pool.helpers > 0 && !tracer->watched;

    for (size_t steps = 0; tracer_step(tracer, STEP_OBJECTS); steps++)
        if (may_share && steps >= STEPS_ALONE && tracer->copy_budget_bytes == 0 &&
            tracer->stack.count > 1)
            drain_together(tracer);
}
