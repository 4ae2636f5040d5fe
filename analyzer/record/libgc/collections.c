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
    timeline_add_collection(state->timeline, &open->collection, open->sizes, state->space_count);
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
    state->pause = pause_unrecorded();
    state->pause.start_ns = event->time_ns;
    state->pause.reason = SCHEMA_NAME(SUSPEND_REASONS, event->SuspendBegin.reason);
    state->pause.thread = event->thread;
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
    collection->generation = (int8_t)MIN(start->generation, GEN2);
    collection->reason = SCHEMA_NAME(GC_REASONS, start->reason);
    collection->cause = cause_of_reason(collection->reason);
    collection->kind = kind_of_number(start->kind);
    collection->start_ns =
        state->is_announced_late && state->paused ? state->pause.start_ns : event->time_ns;
    collection->thread = event->thread;
    collection->stack = libgc_names_stack(state->names, start->stack);
    for (int space = 0; space < GENERATION_COUNT; space++)
        open->sizes[space] = space_sizes_unrecorded(space);
    state->charged = open;
}

static void end_collection(struct libgc_collections *state, struct open_collection *open,
                           const struct libgc_event *event)
{
    open->collection.end_ns = event->time_ns;
    open->collection.compacted =
        (int8_t)(event->GCEnd.compacted & (COMPACTED_GENERATION | COMPACTED_LARGE_OBJECTS));
    open->collection.moved_bytes = (int64_t)event->GCEnd.moved_bytes;
    if (!state->paused)
        store(state, open);
    else if (!state->charged)
        state->charged = open;
}

static void read_heap_stats(struct open_collection *open, const struct event_HeapStats *stats)
{
    struct collection *collection = &open->collection;

    collection->committed_bytes = (int64_t)stats->committed_bytes;
    collection->allocated_bytes = (int64_t)stats->allocated_bytes;
    collection->pinned_objects = narrow_count(stats->pinned_objects);
    collection->finalizers_pending = narrow_count(stats->finalizers_pending);
    collection->card_slots = (int64_t)stats->card_slots;
    collection->useful_card_slots = (int64_t)stats->useful_card_slots;
    collection->allocating_threads = narrow_count(stats->allocating_threads);
    collection->unused_context_bytes = (int64_t)stats->unused_context_bytes;
    /* The collector leaves out a generation that is empty. */
    for (int space = GEN0; space <= GEN2; space++) {
        if (open->sizes[space].after_bytes == UNRECORDED)
            open->sizes[space] = (struct space_sizes){ .space = space,
                                                       .budget_bytes = UNRECORDED,
                                                       .committed_bytes = UNRECORDED };
    }
}

static void read_sizes(struct open_collection *open, const struct event_GenerationStats *stats)
{
    if (stats->generation >= GENERATION_COUNT)
        return;
    struct space_sizes *sizes = &open->sizes[stats->generation];
    sizes->before_bytes = (int64_t)stats->size_before;
    sizes->after_bytes = (int64_t)stats->size_after;
    sizes->promoted_bytes = (int64_t)stats->promoted_bytes;
    sizes->free_bytes = (int64_t)stats->free_bytes;
    sizes->budget_bytes = (int64_t)stats->budget_bytes;
}

static int64_t figure_in(uint64_t field)
{
    return field <= (uint64_t)GREATEST_FIGURE ? (int64_t)field : UNRECORDED;
}

/* Boehm's two spaces are its scanned and its atomic objects. */
static void read_heap_sizes(struct open_collection *open, const struct event_HeapSizes *sizes)
{
    open->collection.before_bytes = figure_in(sizes->size_before);
    open->collection.after_bytes = figure_in(sizes->size_after);
    open->collection.committed_bytes = figure_in(sizes->committed_bytes);
    open->collection.allocated_bytes = figure_in(sizes->allocated_bytes);
    open->sizes[0].after_bytes = figure_in(sizes->scanned_bytes);
    open->sizes[1].after_bytes = figure_in(sizes->atomic_bytes);
}

static void add_phase(struct timeline *timeline, int64_t number, const struct event_GCPhase *event)
{
    const char *name = SCHEMA_NAME(GC_PHASES, event->phase);
    struct phase phase = { .collection = number,
                           .name = name ? name : "other",
                           .concurrent = event->phase == PHASE_BACKGROUND_MARK,
                           .start_ns = UNRECORDED,
                           .duration_ns = (int64_t)event->duration_ns,
                           .bytes = (int64_t)event->bytes };
    timeline_add_phase(timeline, &phase);
}

static void add_handles(struct timeline *timeline, int64_t number,
                        const struct event_HandleStats *event)
{
    struct handle_counts counts = { .collection = number,
                                    .strong = (int64_t)event->strong,
                                    .pinned = (int64_t)event->pinned,
                                    .weak = (int64_t)event->weak,
                                    .weak_long = (int64_t)event->weak_long,
                                    .dependent = (int64_t)event->dependent,
                                    .cleared = (int64_t)event->cleared };
    timeline_add_handle_counts(timeline, &counts);
}

static void add_gaps(struct timeline *timeline, int64_t number, const struct event_FreeGaps *event)
{
    struct free_gaps gaps = { .collection = number,
                              .space = SCHEMA_NAME(SPACES, event->space),
                              .gaps = (int64_t)event->gaps,
                              .bytes = (int64_t)event->bytes,
                              .median_bytes = (int64_t)event->median_bytes,
                              .largest_bytes = (int64_t)event->largest_bytes };
    timeline_add_free_gaps(timeline, &gaps);
}

static void read_detail(struct libgc_collections *state, struct open_collection *open,
                        const struct libgc_event *event)
{
    struct collection *collection = &open->collection;

    if (event->id == EVENT_GCPhase)
        add_phase(state->timeline, collection->number, &event->GCPhase);
    else if (event->id == EVENT_GenerationStats)
        read_sizes(open, &event->GenerationStats);
    else if (event->id == EVENT_HeapSizes)
        read_heap_sizes(open, &event->HeapSizes);
    else if (event->id == EVENT_HeapStats)
        read_heap_stats(open, &event->HeapStats);
    else if (event->id == EVENT_FinalizerQueued)
        collection->finalizers_queued =
            narrow_count(MAX(collection->finalizers_queued, 0) + event->FinalizerQueued.count);
    else if (event->id == EVENT_HandleStats)
        add_handles(state->timeline, collection->number, &event->HandleStats);
    else if (event->id == EVENT_FreeGaps)
        add_gaps(state->timeline, collection->number, &event->FreeGaps);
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
    } else if (event->id == EVENT_WorldStopped) {
        state->pause.suspend_ns = figure_in(event->WorldStopped.duration_ns);
    } else if (event->id == EVENT_RestartEnd) {
        end_pause(state, event);
    } else if (event->id == EVENT_GCStart) {
        begin_collection(state, event);
    } else if (open && event->id == EVENT_GCEnd) {
        end_collection(state, open, event);
    } else if (open) {
        read_detail(state, open, event);
    }
}

void libgc_collections_finish(struct libgc_collections *state)
{
    for (size_t i = 0; i < G_N_ELEMENTS(state->open); i++) {
        if (state->open[i].used)
            store(state, &state->open[i]);
    }
}
