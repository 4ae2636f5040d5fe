/* Allocation samples, of two sorts. A JVM takes a sample when a thread needs a new allocation
 * buffer (a TLAB), or allocates outside one. The older events report each such sample. Since JDK
 * 16, jdk.ObjectAllocationSample reports only some, each weighed with all that its thread has
 * allocated since the one before, and without the object's own size. */
#include "analyzer/base/hash.h"
#include "analyzer/base/radix.h"
#include "analyzer/import/jfr/state.h"

/* More than a chunk of the usual size holds. A larger one is sorted in parts. */
enum { MOST_HELD = 1 << 20 };
#define GREATEST_WEIGHT (INT64_C(1) << 40)
#define VIRTUAL_WARM_UP_NS 1000000000

enum sample_sort { IN_NEW_TLAB, OUTSIDE_TLAB, WEIGHED, SAMPLE_SORTS };
enum { TIME, THREAD, STACK, CLASS, SIZE, WEIGHT };

struct held_sample {
    int64_t bytes, weight_bytes;
    uint32_t type, stack;
    int32_t thread; /* 0 for a virtual thread */
    bool is_first;  /* of a thread that ran before the recording began */
};

struct sample_order {
    uint64_t time_ns, index;
};

struct jfr_allocations {
    struct jfr_picker pickers[SAMPLE_SORTS];
    GArray *samples, *order;
    GHashTable *threads;      /* one more than the kernel's id, by the chunk's key */
    GHashTable *seen_threads; /* kernel ids whose samples cover only recorded time */
    uint64_t latest_key;
    int32_t latest_thread;
    bool has_tlabs, is_declared;
    int64_t first_ns;
};

struct jfr_allocations *jfr_allocations_new(void)
{
    struct jfr_allocations *state = g_new(struct jfr_allocations, 1);

#define PICKER(weight)                                                                      \
    { .names = { "startTime", "eventThread", "stackTrace", "objectClass", "allocationSize", \
                 weight } }
    *state = (struct jfr_allocations){
        .pickers = { PICKER("tlabSize"), PICKER(NULL), PICKER("weight") },
        .samples = g_array_new(false, false, sizeof(struct held_sample)),
        .order = g_array_new(false, false, sizeof(struct sample_order)),
        .threads = g_hash_table_new(pair_hash, NULL),
        .seen_threads = g_hash_table_new(NULL, NULL),
        .first_ns = UNRECORDED,
    };
    return state;
}

void jfr_allocations_free(struct jfr_allocations *state)
{
    g_array_unref(state->samples);
    g_array_unref(state->order);
    g_hash_table_unref(state->threads);
    g_hash_table_unref(state->seen_threads);
    g_free(state);
}

void jfr_allocations_forget_keys(struct jfr_allocations *state)
{
    g_hash_table_remove_all(state->threads);
    state->latest_key = state->latest_thread = 0;
    for (size_t i = 0; i < SAMPLE_SORTS; i++)
        state->pickers[i].type = NULL;
}

static int32_t thread_of(struct jfr_allocations *state, struct jfr_value event, uint64_t key)
{
    /* A thread's events come in long runs. */
    if (key == state->latest_key)
        return state->latest_thread;
    size_t known = GPOINTER_TO_SIZE(g_hash_table_lookup(state->threads, GSIZE_TO_POINTER(key)));

    if (!known) {
        int64_t thread = jfr_thread_of(event);
        known = (size_t)CLAMP(thread, 0, INT32_MAX) + 1;
        g_hash_table_insert(state->threads, GSIZE_TO_POINTER(key), GSIZE_TO_POINTER(known));
    }
    state->latest_key = key;
    return state->latest_thread = (int32_t)(known - 1);
}

static void hold(struct jfr_decoder *decoder, struct jfr_value event, enum sample_sort sort)
{
    struct jfr_allocations *state = decoder->allocations;
    struct cursor in = event.at;
    uint64_t numbers[JFR_MOST_PICKED];

    jfr_pick(&state->pickers[sort], event.type, &in, numbers);
    uint64_t weight = MAX(numbers[WEIGHT], numbers[SIZE]);
    if (in.overrun || weight > GREATEST_WEIGHT)
        return;
    struct sample_order order = { jfr_time_ns(decoder, numbers[TIME]), state->samples->len };
    struct held_sample sample = {
        .bytes = sort == WEIGHED ? UNRECORDED : (int64_t)numbers[SIZE],
        .weight_bytes = (int64_t)weight,
        .type = jfr_type_id(decoder, event.type, "objectClass", numbers[CLASS]),
        .stack = jfr_stack_id(decoder, event.type, numbers[STACK]),
        .thread = thread_of(state, event, numbers[THREAD]),
    };
    g_array_append_val(state->samples, sample);
    g_array_append_val(state->order, order);
    state->has_tlabs |= sort == IN_NEW_TLAB;
    if (state->samples->len == MOST_HELD)
        jfr_allocations_flush(decoder);
}

static void read_in_new_tlab(struct jfr_decoder *decoder, struct jfr_value event)
{
    hold(decoder, event, IN_NEW_TLAB);
}

static void read_outside_tlab(struct jfr_decoder *decoder, struct jfr_value event)
{
    hold(decoder, event, OUTSIDE_TLAB);
}

static void read_weighed(struct jfr_decoder *decoder, struct jfr_value event)
{
    hold(decoder, event, WEIGHED);
}

/* A JVM also reports its main thread as starting when a recording begins with the JVM. That one
 * has no parent, and has been allocating for a while. */
static void read_thread_start(struct jfr_decoder *decoder, struct jfr_value event)
{
    int64_t thread = jfr_figure(jfr_member(event, "thread"), "osThreadId");

    if (thread > 0 && jfr_key(jfr_member(event, "parentThread")))
        g_hash_table_add(decoder->allocations->seen_threads, GSIZE_TO_POINTER(thread));
}

/* A thread's first weight is all that it has ever allocated, which for a recording that starts
 * late can outweigh everything else. Marks such samples, and returns the mean weight of the others.
 * A virtual thread's weight is that of its carrier, which is not named, so all early ones count. */
static int64_t mark_first_samples(struct jfr_allocations *state)
{
    double sum = 0, count = 0;

    for (guint i = 0; i < state->order->len; i++) {
        const struct sample_order *order = &g_array_index(state->order, struct sample_order, i);
        struct held_sample *sample =
            &g_array_index(state->samples, struct held_sample, order->index);
        if (sample->bytes != UNRECORDED)
            continue;
        if (state->first_ns == UNRECORDED)
            state->first_ns = (int64_t)order->time_ns;
        sample->is_first =
            sample->thread
                ? g_hash_table_add(state->seen_threads, GSIZE_TO_POINTER((gsize)sample->thread))
                : (int64_t)order->time_ns < state->first_ns + VIRTUAL_WARM_UP_NS;
        sum += sample->is_first ? 0 : (double)sample->weight_bytes;
        count += !sample->is_first;
    }
    return count > 0 ? (int64_t)(sum / count) : 0;
}

/* A recording may have both sorts, which count the same bytes. The TLAB events then say more. */
void jfr_allocations_flush(struct jfr_decoder *decoder)
{
    struct jfr_allocations *state = decoder->allocations;

    if (state->order->len == 0)
        return;
    if (!state->is_declared)
        timeline_declare(decoder->timeline, CAPABILITY_ALLOCATIONS);
    state->is_declared = true;
    radix_sort(state->order->data, state->order->len, sizeof(struct sample_order));
    int64_t usual_bytes = mark_first_samples(state);

    for (guint i = 0; i < state->order->len; i++) {
        const struct sample_order *order = &g_array_index(state->order, struct sample_order, i);
        const struct held_sample *sample =
            &g_array_index(state->samples, struct held_sample, order->index);
        int64_t weight =
            sample->is_first ? MIN(sample->weight_bytes, usual_bytes) : sample->weight_bytes;
        if (weight == 0 || (state->has_tlabs && sample->bytes == UNRECORDED))
            continue;
        timeline_add_allocation(decoder->timeline,
                                &(struct allocation){ .time_ns = (int64_t)order->time_ns,
                                                      .thread = sample->thread,
                                                      .type = sample->type,
                                                      .stack = sample->stack,
                                                      .space = SPACE_SMALL,
                                                      .bytes = sample->bytes,
                                                      .weight_bytes = weight,
                                                      .tick_bytes = UNRECORDED });
    }
    g_array_set_size(state->samples, 0);
    g_array_set_size(state->order, 0);
    state->has_tlabs = false;
}

const struct jfr_handler jfr_allocation_handlers[] = {
    { "ObjectAllocationInNewTLAB", read_in_new_tlab, JFR_ALLOCATIONS },
    { "ObjectAllocationOutsideTLAB", read_outside_tlab, JFR_ALLOCATIONS },
    { "ObjectAllocationSample", read_weighed, JFR_ALLOCATIONS },
    { "ThreadStart", read_thread_start, JFR_ALLOCATIONS },
    { 0 },
};
