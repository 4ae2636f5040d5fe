/* The strips under the timeline's charts. A lane shows when one kind of thing happened: concurrent
 * work, stalls, failures, or the collections of one cause. Each lane is thinned on its own, so that
 * a rare cause is not lost among common ones. */
#include "analyzer/analysis/timeline/history_groups.h"
#include "analyzer/present/sections.h"
#include "analyzer/present/thinning.h"
#include "table/format.h"

#define MOST_CAUSES 5 /* that get a lane of their own */
#define MOST_FAILURES 4
#define MOST_SPANS 800 /* in one lane */
#define MOST_PHASES 3000
#define WIDEST_NAME 60

struct lane_span {
    int64_t start_ns, duration_ns, collection;
    const char *name;
};

struct chart_lane {
    const char *kind; /* "cycle", "phase", "stall", "failure" or "cause" */
    const char *name; /* NULL for a lane that takes the rest of its kind */
    int64_t count;
    struct thinning *thinning;
};

struct lanes {
    const struct period *period;
    const struct history *history;
    GArray *all; /* of struct chart_lane */
};

static const char cycle_kind[] = "cycle", phase_kind[] = "phase", stall_kind[] = "stall",
                  failure_kind[] = "failure", cause_kind[] = "cause";

/* Equal names are the same pointer. Once a kind has `most` lanes, one more takes the rest. */
static struct chart_lane *lane_of(struct lanes *lanes, const char *kind, const char *name,
                                  unsigned most)
{
    unsigned named = 0;
    for (guint i = 0; i < lanes->all->len; i++) {
        struct chart_lane *lane = &g_array_index(lanes->all, struct chart_lane, i);
        if (lane->kind == kind && (lane->name == name || !lane->name))
            return lane;
        named += lane->kind == kind;
    }
    struct chart_lane lane = { .kind = kind, .name = named < most ? name : NULL };
    lane.thinning = thinning_new(lanes->period, kind == phase_kind ? MOST_PHASES : MOST_SPANS,
                                 sizeof(struct lane_span));
    g_array_append_val(lanes->all, lane);
    return &g_array_index(lanes->all, struct chart_lane, lanes->all->len - 1);
}

static void offer(struct chart_lane *lane, struct lane_span span)
{
    lane->count++;
    thinning_offer(lane->thinning, span.start_ns, span.duration_ns, &span);
}

static const char *cycle_name(const struct lanes *lanes, const struct collection *collection)
{
    return spaces_collection_name(&lanes->history->spaces, collection);
}

/* Returns whether any collection ran beside the program. */
static bool offer_collections(struct lanes *lanes)
{
    g_autoptr(GArray) reasons = history_reasons(lanes->history, false);
    bool has_cycles = false;

    /* The causes that cost most get the lanes. */
    for (guint i = 0; i < reasons->len; i++) {
        const char *reason = g_array_index(reasons, struct group_totals, i).name;
        if (reason)
            lane_of(lanes, cause_kind, reason, MOST_CAUSES);
    }
    EACH_OWN_COLLECTION (lanes->history, gc) {
        if (gc->start_ns == UNRECORDED)
            continue;
        struct lane_span span = { gc->start_ns, 0, gc->number, gc->reason };
        if (gc->reason)
            offer(lane_of(lanes, cause_kind, gc->reason, MOST_CAUSES), span);
        span.duration_ns = gc->end_ns == UNRECORDED ? 0 : gc->end_ns - gc->start_ns;
        if (gc->kind == COLLECTION_BACKGROUND && cycle_name(lanes, gc)) {
            offer(lane_of(lanes, cycle_kind, cycle_name(lanes, gc), PAUSES_ALL), span);
            has_cycles = true;
        }
        span.name = gc->failure;
        if (gc->failure)
            offer(lane_of(lanes, failure_kind, gc->failure, MOST_FAILURES), span);
    }
    return has_cycles;
}

/* A lane of phases is drawn over the lane of cycles that has the same name. */
static bool offer_phases(const struct phase *phases, size_t count, void *context)
{
    struct lanes *lanes = context;

    for (const struct phase *phase = phases; phase < phases + count; phase++) {
        if (!phase->concurrent || phase->start_ns == UNRECORDED || phase->duration_ns < 0)
            continue;
        const struct collection *gc = history_find(lanes->history, phase->collection);
        if (gc && gc->kind == COLLECTION_BACKGROUND && cycle_name(lanes, gc))
            offer(
                lane_of(lanes, phase_kind, cycle_name(lanes, gc), PAUSES_ALL),
                (struct lane_span){ phase->start_ns, phase->duration_ns, gc->number, phase->name });
    }
    return true;
}

static bool offer_stalls(struct lanes *lanes, GError **error)
{
    const struct stall_list *stalls = read_stalls(lanes->period, error);

    for (EACH_ROW(stall, stalls))
        offer(lane_of(lanes, stall_kind, stall->kind, MOST_FAILURES),
              (struct lane_span){ stall->start_ns, MAX(stall->duration_ns, 0), UNRECORDED,
                                  stall->thread_name });
    return stalls;
}

static void add_tables(struct page *page, const struct lanes *lanes)
{
    static const struct column lane_columns[] = { { .name = "kind", .kind = COLUMN_TEXT },
                                                  { .name = "name", .kind = COLUMN_TEXT },
                                                  { .name = "count", .kind = COLUMN_COUNT } };
    static const struct column span_columns[] = {
        { .name = "lane", .kind = COLUMN_NUMBER },    { .name = "start_ms", .kind = COLUMN_MS },
        { .name = "duration_ms", .kind = COLUMN_MS }, { .name = "number", .kind = COLUMN_NUMBER },
        { .name = "name", .kind = COLUMN_TEXT },
    };
    g_autoptr(Table) heads = section_new_table(lane_columns, G_N_ELEMENTS(lane_columns));
    g_autoptr(Table) spans = section_new_table(span_columns, G_N_ELEMENTS(span_columns));
    g_autoptr(Table) thinned = table_new(0);

    for (guint i = 0; i < lanes->all->len; i++) {
        const struct chart_lane *lane = &g_array_index(lanes->all, struct chart_lane, i);
        GPtrArray *chosen = thinning_finish(lane->thinning, "spans, the longest", thinned);
        TABLE_ADD(heads, cell_text(lane->kind), cell_text(lane->name), cell_integer(lane->count));
        for (guint row = 0; row < chosen->len; row++) {
            const struct lane_span *span = chosen->pdata[row];
            bool has_own_name = span->name && span->name != lane->name;
            g_autofree char *name = has_own_name ? format_visible(span->name, WIDEST_NAME) : NULL;
            TABLE_ADD(spans, cell_integer(i), cell_of_time(span->start_ns),
                      cell_of_time(span->duration_ns), cell_if_recorded(span->collection),
                      cell_text(name));
        }
    }
    if (thinned->notes->len > 0)
        table_note(heads, "Where a strip's marks are crowded, only some are drawn. Its count "
                          "includes them all.");
    page_add_table(page, "lanes", heads);
    page_add_table(page, "lane_spans", spans);
}

bool section_add_lanes(struct page *page, const struct period *period,
                       const struct history *history, GError **error)
{
    g_autoptr(GArray) all = g_array_new(false, false, sizeof(struct chart_lane));
    struct lanes lanes = { period, history, all };

    bool ok = (!offer_collections(&lanes) || visit_phases(period, offer_phases, &lanes, error)) &&
              offer_stalls(&lanes, error);
    if (ok)
        add_tables(page, &lanes);
    for (guint i = 0; i < all->len; i++)
        thinning_free(g_array_index(all, struct chart_lane, i).thinning);
    return ok;
}
