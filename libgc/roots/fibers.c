#include "libgc/roots/fibers.h"

#include <stdlib.h>

#include "libgc/os/pages.h"

struct ranges fibers;
_Atomic bool fibers_switches_are_trusted;

/* Never freed, because a thread reads its `fiber` hint without the lock. */
static struct gcs_stack *spare_fibers;

struct gcs_stack *fibers_stack_holding(struct thread *thread, uintptr_t sp)
{
    /* Fibers come first: one's stack may be an array on the thread's own. */
    struct gcs_stack *fiber = (struct gcs_stack *)ranges_find(&fibers, sp);

    if (fiber)
        return fiber;
    if (!range_has(&thread->stack.range, sp))
        stack_follow_growth(&thread->stack);
    return range_has(&thread->stack.range, sp) ? &thread->stack : NULL;
}

void fibers_fail_unknown_stack(const struct thread *thread)
{
    FATAL("thread %d runs on a stack that the collector does not know: call gcs_add_stack for it",
          thread->stack.tid);
}

static void retire_fiber(struct gcs_stack *stack)
{
    stack->range = (struct range){ .low = UINTPTR_MAX, .next = (struct range *)spare_fibers };
    spare_fibers = stack;
}

gcs_stack *gcs_add_stack(void *base, size_t size)
{
    uintptr_t low = pages_skip_guard((uintptr_t)base, (uintptr_t)base + size);
    heap_lock();
    struct gcs_stack *stack = spare_fibers ? spare_fibers : malloc(sizeof *stack);
    if (stack) {
        spare_fibers = spare_fibers ? (struct gcs_stack *)stack->range.next : NULL;
        *stack = (struct gcs_stack){ .range = { .low = low, .high = (uintptr_t)base + size } };
        struct range *added = size ? ranges_add(&fibers, &stack->range) : NULL;
        if (added && added != &stack->range)
            FATAL("gcs_add_stack: the stack at %p overlaps one that is still registered", base);
        if (!added) {
            retire_fiber(stack);
            stack = NULL;
        }
    }
    heap_unlock();
    return stack;
}

void gcs_remove_stack(gcs_stack *stack)
{
    if (!stack)
        return;
    heap_lock();
    ranges_remove(&fibers, &stack->range);
    retire_fiber(stack);
    heap_unlock();
}

struct stack_switch {
    struct gcs_stack *from;
    void (*swap)(void *);
    void *argument;
};

/* Pauses scan an idle stack below its stack pointer too, where dead frames would keep garbage
 * alive. This clears the heap's addresses from them, down to the first long stretch that has none.
 * It keeps off the stack's lowest part, where a program may store the fiber's own record. */
static NOINLINE READS_ANY_MEMORY void clear_dead_frames(const struct range *stack)
{
    enum { OWN_FRAME_BYTES = 128, CLEAN_BYTES = 1024 };
    const uintptr_t base = heap.base, bytes = heap.bytes;
    const uintptr_t floor = stack->low + min_size(16 * KB, (stack->high - stack->low) / 4);
    uintptr_t at = (uintptr_t)__builtin_frame_address(0) - OWN_FRAME_BYTES;

    for (uintptr_t end = max_size(floor, at - CLEAN_BYTES); at > end; at -= WORD_BYTES) {
        if (UNLIKELY(*(uintptr_t *)at - base < bytes)) {
            *(uintptr_t *)at = 0;
            end = at - CLEAN_BYTES > floor ? at - CLEAN_BYTES : floor;
        }
    }
}

static void note_resumed(struct gcs_stack *const *stack)
{
    (*stack)->idle_sp = 0;
}

static void leave_stack(void *data)
{
    const struct stack_switch *leaving = data;
    /* A cleanup, because a fiber may be resumed by an exception. */
    __attribute__((cleanup(note_resumed))) struct gcs_stack *stack = leaving->from;

    if (!fibers_switches_are_trusted)
        clear_dead_frames(&stack->range);
    stack->fake_stack = thread_self.fake_stack;
    stack->idle_sp = (uintptr_t)__builtin_frame_address(0);
    leaving->swap(leaving->argument);
}

/* Its own function, because a fiber may resume on another thread, with other thread-locals. */
static NOINLINE void note_current_stack(struct gcs_stack *stack)
{
    __asm__ __volatile__("" ::: "memory");
    thread_self.fiber = stack;
}

static NOINLINE struct gcs_stack *current_stack(void)
{
    struct thread *self = thread_attached("switched stacks");
    uintptr_t sp = (uintptr_t)__builtin_frame_address(0);

    if (self->fiber && self->fiber != &self->stack && range_has(&self->fiber->range, sp))
        return self->fiber;
    heap_lock();
    struct gcs_stack *stack = fibers_stack_holding(self, sp);
    heap_unlock();
    if (!stack)
        fibers_fail_unknown_stack(self);
    return stack;
}

void gcs_switch_stack(void (*swap)(void *), void *argument)
{
    struct stack_switch leaving = { current_stack(), swap, argument };

    note_current_stack(NULL);
    thread_publish_stack(leave_stack, &leaving);
    note_current_stack(leaving.from);
}

void gcs_trust_stack_switches(void)
{
    fibers_switches_are_trusted = true;
}
