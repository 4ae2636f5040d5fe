/* A pause is divided among its collections: each is charged from where the one before it left off,
 * and the last until the program runs again. */
#include "analyzer/record/libgc/collections.h"

static struct open_collection *find_open(struct libgc_collections *state, uint64_t number)
{
    for (size_t i = 0; i < G_N_ELEMENTS(state->open); i++) {
        if (state->open[i].used && (uint64_t)state->open[i].collection.number == number)
            return &state->open[i];
    }
    return NULL;
}

static void store(struct libgc_collections *state, struct open_collection *open)
{
    timeline_add_collection(state->timeline, &open->collection);
    open->used = false;
    if (state->charged == open)
        state->charged = NULL;
}

/* The wait for threads goes to the first collection of a pause. */
static void charge_until(struct libgc_collections *state, int64_t time_ns)
{
    if (!state->paused || !state->charged)
        return;
    struct collection *collection = &state->charged->collection;
    bool first = state->charged_from_ns == state->pause.start_ns;

    add_to_total(&collection->suspend_ns, first ? state->pause.suspend_ns : 0);
    add_to_total(&collection->pause_ns, time_ns - state->charged_from_ns);
    state->charged->charged_ns += time_ns - state->charged_from_ns;
    state->charged_from_ns = time_ns;
}

static void begin_pause(struct libgc_collections *state, const struct libgc_event *event)
{
    state->paused = true;
    state->pause = (struct pause){
        .start_ns = event->time_ns,
        .suspend_ns = UNRECORDED,
        .reason = SCHEMA_NAME(SUSPEND_REASONS, event->SuspendBegin.reason),
        .collection = UNRECORDED,
        .thread = event->thread,
        .threads = UNRECORDED,
        .last_thread = UNRECORDED,
    };
    state->charged_from_ns = event->time_ns;
    state->charged = NULL;
    for (size_t i = 0; i < G_N_ELEMENTS(state->open); i++) {
        struct open_collection *open = &state->open[i];
        open->charged_ns = 0;
        if (open->used && open->background && event->SuspendBegin.reason == SUSPEND_BACKGROUND_END)
            state->charged = open;
    }
}

static void end_pause(struct libgc_collections *state, const struct libgc_event *event)
{
    int64_t most_ns = 0;

    charge_until(state, event->time_ns);
    for (size_t i = 0; i < G_N_ELEMENTS(state->open); i++) {
        struct open_collection *open = &state->open[i];
        /* A background collection has a pause of its own at its end. */
        int64_t claim_ns = open->background ? MIN(open->charged_ns, 1) : open->charged_ns;
        if (open->used && claim_ns > most_ns) {
            most_ns = claim_ns;
            state->pause.collection = open->collection.number;
        }
        if (open->used && (!open->background || open->collection.end_ns != UNRECORDED))
            store(state, open);
    }
    state->pause.duration_ns = event->time_ns - state->pause.start_ns;
    if (state->paused)
        timeline_add_pause(state->timeline, &state->pause);
    state->paused = false;
}

static void begin_collection(struct libgc_collections *state, const struct libgc_event *event)
{
    const struct event_GCStart *start = &event->GCStart;
    struct open_collection *open = &state->open[0];

    charge_until(state, event->time_ns);
    for (size_t i = 1; i < G_N_ELEMENTS(state->open) && open->used; i++) {
        if (!state->open[i].used || state->open[i].collection.start_ns < open->collection.start_ns)
            open = &state->open[i];
    }
    if (open->used)
        store(state, open);

    *open = (struct open_collection){ .collection = collection_unrecorded(),
                                      .used = true,
                                      .background = start->kind == KIND_BACKGROUND };
    struct collection *collection = &open->collection;
    collection->number = state->latest_number = (int64_t)(start->number & INT64_MAX);
    state->first_number = state->first_number ? state->first_number : collection->number;
    collection->generation = (int64_t)start->generation;
    collection->reason = SCHEMA_NAME(GC_REASONS, start->reason);
    collection->kind = SCHEMA_NAME(GC_KINDS, start->kind);
    collection->start_ns = event->time_ns;
    collection->thread = event->thread;
    collection->stack = libgc_names_stack(state->names, start->stack);
    state->charged = open;
}

static void end_collection(struct libgc_collections *state, struct open_collection *open,
                           const struct libgc_event *event)
{
    open->collection.end_ns = event->time_ns;
    open->collection.compacted = (int64_t)event->GCEnd.compacted;
    open->collection.moved_bytes = (int64_t)event->GCEnd.moved_bytes;
    if (!state->paused)
        store(state, open);
    else if (!state->charged)
        state->charged = open;
}

static void read_heap_stats(struct collection *collection, const struct event_HeapStats *stats)
{
    collection->committed_bytes = (int64_t)stats->committed_bytes;
    collection->allocated_bytes = (int64_t)stats->allocated_bytes;
    collection->pinned_objects = (int64_t)stats->pinned_objects;
    collection->finalizers_pending = (int64_t)stats->finalizers_pending;
    collection->card_slots = (int64_t)stats->card_slots;
    collection->useful_card_slots = (int64_t)stats->useful_card_slots;
    collection->allocating_threads = (int64_t)stats->allocating_threads;
    collection->unused_context_bytes = (int64_t)stats->unused_context_bytes;
    for (int generation = GEN0; generation <= GEN2; generation++) {
        if (collection->generations[generation].after_bytes == UNRECORDED)
            collection->generations[generation] =
                (struct generation_sizes){ .budget_bytes = UNRECORDED };
    }
}

static void read_detail(struct libgc_collections *state, struct collection *collection,
                        const struct libgc_event *event)
{
    struct timeline *timeline = state->timeline;
    struct cell number = cell_integer(collection->number);

    if (event->id == EVENT_GCPhase) {
        const struct event_GCPhase *phase = &event->GCPhase;
        const char *name = SCHEMA_NAME(GC_PHASES, phase->phase);
        TIMELINE_ADD(timeline, "phases", number, cell_text(name ? name : "other"),
                     cell_integer(phase->duration_ns), cell_integer(phase->bytes));
    } else if (event->id == EVENT_GenerationStats) {
        const struct event_GenerationStats *stats = &event->GenerationStats;
        if (stats->generation < GENERATION_COUNT)
            collection->generations[stats->generation] =
                (struct generation_sizes){ stats->size_before, stats->size_after,
                                           stats->promoted_bytes, stats->free_bytes,
                                           stats->budget_bytes };
    } else if (event->id == EVENT_HeapStats) {
        read_heap_stats(collection, &event->HeapStats);
    } else if (event->id == EVENT_FinalizerQueued) {
        add_to_total(&collection->finalizers_queued, (int64_t)event->FinalizerQueued.count);
    } else if (event->id == EVENT_HandleStats) {
        const struct event_HandleStats *stats = &event->HandleStats;
        TIMELINE_ADD(timeline, "handles", number, cell_integer(stats->strong),
                     cell_integer(stats->pinned), cell_integer(stats->weak),
                     cell_integer(stats->weak_long), cell_integer(stats->dependent),
                     cell_integer(stats->cleared));
    } else if (event->id == EVENT_FreeGaps) {
        const struct event_FreeGaps *gaps = &event->FreeGaps;
        TIMELINE_ADD(timeline, "free_gaps", number, cell_text(SCHEMA_NAME(SPACES, gaps->space)),
                     cell_integer(gaps->gaps), cell_integer(gaps->bytes),
                     cell_integer(gaps->median_bytes), cell_integer(gaps->largest_bytes));
    }
}

void libgc_collections_read(struct libgc_collections *state, const struct libgc_event *event)
{
    struct open_collection *open = find_open(state, event->fields[0]);

    if (event->id == EVENT_SuspendBegin) {
        begin_pause(state, event);
    } else if (event->id == EVENT_SuspendEnd) {
        state->pause.suspend_ns = event->time_ns - state->pause.start_ns;
        state->pause.threads = (int64_t)event->SuspendEnd.threads;
        if (event->SuspendEnd.last_thread)
            state->pause.last_thread = (int64_t)event->SuspendEnd.last_thread;
    } else if (event->id == EVENT_RestartEnd) {
        end_pause(state, event);
    } else if (event->id == EVENT_GCStart) {
        begin_collection(state, event);
    } else if (open && event->id == EVENT_GCEnd) {
        end_collection(state, open, event);
    } else if (open) {
        read_detail(state, &open->collection, event);
    }
}

void libgc_collections_finish(struct libgc_collections *state)
{
    for (size_t i = 0; i < G_N_ELEMENTS(state->open); i++) {
        if (state->open[i].used)
            store(state, &state->open[i]);
    }
}
