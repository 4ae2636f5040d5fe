/* One collection, told in sentences. */
#include "analyzer/analysis/timeline/collections.h"
#include "analyzer/analysis/timeline/figures.h"
#include "analyzer/analysis/timeline/sentences.h"
#include "analyzer/store/timeline/stacks.h"

#define MOST_SPANS_NAMED 8

// clang-format off
static const char *const story[] = {
    "It came {since_ms} after the one before[, in which time {since_bytes} were allocated].",
    "It did not go as planned: {failure}.",
    "It was asked for at {caller}.",
    "It stopped the program for {pause_ms}, which ranks {rank} of {total}.",
    "That is its own part of a pause of {shared_pause_ms}, in which another collection ran too.",
    "Its threads used the processors for {user_ms} in the program, and {system_ms} in the kernel.",
    "The kernel saw {cpu_ms} on a CPU, {runqueue_ms} waiting for one and {blocked_ms} blocked.",
    "Page faults: {page_faults}.",
    "Waiting for threads to stop took {suspend_ms}[; thread {#last_thread} was the last].",
    "It ran beside the program for {background_ms}.",
    "{?unfinished}The recording ends before it does.",
    "It began inside: {spans}.",
    "The last marker before it was {marker}.",
    "It visited {cards} fields of old objects, of which {useful_card_slots} pointed to young ones.",
    "It compacted {compacted_what}[, moving {moved_bytes}].",
    "Objects pinned: {pins}.",
    "Finalizers queued: {queued}[, with {finalizers_pending} waiting].",
    "Handles: {strong} strong, {pinned} pinned, {weak} weak, {dependent} dependent; {cleared} cleared.",
};
// clang-format on

/* What other rows than its own say about the collection. */
struct surroundings {
    const struct collection *collection;
    int64_t rank, total;
    struct collection previous;
    struct pause slowest_to_stop; /* of its pauses */
    int64_t paused_ns;            /* in all of the pauses that were chiefly for it */
    struct sums user_ns, system_ns;
    GPtrArray *spans;     /* the names of those that it began in */
    struct marker marker; /* the last before it */
};

static bool compare_with(const struct collection *others, size_t count, void *context)
{
    struct surroundings *around = context;

    for (const struct collection *other = others; other < others + count; other++) {
        around->rank += other->pause_ns > around->collection->pause_ns;
        if (other->number == around->collection->number - 1)
            around->previous = *other;
    }
    around->total += (int64_t)count;
    return true;
}

static bool find_own_pauses(const struct pause *pauses, size_t count, void *context)
{
    struct surroundings *around = context;

    for (const struct pause *pause = pauses; pause < pauses + count; pause++) {
        if (pause->collection != around->collection->number)
            continue;
        sums_take(&around->user_ns, pause->user_ns);
        sums_take(&around->system_ns, pause->system_ns);
        around->paused_ns += MAX(pause->duration_ns, 0);
        if (pause->suspend_ns > around->slowest_to_stop.suspend_ns)
            around->slowest_to_stop = *pause;
    }
    return true;
}

static bool find_open_spans(const struct program_span *spans, size_t count, void *context)
{
    struct surroundings *around = context;

    for (const struct program_span *span = spans;
         span < spans + count && around->spans->len < MOST_SPANS_NAMED; span++) {
        if ((span->end_ns == UNRECORDED || span->end_ns >= around->collection->start_ns) &&
            span->name && !g_ptr_array_find(around->spans, span->name, NULL))
            g_ptr_array_add(around->spans, (char *)span->name);
    }
    return around->spans->len < MOST_SPANS_NAMED;
}

static bool find_last_marker(const struct marker *markers, size_t count, void *context)
{
    struct surroundings *around = context;

    for (const struct marker *marker = markers; marker < markers + count; marker++) {
        if (!around->marker.name || marker->time_ns > around->marker.time_ns)
            around->marker = *marker;
    }
    return true;
}

static bool put_surroundings(struct figures *figures, const struct period *period,
                             const struct collection *gc, GError **error)
{
    g_autoptr(GPtrArray) spans = g_ptr_array_new_null_terminated(0, NULL, true);
    struct surroundings around = { .collection = gc,
                                   .rank = 1,
                                   .previous = collection_unrecorded(),
                                   .slowest_to_stop = pause_unrecorded(),
                                   .spans = spans };
    struct period all = period_of_process(period->store, period->process);
    struct period until_start = all, until_end = all;

    until_start.to_ns = gc->start_ns;
    until_end.to_ns = gc->end_ns == UNRECORDED ? all.to_ns : gc->end_ns;
    if (!visit_collections(&all, compare_with, &around, error))
        return false;
    /* A background collection's pauses come later than its start, and none comes before the start
     * of the collection before it, unless the two share that pause. */
    if (around.previous.start_ns != UNRECORDED)
        until_end.from_ns = around.previous.start_ns - MAX(around.previous.pause_ns, 0);
    if (!visit_pauses(&until_end, find_own_pauses, &around, error) ||
        !visit_program_spans(&until_start, find_open_spans, &around, error) ||
        !visit_markers(&until_start, find_last_marker, &around, error))
        return false;

    g_autofree char *span_names = spans->len ? g_strjoinv(", ", (char **)spans->pdata) : NULL;
    bool is_shared =
        gc->kind != COLLECTION_BACKGROUND && gc->pause_ns >= 0 && around.paused_ns > gc->pause_ns;
    figures_put_time(figures, "shared_pause_ms", is_shared ? (double)around.paused_ns : NAN);
    figures_put_time(figures, "user_ms", sums_total(around.user_ns));
    figures_put_time(figures, "system_ms", sums_total(around.system_ns));
    figures_put_number(figures, "rank", (double)around.rank);
    figures_put_number(figures, "total", (double)around.total);
    figures_put_time(figures, "since_ms",
                     figure_of(gc->start_ns) - figure_of(around.previous.start_ns));
    figures_put_bytes(figures, "since_bytes",
                      figure_of(gc->allocated_bytes) - figure_of(around.previous.allocated_bytes));
    figures_put_number(figures, "last_thread", figure_of(around.slowest_to_stop.last_thread));
    figures_put_text(figures, "spans", span_names);
    figures_put_text(figures, "marker", around.marker.name);
    return true;
}

static char *describe_compacted(const struct collection *gc, const struct spaces *spaces)
{
    const char *generation = spaces_generation_name(spaces, gc->generation);

    if (gc->compacted == COMPACTED_GENERATION)
        return g_strdup(generation);
    if (gc->compacted == COMPACTED_LARGE_OBJECTS)
        return g_strdup("the large object heap");
    return gc->compacted > 0 ? g_strconcat(spaces_generation_name(spaces, GEN2),
                                           " and the large object heap", NULL)
                             : NULL;
}

static bool put_own_figures(struct figures *figures, const struct period *period,
                            const struct collection *gc, GError **error)
{
    const struct stacks *stacks = stacks_of(period->store, period->process, error);
    struct spaces spaces;
    if (!stacks || !read_spaces(period, &spaces, error))
        return false;
    g_autofree char *caller = gc->stack ? stacks_describe(stacks, gc->stack, 0, SIZE_MAX) : NULL;
    g_autofree char *compacted = describe_compacted(gc, &spaces);
    double duration_ns = figure_of(gc->end_ns) - figure_of(gc->start_ns);

    figures_put_text(figures, "caller", caller);
    figures_put_text(figures, "failure", gc->failure);
    figures_put_time(figures, "pause_ms", figure_of(gc->pause_ns));
    figures_put_time(figures, "suspend_ms", figure_of(gc->suspend_ns));
    figures_put_time(figures, "background_ms",
                     gc->kind == COLLECTION_BACKGROUND ? duration_ns : NAN);
    figures_put_number(figures, "unfinished", gc->end_ns == UNRECORDED ? 1 : NAN);
    figures_put_text(figures, "compacted_what", compacted);
    figures_put_bytes(figures, "moved_bytes", figure_of(gc->moved_bytes));
    figures_put_number(figures, "cards", figure_of(unless_zero(gc->card_slots)));
    figures_put_number(figures, "useful_card_slots", figure_of(gc->useful_card_slots));
    figures_put_number(figures, "pins", figure_of(unless_zero(gc->pinned_objects)));
    figures_put_number(figures, "queued", figure_of(unless_zero(gc->finalizers_queued)));
    figures_put_number(figures, "finalizers_pending", figure_of(gc->finalizers_pending));
    return true;
}

static bool put_cost(struct figures *figures, const struct period *period, GError **error)
{
    g_autoptr(GHashTable) costs = collections_costs(period, error);
    if (!costs)
        return false;
    struct pause_cost cost = collections_cost_of(costs, period->first_collection);

    figures_put_time(figures, "cpu_ms", figure_of(cost.cpu_ns));
    figures_put_time(figures, "runqueue_ms", figure_of(cost.runqueue_ns));
    figures_put_time(figures, "blocked_ms", figure_of(cost.blocked_ns));
    figures_put_number(figures, "page_faults", figure_of(cost.page_faults));
    return true;
}

static bool put_handles(struct figures *figures, const struct period *period, GError **error)
{
    const struct handle_counts_list *list = read_handle_counts(period, error);
    struct handle_counts counts = list && list->count ? list->rows[0] : (struct handle_counts){ 0 };

    figures->unknown = !list || list->count == 0;
    figures_put_number(figures, "strong", figure_of(counts.strong));
    figures_put_number(figures, "pinned", figure_of(counts.pinned));
    figures_put_number(figures, "weak", figure_of(counts.weak) + figure_of(counts.weak_long));
    figures_put_number(figures, "dependent", figure_of(counts.dependent));
    figures_put_number(figures, "cleared", figure_of(counts.cleared));
    figures->unknown = false;
    return list;
}

bool collections_tell(const struct period *period, struct table *out, GError **error)
{
    g_autoptr(Table) facts = table_new(1);
    struct figures figures = figures_new();
    struct collection gc;
    bool ok = read_collection(period, period->first_collection, &gc, error) &&
              put_own_figures(&figures, period, &gc, error) &&
              put_surroundings(&figures, period, &gc, error) && put_cost(&figures, period, error) &&
              put_handles(&figures, period, error);

    figures_finish(&figures, facts);
    for (size_t i = 0; ok && i < G_N_ELEMENTS(story); i++) {
        g_autofree char *sentence = sentence_from(story[i], facts);
        if (sentence)
            table_note(out, "%s", sentence);
    }
    return ok;
}
