/* How large the heap and the process were over time, and how much of that was holes. */
#include "analyzer/analysis/timeline/blame.h"
#include "analyzer/analysis/timeline/segments.h"
#include "analyzer/model/timeline/kernel.h"
#include "analyzer/rules/gather/gather.h"

// clang-format off
#define FULL_COLLECTIONS \
    " FROM collections WHERE" OF_COLLECTION("number") "AND generation = 2 AND after_bytes NOT NULL "
#define LAST_FULL "(SELECT max(number)" FULL_COLLECTIONS ")"

static bool is_full(const struct past_collection *past)
{
    return past->generation == GEN2 && !isnan(past->after_bytes);
}

/* A compaction by a runtime that tells nothing of what it moves. */
static bool is_untold_compaction(const struct past_collection *past)
{
    return past->compacted > 0 && isnan(past->moved_bytes);
}

/* Narrows the period to its last few collections of a kind, which spares queries a long search. */
static void narrow_to_last(struct gatherer *gatherer, int count,
                           bool (*is_wanted)(const struct past_collection *))
{
    const GArray *all = gatherer->history->collections;
    struct period *period = &gatherer->period;

    period->first_collection = 1;
    period->last_collection = 0;
    for (int found = 0, i = (int)all->len - 1; i >= 0 && found < count; i--) {
        const struct past_collection *past = &g_array_index(all, struct past_collection, i);
        if (!is_wanted(past))
            continue;
        period->first_collection = cell_whole(past->number).integer;
        if (found++ == 0)
            period->last_collection = period->first_collection;
    }
}

/* Space that both of the last two full collections freed is in use between them, not idle. */
static void gather_space(struct gatherer *gatherer, enum generation generation, const char *name,
                         struct space_evidence *space)
{
    g_autofree char *sizes = g_strdup_printf(
        "WITH last AS (SELECT number, ifnull(g.after_bytes, 0) AS live,"
        "  iif(g.generation IS NULL, 0, free_bytes) AS free,"
        "  ifnull(max(g.before_bytes - g.promoted_bytes, 0), 0) AS died"
        "  FROM (SELECT number" FULL_COLLECTIONS "ORDER BY number DESC LIMIT 2) LEFT JOIN generations g"
        "  ON process = ?1 AND collection = number AND generation = %d)"
        " SELECT live, max(free - (SELECT min(died) * (count(*) - 1) FROM last), 0) FROM last"
        " ORDER BY number DESC", generation);
    g_autofree char *gaps = g_strdup_printf(
        "SELECT median_bytes, largest_bytes FROM free_gaps WHERE process = ?1"
        " AND collection = " LAST_FULL " AND space = '%s'", name);

    struct period whole = gatherer->period;
    narrow_to_last(gatherer, 2, is_full);
    ASK(gatherer, sizes, &space->live_bytes, &space->idle_bytes);
    ASK(gatherer, gaps, &space->median_gap_bytes, &space->largest_gap_bytes);
    gatherer->period = whole;
}

/* Where the runtime does not say what pins strand, it is the space that a compaction left free. */
static void gather_pins(struct gatherer *gatherer)
{
    struct fragmentation_evidence *holes = &gatherer->evidence->fragmentation;
    struct period whole = gatherer->period;
    double pins;

    holes->pinner = gather_worst(gatherer, blame_pins_table, "site", "count").name;
    if (!holes->pinner)
        holes->pinner = gather_worst(gatherer, blame_pins_table, "type", "count").name;
    narrow_to_last(gatherer, 1, is_full);
    ASK(gatherer, "SELECT ifnull(committed_bytes, after_bytes), pinned_objects" FULL_COLLECTIONS,
        &holes->heap_bytes, &holes->pins);
    ASK(gatherer, "SELECT sum(1.0 * stranded_bytes), total(count) FROM pin_blame"
        " WHERE" OF_COLLECTION("collection"), &holes->stranded_bytes, &pins);
    gatherer->period = whole;
    if (!isnan(holes->stranded_bytes)) {
        holes->pins = pins;
        return;
    }
    narrow_to_last(gatherer, 5, is_untold_compaction);
    ASK(gatherer,
        "SELECT pinned_objects, ifnull(committed_bytes, after_bytes), (SELECT sum(1.0 * free_bytes)"
        "  FROM generations g WHERE process = ?1 AND collection = number"
        "  AND g.generation <= c.generation) * (pinned_objects >= " G_STRINGIFY(MANY_PINS) ") AS stranded"
        " FROM collections c WHERE" OF_COLLECTION("number") "AND compacted > 0"
        " AND moved_bytes IS NULL ORDER BY stranded DESC, number DESC",
        &pins, &holes->heap_bytes, &holes->stranded_bytes);
    gatherer->period = whole;
    holes->stranded_is_inferred = !isnan(holes->stranded_bytes);
    if (holes->stranded_is_inferred)
        holes->pins = pins;
    else if (period_has(&gatherer->period, CAPABILITY_BLAME) && holes->pins < MANY_PINS)
        holes->stranded_bytes = 0;
}

void gather_growth(struct gatherer *gatherer)
{
    struct growth_evidence *growth = &gatherer->evidence->growth;
    const struct period *period = &gatherer->period;
    g_autoptr(GArray) points = g_array_new(false, false, sizeof(struct trend_point));
    double last_ns = NAN;

    EACH_COLLECTION (gatherer->history, past) {
        struct trend_point point = { past->start_ns, past->after_bytes, is_full(past) };
        last_ns = fmax(last_ns, past->start_ns);
        if (!isnan(point.at + point.value))
            g_array_append_val(points, point);
    }
    struct trend_point last_full = trend_remove_garbage((void *)points->data, points->len);

    growth->heap = trend_of((const void *)points->data, points->len);
    growth->last_full_ns = last_full.at;
    growth->last_full_bytes = last_full.value;
    growth->last_collection_share =
        (last_ns - (double)period->from_ns) / (double)(period->to_ns - period->from_ns);
}

/* Exact from segments, or else as each collection left it. It begins before the period does. */
static GArray *committed_points(struct gatherer *gatherer)
{
    double commits;
    ASK(gatherer, "SELECT 1 FROM segments WHERE process = ?1 AND action = 'commit'", &commits);
    return gather_points(gatherer, commits > 0
        ? "SELECT time_ns, " SEGMENTS_COMMITTED " FROM segments"
          " WHERE process = ?1 AND action IN ('commit', 'decommit') AND time_ns <= ?3"
        : "SELECT start_ns, committed_bytes FROM collections"
          " WHERE process = ?1 AND committed_bytes NOT NULL AND start_ns <= ?3 ORDER BY number");
}

/* Memory is recommitted when the total rises without passing its earlier peak. */
static void gather_commits(struct gatherer *gatherer, const GArray *committed)
{
    struct memory_evidence *memory = &gatherer->evidence->memory;
    const struct trend_point *points = (void *)committed->data;

    for (guint i = 0; i < committed->len; i++) {
        if (i == 0 || points[i].at < (double)gatherer->period.from_ns)
            memory->recommitted_bytes = 0;
        else
            memory->recommitted_bytes +=
                fmax(fmin(points[i].value, memory->peak_committed_bytes) - points[i - 1].value, 0);
        memory->peak_committed_bytes = fmax(memory->peak_committed_bytes, points[i].value);
    }
}

/* Against the most that the heap has committed so far, since resident pages lag behind it. */
static void gather_native(struct gatherer *gatherer, const GArray *committed)
{
    struct memory_evidence *memory = &gatherer->evidence->memory;
    g_autoptr(GArray) resident = gather_points(gatherer,
        "SELECT time_ns, resident_bytes FROM memory WHERE" AT_TIME("time_ns")
        "AND resident_bytes NOT NULL ORDER BY time_ns");
    const struct trend_point *commits = (void *)committed->data;
    struct trend_point *points = (void *)resident->data;
    double peak_bytes = NAN;
    size_t count = 0;

    for (guint i = 0, next = 0; i < resident->len; i++) {
        for (; next < committed->len && commits[next].at <= points[i].at; next++)
            peak_bytes = fmax(peak_bytes, commits[next].value);
        if (!isnan(peak_bytes))
            points[count++] = (struct trend_point){ points[i].at, points[i].value - peak_bytes, false };
    }
    memory->native = trend_of(points, count);
    ASK(gatherer, "SELECT resident_bytes FROM memory WHERE" AT_TIME("time_ns") "ORDER BY time_ns DESC",
        &memory->resident_bytes);
}

/* A mapping that was never touched costs nothing to give back, so the faults bound the figure. */
static void gather_mappings(struct gatherer *gatherer)
{
    double returned_bytes, faults;

    ASK(gatherer, "SELECT total(bytes) FROM memory_calls WHERE" AT_TIME("time_ns")
        "AND effect IN ('decommit', 'release')", &returned_bytes);
    ASK(gatherer, "SELECT max(page_faults) - min(page_faults) FROM memory WHERE" AT_TIME("time_ns"),
        &faults);
    gatherer->evidence->memory.remapped_bytes = fmin(returned_bytes, faults * 4096);
}

static void gather_limits(struct gatherer *gatherer)
{
    struct memory_evidence *memory = &gatherer->evidence->memory;
    double cgroup_bytes, machine_bytes;

    memory->heap_limit_bytes = gather_fact(gatherer, "heap_limit_bytes");
    ASK(gatherer, "SELECT max(resident_bytes), min(limit_bytes) FROM memory WHERE" AT_TIME("time_ns"),
        &memory->peak_resident_bytes, &cgroup_bytes);
    ASK(gatherer, "SELECT max(1.0 * used_bytes / limit_bytes), min(iif(limit_bytes > 1e6, limit_bytes,"
        " NULL)) FROM memory_load WHERE" AT_TIME("time_ns"), &memory->load, &machine_bytes);
    memory->limit_bytes = fmin(cgroup_bytes, machine_bytes);
    memory->load = fmax(memory->load, gather_fact(gatherer, "peak_memory_load_percent") / 100);
}
// clang-format on

static void gather_sizes(struct gatherer *gatherer)
{
    struct memory_evidence *memory = &gatherer->evidence->memory;
    struct sums heap = { 0 }, after = { 0 }, live = { 0 };

    EACH_COLLECTION (gatherer->history, past) {
        sums_add(&heap, history_size(past->before_bytes, past->after_bytes));
        sums_add(&after, past->after_bytes);
        sums_add(&live, is_full(past) && !past->background ? past->after_bytes : NAN);
    }
    memory->peak_heap_bytes = sums_greatest(heap);
    memory->mean_after_bytes = after.total / after.count;
    memory->peak_live_bytes = sums_greatest(live);
}

void gather_memory(struct gatherer *gatherer)
{
    struct evidence *evidence = gatherer->evidence;
    struct memory_evidence *memory = &evidence->memory;
    g_autoptr(GArray) committed = committed_points(gatherer);

    gather_space(gatherer, GEN2, "soh", &evidence->fragmentation.small);
    gather_space(gatherer, GEN_LARGE, "loh", &evidence->fragmentation.large);
    if (evidence->runtime->young_fills_old_gaps)
        evidence->fragmentation.small.idle_bytes -=
            fmin(fmax(memory->peak_gen0_bytes, 0), evidence->fragmentation.small.idle_bytes);
    gather_pins(gatherer);
    gather_commits(gatherer, committed);
    gather_native(gatherer, committed);
    gather_limits(gatherer);
    gather_sizes(gatherer);
    if (period_has(&gatherer->period, CAPABILITY_KERNEL))
        gather_mappings(gatherer);
    memory->peak_bytes = fmax(fmax(memory->peak_resident_bytes, memory->peak_committed_bytes),
                              memory->peak_heap_bytes);
}
