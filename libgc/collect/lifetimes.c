#include "libgc/collect/lifetimes.h"

#include "libgc/collect/tracked.h"
#include "libgc/observe/trace.h"
#include "libgc/roots/thread.h"

/* An entry's data is the stack in the upper half and the sample's id in the lower. */
static struct tracked followed;
static uint32_t latest_id;

uint64_t lifetimes_follow(uintptr_t object, uint32_t stack)
{
    heap_lock();
    uint32_t id = latest_id = latest_id % UINT32_MAX + 1;
    tracked_add(&followed, object, (uintptr_t)stack << 32 | id);
    heap_unlock();
    return id;
}

static void report_death(uintptr_t object, uintptr_t data, enum generation was, void *gc)
{
    (void)object;
    TRACE(SampleDied, (uint32_t)data, was, ((const struct collection *)gc)->number);
}

static void report_promotion(uintptr_t data, enum generation now, void *gc)
{
    TRACE(SamplePromoted, (uint32_t)data, now, ((const struct collection *)gc)->number);
}

void lifetimes_update(struct collection *gc)
{
    tracked_update(&followed, &gc->tracer,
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
    for (size_t age = GEN0; age <= GEN2; age++)
        words_clear(&followed.of_age[age]);
}
