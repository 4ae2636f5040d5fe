/* The collections of a run that the log has not finished telling of, and their pauses. */
#include "analyzer/import/gclog/reader.h"

#define LEAST_REGION_BYTES (1 << 20)

struct log_collection *run_find_collection(struct log_run *run, int64_t number)
{
    for (size_t i = run->open_count; i-- > 0;) {
        if (run->open[i].number == number)
            return &run->open[i];
    }
    return NULL;
}

/* A rotated file lacks the line that gives the size of G1's regions. It is a power of two, and the
 * regions in use are more than half full. */
static void infer_region_size(struct log_run *run, const struct log_collection *gc)
{
    int64_t regions = 0, bytes = LEAST_REGION_BYTES;

    for (enum jvm_space space = 0; space < JVM_METASPACE; space++)
        regions += MAX(gc->sizes.of[space].before, 0);
    if (regions == 0 || gc->heap.before == UNRECORDED)
        return;
    while (bytes + bytes / 8 < gc->heap.before / regions)
        bytes *= 2;
    run->region_bytes = bytes;
    jvm_heap_set_region_size(&run->heap, bytes);
}

static void scale(int64_t *regions, int64_t region_bytes)
{
    bool is_known =
        *regions != UNRECORDED && region_bytes > 0 && *regions < GREATEST_IN_LOG / region_bytes;
    *regions = is_known ? *regions * region_bytes : UNRECORDED;
}

static void turn_regions_to_bytes(struct log_run *run, struct log_collection *gc)
{
    if (!run->region_bytes)
        infer_region_size(run, gc);
    for (enum jvm_space space = 0; space < JVM_METASPACE; space++) {
        scale(&gc->sizes.of[space].before, run->region_bytes);
        scale(&gc->sizes.of[space].after, run->region_bytes);
        scale(&gc->sizes.of[space].committed, run->region_bytes);
    }
}

static void store_collection(struct log_run *run, struct log_collection *gc)
{
    /* The log begins or ends inside this one, and has told nothing certain of it. */
    if (gc->work == JVM_WORK_UNKNOWN || gc->start_ns == UNRECORDED)
        return;

    /* The tables of a cycle that was broken off tell of only a part of the heap. */
    if (jvm_collector_is_z(run->heap.collector) && gc->heap.after == UNRECORDED) {
        gc->live_bytes = UNRECORDED;
        gc->sizes = jvm_sizes_unrecorded();
    }
    struct collection whole = jvm_collection(run->heap.collector, gc->work, gc->number, gc->reason);
    whole.failure = gc->failure;
    whole.start_ns = gc->start_ns;
    whole.end_ns = gc->has_ended ? gc->end_ns : UNRECORDED;
    whole.pause_ns = gc->pause_ns;
    whole.before_bytes = gc->heap.before;
    whole.after_bytes = gc->heap.after;
    whole.committed_bytes = gc->heap.committed;
    whole.promoted_bytes = gc->live_bytes;
    if (run->reclaimed_bytes != UNRECORDED && gc->heap.after != UNRECORDED)
        whole.allocated_bytes =
            MAX(run->reclaimed_bytes + gc->heap.after, run->heap.allocated_bytes);
    if (gc->sizes_are_regions)
        turn_regions_to_bytes(run, gc);
    jvm_heap_add_collection(&run->heap, &whole, &gc->sizes);
    run->collections++;
}

void run_store_collections(struct log_reader *reader, bool only_ended)
{
    struct log_run *run = &reader->run;
    size_t kept = 0;

    for (size_t i = 0; i < run->open_count; i++) {
        struct log_collection *gc = &run->open[i];
        bool is_crowded_out = i == 0 && run->open_count == MOST_OPEN_COLLECTIONS;
        if (gc->has_ended || !only_ended || is_crowded_out) {
            if (gc->is_pausing && only_ended)
                reader_count_unread(reader, reader->lines.number);
            store_collection(run, gc);
        } else if (kept++ != i) {
            run->open[kept - 1] = *gc;
        }
    }
    run->open_count = kept;
}

struct log_collection *run_open_collection(struct log_reader *reader, int64_t number)
{
    struct log_run *run = &reader->run;

    /* One that comes late may have had the latest one inside it, which must then stay open. */
    if (number > run->highest_number || run->open_count == MOST_OPEN_COLLECTIONS)
        run_store_collections(reader, true);
    if (run->first_number == UNRECORDED)
        run->first_number = number;
    run->highest_number = MAX(run->highest_number, number);

    struct log_collection *gc = &run->open[run->open_count++];
    for (; gc > run->open && gc[-1].number > number; gc--)
        *gc = gc[-1];
    /* Its list of phases is long, and needs no clearing. */
    memset(gc, 0, offsetof(struct log_collection, phases));
    gc->number = number;
    gc->start_ns = gc->end_ns = gc->pause_ns = gc->live_bytes = UNRECORDED;
    gc->heap = (struct jvm_size){ UNRECORDED, UNRECORDED, UNRECORDED };
    gc->sizes = jvm_sizes_unrecorded();
    gc->in_table = JVM_SPACE_COUNT;
    return gc;
}

void collection_cover(struct log_collection *gc, int64_t start_ns, int64_t end_ns)
{
    start_ns = MAX(start_ns, 0);
    gc->start_ns = gc->start_ns == UNRECORDED ? start_ns : MIN(gc->start_ns, start_ns);
    gc->end_ns = MAX(gc->end_ns, end_ns);
}

void run_store_pause(struct log_run *run)
{
    if (run->pause.start_ns == UNRECORDED)
        return;
    timeline_add_pause(run->heap.timeline, &run->pause);
    run->paused_until_ns =
        MIN(run->pause.start_ns + MAX(run->pause.duration_ns, 1), GREATEST_IN_LOG);
    run->pause.start_ns = UNRECORDED;
    run->pauses++;
}

/* Times are rounded to the millisecond, so a pause may seem to begin inside the one before. */
void run_add_pause(struct log_run *run, struct log_collection *gc, const char *name,
                   int64_t start_ns, int64_t duration_ns)
{
    struct collection owner = { .number = gc->number, .cause = jvm_cause(gc->reason) };

    run_store_pause(run);
    start_ns = MAX(start_ns, run->paused_until_ns);
    run->pause = jvm_pause(&owner, name, start_ns, duration_ns);
    run->pause_work = gc->work;
    run->was_short_of_memory = gc->work == JVM_FULL;
    if (run->clock == CLOCK_IS_UNKNOWN)
        run->latest_ns = MIN(start_ns + duration_ns, GREATEST_IN_LOG);
    gc->pause_ns = MIN(MAX(gc->pause_ns, 0) + duration_ns, GREATEST_IN_LOG);
    gc->is_pausing = false;
    collection_cover(gc, start_ns, start_ns + duration_ns);
}

void run_add_phase(struct log_run *run, struct log_collection *gc, struct phase phase)
{
    struct phase_use *use = gc->phases;

    while (use < gc->phases + gc->phase_count && use->name != phase.name)
        use++;
    if (!phase.name || use == gc->phases + MOST_PHASE_NAMES)
        return;
    if (use == gc->phases + gc->phase_count)
        gc->phases[gc->phase_count++] = (struct phase_use){ phase.name, 0 };
    phase.collection = gc->number;
    phase.occurrence = use->count++;
    phase.bytes = UNRECORDED;
    timeline_add_phase(run->heap.timeline, &phase);
}
