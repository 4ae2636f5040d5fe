#include "analyzer/import/nettrace/collections.h"

static void store(struct clr_collections *state, struct clr_collection *gc)
{
    clr_collection_close(gc);
    state->finishing(state->context, gc);
    clr_collection_store(gc, state->timeline);
    gc->open = false;
}

struct clr_collection *clr_collections_current(struct clr_collections *state)
{
    if (state->blocking.open && !state->blocking.has_stats)
        return &state->blocking;
    return state->background.open ? &state->background : NULL;
}

static void charge(struct clr_collections *state, struct clr_collection *gc, int64_t until_ns)
{
    if (!gc->open || gc->charged_from_ns == UNRECORDED)
        return;
    gc->told.pause_ns = MAX(until_ns - gc->charged_from_ns, 0);
    gc->charged_from_ns = UNRECORDED;
    state->pause.collection = gc->told.number;
}

static void end_pause(struct clr_collections *state, int64_t time_ns)
{
    struct clr_collection *blocking = &state->blocking, *background = &state->background;
    struct pause *pause = &state->pause;

    pause->duration_ns = MAX(time_ns - pause->start_ns, 0);
    charge(state, background, time_ns);
    charge(state, blocking, time_ns);
    if (background->open && state->pause_is_for_remark) {
        pause->reason = "background-end";
        pause->collection = background->told.number;
        add_to_total(&background->told.pause_ns, pause->duration_ns);
        add_to_total(&background->told.suspend_ns, pause->suspend_ns);
        add_to_total(&background->phase_ns[PHASE_REMARK], pause->duration_ns);
        if (!background->phase_ns[PHASE_BACKGROUND_MARK])
            background->phase_ns[PHASE_BACKGROUND_MARK] = pause->start_ns - state->restarted_ns;
    }
    if (blocking->open && blocking->told.number == state->snapshot_number) {
        pause->reason = PAUSE_FOR_SNAPSHOT;
        if (blocking->told.cause == CAUSE_INDUCED)
            blocking->told.cause = CAUSE_SNAPSHOT;
    }
    timeline_add_pause(state->timeline, pause);
    state->paused = false;

    if (blocking->open)
        store(state, blocking);
    if (background->open && background->has_stats) {
        store(state, background);
    } else if (background->open && !background->is_concurrent) {
        background->is_concurrent = true;
        state->restarted_ns = time_ns;
    }
}

/* The runtime also suspends for samples, the debugger and its compiler; those are not pauses. */
static void begin_pause(struct clr_collections *state, const struct clr_event *event)
{
    uint64_t reason = event->fields[0];

    if (reason != SUSPEND_GC && reason != SUSPEND_BACKGROUND_END)
        return;
    /* The restart was lost, or its thread was slow to say so. */
    if (state->paused && state->blocking.open && state->blocking.has_stats)
        end_pause(state, state->blocking.told.end_ns);
    if (state->background.open && state->background.has_stats)
        store(state, &state->background);
    state->blocking.open = false;
    state->background.charged_from_ns = UNRECORDED;
    state->paused = true;
    state->pause_is_for_remark = reason == SUSPEND_BACKGROUND_END;
    state->pause = pause_unrecorded();
    state->pause.start_ns = event->time_ns;
    state->pause.reason = "gc";
    state->pause.thread = event->thread;
}

static void begin_collection(struct clr_collections *state, const struct clr_event *event)
{
    struct clr_collection *background = &state->background;
    bool is_background = event->fields[3] == KIND_BACKGROUND;
    bool follows_background = background->open && background->charged_from_ns != UNRECORDED;
    bool is_first = !follows_background && !state->blocking.open;

    if (follows_background)
        charge(state, background, state->pause.start_ns + MAX(state->pause.suspend_ns, 0));
    /* In provisional mode, a full collection follows a young one in the same pause. */
    if (state->blocking.open) {
        charge(state, &state->blocking, event->time_ns);
        store(state, &state->blocking);
    }
    if (is_background && background->open)
        store(state, background);

    struct clr_collection *gc = is_background ? background : &state->blocking;
    clr_collection_begin(gc, event);
    gc->charged_from_ns = is_first ? state->pause.start_ns : event->time_ns;
    gc->told.suspend_ns = is_first ? state->pause.suspend_ns : 0;
    gc->told.thread = state->pause.thread;
    gc->told.stack = state->trigger_stack;
    state->trigger_stack = 0;
    state->latest_number = gc->told.number;
}

static void end_collection(struct clr_collection *gc, const struct clr_event *event)
{
    if (gc->open && gc->told.number == (int64_t)event->fields[0])
        gc->told.end_ns = event->time_ns;
}

void clr_collections_read(struct clr_collections *state, struct clr_event *event, uint32_t stack)
{
    bool is_of_pause = state->paused && event->thread == state->pause.thread;
    struct clr_collection *gc = clr_collections_current(state);

    if (event->kind == CLR_TRIGGERED) {
        state->trigger_stack = stack;
    } else if (event->kind == CLR_SUSPEND_BEGIN) {
        begin_pause(state, event);
    } else if (event->kind == CLR_SUSPEND_END && is_of_pause) {
        state->pause.suspend_ns = event->time_ns - state->pause.start_ns;
    } else if (event->kind == state->pause_ends_at && is_of_pause) {
        end_pause(state, event->time_ns);
    } else if (event->kind == CLR_GC_START && state->paused) {
        begin_collection(state, event);
    } else if (event->kind == CLR_GC_END) {
        end_collection(&state->blocking, event);
        end_collection(&state->background, event);
    } else if (gc) {
        clr_collection_read(gc, event);
        if (gc->is_concurrent && clr_collection_is_told(gc) &&
            !(state->paused && state->pause_is_for_remark))
            store(state, gc);
    }
}

void clr_collections_finish(struct clr_collections *state, bool is_whole)
{
    struct clr_collection *background = &state->background;

    if (background->open && background->is_concurrent && (is_whole || background->has_stats))
        store(state, background);
}
