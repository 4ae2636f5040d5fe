#include "analyzer/record/node/records.h"

#include "analyzer/import/cursor.h"
#include "tracer/node/protocol.h"

#define MOST_BYTES (INT64_C(1) << 48)
enum { MOST_SAMPLES_AT_ONCE = 1 << 20, LARGEST_SMALL_BYTES = 128 << 10 };

struct node_records node_records_new(struct timeline *timeline, int64_t thread, int64_t origin_ns,
                                     uint64_t sample_interval_bytes)
{
    return (struct node_records){ v8_ledger_new(timeline, thread), call_stacks_new(timeline),
                                  origin_ns, sample_interval_bytes, g_rand_new_with_seed(1) };
}

void node_records_clear(struct node_records *records)
{
    g_clear_pointer(&records->stacks, call_stacks_free);
    g_clear_pointer(&records->chance, g_rand_free);
}

static bool take_copy(struct cursor *in, void *copy, size_t size)
{
    const uint8_t *bytes = cursor_holds(in, 1, size) ? cursor_take(in, size) : NULL;
    return bytes && memcpy(copy, bytes, size);
}

static int64_t time_of(const struct node_records *records, int64_t agent_ns)
{
    return MAX(CLAMP(agent_ns, 0, GREATEST_FIGURE / 4) - records->origin_ns, 0);
}

/* ---- Collections ---- */

/* V8 does not tell its callbacks the reason, but their flags give away the unusual ones. */
static const char *reason_of(const struct node_collection *collection)
{
    return collection->is_for_snapshot                  ? V8_REASON_SNAPSHOT
           : collection->flags & V8_LAST_RESORT         ? V8_REASON_LAST_RESORT
           : collection->flags & V8_ALL_GARBAGE         ? V8_REASON_LOW_MEMORY
           : collection->flags & V8_FORCED              ? V8_REASON_CALLED
           : collection->flags & V8_ALL_EXTERNAL_MEMORY ? V8_REASON_EXTERNAL
           : collection->is_incremental                 ? V8_REASON_MARKING
                                                        : V8_REASON_ALLOCATION;
}

static void add_collection(struct node_records *records, const struct node_record *record,
                           const struct node_collection *told)
{
    struct space_sizes sizes[NODE_SPACE_COUNT];
    struct v8_collection collection = {
        .start_ns = record->start_ns,
        .pause_ns = record->end_ns - record->start_ns,
        .reason = reason_of(told),
        .work = told->type == V8_SCAVENGE           ? V8_WORK_SCAVENGE
                : told->type == V8_MINOR_MARK_SWEEP ? V8_WORK_MINOR_MARK_SWEEP
                                                    : V8_WORK_MARK_COMPACT,
        .is_incremental = told->is_incremental != 0,
        .lacks_pause = told->is_for_snapshot != 0,
    };

    /* The runtime's description lists its spaces in the order of enum node_space. */
    for (int space = 0; space < NODE_SPACE_COUNT; space++) {
        struct space_sizes *own = &sizes[space];
        *own = space_sizes_unrecorded(space);
        own->before_bytes = CLAMP(told->before.used_bytes[space], 0, MOST_BYTES);
        own->after_bytes = CLAMP(told->after.used_bytes[space], 0, MOST_BYTES);
        if (space == NODE_EXTERNAL)
            continue;
        own->committed_bytes = CLAMP(told->after.committed_bytes[space], 0, MOST_BYTES);
        collection.before_bytes += own->before_bytes;
        collection.after_bytes += own->after_bytes;
        collection.committed_bytes += own->committed_bytes;
    }
    /* A young collection frees nothing elsewhere, so what the rest has gained was promoted. */
    if (collection.work != V8_WORK_MARK_COMPACT) {
        struct space_sizes *young = &sizes[NODE_YOUNG];
        int64_t gained_bytes = (collection.after_bytes - young->after_bytes) -
                               (collection.before_bytes - young->before_bytes);
        young->promoted_bytes = CLAMP(gained_bytes, 0, young->before_bytes);
    }
    v8_ledger_add(&records->ledger, &collection, sizes, NODE_SPACE_COUNT);
}

static void add_snapshot_pause(struct node_records *records, const struct node_record *record)
{
    struct pause pause = pause_unrecorded();

    pause.start_ns = record->start_ns;
    pause.duration_ns = record->end_ns - record->start_ns;
    pause.reason = PAUSE_FOR_SNAPSHOT;
    pause.thread = records->ledger.thread;
    timeline_add_pause(records->ledger.timeline, &pause);
}

/* ---- Samples ---- */

static bool take_name(struct cursor *in, uint32_t length, char *name)
{
    if (length >= NODE_LONGEST_NAME || (length && !take_copy(in, name, length)))
        return false;
    name[length] = '\0';
    return true;
}

/* V8 has scaled its count of samples up to a count of objects, and this undoes that. */
static bool read_sizes(const struct node_records *records, struct cursor *in, uint32_t count,
                       uint32_t stack, GArray *samples)
{
    for (struct node_size_count size; count > 0; count--) {
        if (!take_copy(in, &size, sizeof size) || size.bytes == 0 || size.bytes > UINT32_MAX)
            return false;
        struct allocation sample = {
            .thread = records->ledger.thread,
            .stack = stack,
            .space = size.bytes > LARGEST_SMALL_BYTES ? SPACE_LARGE : 0,
            .bytes = (int64_t)size.bytes,
            .weight_bytes = estimate_weight((int64_t)size.bytes, records->sample_interval_bytes),
            .tick_bytes = UNRECORDED,
        };
        double picks =
            round((double)size.objects * (double)size.bytes / (double)sample.weight_bytes);
        if (picks + samples->len > MOST_SAMPLES_AT_ONCE)
            return false;
        for (int i = 0; i < (int)picks; i++)
            g_array_append_val(samples, sample);
    }
    return true;
}

/* V8 does not tell when it took each sample. They are spread evenly over their stretch of time, and
 * in random order, so that no part of that stretch favours a site. */
static void add_samples(struct node_records *records, const struct node_record *record,
                        GArray *samples)
{
    struct allocation *all = (void *)samples->data;
    int64_t step_ns = (record->end_ns - record->start_ns) / (samples->len + 1);

    for (guint i = 0; i < samples->len; i++) {
        guint picked = (guint)g_rand_int_range(records->chance, (int)i, (int)samples->len);
        struct allocation sample = all[picked];
        all[picked] = all[i];
        sample.time_ns = record->start_ns + (i + 1) * step_ns;
        timeline_add_allocation(records->ledger.timeline, &sample);
    }
}

static bool read_samples(struct node_records *records, const struct node_record *record,
                         struct cursor *in)
{
    g_autoptr(GArray) samples = g_array_new(false, false, sizeof(struct allocation));
    /* V8 may put a frame such as "(deopt)" on top of the deepest stack. */
    uint32_t callers[2 * NODE_DEEPEST_STACK] = { 0 };
    char function[NODE_LONGEST_NAME], script[NODE_LONGEST_NAME];

    for (struct node_call call; cursor_left(in) > 0;) {
        if (!take_copy(in, &call, sizeof call) || call.depth >= G_N_ELEMENTS(callers) - 1 ||
            !take_name(in, call.function_length, function) ||
            !take_name(in, call.script_length, script))
            return false;
        uint32_t stack = callers[call.depth + 1] =
            call_stacks_enter(records->stacks, callers[call.depth], function, script, call.line);
        if (!read_sizes(records, in, call.size_count, stack, samples))
            return false;
    }
    add_samples(records, record, samples);
    return true;
}

bool node_records_read(struct node_records *records, const uint8_t *bytes, size_t size)
{
    struct cursor in = cursor_over(bytes, size);

    for (struct node_record record; cursor_left(&in) > 0;) {
        if (!take_copy(&in, &record, sizeof record) || record.size < sizeof record ||
            !cursor_holds(&in, record.size - sizeof record, 1))
            return false;
        struct cursor body = cursor_slice(&in, record.size - sizeof record);
        struct node_collection collection;

        record.start_ns = time_of(records, record.start_ns);
        record.end_ns = MAX(time_of(records, record.end_ns), record.start_ns);
        if (record.kind == NODE_COLLECTION && take_copy(&body, &collection, sizeof collection))
            add_collection(records, &record, &collection);
        else if (record.kind == NODE_SNAPSHOT_PAUSE)
            add_snapshot_pause(records, &record);
        else if (record.kind != NODE_SAMPLES || !read_samples(records, &record, &body))
            return false;
    }
    return true;
}
