/* Events that each make one row, or part of one: safepoints, stalls, and samples of memory. */
#include "analyzer/base/hash.h"
#include "analyzer/base/order.h"
#include "analyzer/import/jfr/state.h"

enum moment_kind { SAFEPOINT, STALL, RESIDENT_SIZE, NATIVE_MEMORY };

struct jfr_moment {
    enum moment_kind kind;
    union {
        int64_t time_ns; /* each row starts with its time */
        struct safepoint safepoint;
        struct stall stall;
        struct memory_sample memory;
        struct native_memory native;
    };
};

struct jfr_moments {
    GArray *rows;
    GHashTable *safepoints; /* one more than the position in `rows`, by the JVM's id */
    bool has_memory;
};

struct jfr_moments *jfr_moments_new(void)
{
    struct jfr_moments *state = g_new(struct jfr_moments, 1);

    *state = (struct jfr_moments){ .rows = g_array_new(false, false, sizeof(struct jfr_moment)),
                                   .safepoints = g_hash_table_new(pair_hash, NULL) };
    return state;
}

void jfr_moments_free(struct jfr_moments *state)
{
    g_array_unref(state->rows);
    g_hash_table_unref(state->safepoints);
    g_free(state);
}

static void hold(struct jfr_decoder *decoder, struct jfr_moment moment)
{
    g_array_append_val(decoder->moments->rows, moment);
}

/* Up to three events tell of one safepoint, and each has a threshold of its own. The safepoint
 * lasts from the first of them to the last. */
static struct safepoint *extend_safepoint(struct jfr_decoder *decoder, struct jfr_value event)
{
    struct jfr_moments *state = decoder->moments;
    void *id = GSIZE_TO_POINTER(jfr_integer(jfr_member(event, "safepointId"), 0));
    guint place = GPOINTER_TO_UINT(g_hash_table_lookup(state->safepoints, id));
    int64_t start_ns = jfr_start_ns(decoder, event);
    int64_t end_ns = start_ns + jfr_span_ns(decoder, event, "duration");

    if (!place) {
        hold(decoder, (struct jfr_moment){ SAFEPOINT, .safepoint = { .start_ns = start_ns,
                                                                     .suspend_ns = UNRECORDED,
                                                                     .threads = UNRECORDED } });
        place = state->rows->len;
        g_hash_table_insert(state->safepoints, id, GUINT_TO_POINTER(place));
    }
    struct safepoint *row = &g_array_index(state->rows, struct jfr_moment, place - 1).safepoint;
    end_ns = MAX(end_ns, row->start_ns + row->duration_ns);
    row->start_ns = MIN(row->start_ns, start_ns);
    row->duration_ns = end_ns - row->start_ns;
    return row;
}

static void read_safepoint_begin(struct jfr_decoder *decoder, struct jfr_value event)
{
    struct safepoint *row = extend_safepoint(decoder, event);
    row->suspend_ns = jfr_span_ns(decoder, event, "duration");
    row->threads = jfr_figure(event, "totalThreadCount");
}

static void read_safepoint_end(struct jfr_decoder *decoder, struct jfr_value event)
{
    extend_safepoint(decoder, event);
}

static void read_operation(struct jfr_decoder *decoder, struct jfr_value event)
{
    if (jfr_integer(jfr_member(event, "safepoint"), 0))
        extend_safepoint(decoder, event)->operation = jfr_word(decoder, event, "operation");
}

static void read_stall(struct jfr_decoder *decoder, struct jfr_value event)
{
    struct stall stall = {
        .start_ns = jfr_start_ns(decoder, event),
        .duration_ns = jfr_span_ns(decoder, event, "duration"),
        .thread = jfr_thread_of(event),
        .thread_name = jfr_word(decoder, jfr_member(event, "eventThread"), "javaName"),
        .kind = STALL_ALLOCATION,
        .bytes = jfr_figure(event, "size"),
    };
    hold(decoder, (struct jfr_moment){ STALL, .stall = stall });
}

static void read_resident_size(struct jfr_decoder *decoder, struct jfr_value event)
{
    struct memory_sample sample = { .time_ns = jfr_start_ns(decoder, event),
                                    .resident_bytes = jfr_figure(event, "size"),
                                    .cgroup_bytes = UNRECORDED,
                                    .throttled_ns = UNRECORDED,
                                    .cache_bytes = UNRECORDED,
                                    .page_faults = UNRECORDED };
    hold(decoder, (struct jfr_moment){ RESIDENT_SIZE, .memory = sample });
}

static void read_native_memory(struct jfr_decoder *decoder, struct jfr_value event)
{
    struct native_memory use = { jfr_start_ns(decoder, event), jfr_word(decoder, event, "type"),
                                 jfr_figure(event, "reserved"), jfr_figure(event, "committed") };
    if (use.category && use.reserved_bytes != 0)
        hold(decoder, (struct jfr_moment){ NATIVE_MEMORY, .native = use });
}

static void read_buffers(struct jfr_decoder *decoder, struct jfr_value event)
{
    struct native_memory use = { jfr_start_ns(decoder, event), NATIVE_BUFFERS, UNRECORDED,
                                 jfr_figure(event, "memoryUsed") };
    hold(decoder, (struct jfr_moment){ NATIVE_MEMORY, .native = use });
    if (jfr_figure(event, "maxCapacity") > 0)
        timeline_set_fact(decoder->timeline, FACT_BUFFER_LIMIT, jfr_figure(event, "maxCapacity"));
}

const struct jfr_handler jfr_moment_handlers[] = {
    { "SafepointBegin", read_safepoint_begin, JFR_COLLECTIONS },
    { "SafepointEnd", read_safepoint_end, JFR_COLLECTIONS },
    { "ExecuteVMOperation", read_operation, JFR_COLLECTIONS },
    { "ZAllocationStall", read_stall, JFR_COLLECTIONS },
    { "ResidentSetSize", read_resident_size, JFR_RESIDENT_SIZE },
    { "NativeMemoryUsage", read_native_memory, JFR_PROCESS },
    { "DirectBufferStatistics", read_buffers, JFR_PROCESS },
    { 0 },
};

static int earliest_first(const void *first, const void *second)
{
    const struct jfr_moment *a = first, *b = second;
    return COMPARE_ASCENDING(a->time_ns, b->time_ns);
}

void jfr_moments_flush(struct jfr_decoder *decoder)
{
    struct jfr_moments *state = decoder->moments;
    struct timeline *timeline = decoder->timeline;

    g_array_sort(state->rows, earliest_first);
    for (guint i = 0; i < state->rows->len; i++) {
        struct jfr_moment *row = &g_array_index(state->rows, struct jfr_moment, i);
        timeline_observe(timeline, row->time_ns);
        switch (row->kind) {
        case SAFEPOINT:
            timeline_add_safepoint(timeline, &row->safepoint);
            break;
        case STALL:
            timeline_add_stall(timeline, &row->stall);
            break;
        case RESIDENT_SIZE:
            if (!state->has_memory)
                timeline_declare(timeline, CAPABILITY_MEMORY);
            state->has_memory = true;
            row->memory.limit_bytes = unless_zero(decoder->container_bytes);
            timeline_add_memory_sample(timeline, &row->memory);
            break;
        case NATIVE_MEMORY:
            timeline_add_native_memory(timeline, &row->native);
            break;
        }
    }
    g_array_set_size(state->rows, 0);
    g_hash_table_remove_all(state->safepoints);
}
