/* What young collections have shown of the program, and how the next ones should go: how large, and
 * whether survivors are copied, sent straight to gen2, or not traced at all. These are wishes, and
 * budgets.h fits them to the memory there is.
 *
 * Like all of this folder, the functions read and change nothing but their arguments. */
#pragma once

#include "libgc/os/os.h"

/* A collection of this much costs next to nothing if little survives. A gen0 that fits the
 * second-level cache is no faster, because allocation prefetches. */
#define GEN0_LEAST (4 * MB)

/* For each pair of workers. Beyond this, a change of phase in the program could mean a long pause.
 */
#define GEN0_MOST (64 * MB)

/* One blocking collection that found gen0 fairly full. */
struct young_observation {
    bool included_gen1, included_gen2;
    bool tenured;  /* gen0's survivors went straight to gen2 */
    bool untraced; /* everything was promoted, so the figures say nothing of survival */
    bool was_trial;
    bool heap_is_growing;          /* see old_is_growing */
    size_t gen0_bytes, gen1_bytes; /* of objects, before */
    size_t gen0_survived_bytes, gen1_survived_bytes, moved_bytes;
    size_t promoted_line_bytes; /* of the lines that left gen0 */
    size_t root_bytes;          /* stands for the work that does not depend on gen0's size */
    size_t card_slots;
    uint64_t cpu_ns; /* of the collecting thread, which a busy machine does not inflate */
};

struct young_history {
    double gen0_survival, gen1_survival; /* as shares of their bytes */
    double peak_survival;                /* of gen0, over the latest few collections */
    size_t work_bytes;                   /* survivors, cards and roots of a gen0, smoothed */
    size_t root_bytes;
    size_t live_bytes; /* the size that gen1 returns to when it is collected */
    size_t promoted_line_bytes, moved_bytes;
    double ns_per_gen0_byte, ns_per_work_byte;

    size_t tenuring_bytes;      /* how much more is to be allocated before gen1 is tried again */
    size_t next_tenuring_bytes; /* what that will be if gen1 proves useless again */
    double survival_at_tenuring;
    unsigned untraced_done, untraced_in_a_row; /* since the latest trace; allowed before the next */
    bool stopped_building;    /* that trace found few survivors, so garbage has been promoted */
    bool most_survive;        /* so many that tracing finds little */
    size_t bytes_until_trial; /* of a large gen0: see young_wishes */
    size_t bytes_between_trials;

    unsigned copying_left; /* the collections that copy before promotion in place is tried again */
    unsigned next_copying;
};

struct young_wishes {
    size_t gen0_bytes, gen1_bytes;
    bool gains_from_size; /* a larger gen0 would have no more survivors */
    bool tenures;
    bool skips_trace;

    /* Most of a small gen0 survives, but a large one might give them time to die. The next
     * collection finds out, and promotes everything if its trace takes too long. */
    bool is_trial;
};

struct young_circumstances {
    uint64_t pause_goal_ns;
    unsigned workers;
    bool
        can_skip_trace; /* a spare processor can find the garbage later, and there is room for it */
    bool heap_is_growing;
    bool can_hold_trial; /* the older generations have just been emptied */
};

struct young_history young_history_at_start(void);
struct young_history young_learn(struct young_history history,
                                 const struct young_observation *seen);

/* For when garbage may be what is being promoted: the next collection traces. */
struct young_history young_resume_tracing(struct young_history history);

struct young_wishes young_wish(const struct young_history *history,
                               const struct young_circumstances *given);

/* How many bytes the next collection may copy. Further survivors stay where they lie. */
size_t young_copy_budget(const struct young_history *history, bool must_fill_holes);
