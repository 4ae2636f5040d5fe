#include "libgc/collect/lifetimes.h"

#include <pthread.h>

#include "libgc/collect/tracked.h"
#include "libgc/observe/trace.h"
#include "libgc/roots/thread.h"

/* An entry's data is the stack in the upper half and the sample's id in the lower. */
static struct tracked followed;
static uint32_t latest_id;

/* Not the heap lock, which would make threads queue. A program's thread holds this one only where
 * it cannot be stopped, so a pause needs none. */
static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;

void lifetimes_lock(void)
{
    pthread_mutex_lock(&lock);
}

void lifetimes_unlock(void)
{
    pthread_mutex_unlock(&lock);
}

uint64_t lifetimes_follow(uintptr_t object, uint32_t stack)
{
    critical_enter(&thread_self);
    lifetimes_lock();
    uint32_t id = latest_id = latest_id % UINT32_MAX + 1;
    tracked_add(&followed, object, (uintptr_t)stack << 32 | id);
    lifetimes_unlock();
    critical_leave(&thread_self);
    gcs_keep_alive((void *)object);
    return id;
}

static void report_death(uintptr_t object, uintptr_t data, enum generation was, void *gc)
{
    (void)object;
    TRACE(SampleDied, (uint32_t)data, was, ((const struct running_collection *)gc)->number);
}

static void report_promotion(uintptr_t data, enum generation now, void *gc)
{
    TRACE(SamplePromoted, (uint32_t)data, now, ((const struct running_collection *)gc)->number);
}

void lifetimes_update(struct running_collection *gc)
{
    tracked_update(&followed, &gc->traversal,
                   (struct tracked_callbacks){ report_death, report_promotion, gc });
}

void lifetimes_visit(slot_visitor *visit, void *context)
{
    tracked_visit(&followed, visit, context);
}

static void add_stack(uintptr_t *entry, void *stacks)
{
    *word_map_add(stacks, entry[0]) = entry[1] >> 32;
}

void lifetimes_list_stacks(struct word_map *stacks)
{
    tracked_visit(&followed, add_stack, stacks);
}

void lifetimes_forget(void)
{
    lifetimes_lock();
    for (size_t age = GEN0; age <= GEN2; age++)
        words_clear(&followed.of_age[age]);
    lifetimes_unlock();
}
