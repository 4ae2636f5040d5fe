#include "analyzer/import/nettrace/collection_details.h"

enum { MECHANISM_CONCURRENT = 1, MECHANISM_COMPACTION = 2 };

#define REASON_NAME(number, name) [number] = #name,

static const char *reason_name(uint64_t reason)
{
    static const char *const names[] = { CLR_GC_REASONS(REASON_NAME) };
    char number[24];

    if (reason < G_N_ELEMENTS(names))
        return names[reason];
    g_snprintf(number, sizeof number, "%u", (unsigned)MIN(reason, 255));
    return g_intern_string(number);
}

void clr_collection_begin(struct clr_collection *gc, const struct clr_event *start)
{
    enum { NUMBER, GENERATION, REASON, KIND };
    const uint64_t *field = start->fields;

    memset(gc, 0, offsetof(struct clr_collection, marked_until_ns));
    gc->open = true;
    gc->told = collection_unrecorded();
    gc->told.number = (int64_t)field[NUMBER];
    gc->told.generation = (int8_t)MIN(field[GENERATION], GEN2);
    gc->told.reason = reason_name(field[REASON]);
    gc->told.cause = cause_of_reason(gc->told.reason);
    gc->told.kind = kind_of_number(field[KIND]);
    gc->told.start_ns = start->time_ns;
    for (int space = 0; space < GENERATION_COUNT; space++)
        gc->sizes[space] = space_sizes_unrecorded(space);
}

/* An event comes when its kind of root, and all that it newly reaches, has been marked. */
static void read_mark(struct clr_collection *gc, const struct clr_event *event)
{
    static const enum gc_phase phases[] = { PHASE_STACKS,  PHASE_FINALIZATION, PHASE_HANDLES,
                                            PHASE_CARDS,   PHASE_HANDLES,      PHASE_ROOTS,
                                            PHASE_HANDLES, PHASE_FINALIZATION };
    uint64_t heap = event->fields[0], roots = event->fields[1];

    if (heap >= CLR_MOST_HEAPS || gc->is_concurrent)
        return;
    while (gc->marking_heaps <= heap)
        gc->marked_until_ns[gc->marking_heaps++] = gc->told.start_ns;
    struct clr_phase *mark = &gc->marks[roots < G_N_ELEMENTS(phases) ? phases[roots] : PHASE_ROOTS];
    add_to_total(&mark->ns, MAX(event->time_ns - gc->marked_until_ns[heap], 0));
    add_to_total(&mark->bytes, clr_amount(event->fields[2]));
    gc->marked_until_ns[heap] = event->time_ns;
}

static void read_global_history(struct clr_collection *gc, struct clr_event *event)
{
    enum { BUDGET, HEAPS, GENERATION, MECHANISMS, LATENCY_MODE, MEMORY_LOAD, TIME_COUNT };
    enum { SHORT_WEAK = 2, LONG_WEAK = 4, PLAN, RELOCATE_OR_SWEEP, COMPACT, TIMES };
    bool compacted = event->fields[MECHANISMS] & MECHANISM_COMPACTION;
    int64_t ns[TIMES] = { 0 };

    gc->heaps = (int64_t)event->fields[HEAPS];
    gc->memory_load_percent = (int64_t)event->fields[MEMORY_LOAD];
    gc->told.compacted = MAX(gc->told.compacted, 0) | (compacted ? COMPACTED_GENERATION : 0);
    if (event->fields[MECHANISMS] & MECHANISM_CONCURRENT)
        return;
    for (unsigned i = 0; i < MIN(event->fields[TIME_COUNT], TIMES); i++)
        ns[i] = cursor_le32(&event->rest) * INT64_C(1000);
    gc->phase_ns[PHASE_WEAK] = ns[SHORT_WEAK] + ns[LONG_WEAK];
    gc->phase_ns[PHASE_PLAN] = ns[PLAN];
    gc->phase_ns[compacted ? PHASE_RELOCATE : PHASE_SWEEP] = ns[RELOCATE_OR_SWEEP];
    gc->phase_ns[PHASE_COMPACT] = ns[COMPACT];
}

static void read_heap_history(struct clr_collection *gc, struct clr_event *event)
{
    enum { BEFORE, LISTED_BEFORE, UNLISTED_BEFORE, LISTED_AFTER = 4, UNLISTED_AFTER, BUDGET = 9 };
    int64_t least_negative = clr_amount(UINT64_C(1) << (8 * event->pointer_bytes - 1));

    gc->heap_histories++;
    for (unsigned generation = 0; generation < MIN(event->fields[0], GENERATION_COUNT);
         generation++) {
        struct space_sizes *sizes = &gc->sizes[generation];
        int64_t bytes[BUDGET + 1];
        for (size_t i = 0; i < G_N_ELEMENTS(bytes); i++)
            bytes[i] = clr_amount(clr_take_pointer(&event->rest, event->pointer_bytes));
        if (event->rest.overrun)
            return;
        add_to_total(&sizes->before_bytes,
                     MAX(bytes[BEFORE] - bytes[LISTED_BEFORE] - bytes[UNLISTED_BEFORE], 0));
        add_to_total(&sizes->free_bytes, bytes[LISTED_AFTER] + bytes[UNLISTED_AFTER]);
        /* A generation that was not collected has none, or a negative one. */
        if (bytes[BUDGET] > 0 && bytes[BUDGET] < least_negative)
            add_to_total(&sizes->budget_bytes, bytes[BUDGET]);
    }
}

static void read_stats(struct clr_collection *gc, const struct clr_event *event)
{
    enum { FINALIZERS_QUEUED = 8, PINNED_OBJECTS, HANDLES, PINNED_HEAP };

    for (unsigned generation = 0; generation < GENERATION_COUNT; generation++) {
        struct space_sizes *sizes = &gc->sizes[generation];
        unsigned first = generation == GEN_PINNED ? PINNED_HEAP : 2 * generation;
        if (first + 1 >= event->field_count)
            break;
        sizes->after_bytes = clr_amount(event->fields[first]);
        sizes->promoted_bytes = clr_amount(event->fields[first + 1]);
    }
    gc->told.finalizers_queued = narrow_count(event->fields[FINALIZERS_QUEUED]);
    gc->told.pinned_objects = narrow_count(event->fields[PINNED_OBJECTS]);
    gc->has_stats = true;
}

void clr_collection_read(struct clr_collection *gc, struct clr_event *event)
{
    if (event->kind == CLR_MARK)
        read_mark(gc, event);
    else if (event->kind == CLR_GLOBAL_HISTORY)
        read_global_history(gc, event);
    else if (event->kind == CLR_HEAP_HISTORY)
        read_heap_history(gc, event);
    else if (event->kind == CLR_HEAP_STATS)
        read_stats(gc, event);
    else if (event->kind == CLR_LOH_COMPACT)
        gc->told.compacted = MAX(gc->told.compacted, 0) | COMPACTED_LARGE_OBJECTS;
}

bool clr_collection_is_told(const struct clr_collection *gc)
{
    return gc->has_stats && gc->heaps > 0 && gc->heap_histories >= gc->heaps;
}

/* The runtime's sizes include the free space between objects, and the timeline's do not. */
void clr_collection_close(struct clr_collection *gc)
{
    for (unsigned generation = 0; generation < GENERATION_COUNT; generation++) {
        struct space_sizes *sizes = &gc->sizes[generation];
        sizes->free_bytes = MIN(sizes->free_bytes, sizes->after_bytes);
        sizes->after_bytes -= MAX(sizes->free_bytes, 0);
    }
}

void clr_collection_store(const struct clr_collection *gc, struct timeline *timeline)
{
    timeline_add_collection(timeline, &gc->told, gc->sizes, G_N_ELEMENTS(gc->sizes));
    for (unsigned phase = 0; phase < PHASE_COUNT; phase++) {
        bool is_mark = phase < G_N_ELEMENTS(gc->marks) && gc->marking_heaps > 0;
        int64_t ns = is_mark ? gc->marks[phase].ns / gc->marking_heaps : gc->phase_ns[phase];
        struct phase row = { .collection = gc->told.number,
                             .name = SCHEMA_NAME(GC_PHASES, phase),
                             .concurrent = phase == PHASE_BACKGROUND_MARK,
                             .start_ns = UNRECORDED,
                             .duration_ns = ns,
                             .bytes = is_mark ? gc->marks[phase].bytes : UNRECORDED };
        if (ns > 0)
            timeline_add_phase(timeline, &row);
    }
}
