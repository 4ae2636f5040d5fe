/* Follows a stack in a few nanoseconds a frame, without frame pointers.
 *
 * The unwind tables are read once for each return address, and give a rule for that frame. Each
 * thread also keeps its previous stack: from the first frame that the two share, the rest is only
 * compared, and its hash is known already. */
#include "libgc/observe/stack.h"

#include <stdlib.h>

#include "libgc/observe/ring.h"
#include "libgc/observe/stack_rule.h"
#include "libgc/os/cpu.h"
#include "libgc/os/globals.h"
#include "libgc/os/locks.h"

/* The walk reads saved registers, which lie between the guard zones of sanitized frames. */
#define READS_FRAMES __attribute__((no_sanitize("address")))

enum { RULE_BITS = 16, RULE_SLOTS = 1 << RULE_BITS };

/* An address is never removed, so that a lookup takes no lock. */
static struct rule_slot {
    _Atomic uintptr_t address;
    _Atomic uint64_t rule;
} rules[RULE_SLOTS];
static unsigned rule_count;

struct walked_frame {
    uintptr_t address;
    const uintptr_t *sp, *bp;
    const uintptr_t *bp_source; /* where the callee had saved `bp`, or NULL */
    uint32_t return_words;      /* how far below `sp` it had saved `address` */
    bool from_bp;
    bool any_from_bp, any_unloadable; /* of this frame and its callers */
};

struct stack_walker {
    uint32_t epoch, latest_stack;
    int depth;
    struct walked_frame previous[STACK_MAX_FRAMES]; /* outermost first */
    struct stack_step steps[STACK_MAX_FRAMES];      /* beside them */
    struct walked_frame fresh[STACK_MAX_FRAMES];    /* innermost first */
};

static __thread struct stack_walker *own_walker;
static pthread_key_t walker_key;

static inline struct rule_slot *slot_of(uintptr_t address)
{
    size_t at = address * 0x9e3779b97f4a7c15 >> (64 - RULE_BITS);
    for (uintptr_t held; (held = rules[at].address) != address && held;)
        at = (at + 1) % RULE_SLOTS;
    return &rules[at];
}

__attribute__((noinline)) static union rule learn_rule(uintptr_t address)
{
    globals_enter_loader();
    stack_modules_refresh();
    union rule rule = stack_rule_at(address);
    globals_leave_loader();

    lock_counted(&definitions_lock);
    struct rule_slot *slot = slot_of(address);
    rule.unloadable = !stack_module_is_permanent(address);
    if (slot->address || rule_count < RULE_SLOTS / 4 * 3) {
        rule_count += !slot->address;
        slot->address = address;
        slot->rule = rule.bits;
    }
    unlock_counted(&definitions_lock);
    return rule;
}

static inline union rule rule_for(uintptr_t address)
{
    struct rule_slot *slot = slot_of(address);
    union rule rule = { .bits = slot->rule };
    return rule.kind != RULE_UNLEARNED && slot->address == address ? rule : learn_rule(address);
}

void stack_forget_rules(void)
{
    for (size_t i = 0; i < RULE_SLOTS; i++) {
        union rule rule = { .bits = rules[i].rule };
        if (rule.unloadable)
            rules[i].rule = RULE_UNLEARNED;
    }
}

/* What the stack holds now where the frame's address was saved. */
READS_FRAMES static inline uintptr_t saved_address(const struct walked_frame *frame)
{
    ptrdiff_t words = CPU_RETURN_WORDS != 0 ? CPU_RETURN_WORDS : frame->return_words;
    return cpu_code_address(frame->sp[-words]); /* NOLINT: the rule vouches for this address */
}

READS_FRAMES static inline void step(struct walked_frame *frame, union rule rule)
{
    frame->sp = (rule.kind == RULE_FROM_BP ? frame->bp : frame->sp) + rule.words;
    frame->return_words = rule.saved_return;
    frame->address = saved_address(frame);
    frame->bp_source = rule.saved_bp ? frame->sp - rule.saved_bp : NULL;
    if (frame->bp_source)
        frame->bp = (const uintptr_t *)*frame->bp_source;
}

/* Compares the callers of previous[shared] with the live stack, outwards: each frame that matches
 * proves that the next one's words are there to be read. Returns the first that differs, or -1. */
READS_FRAMES static inline int first_changed_caller(const struct walked_frame *previous, int shared,
                                                    const uintptr_t *bp)
{
    int i = shared;

    for (; i > 0 && previous[i].any_from_bp; i--) {
        const struct walked_frame *caller = &previous[i - 1];
        if ((previous[i].from_bp && previous[i].bp != bp) ||
            saved_address(caller) != caller->address)
            return i - 1;
        if (caller->bp_source)
            bp = (const uintptr_t *)*caller->bp_source;
    }
    while (--i >= 0 && saved_address(&previous[i]) == previous[i].address)
        continue;
    return i;
}

/* Frames are copied word by word: a wider load would wait for the stores that it overlaps. */
static inline void place_frame(volatile struct walked_frame *frame, uintptr_t address,
                               const uintptr_t *sp, const uintptr_t *bp, const uintptr_t *bp_source,
                               uint32_t return_words)
{
    frame->address = address;
    frame->sp = sp;
    frame->bp = bp;
    frame->bp_source = bp_source;
    frame->return_words = return_words;
}

/* Interns the fresh frames on top of `kept` previous ones, and remembers the result. */
static inline uint32_t finish(struct stack_walker *walker, int kept, int fresh_count)
{
    static const struct walked_frame none;
    const struct walked_frame *caller = kept ? &walker->previous[kept - 1] : &none;
    struct stack_step *steps = &walker->steps[kept];
    uint64_t hash = kept ? steps[-1].hash : stack_empty_hash();

    walker->depth = kept + fresh_count;
    for (struct walked_frame *frame = &walker->previous[kept]; fresh_count > 0; caller = frame++) {
        const volatile struct walked_frame *fresh = &walker->fresh[--fresh_count];
        place_frame(frame, fresh->address, fresh->sp, fresh->bp, fresh->bp_source,
                    fresh->return_words);
        frame->from_bp = fresh->from_bp;
        frame->any_from_bp = fresh->from_bp || caller->any_from_bp;
        frame->any_unloadable = fresh->any_unloadable || caller->any_unloadable;
        struct stack_step next = stack_step_from(hash, fresh->address);
        *steps++ = next;
        hash = next.hash;
    }
    return walker->latest_stack =
               stack_intern(hash, walker->steps, (size_t)walker->depth, walker->latest_stack);
}

__attribute__((noinline)) static uint32_t finish_truncated(const struct stack_walker *walker)
{
    uint64_t addresses[STACK_MAX_FRAMES + 1] = { 0 };

    for (int i = 0; i < STACK_MAX_FRAMES; i++)
        addresses[i] = walker->fresh[i].address;
    return stack_intern_frames(addresses, STACK_MAX_FRAMES + 1);
}

/* Once for each walk. */
static inline void ask_loader(bool *asked)
{
    if (!*asked) {
        globals_enter_loader();
        stack_modules_refresh();
        globals_leave_loader();
        *asked = true;
    }
}

/* Whether what is known about unloadable code still holds. */
static inline bool still_loaded(struct stack_walker *walker, bool *asked)
{
    ask_loader(asked);
    return walker->epoch == stack_epoch;
}

static inline bool walk(struct stack_walker *walker, struct walked_frame frame, uint32_t *stack)
{
    const struct walked_frame *previous = walker->previous;
    int candidate = walker->depth - 1;
    bool asked = false;

    for (int count = 0; count < STACK_MAX_FRAMES; count++) {
        while (candidate >= 0 && previous[candidate].sp < frame.sp)
            candidate--;
        if (candidate >= 0 && previous[candidate].sp == frame.sp &&
            previous[candidate].address == frame.address && candidate + count < STACK_MAX_FRAMES) {
            if (previous[candidate].any_unloadable && !still_loaded(walker, &asked))
                return false;
            int changed = first_changed_caller(previous, candidate, frame.bp);
            if (changed < 0) {
                walker->previous[candidate].bp_source = frame.bp_source;
                walker->previous[candidate].return_words = frame.return_words;
                *stack = finish(walker, candidate + 1, count);
                return true;
            }
            candidate = changed;
        }

        union rule rule = rule_for(frame.address);
        if (rule.kind == RULE_OTHER || (rule.unloadable && !still_loaded(walker, &asked)))
            return false;
        place_frame(&walker->fresh[count], frame.address, frame.sp, frame.bp, frame.bp_source,
                    frame.return_words);
        walker->fresh[count].from_bp = rule.kind == RULE_FROM_BP;
        walker->fresh[count].any_unloadable = rule.unloadable;
        if (rule.kind != RULE_OUTERMOST)
            step(&frame, rule);
        if (frame.sp <= walker->fresh[count].sp || frame.address == 0) {
            *stack = finish(walker, 0, count + 1);
            return true;
        }
    }
    *stack = finish_truncated(walker);
    return true;
}

static void free_walker(void *walker)
{
    own_walker = NULL;
    free(walker);
}

static void make_walker_key(void)
{
    pthread_key_create(&walker_key, free_walker);
}

static struct stack_walker *make_walker(void)
{
    static pthread_once_t once = PTHREAD_ONCE_INIT;

    pthread_once(&once, make_walker_key);
    own_walker = calloc(1, sizeof *own_walker);
    pthread_setspecific(walker_key, own_walker);
    return own_walker;
}

/* Steps over the library's own frames. */
READS_FRAMES static inline bool leave_library(const void *frame_address, const void *return_address,
                                              struct walked_frame *frame)
{
    struct cpu_frame first = cpu_first_frame(frame_address);

    *frame = (struct walked_frame){ .address = first.address, .sp = first.sp, .bp = first.bp };
    while (frame->address != (uintptr_t)return_address) {
        union rule rule = rule_for(frame->address);
        if (rule.kind != RULE_FROM_SP && rule.kind != RULE_FROM_BP)
            return false;
        step(frame, rule);
    }
    return true;
}

READS_FRAMES bool stack_walk_quickly(const void *frame_address, const void *return_address,
                                     uint32_t *stack)
{
    struct stack_walker *walker = own_walker ? own_walker : make_walker();
    if (!walker)
        return false;
    if (walker->epoch != stack_epoch) {
        walker->epoch = stack_epoch;
        walker->depth = 0;
    }

    struct walked_frame frame;
    return leave_library(frame_address, return_address, &frame) && walk(walker, frame, stack);
}

READS_FRAMES uint32_t stack_walk_briefly(const void *frame_address, const void *return_address)
{
    uint64_t addresses[STACK_SHORT_FRAMES + 1];
    struct walked_frame frame;
    size_t count = 0;
    bool asked = false;

    if (!leave_library(frame_address, return_address, &frame))
        return 0;
    for (;;) {
        union rule rule = rule_for(frame.address);
        if (rule.unloadable && !asked) {
            ask_loader(&asked);
            rule = rule_for(frame.address);
        }
        addresses[count++] = frame.address;
        if (rule.kind == RULE_OUTERMOST)
            break;
        if (rule.kind == RULE_OTHER || count == STACK_SHORT_FRAMES) {
            addresses[count++] = STACK_TRUNCATED;
            break;
        }
        step(&frame, rule);
    }
    return stack_intern_frames(addresses, count);
}
