/* What the tuning rules know about one process, besides the evidence that all rules have. As there,
 * a figure that was not recorded is NaN. */
#pragma once

#include "analyzer/rules/evidence.h"
#include "analyzer/runtimes/tuning.h"
#include "analyzer/store/timeline/reader.h"

/* Some of the collections, and the time for which they paused the program. */
struct collection_set {
    double count, ns, longest_ns;
    double first_ns, last_ns; /* when those began */
};

/* The floor is the heap's size without its garbage. */
struct floor_evidence {
    double live_bytes; /* as it usually was late in the run */
    double peak_live_bytes;
    bool is_certain;    /* those figures include nothing that was allocated during a cycle */
    double least_bytes; /* after any collection late in the run */
    struct trend trend;
    double span_ns, bytes_per_ns;
    double last_bytes, last_ns; /* the latest measure of what is alive */
    /* The part of its running time that the program took to come near its peak. */
    double filling_share, first_bytes;
};

struct large_evidence {
    struct collection_set started; /* the pauses that large allocations brought on */
    double cycle_ns;               /* the length of the concurrent cycles that they started */
    /* By which the heap grows from one of those pauses to the next: the mean and the median. */
    double between_bytes, usual_between_bytes;
    /* The whole regions by which their space grows and shrinks. If that is one region, the objects
     * either fit in one or differ in size. */
    double step_bytes;
    double peak_bytes;
};

struct metadata_evidence {
    struct collection_set started, at_limit;
    double full_count; /* of those that it started, the blocking ones of the whole heap */
    double peak_bytes, freed_bytes;
    struct trend trend;
};

struct promotion_evidence {
    double allocated_bytes, promoted_bytes, died_bytes;
    double young_count, young_ns, old_count, old_ns;
    double eden_bytes; /* that is allocated, on average, until a young collection is needed */
};

struct wait_evidence {
    double count, total_ns, longest_ns, longest_at_ns; /* of those that were too long */
    double all_count;
    double summed_ns;  /* over all threads, while `total_ns` counts waits that overlap once */
    const char *worst; /* the operation or the thread of the longest */
};

struct starvation_evidence {
    double timed_count, timed_ns, all_processor_ns; /* the pauses whose processor time is known */
    double count, real_ns, processor_ns;
    double worst_real_ns, worst_processor_ns, worst_collection;
    double paging_count, paging_ns, paging_system_ns, paging_user_ns;
};

struct native_evidence {
    const char *category; /* that rose most, in the runtime's own account */
    double first_bytes, last_bytes;
    bool has_account;
};

struct tuning_evidence {
    const struct evidence *general;
    const struct runtime_tuning *tuning;
    const struct collector_description *collector;
    const char *collector_name; /* as sentences have it */
    GStringChunk *names;

    bool has_times, has_pauses;
    bool has_ended; /* the process did so within the period */
    double elapsed_ns;
    double limit_bytes; /* of the heap */
    bool limit_is_inferred;
    double peak_bytes, peak_committed_bytes, mean_before_bytes;
    double young_limit_bytes;
    double machine_bytes, region_bytes, workers, pause_goal_ns, metadata_limit_bytes;

    double blocking_count;
    struct collection_set forced;  /* full ones that the program asked for */
    double forced_ns;              /* with the young collections that come with those */
    struct collection_set crowded; /* blocking ones for which room ran out */
    double growing_ns;             /* of those, while the heap was far from its limit */
    double lost_cycles;            /* of those, the ones that took over from a concurrent cycle */
    const char *lost_cycle_name;
    struct collection_set failed; /* that found no room for their survivors */
    const char *failure_name;
    double failed_then_full;
    double usual_cycle_ns, allocated_per_ns, most_survived_bytes;
    const struct collection *longest; /* the one with the longest pause; may be NULL */

    struct floor_evidence floor;
    struct large_evidence large;
    struct metadata_evidence metadata;
    struct promotion_evidence promotion;
    struct wait_evidence safepoints, stalls;
    struct starvation_evidence starvation;
    struct native_evidence native;
};

/* Leaves `tuning` NULL unless the process's runtime has flags to tune, and its source tells of the
 * collector in detail. */
bool tuning_gather(const struct period *period, const struct evidence *general, GStringChunk *names,
                   struct tuning_evidence *evidence, GError **error);

/* ---- For the files of this folder ---- */

struct history;
struct gatherer;

void tuning_gather_floor(const struct history *history, struct tuning_evidence *evidence);
void tuning_gather_spaces(struct gatherer *gatherer, struct tuning_evidence *evidence);
void tuning_gather_waits(struct gatherer *gatherer, struct tuning_evidence *evidence);
void tuning_gather_outside(struct gatherer *gatherer, struct tuning_evidence *evidence);
