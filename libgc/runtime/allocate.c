/* The allocation slow path: refilling contexts, placing large objects, sampling, and running out.
 */
#include "libgc/runtime/allocate.h"

#include "libgc/collect/collect.h"
#include "libgc/collect/finalization.h"
#include "libgc/collect/lifetimes.h"
#include "libgc/collect/policy.h"
#include "libgc/collect/traversal.h"
#include "libgc/heap/config.h"
#include "libgc/heap/poison.h"
#include "libgc/heap/space.h"
#include "libgc/observe/sample_distance.h"
#include "libgc/observe/trace.h"
#include "libgc/roots/thread.h"

enum {
    SHORTEST_RUN_LINES = 2,
    FIRST_CLAIM_BYTES = 16 * 1024,
    LARGEST_CLAIM_BYTES = 256 * 1024,

    STRESS_PAGE_EACH = 256, /* up to this GCS_STRESS, no two new objects share a page */
};

#define NOT_SAMPLING UINT64_MAX

struct wanted_object {
    uint64_t header;
    size_t payload_bytes;
    enum space_id space;
    const void *caller;
};

static __thread struct {
    uint64_t interval; /* as follow_sample_interval last returned */
    uint64_t random;
} sampler;

static void draw_sample_point(struct lane *lane)
{
    lane->until_sample = sampler.interval == NOT_SAMPLING
                             ? FARTHEST_SAMPLE_BYTES
                             : sample_distance(&sampler.random, sampler.interval);
}

static void count_lane(struct context *context, struct lane *lane)
{
    context_count_up_to(context, lane, lane->counted_end + lane_uncounted_bytes(lane));
}

/* Returns the recorder's interval: 0 for every object, or NOT_SAMPLING. In a critical section. */
static uint64_t follow_sample_interval(struct context *context)
{
    uint64_t interval = TRACING(Allocation) ? trace_sample_interval() : NOT_SAMPLING;

    if (UNLIKELY(interval != sampler.interval || !context->has_sample_points)) {
        sampler.interval = interval;
        context->has_sample_points = true;
        context_close_lanes(context);
        for (size_t i = 0; i < LANES; i++) {
            count_lane(context, &context->lanes[i]);
            draw_sample_point(&context->lanes[i]);
        }
    }
    return interval;
}

struct placed {
    uintptr_t object;
    uint64_t interval;
    bool sampled;
};

/* In a critical section, once the object is counted. Lets inline code run up to the next sample. */
static ALWAYS_INLINE void reopen_lane(struct lane *lane, struct placed *placed)
{
    placed->sampled = lane->until_sample < 0;
    if (placed->sampled)
        draw_sample_point(lane);
    if (!lane->end || placed->interval == 0 || config.stress || poison_is_on())
        lane->limit = 0;
    else
        lane->limit = min_size(lane->end, lane->counted_end + lane->until_sample);
    lane->shared->limit = lane->limit;
}

static ALWAYS_INLINE struct placed place_in_context(struct thread *self, uint64_t header,
                                                    size_t footprint)
{
    struct context *context = &self->context;
    struct lane *lane = &context->lanes[header_lane(header)];
    struct placed placed = { 0 };

    critical_enter(self);
    count_lane(context, lane);
    if (footprint <= lane->end - lane->counted_end || context_make_room(context, lane, footprint)) {
        uintptr_t start = lane->counted_end, end = start + footprint;
        placed.interval = follow_sample_interval(context);
        placed.object = start + WORD_BYTES;
        *header_of(placed.object) = header;
        poison_remove(placed.object, header_size(header));
        marks_add(&heap.live, placed.object);
        lane->anchor = start;
        lane->shared->next = end;
        context_count_up_to(context, lane, end);
        reopen_lane(lane, &placed);
    }
    critical_leave(self);
    return placed;
}

static struct claim claim_or_collect(enum space_id space, size_t least, size_t most)
{
    finalization_slow_down();
    collect_if_due(space, least * LINE_BYTES);
    for (unsigned attempt = 0;; attempt++) {
        enum line_state state = space == SPACE_SMALL ? LINE_GEN0 : heap_old_state();
        struct claim claim = space_claim(space, least, most, state);
        if (claim.lines.first < claim.lines.end || !collect_for_room(space, attempt))
            return claim;
    }
}

/* A thread's claims grow with its appetite, so hundreds of idle threads do not use up gen0. */
static bool refill_context(struct context *context, size_t footprint)
{
    size_t least = max_size(lines_for(footprint), SHORTEST_RUN_LINES);
    size_t spare_least =
        context_room(context) >= SHORTEST_RUN_LINES * LINE_BYTES ? least : SHORTEST_RUN_LINES;

    heap_lock();
    size_t lines = lines_for(min_size(max_size(context->claimed_bytes / 2, FIRST_CLAIM_BYTES),
                                      min_size(policy_budgets()[GEN0] / 16, LARGEST_CLAIM_BYTES)));
    struct line_run run = claim_or_collect(SPACE_SMALL, least, max_size(least, lines)).lines;
    bool refilled = run.first < run.end;

    while (run.first < run.end) {
        context_add_spare(context, run);
        lines = excess(lines, run.end - run.first);
        if (lines < spare_least || context->spare_count == SPARE_RUNS)
            break;
        run = space_claim(SPACE_SMALL, spare_least, lines, LINE_GEN0).lines;
    }
    heap_unlock();
    /* Another thread that sees an object's address must see its line's state. */
    atomic_thread_fence(memory_order_release);
    return refilled;
}

/* The object is made as bytes and gets its type once it is zeroed, so that neither the lock nor a
 * critical section is held meanwhile. */
static struct placed place_in_own_lines(struct thread *self, const struct wanted_object *wanted)
{
    struct context *context = &self->context;
    bool is_wide = wanted->space != SPACE_SMALL || wanted->payload_bytes >= HEADER_WIDE;
    size_t stated_bytes = is_wide ? HEADER_WIDE : wanted->payload_bytes;
    size_t footprint = payload_footprint(wanted->payload_bytes), prefix = is_wide ? WORD_BYTES : 0;
    struct placed placed = { 0 };

    heap_lock();
    size_t lines = lines_for(prefix + footprint);
    struct claim claim = claim_or_collect(wanted->space, lines, lines);
    if (claim.lines.first == claim.lines.end) {
        heap_unlock();
        return placed;
    }
    uintptr_t object = placed.object = line_address(claim.lines.first) + prefix + WORD_BYTES;
    *(uint64_t *)line_address(claim.lines.first) = wanted->payload_bytes;
    *header_of(object) = header_with_size(GCS_TYPE_BYTES_ << GCS_HEADER_TYPE_SHIFT_, stated_bytes);
    uintptr_t end = object_end(object);
    if (!is_wide && end < line_address(claim.lines.end))
        *(uint64_t *)end = 0;
    if (is_wide)
        space_note_wide(object);
    marks_add(&heap.live, object);
    heap.object_bytes[object_generation(object)] += footprint;
    allocated_total_bytes += footprint;

    struct lane *lane = &context->lanes[header_lane(wanted->header)];
    count_lane(context, lane);
    placed.interval = follow_sample_interval(context);
    context->allocated_bytes += footprint;
    lane->until_sample -= (int64_t)footprint;
    reopen_lane(lane, &placed);
    heap_unlock();

    poison_remove(object, end - object);
    memset((void *)object, 0, excess(min_size(end, line_address(claim.zero_from)), object));
    poison_add(object + wanted->payload_bytes, end - object - wanted->payload_bytes);
    __atomic_store_n(header_of(object), header_with_size(wanted->header, stated_bytes),
                     __ATOMIC_RELEASE);
    atomic_thread_fence(memory_order_release); /* as in refill_context */
    gcs_keep_alive((void *)object);
    return placed;
}

static struct placed place_elsewhere(struct thread *self, const struct wanted_object *wanted)
{
    struct context *context = &self->context;
    size_t footprint = payload_footprint(wanted->payload_bytes);
    struct placed placed = { 0 };

    if (wanted->space != SPACE_SMALL || wanted->payload_bytes >= HEADER_WIDE ||
        context_is_worth_keeping(context, footprint) ||
        (config.stress && config.stress <= STRESS_PAGE_EACH)) {
        context->room_when_bypassed = context_room(context);
        return place_in_own_lines(self, wanted);
    }
    while (!placed.object && refill_context(context, footprint))
        placed = place_in_context(self, wanted->header, footprint);
    return placed;
}

/* Mostly young collections, as in .NET's stress mode, with every other kind now and then. */
static NOINLINE void collect_for_stress(void)
{
    static _Atomic uint64_t allocations;
    uint64_t count = ++allocations, round = count / config.stress;
    if (count % config.stress != 0)
        return;

    struct request request = { .generation = round % 10 != 0   ? GEN0
                                             : round % 50 != 0 ? GEN1
                                                               : GEN2,
                               .reason = REASON_STRESS };
    if (request.generation == GEN2 && round % 100 != 0)
        request.flags = GCS_COLLECT_BACKGROUND;
    request.untraced = round % 70 == 0;
    request.most_ns = round % 110 == 0; /* a trace that is given up almost at once */
    request.tenure = request.untraced || request.most_ns;
    heap_lock();
    if (!no_gc_forbids(0))
        collect(request);
    heap_unlock();
}

static NOINLINE void *run_out(const struct wanted_object *wanted)
{
    TRACE(OutOfMemory, header_type(wanted->header)->id, wanted->payload_bytes, heap.committed_bytes,
          trace_stack(wanted->caller));
    if (wanted->payload_bytes < heap.bytes)
        trace_at_out_of_memory();
    return NULL;
}

static ALWAYS_INLINE void report_sample(const struct wanted_object *wanted,
                                        const struct placed *placed)
{
    uint32_t stack = trace_stack(wanted->caller);
    bool followed = placed->sampled && TRACING(SampleDied);
    uint64_t sample = followed ? lifetimes_follow(placed->object, stack) : 0;

    TRACE(Allocation, wanted->header >> GCS_HEADER_TYPE_SHIFT_,
          payload_footprint(wanted->payload_bytes), stack, wanted->space, placed->interval, sample);
}

static ALWAYS_INLINE void *finish(const struct wanted_object *wanted, struct placed placed)
{
    if (header_type(wanted->header)->finalizer)
        finalization_register(placed.object);
    if (placed.interval == 0 || (placed.sampled && placed.interval != NOT_SAMPLING))
        report_sample(wanted, &placed);
    return (void *)placed.object;
}

static NOINLINE void *allocate_in_context(struct thread *self, const struct wanted_object *wanted)
{
    struct placed placed =
        place_in_context(self, wanted->header, payload_footprint(wanted->payload_bytes));
    return placed.object ? finish(wanted, placed) : NULL;
}

static NOINLINE void *allocate_elsewhere(struct thread *self, const struct wanted_object *wanted)
{
    struct placed placed = place_elsewhere(self, wanted);
    return placed.object ? finish(wanted, placed) : run_out(wanted);
}

/* This frame never holds an object's address. Those below it do, and are wiped before any that may
 * collect: or the latest sample would always seem to survive. */
static ALWAYS_INLINE void *allocate(struct thread *self, struct wanted_object wanted)
{
    if (UNLIKELY(wanted.payload_bytes >= heap.bytes))
        return run_out(&wanted);
    if (UNLIKELY(config.stress)) {
        thread_scrub_dead_stack();
        collect_for_stress();
    }
    if (wanted.space == SPACE_SMALL && wanted.payload_bytes >= config.loh_threshold)
        wanted.space = SPACE_LARGE;
    if (wanted.space == SPACE_SMALL && wanted.payload_bytes < HEADER_WIDE) {
        void *object = allocate_in_context(self, &wanted);
        if (object)
            return object;
    }
    thread_scrub_dead_stack();
    return allocate_elsewhere(self, &wanted);
}

void *gcs_refill_v2(uint64_t header, uintptr_t footprint)
{
    struct thread *self = thread_attached("allocated");
    size_t bytes = header_size(header);

    /* Undoes inline code's move, which a pause may have come before or after. */
    critical_enter(self);
    const struct lane *lane = &self->context.lanes[header_lane(header)];
    lane->shared->next = lane->end ? lane->shared->next - footprint : 0;
    critical_leave(self);
    if (UNLIKELY(bytes == HEADER_WIDE))
        bytes = header_type(header)->layout.size;
    return allocate(
        self, (struct wanted_object){ header, bytes, SPACE_SMALL, __builtin_return_address(0) });
}

void *allocate_with_tail(const struct gcs_type *type, size_t length, enum space_id space,
                         const void *caller)
{
    struct thread *self = thread_attached("allocated");
    size_t bytes;

    if (!type)
        return NULL;
    if (!type->tail)
        FATAL("gcs_new_flexible: type '%s' was defined without a tail", type->name);
    if (__builtin_mul_overflow(length, type->tail->layout.size, &bytes) ||
        __builtin_add_overflow(bytes, type->layout.size, &bytes) ||
        (length > TRACER_MOST_ELEMENTS && type->tail->field_count > 0))
        bytes = SIZE_MAX;
    return allocate(self, (struct wanted_object){ header_with_size(type->layout.header, bytes),
                                                  bytes, space, caller });
}

void *gcs_new_array_v2(const gcs_type *element, size_t length)
{
    return allocate_with_tail(type_array_of(element), length, SPACE_SMALL,
                              __builtin_return_address(0));
}

void *gcs_new_flexible_v2(const gcs_type *type, size_t tail_length)
{
    return allocate_with_tail(type, tail_length, SPACE_SMALL, __builtin_return_address(0));
}

void *gcs_new_pinned(const gcs_type *element, size_t length)
{
    return allocate_with_tail(type_array_of(element), length, SPACE_PINNED,
                              __builtin_return_address(0));
}
