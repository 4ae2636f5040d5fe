#include "libgc/sizing/budgets.h"

#include <math.h>

/* The headroom is this much, plus a share of what is live. Marking then costs about two bytes for
 * each byte that is promoted, and a small program stays under 20 MB. */
#define HEADROOM_LEAST (9 * MB)
#define HEADROOM_PER_LIVE_BYTE 0.7

/* Threads that run at the same time fill gen0 faster, and each keeps a part of it in hand. */
#define HEADROOM_PER_THREAD (1 * MB)

/* With less alive in gen2, untraced promotion would fill its budget faster than it can be marked.
 */
#define WORTH_SKIPPING_TRACE (8 * MB)

#define SMALLEST_BUDGET (256 * KB)

/* A young pause should take under half the time that marking everything does, which is at least
 * half a nanosecond a byte. Under the least, pauses are lost among those that the scheduler causes.
 */
#define GOAL_NS_PER_LIVE_BYTE 0.25
enum { GOAL_LEAST_NS = 2000000, GOAL_MOST_NS = 8000000 };

/* Marking that can be cut short at no loss gets less. */
enum { SLICE_MOST_NS = 4000000 };

static uint64_t pause_goal_ns(const struct old_history *old)
{
    double ns = fmax(GOAL_NS_PER_LIVE_BYTE * (double)old->live_bytes, old->latest_mark_ns / 2);
    return clamp((size_t)ns, GOAL_LEAST_NS, GOAL_MOST_NS);
}

static size_t usual_headroom(const struct young_history *young, const struct old_history *old,
                             const struct heap_situation *now)
{
    size_t traced = max_size(old->usual_live_bytes, young->live_bytes) + young->root_bytes;
    size_t for_traced = (size_t)(HEADROOM_PER_LIVE_BYTE * (double)traced);

    /* Holes that stay empty are paid for mostly with more collections, and not with memory. */
    return HEADROOM_LEAST + HEADROOM_PER_THREAD * excess(now->busy_threads, 1) + for_traced -
           min_size(old->unfilled_bytes / 4 * 3, for_traced / 3);
}

/* The young keep up to a third of the headroom, or nearly twice that if their collections cost the
 * same at any size. They need none in a program that has yet to fill gen0. */
static size_t kept_for_young(const struct young_history *young, const struct young_wishes *wishes,
                             size_t headroom)
{
    size_t most = wishes->gains_from_size ? headroom / 5 * 3 : headroom / 3;
    return young->work_bytes ? min_size(wishes->gen0_bytes + young->moved_bytes, most) : 0;
}

/* Gen0 gets what the older generations leave of the plan. If more than that is committed already,
 * it may use that too, less a margin for what was committed ahead and for gaps too short to use. */
static size_t room_for_gen0(const struct young_history *young, const struct heap_situation *now,
                            size_t planned_bytes, size_t runway_bytes)
{
    size_t usable = excess(now->committed_bytes, now->committed_bytes / 8 + 4 * MB);
    size_t taken = now->gen1_line_bytes + now->old_line_bytes + now->idle_elsewhere_bytes +
                   young->moved_bytes + (young->tenuring_bytes ? runway_bytes : 0);

    return excess(max_size(planned_bytes, usable), taken);
}

struct heap_budgets budgets_decide(const struct young_history *young, const struct old_history *old,
                                   const struct heap_situation *now)
{
    size_t live = max_size(old->live_bytes + old->unfilled_bytes, young->live_bytes);
    size_t room = excess(now->ceiling_bytes, old->live_line_bytes);
    size_t wanted = usual_headroom(young, old, now) * now->headroom_percent / 100;

    /* A quarter of the room is left for copies and for gaps. With no room at all, collections would
     * follow each other without end, so then it is better that an allocation fails. */
    size_t headroom = clamp(room - room / 4, max_size(2 * SMALLEST_BUDGET, live / 16), wanted);
    struct heap_budgets budgets = {
        .planned_bytes = live + headroom,
        .is_tight = headroom < wanted,
        .slice_ns = min_size(pause_goal_ns(old), SLICE_MOST_NS),
    };
    bool can_skip_trace = now->has_spare_marker && !budgets.is_tight &&
                          now->holes != HOLES_SOUGHT && old->live_bytes > WORTH_SKIPPING_TRACE;
    budgets.young =
        young_wish(young, &(struct young_circumstances){
                              .pause_goal_ns = pause_goal_ns(old),
                              .workers = now->workers,
                              .can_skip_trace = can_skip_trace,
                              .heap_is_growing = old_is_growing(old),
                              .can_hold_trial = now->just_swept_old && !now->fixed_gen0_bytes });

    /* Untraced collections cost little, so a tight plan is better spent on gen2. */
    if (budgets.young.skips_trace)
        budgets.young.gen0_bytes = clamp(headroom / 16, GEN0_LEAST / 2, budgets.young.gen0_bytes);

    /* Up to half of what the young leave is for what arrives while the marker runs. */
    size_t young_least = kept_for_young(young, &budgets.young, headroom);
    size_t runway =
        budgets.is_tight ? 0 : min_size(old->runway_bytes, (headroom - young_least) / 2);
    budgets.old_growth_bytes = headroom - young_least - runway;
    budgets.old_limit_bytes = old->live_line_bytes + budgets.old_growth_bytes;
    budgets.overdue_bytes = old->live_line_bytes + headroom - young_least / 2;

    size_t gen0_room =
        room_for_gen0(young, now, budgets.planned_bytes, now->is_marking ? 0 : runway);
    budgets.young.gen0_bytes =
        now->fixed_gen0_bytes
            ? now->fixed_gen0_bytes
            : clamp(max_size(gen0_room, headroom / 4), SMALLEST_BUDGET,
                    min_size(budgets.young.gen0_bytes, budgets.is_tight ? headroom / 3 : room / 2));
    budgets.young.gen1_bytes = clamp(headroom / 4, SMALLEST_BUDGET, budgets.young.gen1_bytes);
    return budgets;
}
