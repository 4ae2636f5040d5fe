#include "analyzer/base/progress.h"

#include <stdatomic.h>
#include <stddef.h>

/* A reader may see the fields of two different steps for an instant, which does no harm. */
static _Atomic(const char *) current_step;
static _Atomic uint64_t current_done, current_total;

void progress_begin(const char *step, uint64_t total)
{
    current_done = 0;
    current_total = total;
    current_step = step;
}

void progress_update(uint64_t done)
{
    atomic_store_explicit(&current_done, done, memory_order_relaxed);
}

void progress_end(void)
{
    current_step = NULL;
}

struct progress progress_now(void)
{
    return (struct progress){ current_step, current_done, current_total };
}
