/* How much of the heap is holes between objects, and how much of that pins are to blame for. */
#include "analyzer/analysis/timeline/blame.h"
#include "analyzer/rules/gather/gather.h"

#define COMPACTIONS_COMPARED 5

static bool is_sized_full(const struct collection *gc)
{
    return gc->generation == GEN2 && gc->after_bytes != UNRECORDED;
}

/* A compaction by a runtime that tells nothing of what it moves. */
static bool is_untold_compaction(const struct collection *gc)
{
    return gc->compacted > 0 && gc->moved_bytes == UNRECORDED;
}

/* The period's last collection of a kind before `later`, or before its end if that is NULL. */
static const struct collection *last_before(const struct gatherer *gatherer,
                                            const struct collection *later,
                                            bool (*is_wanted)(const struct collection *))
{
    const struct collection_list *all = gatherer->history->collections;

    for (size_t i = later ? (size_t)(later - all->rows) : all->count; i-- > 0;) {
        if (is_wanted(&all->rows[i]))
            return &all->rows[i];
    }
    return NULL;
}

static struct period period_of_one(const struct gatherer *gatherer, const struct collection *gc)
{
    return period_of_collections(&gatherer->period, gc->number, gc->number);
}

/* A collection leaves out a space that is empty. */
static struct space_sizes sizes_in(struct gatherer *gatherer, const struct collection *gc,
                                   const struct space *space)
{
    struct period own = period_of_one(gatherer, gc);
    const struct space_sizes_list *rows = read_space_sizes(&own, &gatherer->error);

    for (EACH_ROW(row, rows)) {
        if (space && row->space == space->id)
            return *row;
    }
    return (struct space_sizes){ 0 };
}

static double died_in(struct space_sizes sizes)
{
    return fmax(figure_of(sizes.before_bytes) - figure_of(sizes.promoted_bytes), 0);
}

/* Space that both of the last two full collections freed is in use between them, not idle. */
static void gather_space(struct gatherer *gatherer, const struct collection *last,
                         enum space_role role, enum space_id size_class,
                         struct space_evidence *evidence)
{
    const struct space *space = spaces_with_role(&gatherer->history->spaces, role);
    const struct collection *previous = last_before(gatherer, last, is_sized_full);
    struct space_sizes sizes = sizes_in(gatherer, last, space);
    double reused_bytes =
        previous ? fmin(died_in(sizes), died_in(sizes_in(gatherer, previous, space))) : 0;

    evidence->live_bytes = (double)MAX(sizes.after_bytes, 0);
    if (sizes.free_bytes != UNRECORDED)
        evidence->idle_bytes = fmax((double)sizes.free_bytes - reused_bytes, 0);

    struct period own = period_of_one(gatherer, last);
    const struct free_gaps_list *all_gaps = read_free_gaps(&own, &gatherer->error);
    for (EACH_ROW(gaps, all_gaps)) {
        if (g_strcmp0(gaps->space, SCHEMA_NAME(SPACES, size_class)) == 0) {
            evidence->median_gap_bytes = figure_of(gaps->median_bytes);
            evidence->largest_gap_bytes = figure_of(gaps->largest_bytes);
        }
    }
}

static double heap_bytes_of(const struct collection *gc)
{
    return figure_of(gc->committed_bytes == UNRECORDED ? gc->after_bytes : gc->committed_bytes);
}

/* Returns whether the runtime said what the pins of that collection strand. */
static bool gather_told_pins(struct gatherer *gatherer, const struct collection *last)
{
    struct fragmentation_evidence *holes = &gatherer->evidence->fragmentation;
    struct period own = period_of_one(gatherer, last);
    const struct pin_blame_list *rows = read_pin_blame(&own, &gatherer->error);
    struct sums stranded_bytes = { 0 }, pins = { 0 };

    for (EACH_ROW(row, rows)) {
        sums_take(&stranded_bytes, row->stranded_bytes);
        sums_take(&pins, row->count);
    }
    holes->heap_bytes = stranded_bytes.count > 0 ? heap_bytes_of(last) : NAN;
    holes->stranded_bytes = sums_total(stranded_bytes);
    holes->pins = stranded_bytes.count > 0 ? pins.total : figure_of(last->pinned_objects);
    return stranded_bytes.count > 0;
}

/* The space that a compaction left free in the generations that it compacted. */
static double left_free_by(struct gatherer *gatherer, const struct collection *gc)
{
    struct period own = period_of_one(gatherer, gc);
    const struct space_sizes_list *rows = read_space_sizes(&own, &gatherer->error);
    struct sums free_bytes = { 0 };

    for (EACH_ROW(row, rows)) {
        const struct space *space = spaces_find(&gatherer->history->spaces, row->space);
        if (space && space_is_generation(space) && space->generation <= gc->generation)
            sums_take(&free_bytes, row->free_bytes);
    }
    return sums_total(free_bytes);
}

/* Where the runtime does not say what pins strand, it is the space that a compaction left free. */
static void infer_stranded(struct gatherer *gatherer)
{
    struct fragmentation_evidence *holes = &gatherer->evidence->fragmentation;
    const struct collection *gc = NULL;

    for (int i = 0;
         i < COMPACTIONS_COMPARED && (gc = last_before(gatherer, gc, is_untold_compaction)); i++) {
        double stranded_bytes = left_free_by(gatherer, gc) * (gc->pinned_objects >= MANY_PINS);
        if (gc->pinned_objects == UNRECORDED || isnan(stranded_bytes) ||
            stranded_bytes <= holes->stranded_bytes)
            continue;
        holes->stranded_is_inferred = true;
        holes->stranded_bytes = stranded_bytes;
        holes->pins = gc->pinned_objects;
        holes->heap_bytes = heap_bytes_of(gc);
    }
    if (!holes->stranded_is_inferred && period_has(&gatherer->period, CAPABILITY_BLAME) &&
        (holes->pins < MANY_PINS ||
         (!isnan(holes->pins) && gatherer->evidence->runtime->records.stranding)))
        holes->stranded_bytes = 0;
}

void gather_holes(struct gatherer *gatherer)
{
    struct evidence *evidence = gatherer->evidence;
    struct fragmentation_evidence *holes = &evidence->fragmentation;
    const struct collection *last = last_before(gatherer, NULL, is_sized_full);

    if (last) {
        gather_space(gatherer, last, SPACE_ROLE_OLD, SPACE_SMALL, &holes->small);
        gather_space(gatherer, last, SPACE_ROLE_LARGE, SPACE_LARGE, &holes->large);
    }
    if (evidence->runtime->young_fills_old_gaps)
        holes->small.idle_bytes -=
            fmin(fmax(evidence->memory.peak_gen0_bytes, 0), holes->small.idle_bytes);

    holes->heap_bytes = holes->pins = NAN;
    holes->pinner = gather_worst(gatherer, blame_pins_table, "site", "count").name;
    if (!holes->pinner)
        holes->pinner = gather_worst(gatherer, blame_pins_table, "type", "count").name;
    if (!last || !gather_told_pins(gatherer, last))
        infer_stranded(gatherer);
}
