#include "libgc/roots/stacks.h"

#include <stdlib.h>

#include "libgc/heap/walk.h"
#include "libgc/os/cpu.h"
#include "libgc/os/memcheck.h"
#include "libgc/os/pages.h"
#include "libgc/roots/fibers.h"
#include "libgc/roots/roots.h"

/* No alternate signal stack is taken to be in use for more than this. */
#define DEEPEST_SIGNAL_STACK_BYTES (64 * MB)

/* Of struct gcs_stack. `idle_sp` is the lowest address that the thread touched, once that is known.
 */
static struct ranges orphans;

__attribute__((weak, visibility("default"))) void *
__asan_addr_is_in_fake_stack(void *fake_stack, void *address, void **begin, void **end);

struct stack_scan {
    enum generation oldest;
    stack_visitor *visit;
    void *context;
    struct words *store_targets;
    struct gcs_stack *stack;
    struct page_table page_table;
    bool is_in_handler; /* a thread is on its signal stack, and may have come from any other */
    size_t bytes;
    uintptr_t latest, latest_end; /* the latest wide object found */
};

static uintptr_t visit_address(struct stack_scan *scan, uintptr_t address)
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

static void visit_word(struct stack_scan *scan, uintptr_t word)
{
    uintptr_t object = visit_address(scan, word);

    if ((scan->stack->interrupted || scan->is_in_handler) && scan->store_targets &&
        word % WORD_BYTES == 0)
        words_push(scan->store_targets, word);

    /* A loop may hold only the address past its array's end, which is the next object's header. */
    if (word % WORD_BYTES == 0 && (!object || word < object))
        visit_address(scan, word - 1);
}

/* The address in a word that may be NaN-boxed, or have another of the high tags that are in use. */
static ALWAYS_INLINE uintptr_t without_tag(uintptr_t word, uintptr_t base, uintptr_t tag_bits)
{
    return base + ((word - base) & ~tag_bits);
}

/* The first word from `at` that points into the heap, or `end`. A jmp_buf holds registers that
 * longjmp will bring back, one of them scrambled. */
static NOINLINE READS_ANY_MEMORY const uintptr_t *next_in_heap(const uintptr_t *at,
                                                               const uintptr_t *end)
{
    const uintptr_t base = heap.base, bytes = heap.bytes, tag_bits = forms_in_use.high_tag_bits;

    for (; at < end; at++) {
        uintptr_t word = *(const volatile uintptr_t *)at;
        if (UNLIKELY(without_tag(word, base, tag_bits) - base < bytes) ||
            UNLIKELY(cpu_unscramble(word) - base < bytes))
            break;
    }
    return at;
}

/* AddressSanitizer moves locals whose address is taken to frames of its own. */
static READS_ANY_MEMORY void scan_words(struct stack_scan *scan, uintptr_t low, uintptr_t high,
                                        void *fake_stack)
{
    const uintptr_t *first = (const uintptr_t *)round_up(low, WORD_BYTES);
    const uintptr_t *last = (const uintptr_t *)(high - high % WORD_BYTES);
    void *begin, *end;

    scan->bytes += high - low;
    for (const uintptr_t *at = first; (at = next_in_heap(at, last)) < last; at++) {
        /* A thread inside gcs_blocking may have changed the word since. */
        uintptr_t word = memcheck_defined(*(const volatile uintptr_t *)at);
        uintptr_t address = without_tag(word, heap.base, forms_in_use.high_tag_bits);
        if (heap_covers(address))
            visit_word(scan, address);
        if (!heap_covers(word) && heap_covers(cpu_unscramble(word)))
            visit_word(scan, cpu_unscramble(word));
    }
    for (const uintptr_t *at = first; fake_stack && at < last; at++)
        if (__asan_addr_is_in_fake_stack(fake_stack, (void *)*at, &begin, &end))
            scan_words(scan, (uintptr_t)begin, (uintptr_t)end, NULL);
}

/* Copy loops, glibc's memmove among them, may hold one address only as its distance from another.
 */
static READS_ANY_MEMORY void scan_register_sums(struct stack_scan *scan, const ucontext_t *context)
{
    uintptr_t registers[CPU_GENERAL_REGISTERS];

    for (size_t i = 0; i < CPU_GENERAL_REGISTERS; i++)
        registers[i] = memcheck_defined(cpu_general_registers(context)[i]);
    for (size_t i = 0; i < CPU_GENERAL_REGISTERS; i++)
        for (size_t j = 0; j < i; j++)
            visit_address(scan, registers[i] + registers[j]);
}

/* The end of the alternate signal stack that a context names, if `sp` is on it. Otherwise 0. */
static READS_ANY_MEMORY uintptr_t signal_stack_top(const ucontext_t *context, uintptr_t sp)
{
    uintptr_t low = (uintptr_t)context->uc_stack.ss_sp, bytes = context->uc_stack.ss_size;
    return sp - low < bytes && (uintptr_t)context - low < bytes ? low + bytes : 0;
}

/* The suspend signal may have interrupted one of the program's own handlers. Then the registers of
 * the code beneath are in an earlier signal frame, which is also all that tells of a signal stack
 * with SS_AUTODISARM. Searches up to `high` for such frames, and may meet the remains of dead ones.
 * Returns the end of the signal stack that the thread is on, or 0. */
static READS_ANY_MEMORY uintptr_t scan_signal_frames(struct stack_scan *scan,
                                                     const struct thread *thread, uintptr_t high,
                                                     bool may_be_unmapped)
{
    uintptr_t top = signal_stack_top(thread->interrupted, thread->sp), page = os_page_bytes();
    uintptr_t at = (uintptr_t)thread->interrupted + CPU_SIGNAL_MARK_OFFSET + WORD_BYTES;

    scan_register_sums(scan, thread->interrupted);
    for (; at + WORD_BYTES <= (top ? min_size(top, high) : high); at += WORD_BYTES) {
        if (may_be_unmapped && at % page == 0 && !pages_are_readable(at))
            break;
        if (*(const volatile uint64_t *)at != CPU_SIGNAL_MARK)
            continue;
        const ucontext_t *context = (const ucontext_t *)(at - CPU_SIGNAL_MARK_OFFSET);
        scan_register_sums(scan, context);
        if (!top && !context->uc_link &&
            (context->uc_stack.ss_flags & ~(unsigned)SS_ONSTACK) == SIGNAL_STACK_DISARMS)
            top = signal_stack_top(context, thread->sp);
    }
    return top ? at : 0;
}

/* Notes on which stack the thread is, and scans its signal stack if it is on that. */
static void locate_thread(struct stack_scan *scan, struct thread *thread)
{
    struct gcs_stack *stack = fibers_stack_holding(thread, thread->sp);
    uintptr_t high = stack ? stack->range.high : thread->sp + DEEPEST_SIGNAL_STACK_BYTES;

    scan->stack = &thread->stack;
    uintptr_t top = thread->interrupted ? scan_signal_frames(scan, thread, high, !stack) : 0;
    if (top) {
        scan->is_in_handler = true;
        thread->stack.fake_stack = thread->fake_stack;
        scan_words(scan, thread->sp, top, thread->fake_stack);
        return;
    }
    if (!stack)
        fibers_fail_unknown_stack(thread);
    stack->busy_sp = thread->sp;
    stack->interrupted = thread->interrupted;
    stack->fake_stack = thread->fake_stack;
}

static void scan_part(uintptr_t low, uintptr_t high, void *context)
{
    struct stack_scan *scan = context;
    scan_words(scan, low, high, scan->stack->fake_stack);
}

static void scan_whole(struct stack_scan *scan, struct gcs_stack *stack, pages_visitor *visit)
{
    uintptr_t low = stack->range.low;

    /* A fiber's guard pages were left out when it was registered. */
    if (stack->tid) {
        stack_follow_growth(stack);
        low = pages_skip_guard(stack->range.low, stack->range.high);
    }
    pages_visit_touched(&scan->page_table, low, stack->range.high, visit, scan);
}

/* An idle stack's `idle_sp` may be that of a fiber that has ended, and another may have gone deeper
 * since. Nothing on the stack has to show that. */
static void scan_stack(struct stack_scan *scan, struct gcs_stack *stack)
{
    bool trusts_idle_sp = fibers_switches_are_trusted && !scan->is_in_handler;
    uintptr_t sp = stack->busy_sp || !trusts_idle_sp ? stack->busy_sp : stack->idle_sp;

    ASSERT(sp < stack->range.high && (!sp || stack->grows || sp >= stack->range.low));
    scan->stack = stack;
    if (sp)
        scan_part(sp, stack->range.high, scan);
    else
        scan_whole(scan, stack, scan_part);
    stack->busy_sp = 0;
    stack->interrupted = false;
}

/* For memory that may be unmapped at any moment. */
static void scan_copy(uintptr_t low, uintptr_t high, void *context)
{
    uintptr_t words[256];

    for (uintptr_t end; low < high; low = end) {
        end = min_size(high, round_up(low + 1, sizeof words));
        if (pages_read(words, low, end - low))
            scan_words(context, (uintptr_t)words, (uintptr_t)words + (end - low), NULL);
    }
    explicit_bzero(words, sizeof words);
}

static void note_lowest(uintptr_t low, uintptr_t high, void *context)
{
    struct gcs_stack *stack = ((struct stack_scan *)context)->stack;

    (void)high;
    stack->idle_sp = min_size(stack->idle_sp, round_up(low, WORD_BYTES));
}

static void scan_orphans(struct stack_scan *scan)
{
    FOR_EACH_RANGE (range, &orphans) {
        struct gcs_stack *stack = scan->stack = (struct gcs_stack *)range;
        if (!stack->idle_sp) {
            stack->idle_sp = range->high;
            scan_whole(scan, stack, note_lowest);
        }
        scan_copy(stack->idle_sp, range->high, scan);
    }
    FOR_EACH_RANGE (range, &roots_orphaned) {
        struct gcs_stack stack = { .range = *range };
        scan->stack = &stack;
        scan_copy(range->low, range->high, scan);
    }
    scan->stack = NULL;
}

size_t stacks_visit(enum generation oldest, stack_visitor *visit, void *context,
                    struct words *store_targets)
{
    struct stack_scan scan = {
        .oldest = oldest, .visit = visit, .context = context, .store_targets = store_targets
    };

    MEMCHECK_LOOKS_AWAY();
    FOR_EACH_THREAD (thread) {
        ASSERT(thread == &thread_self || thread->state == THREAD_HELD);
        if (!thread->holds_nothing)
            locate_thread(&scan, thread);
    }
    FOR_EACH_THREAD (thread)
        if (!thread->holds_nothing)
            scan_stack(&scan, &thread->stack);
    FOR_EACH_RANGE (fiber, &fibers)
        scan_stack(&scan, (struct gcs_stack *)fiber);
    scan_orphans(&scan);
    page_table_close(&scan.page_table);
    return scan.bytes;
}

void stacks_remove_orphans_within(const struct range *memory)
{
    for (struct range *orphan; (orphan = ranges_find_overlap(&orphans, memory)); free(orphan))
        ranges_remove(&orphans, orphan);
}

void stacks_add_orphan(const struct gcs_stack *stack)
{
    struct gcs_stack *orphan = malloc(sizeof *orphan);

    if (orphan)
        *orphan =
            (struct gcs_stack){ .range = stack->range, .grows = stack->grows, .tid = stack->tid };
    if (!orphan || !ranges_add(&orphans, &orphan->range))
        FATAL("the child of a fork has no memory to note the stack of thread %d", stack->tid);
}
