/* --max-size: a recording that is nearly full drops its oldest events, and new ones take their
 * pages. */
#include "analyzer/record/state.h"
#include "analyzer/store/timeline/expiry.h"
#include "viewer/table/format.h"

#define DROPPED "to keep to its --max-size"

enum {
    STEPS = 16, /* one step drops this part of the time that is kept */
    LEAST_KEPT_NS = 1000000,
};

bool recorder_is_full(const struct recorder *recorder)
{
    return recorder->state->full;
}

/* The rest is for rows that are still in memory, and for what comes before the next look. */
static bool is_nearly_full(const struct recorder *recorder)
{
    uint64_t most_bytes = recorder->options->max_bytes;
    int64_t pages = 0, free_pages = 0, page_bytes = 0;

    store_integer(recorder->store, "PRAGMA page_count", NO_PARAMS, &pages, NULL);
    store_integer(recorder->store, "PRAGMA freelist_count", NO_PARAMS, &free_pages, NULL);
    store_integer(recorder->store, "PRAGMA page_size", NO_PARAMS, &page_bytes, NULL);
    return (uint64_t)(MAX(pages - free_pages, 0) * page_bytes) >= most_bytes - most_bytes / 8;
}

static bool warn_of_loss(const struct recorder *recorder, GError **error)
{
    return store_run(recorder->store, "DELETE FROM warnings WHERE message LIKE '" DROPPED "%'",
                     NO_PARAMS, error) &&
           catalog_warn(recorder->store, 0, true, error,
                        DROPPED " of %s, the recording dropped its first %s",
                        format_bytes((int64_t)recorder->options->max_bytes).text,
                        format_ms((double)recorder->state->kept_from_ns / 1e6).text);
}

/* A process that ended before the part that is kept would only stand in the way of the others. */
static bool forget_ended_processes(const struct recorder *recorder, int64_t since_ns,
                                   GError **error)
{
    const struct recorder_state *state = recorder->state;

    for (guint i = 0; i < state->processes->len; i++) {
        const struct tracked_process *process = state->processes->pdata[i];
        if (process->ended && process->ended_ns >= since_ns &&
            process->ended_ns < state->kept_from_ns &&
            !timeline_forget(recorder->store, process->shown.id, error))
            return false;
    }
    return true;
}

static bool drop_oldest_events(struct recorder *recorder, bool *dropped, GError **error)
{
    struct recorder_state *state = recorder->state;
    int64_t since_ns = state->kept_from_ns, end_ns = 0;

    if (!store_integer(recorder->store, "SELECT max(end_ns) FROM timelines", NO_PARAMS, &end_ns,
                       error))
        return false;
    *dropped = end_ns - since_ns > LEAST_KEPT_NS;
    if (!*dropped)
        return true;
    state->kept_from_ns += (end_ns - since_ns) / STEPS;
    return timelines_expire(recorder->store, state->kept_from_ns, error) &&
           forget_ended_processes(recorder, since_ns, error) && warn_of_loss(recorder, error);
}

/* Events do not give up their last quarter of the file to snapshots and stacks. */
bool recorder_make_room(struct recorder *recorder, GError **error)
{
    uint64_t most_bytes = recorder->options->max_bytes;
    int64_t lasting_bytes = 0;

    if (!most_bytes || recorder->state->full || !is_nearly_full(recorder))
        return true;
    if (!recorder_flush_processes(recorder, error))
        return false;
    for (bool dropped = true; is_nearly_full(recorder);) {
        if (!timelines_lasting_bytes(recorder->store, &lasting_bytes, error) ||
            !((uint64_t)lasting_bytes > most_bytes / 8 * 5
                  ? recorder_drop_snapshot(recorder, 0, 1, &dropped, error)
                  : drop_oldest_events(recorder, &dropped, error)))
            return false;
        if (!dropped)
            return recorder->state->full = true;
    }
    return true;
}
