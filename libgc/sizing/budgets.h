/* How large the heap may grow, and how the generations share that.
 *
 * The plan is what is live plus some headroom, which young and old objects have in common. Gen0 has
 * what the older generations leave of it, so it shrinks as they fill. A gen2 collection starts
 * early enough to finish, in the background, before gen0 would be left with too little. */
#pragma once

#include "libgc/sizing/old.h"
#include "libgc/sizing/young.h"

/* The heap as it is now, and what is around it. */
struct heap_situation {
    size_t gen1_line_bytes, old_line_bytes;
    size_t committed_bytes;
    size_t idle_elsewhere_bytes; /* committed for large or pinned objects, and free */
    size_t ceiling_bytes;        /* the heap limit, or what the machine has room for */
    size_t fixed_gen0_bytes;     /* the program's setting, or 0 */
    unsigned headroom_percent;   /* the program's setting: 100 is the usual */
    unsigned workers, busy_threads;
    bool has_spare_marker; /* gen2 can be marked on a processor that the program does not use */
    enum hole_use holes;
    bool is_marking, just_swept_old;
};

struct heap_budgets {
    struct young_wishes young; /* with the sizes that were granted */
    size_t planned_bytes;      /* of all lines */
    size_t old_growth_bytes;   /* between the end of one gen2 collection and the next one's start */
    size_t old_limit_bytes;    /* at which it starts: old lines, plus what has filled holes */
    size_t overdue_bytes;      /* likewise, at which the program has outrun the marker */
    uint64_t slice_ns;         /* for a trial, or for helping a marker that has fallen behind */
    bool is_tight;             /* the ceiling has cut the headroom */
};

struct heap_budgets budgets_decide(const struct young_history *young, const struct old_history *old,
                                   const struct heap_situation *now);
