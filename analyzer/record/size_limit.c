/* --max-size: a recording that is nearly full drops its oldest events and snapshots, and new ones
 * take their pages. */
#include "analyzer/record/state.h"
#include "analyzer/store/heap/save.h"
#include "analyzer/store/pages.h"
#include "analyzer/store/retention.h"
#include "analyzer/store/timeline/expiry.h"
#include "table/format.h"

enum {
    FULL_EIGHTHS = 7,    /* the rest is for rows in memory, and what comes before the next look */
    LASTING_EIGHTHS = 5, /* events do not give up the rest to snapshots and stacks */
    STEPS = 16,          /* one step drops this part of the time that is kept */
    LEAST_KEPT_NS = 1000000,
};

/* A snapshot that room is being made for, or else all zero. */
struct newcomer {
    int64_t process, bytes;
};

bool recorder_is_full(const struct recorder *recorder)
{
    return recorder->state->full;
}

static int64_t eighths(const struct recorder *recorder, int count)
{
    return (int64_t)(recorder->options->max_bytes / 8) * count;
}

static bool is_nearly_full(const struct recorder *recorder, int64_t coming_bytes)
{
    return store_used_bytes(recorder->store) + coming_bytes >= eighths(recorder, FULL_EIGHTHS);
}

/* Each kind of loss has one warning, which is kept up to date. */
static bool warn_of_loss(const struct recorder *recorder, const char *kind, bool incomplete,
                         const char *details, GError **error)
{
    g_autofree char *opening =
        g_strdup_printf("to keep to its --max-size of %s, the recording %s",
                        format_bytes((int64_t)recorder->options->max_bytes).text, kind);
    return catalog_remove_warnings(recorder->store, opening, error) &&
           catalog_warn(recorder->store, 0, incomplete, error, "%s %s", opening, details);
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

    if (!retention_latest_ns(recorder->store, &end_ns, error))
        return false;
    *dropped = end_ns - since_ns > LEAST_KEPT_NS;
    if (!*dropped)
        return true;
    state->kept_from_ns += (end_ns - since_ns) / STEPS;
    return timelines_expire(recorder->store, state->kept_from_ns, error) &&
           forget_ended_processes(recorder, since_ns, error) &&
           warn_of_loss(recorder, "dropped its first", true,
                        format_ms((double)state->kept_from_ns / 1e6).text, error);
}

static bool drop_periodic_snapshot(struct recorder *recorder, struct newcomer coming, bool *dropped,
                                   GError **error)
{
    int64_t id = 0;

    if (!retention_least_missed_snapshot(recorder->store, coming.process, &id, error))
        return false;
    *dropped = id;
    return !id || (heap_remove(recorder->store, id, error) &&
                   warn_of_loss(
                       recorder, "let go of", false,
                       format_counted(++recorder->state->dropped_snapshots, "older snapshot").text,
                       error));
}

/* Drops the one thing that is least missed. */
static bool drop_something(struct recorder *recorder, struct newcomer coming, bool *dropped,
                           GError **error)
{
    int64_t lasting_bytes = 0;

    if (!timelines_lasting_bytes(recorder->store, true, &lasting_bytes, error))
        return false;
    bool is_crowded = lasting_bytes + coming.bytes > eighths(recorder, LASTING_EIGHTHS);
    *dropped = false;
    return (is_crowded || drop_oldest_events(recorder, dropped, error)) &&
           (*dropped || drop_periodic_snapshot(recorder, coming, dropped, error));
}

static bool free_pages(struct recorder *recorder, struct newcomer coming, bool *enough,
                       GError **error)
{
    *enough = true;
    if (!is_nearly_full(recorder, coming.bytes))
        return true;
    bool ok = recorder_flush_processes(recorder, error);
    while (ok && *enough && is_nearly_full(recorder, coming.bytes))
        ok = drop_something(recorder, coming, enough, error);
    return ok && store_shrink(recorder->store, recorder->options->max_bytes, error);
}

bool recorder_make_room(struct recorder *recorder, GError **error)
{
    bool enough = true;

    if (!recorder->options->max_bytes || recorder->state->full)
        return true;
    bool ok = free_pages(recorder, (struct newcomer){ 0 }, &enough, error);
    recorder->state->full = !enough;
    return ok;
}

static bool leave_out(struct recorder *recorder, int64_t bytes, int64_t needed_bytes,
                      GError **error)
{
    struct recorder_state *state = recorder->state;
    uint64_t limit_bytes = (uint64_t)needed_bytes / LASTING_EIGHTHS * 8;
    uint64_t limit_mb = (MAX(limit_bytes, recorder->options->max_bytes) >> 20) + 1;
    g_autofree char *details = g_strdup_printf(
        "%s; the latest takes %s, and needs --max-size %" G_GUINT64_FORMAT "M or more",
        format_counted(++state->oversized_snapshots, "snapshot").text, format_bytes(bytes).text,
        limit_mb);
    g_autofree char *notice =
        g_strdup_printf("a snapshot of %s is left out, because --max-size has no room for it",
                        format_bytes(bytes).text);

    state->failed_snapshots++;
    if (state->oversized_snapshots == 1)
        state->request->say(notice);
    return warn_of_loss(recorder, "left out", true, details, error);
}

/* Nothing is dropped for a snapshot that would not fit even then. */
bool recorder_admit_snapshot(struct recorder *recorder, const struct staging *staging,
                             bool *admitted, GError **error)
{
    int64_t bytes = staging_bytes(staging), needed_bytes = 0;

    if (!timelines_lasting_bytes(recorder->store, false, &needed_bytes, error))
        return false;
    needed_bytes += staging->empty_bytes + bytes;
    *admitted = needed_bytes <= eighths(recorder, LASTING_EIGHTHS);
    if (*admitted &&
        !free_pages(recorder, (struct newcomer){ staging->process, bytes }, admitted, error))
        return false;
    return *admitted ? staging_copy(staging, recorder->store, error)
                     : leave_out(recorder, bytes, needed_bytes, error);
}
