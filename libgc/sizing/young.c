#include "libgc/sizing/young.h"

/* Gen0 is this many times the work of collecting it, which keeps pauses to a few percent of a
 * program that does nothing but allocate. */
enum { GEN0_PER_WORK = 24 };

/* Visiting a remembered slot takes about as long as tracing this many bytes. */
enum { CARD_SLOT_WORK_BYTES = 16 };

/* Gen1 holds the survivors of up to three collections, which gives them time to die. */
#define GEN1_LEAST (1 * MB)
#define GEN1_MOST (12 * MB)
enum { GEN1_COLLECTIONS = 3 };

/* With less survival than this in gen1, gen0's survivors were only what the program had in hand. A
 * smaller gen0 would then have as many, and a larger gen1 would free no more. */
#define SHORT_LIVED_SURVIVAL 0.3

/* Copying an object out of gen1 costs about twice what marking it in gen2 does. So if over half of
 * gen1 survives, it is cheaper to let the others die in gen2 too. */
#define TENURING_SURVIVAL 0.55
#define BUILDING_SURVIVAL 0.95 /* in gen0: the program is building something, so do not wait */
#define FIRST_TENURING_BYTES (256 * MB)
#define MOST_TENURING_BYTES (4096 * MB)

/* With more survival than this in gen0, tracing it costs more than the garbage that it finds would
 * cost gen2. It has to fall some way to end that. Some collections still trace to find out. The
 * runs between them double in length, so that the garbage promoted at the end of such a phase is
 * less than what has survived in it. */
#define UNTRACED_SURVIVAL 0.7
#define TRACED_SURVIVAL 0.55
enum { MOST_UNTRACED_IN_A_ROW = 15 };

/* Growth ends suddenly, and whatever is promoted after that adds to the heap's peak. */
enum { UNTRACED_WHILE_GROWING = 3 };

/* A trial has to read all its cards before it can be given up, which limits its size. */
#define TRIAL_GEN0_BYTES (20 * MB)
#define FIRST_TRIAL_BYTES (64 * MB)

/* While few survive, so many of them are copied, which keeps gen0 in one piece. */
#define FEW_SURVIVAL 0.15
#define FEW_BYTES (1 * MB)

/* Survivors that fill less than this of their lines are worth copying too. */
#define DENSE_SHARE 0.7
enum { FIRST_COPYING = 16, MOST_COPYING = 1024 };

struct young_history young_history_at_start(void)
{
    return (struct young_history){ .next_tenuring_bytes = FIRST_TENURING_BYTES,
                                   .bytes_until_trial = FIRST_TRIAL_BYTES,
                                   .bytes_between_trials = FIRST_TRIAL_BYTES,
                                   .next_copying = FIRST_COPYING };
}

/* Follows a rise at once, and a fall over several collections. */
static double recent_peak(double before, double now)
{
    return now > before ? now : (3 * before + now) / 4;
}

static void learn_costs(struct young_history *history, const struct young_observation *seen)
{
    size_t work =
        seen->gen0_survived_bytes + CARD_SLOT_WORK_BYTES * seen->card_slots + seen->root_bytes;

    /* A phase in which most survived says nothing of the size that gen0 needs after it. */
    history->work_bytes = history->most_survive
                              ? work
                              : (size_t)recent_peak((double)history->work_bytes, (double)work);
    history->root_bytes = seen->root_bytes;
    if (seen->included_gen2)
        return;
    history->ns_per_work_byte = share(seen->cpu_ns, work + seen->gen1_survived_bytes + 1);
    history->ns_per_gen0_byte = recent_peak(
        history->ns_per_gen0_byte, history->ns_per_work_byte * share(work, seen->gen0_bytes));
}

static void learn_density(struct young_history *history, const struct young_observation *seen)
{
    size_t survived = seen->gen0_survived_bytes, stayed = excess(survived, seen->moved_bytes);

    history->promoted_line_bytes = seen->promoted_line_bytes;
    history->moved_bytes = min_size(seen->moved_bytes, survived + seen->gen1_survived_bytes);
    history->copying_left -= history->copying_left > 0;
    if (stayed < FEW_BYTES / 4)
        return;
    if (share(stayed, excess(seen->promoted_line_bytes, seen->moved_bytes)) < DENSE_SHARE) {
        history->copying_left = history->next_copying;
        history->next_copying = min_size(4 * history->next_copying, MOST_COPYING);
    } else {
        history->next_copying = FIRST_COPYING;
    }
}

static void start_tenuring(struct young_history *history)
{
    history->tenuring_bytes = history->next_tenuring_bytes;
    history->next_tenuring_bytes = min_size(4 * history->tenuring_bytes, MOST_TENURING_BYTES);
    history->survival_at_tenuring = history->gen0_survival;
}

static void learn_from_gen1(struct young_history *history, const struct young_observation *seen)
{
    history->gen1_survival = share(seen->gen1_survived_bytes, seen->gen1_bytes);
    history->live_bytes =
        (size_t)recent_peak((double)history->live_bytes, (double)seen->gen0_survived_bytes);
    if (history->gen1_survival > TENURING_SURVIVAL && seen->gen1_bytes >= GEN1_LEAST) {
        start_tenuring(history);
    } else {
        history->next_tenuring_bytes = FIRST_TENURING_BYTES;
    }
}

/* Tenuring ends when its time is up, or when a lasting fall in survival shows a new phase of the
 * program. While most survive there is nothing for gen1 to show, and trials take its place. */
static void go_on_tenuring(struct young_history *history, const struct young_observation *seen)
{
    history->live_bytes = 0;
    history->tenuring_bytes = excess(history->tenuring_bytes, seen->gen0_bytes);
    if (history->most_survive) {
        history->tenuring_bytes = max_size(history->tenuring_bytes, 1);
    } else if (history->peak_survival < history->survival_at_tenuring / 3) {
        history->tenuring_bytes = 0;
        history->next_tenuring_bytes = FIRST_TENURING_BYTES;
    }
}

static void choose_whether_to_trace(struct young_history *history)
{
    double least = history->most_survive ? TRACED_SURVIVAL : UNTRACED_SURVIVAL;

    history->stopped_building = history->untraced_done > 0 && history->gen0_survival < FEW_SURVIVAL;
    history->most_survive = history->tenuring_bytes && history->gen0_survival > least;
    history->untraced_in_a_row =
        history->most_survive ? min_size(2 * history->untraced_in_a_row + 1, MOST_UNTRACED_IN_A_ROW)
                              : 0;
    history->untraced_done = 0;
}

static void count_towards_trial(struct young_history *history, const struct young_observation *seen)
{
    if (!history->most_survive) {
        history->bytes_until_trial = history->bytes_between_trials = FIRST_TRIAL_BYTES;
    } else if (seen->was_trial) {
        history->bytes_between_trials =
            min_size(4 * history->bytes_between_trials, MOST_TENURING_BYTES);
        history->bytes_until_trial = history->bytes_between_trials;
    } else {
        history->bytes_until_trial = excess(history->bytes_until_trial, seen->gen0_bytes);
    }
}

struct young_history young_learn(struct young_history history, const struct young_observation *seen)
{
    if (seen->untraced) {
        history.untraced_done++;
        history.promoted_line_bytes = seen->promoted_line_bytes;
        history.moved_bytes = 0;
    } else {
        history.gen0_survival = share(seen->gen0_survived_bytes, seen->gen0_bytes);
        history.peak_survival = recent_peak(history.peak_survival, history.gen0_survival);
        learn_costs(&history, seen);
        learn_density(&history, seen);
        if (seen->included_gen1 && seen->gen1_bytes > 0 && !history.tenuring_bytes)
            learn_from_gen1(&history, seen);
        if (!history.tenuring_bytes && seen->heap_is_growing &&
            history.gen0_survival > BUILDING_SURVIVAL)
            start_tenuring(&history);
        choose_whether_to_trace(&history);
    }
    if (seen->tenured && history.tenuring_bytes)
        go_on_tenuring(&history, seen);
    count_towards_trial(&history, seen);
    return history;
}

struct young_history young_resume_tracing(struct young_history history)
{
    history.untraced_in_a_row = 0;
    return history;
}

static size_t bytes_within(uint64_t ns, double ns_per_byte)
{
    return ns_per_byte * (double)(SIZE_MAX / 2) > (double)ns ? (size_t)((double)ns / ns_per_byte)
                                                             : SIZE_MAX;
}

static bool survivors_are_short_lived(const struct young_history *history)
{
    return !history->tenuring_bytes && history->gen1_survival < SHORT_LIVED_SURVIVAL;
}

/* The pause goal limits gen0 only as far as that shortens the pause. */
static size_t wanted_gen0(const struct young_history *history, uint64_t goal_ns, size_t most)
{
    size_t bytes = history->work_bytes * GEN0_PER_WORK;

    if (!survivors_are_short_lived(history))
        bytes = clamp(bytes_within(goal_ns, history->ns_per_gen0_byte),
                      history->root_bytes * GEN0_PER_WORK, bytes);
    return clamp(bytes, GEN0_LEAST, most);
}

/* A gen1 collection also traces gen0, so gen1's own survivors get half of the pause goal. */
static size_t wanted_gen1(const struct young_history *history, uint64_t goal_ns)
{
    if (survivors_are_short_lived(history))
        return GEN1_LEAST;
    size_t bytes = bytes_within(goal_ns / 2, history->ns_per_work_byte * history->gen1_survival);
    return clamp(min_size(bytes, GEN1_COLLECTIONS * history->promoted_line_bytes), GEN1_LEAST,
                 GEN1_MOST);
}

struct young_wishes young_wish(const struct young_history *history,
                               const struct young_circumstances *given)
{
    size_t most = GEN0_MOST * clamp(given->workers / 2, 1, 4);
    struct young_wishes wishes = { .gen0_bytes = wanted_gen0(history, given->pause_goal_ns, most),
                                   .gen1_bytes = wanted_gen1(history, given->pause_goal_ns),
                                   .gains_from_size = survivors_are_short_lived(history),
                                   .tenures = history->tenuring_bytes > 0 };

    if (history->most_survive && given->can_skip_trace) {
        size_t in_a_row = min_size(history->untraced_in_a_row,
                                   given->heap_is_growing ? UNTRACED_WHILE_GROWING : SIZE_MAX);
        wishes.is_trial = given->can_hold_trial && history->bytes_until_trial == 0;
        wishes.skips_trace = !wishes.is_trial && history->untraced_done < in_a_row;
        wishes.gen0_bytes = wishes.is_trial ? TRIAL_GEN0_BYTES : GEN0_LEAST;
    }
    return wishes;
}

size_t young_copy_budget(const struct young_history *history, bool must_fill_holes)
{
    if (must_fill_holes || (history->copying_left && history->gen0_survival < UNTRACED_SURVIVAL))
        return SIZE_MAX;
    return history->gen0_survival < FEW_SURVIVAL ? FEW_BYTES : 0;
}
