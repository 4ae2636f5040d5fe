#include "libgc/roots/stacks.h"

#include <stdlib.h>
#include <sys/mman.h>

#include "libgc/heap/walk.h"
#include "libgc/os/cpu.h"

static struct ranges fibers;

/* Never freed, because a thread reads its `fiber` hint without the lock. */
static struct gcs_stack *spare_fibers;

__attribute__((weak, visibility("default"))) void *
__asan_addr_is_in_fake_stack(void *fake_stack, void *address, void **begin, void **end);

struct scan {
    enum generation oldest;
    stack_visitor *visit;
    void *context;
    struct words *store_targets;
    const struct gcs_stack *stack;
    size_t bytes;
    uintptr_t latest, latest_end; /* the latest wide object found */
};

static uintptr_t visit_address(struct scan *scan, uintptr_t address)
{
    if (!heap_covers(address) || state_age(state_at(address)) > scan->oldest)
        return 0;
    /* Finding the start of a large object is slow, and a recursion has many words in the same one.
     */
    uintptr_t object = scan->latest;
    if (address < object || address >= scan->latest_end)
        object = heap_find_object(address);
    if (!object)
        return 0;
    if (object_is_wide(object)) {
        scan->latest = object;
        scan->latest_end = object_end(object);
    }
    scan->visit(object, scan->stack, scan->context);
    return object;
}

static void visit_word(struct scan *scan, uintptr_t word)
{
    uintptr_t object = visit_address(scan, word);

    if (scan->stack->interrupted && scan->store_targets && word % WORD_BYTES == 0)
        words_push(scan->store_targets, word);

    /* A loop may hold only the address past its array's end, which is the next object's header. */
    if (word % WORD_BYTES == 0 && (!object || word < object))
        visit_address(scan, word - 1);
}

/* AddressSanitizer moves locals whose address is taken to frames of its own. */
static READS_ANY_MEMORY void scan_words(struct scan *scan, uintptr_t low, uintptr_t high,
                                        void *fake_stack)
{
    const uintptr_t base = heap.base, bytes = heap.bytes;

    scan->bytes += high - low;
    for (low = round_up(low, WORD_BYTES); low + WORD_BYTES <= high; low += WORD_BYTES) {
        uintptr_t word = *(const volatile uintptr_t *)low;
        void *begin, *end;
        if (word - base < bytes)
            visit_word(scan, word);
        else if (UNLIKELY(fake_stack) &&
                 __asan_addr_is_in_fake_stack(fake_stack, (void *)word, &begin, &end))
            scan_words(scan, (uintptr_t)begin, (uintptr_t)end, NULL);
    }
}

/* Copy loops, glibc's memmove among them, may hold one address only as its distance from another.
 */
static READS_ANY_MEMORY void scan_register_sums(struct scan *scan, const ucontext_t *context)
{
    const uintptr_t *registers = cpu_general_registers(context);

    for (size_t i = 0; i < CPU_GENERAL_REGISTERS; i++)
        for (size_t j = 0; j < i; j++)
            visit_address(scan, registers[i] + registers[j]);
}

/* The main thread's stack is mapped only as far as it has grown. */
static uintptr_t lowest_mapped(const struct range *range)
{
    size_t page = os_page_bytes();
    uintptr_t low = round_up(range->low, page), high = range->high & ~(page - 1);

    for (uintptr_t mapped = high; low < mapped;) {
        uintptr_t middle = (low + (mapped - low) / 2) & ~(page - 1);
        if (msync((void *)middle, high - middle, MS_ASYNC) == 0)
            mapped = middle;
        else
            low = middle + page;
    }
    return low;
}

static void scan_stack(struct scan *scan, struct gcs_stack *stack)
{
    uintptr_t sp = stack->busy_sp ? stack->busy_sp : stack->idle_sp;

    if (!sp)
        sp = stack->tid ? lowest_mapped(&stack->range) : stack->range.low;
    scan->stack = stack;
    scan_words(scan, sp, stack->range.high, stack->fake_stack);
    stack->busy_sp = 0;
    stack->interrupted = false;
}

static struct gcs_stack *stack_holding(struct thread *thread, uintptr_t sp)
{
    /* Fibers come first: one's stack may be an array on the thread's own. */
    struct gcs_stack *fiber = (struct gcs_stack *)ranges_find(&fibers, sp);
    if (fiber || range_has(&thread->stack.range, sp))
        return fiber ? fiber : &thread->stack;
    FATAL("thread %d runs on a stack that the collector does not know: call gcs_add_stack for it",
          thread->stack.tid);
}

static void scan_thread(struct scan *scan, struct thread *thread)
{
    scan->stack = &thread->stack;
    if (thread->interrupted)
        scan_register_sums(scan, thread->interrupted);
    if (thread->signal_stack_top) {
        thread->stack.interrupted = true;
        scan_words(scan, thread->sp, thread->signal_stack_top, thread->fake_stack);
    } else {
        struct gcs_stack *stack = stack_holding(thread, thread->sp);
        stack->busy_sp = thread->sp;
        stack->interrupted = thread->interrupted;
        stack->fake_stack = thread->fake_stack;
    }
    scan_stack(scan, &thread->stack);
}

size_t stacks_visit(enum generation oldest, stack_visitor *visit, void *context,
                    struct words *store_targets)
{
    struct scan scan = {
        .oldest = oldest, .visit = visit, .context = context, .store_targets = store_targets
    };

    FOR_EACH_THREAD (thread)
        if (!thread->holds_nothing)
            scan_thread(&scan, thread);
    FOR_EACH_RANGE (fiber, &fibers)
        scan_stack(&scan, (struct gcs_stack *)fiber);
    return scan.bytes;
}

static void retire_fiber(struct gcs_stack *stack)
{
    stack->range = (struct range){ .low = UINTPTR_MAX, .next = (struct range *)spare_fibers };
    spare_fibers = stack;
}

gcs_stack *gcs_add_stack(void *base, size_t size)
{
    uintptr_t low = os_skip_guard_pages((uintptr_t)base, (uintptr_t)base + size);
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

static void leave_stack(void *data)
{
    const struct stack_switch *leaving = data;

    leaving->from->fake_stack = thread_self.fake_stack;
    leaving->from->idle_sp = (uintptr_t)__builtin_frame_address(0);
    leaving->swap(leaving->argument);
    leaving->from->idle_sp = 0;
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
    struct gcs_stack *stack = stack_holding(self, sp);
    heap_unlock();
    return stack;
}

void gcs_switch_stack(void (*swap)(void *), void *argument)
{
    struct stack_switch leaving = { current_stack(), swap, argument };

    note_current_stack(NULL);
    thread_publish_stack(leave_stack, &leaving);
    note_current_stack(leaving.from);
}
