/* All that the rules know about one process. A figure that was not recorded is NaN, which fails
 * every comparison, and a name that was not is NULL. */
#pragma once

#include <math.h>
#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#include "analyzer/runtimes/runtime.h"

/* A site, type, field or thread, and its part of the figure beside it. */
struct culprit {
    const char *name;
    double amount;
};

/* The two culprits with the most of something, and how much of it there is in all. */
struct top_culprits {
    struct culprit first, second;
    double total;
    /* Sites that have no names are counted together by what they allocate, under that type. */
    bool first_is_type, second_is_type;
};

/* Starts the name of a site that has only an address, as compiled code has. It is never blamed. */
#define NAMELESS_SITE "the unnamed code at "

/* With a smaller part than this, a culprit is one among many, and is not to blame. */
#define LEAST_BLAMED_SHARE 0.2

static inline const char *ranking_blame(struct top_culprits ranking)
{
    return ranking.first.amount >= LEAST_BLAMED_SHARE * ranking.total ? ranking.first.name : NULL;
}

/* The lowest value in each fifth of a run. Lows ignore the sawtooth of collection. */
#define TREND_PARTS 5
struct trend {
    double lows[TREND_PARTS];
};

struct pause_evidence {
    double count, total_ns, longest_ns, p99_ns;
    double busiest_share, busiest_window_ns;
    double busiest_full_share; /* the same, of the pauses of blocking full collections alone */
    double over_limit_count, over_limit_ns; /* pauses longer than LONG_PAUSE_NS */
    const char *longest_collection;
    const char *longest_phase; /* if one took most of that pause */
    bool longest_was_induced, longest_was_suspension, longest_was_full;
    struct culprit costliest_kind; /* ns */

    double longest_suspension_ns, slow_suspensions, slow_suspension_ns;
    struct culprit last_thread; /* slow suspensions */

    double compared, stalls, stalled_ns; /* pauses far longer than their work explains */
    struct culprit worst_stall;          /* ns */
    double watched_ns, runqueue_ns, blocked_ns, page_faults; /* as the kernel saw the pauses */
    double throttled_ns;
};

struct collection_evidence {
    double count, background_count, young_count, young_ns;
    double full_count, full_ns, blocking_full_count, blocking_full_ns;
    double allocation_ns;       /* in collections that allocation started */
    struct culprit full_reason; /* the commonest of the blocking ones */
    double blocking_full_induced_ns, blocking_full_large_ns, blocking_full_pressure_ns;
    double induced_count, induced_ns;
    struct top_culprits inducers; /* collections */
    double large_count, large_ns; /* started by large allocations */
    /* The last full collections in a row before which the heap could hardly grow. They are counted
     * only where that tells of a limit: see runtime_limits. */
    double cramped_count, cramped_ns, cramped_span_ns, cramped_live_bytes;

    double gen0_bytes, gen0_survived_bytes; /* sums over collections */
    double died_in_gen1_bytes, died_in_gen2_bytes;
    double most_kept_bytes; /* by any collection */
    double large_bytes, died_large_bytes;

    double card_ns, card_bytes, young_survived_bytes, usual_card_slots;
    struct culprit card_field; /* share */
    double compacting_ns, relocate_ns;

    double threads, unused_context_bytes, gen0_budget_bytes; /* means */
};

struct space_evidence {
    double live_bytes;
    double idle_bytes; /* free, beyond what the program fills and empties in every cycle */
    double largest_gap_bytes, median_gap_bytes;
    const char *survivor;
    bool idle_is_bound; /* `idle_bytes` is all the free space, which is too little to examine */
};

struct fragmentation_evidence {
    struct space_evidence small, large;
    double heap_bytes, pins, stranded_bytes;
    bool stranded_is_inferred; /* from the space that a compaction left free */
    const char *pinner;
    double request_bytes; /* half of all small bytes are in objects no larger */
    const char *requester;
};

struct finalizer_evidence {
    double finalized, suppressed, finalized_bytes, run_ns; /* of the type most often forgotten */
    double collections;                                    /* over which those were counted */
    double pause_ns; /* the part of the pauses that went to keeping objects for finalizers */
    const char *forgotten_type;
    double backlog, earlier_backlog, least_recent_backlog, backlog_bytes; /* over collections */
    double waiting, waiting_bytes;                                        /* in a snapshot */
    const char *waiting_type;                                             /* the commonest there */
    /* The finalizer that a snapshot caught running, and the innermost method on its stack. */
    const char *running, *running_callee;
    /* The type whose finalizer holds up the queue, if the recording shows it. */
    const char *blocking_type;
    double blocking_ns; /* the time in that finalizer; NaN if it never returned */
};

/* Arrays or strings from one stack, each larger than the one before. */
struct sequence_evidence {
    const char *site, *type;
    double runs, longest_run, discarded_bytes; /* over all callers of the innermost frame */
    double site_bytes;                         /* the part of the last that is from `site` */
};

struct kind_evidence {
    double bytes;
    const char *type;
    struct top_culprits sites;
};

struct allocation_evidence {
    bool exact;
    double bytes, resizable_bytes; /* the latter from stacks whose objects vary in size */
    struct top_culprits hottest, hottest_large, temporaries, held, tenured; /* bytes */
    const char *hottest_type;
    double margin_bytes; /* of `bytes`, for the sampling */
    double followed_bytes;
    struct kind_evidence boxed, closures;
    struct sequence_evidence appended, doubled;
    double threads; /* most that were sampled in one second */
};

/* What keeps a holder's items, as far as that changes the advice. */
enum keeper {
    KEEPER_ORDINARY,
    KEEPER_WEAK_TABLE,   /* they are values that live as long as their keys */
    KEEPER_MISSING_ROOT, /* a root that is not in the file */
    KEEPER_FINALIZER,    /* they are dead, and wait in the queue for finalizers */
};

/* The way to a finding's objects and on to their bytes, each as the lines of a COLUMN_STEPS. */
struct steps_evidence {
    const char *held_by, *weight_in; /* either may be NULL */
};

/* Some objects that pile up: who keeps them, where their bytes are, and why. */
struct holding_evidence {
    const char *holder; /* the nearest name above them that the program owns */
    const char *weight; /* the fields that lead from them to their bytes */
    const char *item_type, *path, *site;
    const char *example; /* the id of one of them */
    const char *lineage; /* it starts that of any place that lies inside this one */
    struct steps_evidence steps;
    bool steps_show_holder, weight_is_programs;
    double items, bytes;
    unsigned places; /* that the figures add up; the steps are of one of them */
    enum keeper keeper;
    /* These are set if one of the runtime's patterns explains the holding. If that only describes
     * an ordinary container, `pattern` is NULL. */
    const char *pattern, *cause, *fix;
    bool is_harmless;            /* the runtime keeps the objects on purpose, as a pool does */
    bool is_held_conservatively; /* only by a word that may be no pointer at all */
    bool is_waste;               /* they are of no use, whether or not they grow */
    bool has_ended_items;        /* they say themselves that they are closed, done or the like */
    bool has_idle_items;         /* they say only that they are not open, active or the like */
};

/* The place in the heap that gained most between snapshots. */
struct grower_evidence {
    double items_before, bytes_before, bytes;
    double gained_bytes;      /* since the first snapshot; 0 if no place stands out */
    double last_gained_bytes; /* since the one before the last */
    /* Items that were made between the first two snapshots, and are alive in the last; or NaN. */
    double survivors;
    bool is_steady;   /* it grew at every step */
    bool is_programs; /* it is too large, or too well named, to be the runtime's own table */
};

/* A place besides the chief one that grew at every step. */
struct further_place {
    struct holding_evidence holding; /* its path is NULL if there is none */
    struct grower_evidence grower;
};

/* The objects that piled up through the run, of those that the runtime followed until the end. */
struct followed_evidence {
    const char *type;             /* NULL if there is no such pile */
    const char *holder, *held_by; /* NULL unless the runtime searched for paths */
    const char *site;             /* may be NULL */
    double share;                 /* of all the followed objects that were still alive */
};

struct growth_evidence {
    bool watched;                 /* the program was recorded as it ran, and not only dumped */
    struct trend heap;            /* less its garbage, as far as that is known */
    double bytes_per_ns;          /* the pace of that trend */
    double last_collection_share; /* how far into the run it came */
    double last_full_ns, last_full_bytes;
    double age_ns;    /* of the process at the period's end; NaN unless its start was recorded */
    double snapshots; /* that were compared, or 0 */
    double seconds;   /* from the first of them to the last; NaN if they do not say */
    double earlier_bytes, previous_bytes;
    double last_interval_share;      /* of the time that the snapshots span */
    const char *site;                /* of what piles up */
    double site_share;               /* its part of that, in the later part of the run */
    double site_bytes;               /* all that is alive of what it allocated */
    struct holding_evidence holding; /* its path is NULL if no place is known */
    struct followed_evidence followed;
    struct grower_evidence grower;
    double placed_share; /* its part of all that the heap gained, or NaN */
    struct further_place others[2];
    /* The chief place that the runtime fills on purpose, and what all such places gained. */
    struct holding_evidence harmless;
    double harmless_bytes;
    /* The part of the snapshots' rise that is loaded code, is held softly or by the runtime, or
     * is spread too thinly to have a holder. */
    double warm_up_bytes;
    /* The snapshots' paths could not be matched. Of `grower`, only the keeper and the least that
     * it gained are then known. Each suspect's share of the growth is a lower bound too. */
    bool has_unmatched_paths;
};

struct memory_evidence {
    double peak_bytes; /* the best measure of the program's size */
    double peak_heap_bytes, mean_after_bytes, peak_gen0_bytes, peak_live_bytes;
    double peak_committed_bytes, recommitted_bytes;
    double remapped_bytes;         /* by the whole process, as the kernel saw it */
    struct trend resident, native; /* the latter is less what the heap has committed */
    double untouched_bytes;        /* committed but not yet resident, at `native`'s second low */
    double resident_bytes;         /* at the end */
    double peak_resident_bytes, heap_limit_bytes, limit_bytes, load;
    double failures, first_failure_ns;
    const char *failure_site; /* of the first */
};

/* All NaN if the process did not end within the period. */
struct ending_evidence {
    double exit_status, exit_signal;
    double full_share;  /* of the time of the last few collections, in blocking full ones */
    bool last_was_full; /* the very last was one of those, and the program did not ask for it */
    double since_collection_ns; /* from the last of those to the end */
    const char *last_resort; /* the reason of one of them, if it says that the heap had no room */
    double since_last_resort_ns;
    double heap_bytes;              /* the least that the heap can have held at the end */
    struct top_culprits last_large; /* the sites of large objects made after the last collection */
};

static inline bool ending_is_known(const struct ending_evidence *ending)
{
    return ending->exit_status >= 0 || ending->exit_signal > 0;
}

#define MOST_SUSPECT_PARTS 32

struct suspect_evidence {
    uint32_t parts; /* a bit for each of the heap's suspects that it joins */
    struct holding_evidence holding;
    bool is_shared;      /* others hold most of its bytes too */
    double growth_share; /* its part of the heap's growth */
    bool is_loaded_code;
};

/* One kind of object that owns memory outside the heap. */
struct outside_evidence {
    const char *title, *fix;
    double count, bytes;               /* the latter is NaN if the dump does not say */
    double count_before, bytes_before; /* in the first snapshot, if there are several */
    double many;                       /* how many more are a problem, if the bytes are not known */
    double many_alone;                 /* the same in a lone dump, or NaN */
    bool counts_as_heap;               /* the dump's sizes include this memory */
    struct holding_evidence holding;   /* where most of it is, if there is much */
};

struct heap_evidence {
    double bytes, objects, references;
    struct culprit most_connected;        /* references */
    struct suspect_evidence suspects[10]; /* largest first */
    size_t suspect_count;
    bool at_failure; /* taken when memory ran out */
    double duplicate_bytes, sparse_bytes;
    double string_share;   /* of the duplicates; the rest are arrays */
    struct culprit waster; /* bytes */
    const char *waster_field, *waster_lineage;
    struct steps_evidence waster_steps;
    struct culprit boxed; /* bytes of all boxes, and their chief type */
    double young_objects, old_to_young;
    struct culprit old_field;
    struct outside_evidence outside[12];
    size_t outside_count;
};

/* The word that keeps most alive, of those that may be accidents. */
struct stray_evidence {
    const char *word, *type; /* the latter is that of what it points to */
    double count, bytes;
    bool is_inner; /* it is a field or a variable, but points into the middle of its object */
};

/* The times that the heap grew for a large request, although more than that was free. */
struct splinter_evidence {
    double growths, grown_bytes;
    double free_bytes, request_bytes; /* when the most was free */
    const char *site;
};

/* Dropped objects whose finalizers can never run. */
struct stuck_evidence {
    double count, bytes;
    struct culprit commonest; /* objects */
    bool is_cycle;
};

struct conservative_evidence {
    struct top_culprits scanned_data; /* bytes */
    double stack_bytes;               /* held by nothing firmer than a conservative word */
    struct stray_evidence strays;
    struct splinter_evidence splinters;
    struct stuck_evidence stuck;
};

struct evidence {
    const struct runtime_description *runtime;
    unsigned circumstances; /* of enum circumstance: how the program was run and recorded */
    bool incomplete;        /* events were lost, or the file is cut short */
    double elapsed_ns, end_ns, processors;
    struct pause_evidence pauses;
    struct collection_evidence collections;
    struct fragmentation_evidence fragmentation;
    struct finalizer_evidence finalizers;
    struct allocation_evidence allocations;
    struct growth_evidence growth;
    struct memory_evidence memory;
    struct ending_evidence ending;
    struct heap_evidence heap;
    struct conservative_evidence conservative;
};

#define MS 1e6
#define SECOND 1e9
#define MB (1024.0 * 1024.0)

/* The thresholds that decide what is counted. Those that decide a verdict stand in its rule. */
#define LONG_PAUSE_NS (100 * MS)
#define SLOW_SUSPENSION_NS (20 * MS)
#define STALL_NS (10 * MS)
#define STALL_FACTOR 5
#define APPENDED_STEPS 16
#define DOUBLED_STEPS 4
#define DENSE_REFERENCES 12 /* for each object */
#define LEAST_FINALIZED 100
#define MANY_CARD_SLOTS 10000
#define MANY_PINS 50 /* fewer cannot keep a compaction from closing its gaps */

/* Knows nothing. */
struct evidence evidence_none(void);

struct trend_point {
    double at, value;
    bool is_full; /* the heap after a full collection, which leaves no garbage */
};

/* Takes the garbage that a full collection found off the points before it. `final_bytes` were
 * alive after the last point, or are NaN. Gives the last full collection, or NaNs. */
struct trend_point trend_remove_garbage(struct trend_point *points, size_t count,
                                        double final_bytes);

/* The points are in order of time. */
struct trend trend_of(const struct trend_point *points, size_t count);

/* How much the lows rose, if they did so steadily and are still rising; else 0, or NaN with too
 * few.
 */
double trend_rise(const struct trend *trend);

/* The lowest of at least one point, from a share of the way through their time to another. */
struct trend_point trend_lowest(const struct trend_point *points, size_t count, double from,
                                double to);

/* By how much the lows rise in each unit of time, once start-up is over; or NaN. */
double trend_pace(const struct trend_point *points, size_t count);

/* When a heap commits pages that it does not use at once, the memory outside it seems to fall, and
 * then to rise as they are used. This puts such a fall back, until later rises have made up for it.
 * `commit_bytes` has what the heap committed just before each point. */
void trend_fill_dips(struct trend_point *points, const double *commit_bytes, size_t count);
