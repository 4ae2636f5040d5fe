#include "libgc/sizing/old.h"

#include <math.h>

/* Until a collection has been timed. Scattered small objects take about twice this. */
#define FIRST_MARK_NS_PER_BYTE 0.5

/* A blocking pause that is shorter than this is not worth the barrier's work during marking. It may
 * be twice as long if the marker would have to take a processor from the program. */
#define WORTH_BACKGROUND_NS 1.5e6

/* Of a slot on a wholly dirty card, some of which lead to young objects. */
#define CARD_SLOT_NS 8

/* A review marks at most one byte for this many allocated. The factor doubles while reviews find
 * under a quarter of gen2 dead. */
enum { FIRST_REVIEW_FACTOR = 16, MOST_REVIEW_FACTOR = 1024, LOW_MEMORY_HASTE = 8 };
#define FRUITLESS_SURVIVAL 0.75
#define WORTH_REVIEWING (24 * MB)

/* With more survival than this the heap is growing, and what is live is not a passing peak. */
#define GROWING_SURVIVAL 0.95

/* Objects that die at random would leave about two bytes of holes for each live byte. */
#define USED_HOLES_PER_LIVE_BYTE 0.5
#define SOUGHT_HOLES_PER_LIVE_BYTE 1.0

/* Less waste than this is not worth a long pause. */
#define WORTH_COMPACTING (8 * MB)

#define PRESSURE_LEAST (32 * MB)

struct old_history old_history_at_start(void)
{
    return (struct old_history){ .mark_ns_per_byte = FIRST_MARK_NS_PER_BYTE,
                                 .survival = 1,
                                 .review_factor = FIRST_REVIEW_FACTOR };
}

bool old_is_growing(const struct old_history *history)
{
    return history->survival > GROWING_SURVIVAL;
}

struct old_history old_learn(struct old_history history, const struct old_observation *seen)
{
    size_t runway = seen->arrived_bytes + seen->arrived_bytes / 4; /* with a margin */
    size_t mean_live = (history.live_bytes + seen->live_bytes) / 2;
    double survival = share(seen->live_bytes, seen->before_bytes);
    bool was_fruitless = seen->was_review && survival > FRUITLESS_SURVIVAL;

    history.survival = survival;
    history.usual_live_bytes =
        old_is_growing(&history) ? seen->live_bytes : min_size(seen->live_bytes, mean_live);
    history.live_bytes = seen->live_bytes;
    history.live_line_bytes = seen->live_line_bytes;
    history.unfilled_bytes = excess(seen->live_line_bytes, seen->live_bytes + seen->filled_bytes);
    history.runway_bytes = seen->in_background
                               ? max_size(runway, (history.runway_bytes + runway) / 2)
                               : history.runway_bytes / 2;
    history.review_factor = was_fruitless ? min_size(2 * history.review_factor, MOST_REVIEW_FACTOR)
                                          : FIRST_REVIEW_FACTOR;
    history.latest_mark_ns = (double)seen->mark_ns;
    if (seen->traced_bytes > MB && !seen->moved)
        history.mark_ns_per_byte = share(seen->mark_ns, seen->traced_bytes);
    return history;
}

/* The rate is that of small objects, and large arrays show only in the latest time. If most of gen2
 * was dead the last time, its size says less than that time does. */
double old_marking_ns(const struct old_history *history, size_t small_bytes)
{
    double by_size_ns = history->mark_ns_per_byte * (double)small_bytes;

    if (history->survival < 0.5)
        by_size_ns = fmin(by_size_ns, 2 * history->latest_mark_ns);
    return fmax(history->latest_mark_ns, by_size_ns);
}

bool old_is_worth_background(double marking_ns, bool has_spare_processor)
{
    return marking_ns > (has_spare_processor ? 1 : 2) * WORTH_BACKGROUND_NS;
}

bool old_is_cheaper_than_cards(double marking_ns, size_t card_slots)
{
    double cards_ns = (double)card_slots * CARD_SLOT_NS;
    return cards_ns > WORTH_BACKGROUND_NS && cards_ns > marking_ns;
}

bool old_review_is_due(const struct old_history *history, size_t old_bytes,
                       uint64_t allocated_bytes, bool memory_is_low)
{
    size_t factor = history->review_factor / (memory_is_low ? LOW_MEMORY_HASTE : 1);

    return old_bytes > (memory_is_low ? WORTH_COMPACTING : WORTH_REVIEWING) &&
           allocated_bytes / factor > old_bytes;
}

/* Copying into holes takes half as long again as copying into fresh lines, and several times as
 * long as promotion in place. Once begun it keeps the lines in use, and most of the holes with
 * them. */
enum hole_use old_use_of_holes(const struct old_layout *layout, enum hole_use so_far)
{
    double holes =
        share(excess(layout->line_bytes, layout->object_bytes + MB), layout->object_bytes);

    if (holes < USED_HOLES_PER_LIVE_BYTE)
        return HOLES_IGNORED;
    return holes > SOUGHT_HOLES_PER_LIVE_BYTE || so_far == HOLES_SOUGHT ? HOLES_SOUGHT : HOLES_USED;
}

bool old_is_worth_compacting(const struct old_layout *layout, size_t tight_budget)
{
    size_t live = layout->object_bytes;
    size_t wasted =
        excess(layout->line_bytes, live + layout->filled_bytes) + layout->unneeded_bytes;

    if (tight_budget)
        return wasted > live / 8 && wasted > tight_budget / 2;
    return wasted > live + live / 2 + WORTH_COMPACTING;
}

bool old_is_worth_evacuating(const struct old_layout *layout)
{
    size_t live = layout->object_bytes;
    return live <= MOST_EVACUATED &&
           layout->line_bytes > live + layout->filled_bytes + live / 2 + MB;
}

size_t old_pressure_budget(size_t baseline_bytes, size_t gen2_bytes)
{
    return max_size(PRESSURE_LEAST, baseline_bytes / 2 + gen2_bytes / 2);
}
