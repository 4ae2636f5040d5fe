#include "analyzer/import/nettrace/allocations.h"

#include "analyzer/model/timeline/estimate.h"

enum { INTERVAL_BYTES = 102400, SMOOTHING_TICKS = 8, CONTEXT_BYTES = 8192, FEW_TICKS = 20 };

/* A tick's own amount is too much for a big object, which overshoots the line, and too little for
 * a small one. An object's chance of crossing goes with its size, so each stands for the mean
 * amount, and one as big as the interval always crosses and stands for itself alone. */
static int64_t weigh_tick(struct clr_allocations *state, const struct allocation *tick)
{
    int64_t *unclaimed = &state->unclaimed_bytes[tick->space];
    int64_t weight = MIN(tick->tick_bytes, MAX(tick->bytes, INTERVAL_BYTES));

    if (tick->bytes == UNRECORDED && tick->space != SPACE_SMALL)
        return tick->tick_bytes;
    if (tick->space == SPACE_SMALL)
        ++*(tick->bytes < CONTEXT_BYTES ? &state->small_ticks : &state->medium_ticks);
    *unclaimed += tick->tick_bytes - weight;
    if (tick->bytes < INTERVAL_BYTES) {
        int64_t share = MIN(*unclaimed / SMOOTHING_TICKS, INTERVAL_BYTES);
        *unclaimed -= share;
        weight += share;
    }
    return MAX(weight, tick->bytes);
}

/* What is allocated only just before big objects never gets a tick. It counts, with no type. */
static void add_unseen(struct clr_allocations *state, const struct allocation *tick)
{
    int64_t *unclaimed = &state->unclaimed_bytes[tick->space];
    int64_t bytes = *unclaimed - SMOOTHING_TICKS * INTERVAL_BYTES;

    if (bytes < INTERVAL_BYTES)
        return;
    *unclaimed -= bytes;
    add_to_total(&state->total_bytes, bytes);
    timeline_add_allocation(state->timeline, &(struct allocation){ .time_ns = tick->time_ns,
                                                                   .space = tick->space,
                                                                   .bytes = UNRECORDED,
                                                                   .weight_bytes = bytes });
}

static void declare(struct clr_allocations *state, bool is_tick)
{
    bool *known = is_tick ? &state->has_ticks : &state->has_samples;

    if (*known)
        return;
    *known = true;
    timeline_declare(state->timeline, CAPABILITY_ALLOCATIONS);
    if (is_tick)
        timeline_declare(state->timeline, CAPABILITY_ALLOCATION_TICKS);
    timeline_set_fact(state->timeline, "sample_interval_bytes", INTERVAL_BYTES);
}

uint64_t clr_allocations_read(struct clr_allocations *state, struct clr_names *names,
                              const struct clr_event *event, struct allocation *sample)
{
    enum { TYPE, ADDRESS, BYTES };
    bool is_tick = event->kind == CLR_TICK;
    unsigned first = is_tick ? 2 : 1; /* after the space, and a tick's amount */
    const uint64_t *object = event->fields + first;

    declare(state, is_tick);
    *sample = (struct allocation){
        .time_ns = event->time_ns,
        .thread = event->thread,
        .type = clr_names_type_id(names, object[TYPE], event->texts[0]),
        .space = MIN(event->fields[0], SPACE_PINNED),
        .bytes = event->field_count > first + BYTES ? clr_amount(object[BYTES]) : UNRECORDED,
        .tick_bytes = is_tick ? clr_amount(event->fields[1]) : UNRECORDED,
    };
    sample->weight_bytes =
        is_tick ? weigh_tick(state, sample) : estimate_weight(sample->bytes, INTERVAL_BYTES);
    add_to_total(&state->total_bytes, sample->weight_bytes);
    add_unseen(state, sample);
    return object[ADDRESS];
}

/* The runtime counts bytes as it hands a thread an allocation context. A small object that follows
 * a bigger array can take a whole one, and leave nearly all of it to the next array. */
bool clr_allocations_are_doubtful(const struct clr_allocations *state)
{
    return state->small_ticks > FEW_TICKS && state->medium_ticks > state->small_ticks;
}
