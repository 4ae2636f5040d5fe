/* What gen2 collections have shown of the program, and how the next one should go. "Old" means gen2
 * with the large and the pinned heap, which are collected together. */
#pragma once

#include "libgc/os/os.h"

/* One gen2 collection. What arrived during a background one has not been shown to be alive, and is
 * counted apart. */
struct old_observation {
    size_t before_bytes, live_bytes; /* of objects */
    size_t live_line_bytes;
    size_t filled_bytes;  /* promoted into holes since the previous one */
    size_t arrived_bytes; /* while it was marking in the background */
    size_t traced_bytes;  /* of small objects */
    uint64_t mark_ns;
    bool in_background, moved;
    bool was_review; /* see old_review_is_due */
};

struct old_history {
    size_t live_bytes, live_line_bytes;
    size_t unfilled_bytes; /* of the holes in those lines, which promotion is not likely to fill */
    size_t usual_live_bytes; /* no more than live_bytes: a single peak counts half */
    size_t runway_bytes;     /* what arrives during a background collection */
    double mark_ns_per_byte, latest_mark_ns;
    double survival;
    size_t review_factor;
};

/* The small objects of gen2, after a sweep. */
struct old_layout {
    size_t object_bytes, line_bytes;
    size_t filled_bytes;   /* promoted into holes during the latest cycle */
    size_t unneeded_bytes; /* free lines among them that allocation will not come to use */
};

struct old_history old_history_at_start(void);
struct old_history old_learn(struct old_history history, const struct old_observation *seen);

/* Whether the latest collection found next to nothing dead. */
bool old_is_growing(const struct old_history *history);

/* How long marking would take, with so many bytes of small objects. */
double old_marking_ns(const struct old_history *history, size_t small_bytes);

/* Whether a blocking collection would pause for longer than a background one's two pauses. */
bool old_is_worth_background(double marking_ns, bool has_spare_processor);

/* Large arrays that are filled and dropped leave many wholly dirty cards. A young collection has to
 * read them, and a blocking gen2 collection does not. */
bool old_is_cheaper_than_cards(double marking_ns, size_t card_slots);

/* Gen2 can die without growing, so it is also collected after much has been allocated. */
bool old_review_is_due(const struct old_history *history, size_t old_bytes,
                       uint64_t allocated_bytes, bool memory_is_low);

/* Whether young collections should copy what they promote into gen2's holes. */
enum hole_use {
    HOLES_IGNORED,
    HOLES_USED,   /* by collections that copy anyway */
    HOLES_SOUGHT, /* every collection traces and copies, for their sake */
};
enum hole_use old_use_of_holes(const struct old_layout *layout, enum hole_use so_far);

/* Whether sliding gen2 together would pay. `tight_budget` is 0 unless memory is tight. */
bool old_is_worth_compacting(const struct old_layout *layout, size_t tight_budget);

/* Whether the next blocking collection should copy gen2, which is some three times as fast as
 * sliding but needs room for what is live. */
#define MOST_EVACUATED (24 * MB)
bool old_is_worth_evacuating(const struct old_layout *layout);

/* How far declared native memory may grow from `baseline_bytes` before gen2 is collected. */
size_t old_pressure_budget(size_t baseline_bytes, size_t gen2_bytes);
