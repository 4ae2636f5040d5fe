/* How large the heap and the process were over time, and how much of that was holes. */
#include "analyzer/analysis/timeline/blame.h"
#include "analyzer/analysis/timeline/segments.h"
#include "analyzer/model/timeline/kernel.h"
#include "analyzer/rules/gather/gather.h"

// clang-format off
#define FULL_COLLECTIONS \
    " FROM collections WHERE" OF_COLLECTION("number") "AND generation = 2 AND after_bytes NOT NULL "
#define LAST_FULL "(SELECT max(number)" FULL_COLLECTIONS ")"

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

    ASK(gatherer, sizes, &space->live_bytes, &space->idle_bytes);
    ASK(gatherer, gaps, &space->median_gap_bytes, &space->largest_gap_bytes);
}

/* Where the runtime does not say what pins strand, it is the space that a compaction left free. */
static void gather_pins(struct gatherer *gatherer)
{
    struct fragmentation_evidence *holes = &gatherer->evidence->fragmentation;
    double pins;

    ASK(gatherer, "SELECT ifnull(committed_bytes, after_bytes), pinned_objects" FULL_COLLECTIONS
        "ORDER BY number DESC", &holes->heap_bytes, &holes->pins);
    holes->pinner = gather_worst(gatherer, blame_pins_table, "site", "count").name;
    if (!holes->pinner)
        holes->pinner = gather_worst(gatherer, blame_pins_table, "type", "count").name;
    ASK(gatherer, "SELECT sum(1.0 * stranded_bytes), total(count) FROM pin_blame WHERE process = ?1"
        " AND collection = " LAST_FULL, &holes->stranded_bytes, &pins);
    if (!isnan(holes->stranded_bytes)) {
        holes->pins = pins;
        return;
    }
    ASK(gatherer,
        "SELECT pinned_objects, ifnull(committed_bytes, after_bytes), (SELECT sum(1.0 * free_bytes)"
        "  FROM generations g WHERE process = ?1 AND collection = number"
        "  AND g.generation <= c.generation) * (pinned_objects >= 50) AS stranded"
        " FROM (SELECT * FROM collections WHERE" OF_COLLECTION("number") "AND compacted > 0"
        "  AND moved_bytes IS NULL ORDER BY number DESC LIMIT 5) c ORDER BY stranded DESC",
        &pins, &holes->heap_bytes, &holes->stranded_bytes);
    if (!isnan(holes->stranded_bytes))
        holes->pins = pins;
    else if (period_has(&gatherer->period, CAPABILITY_BLAME) && !isnan(holes->pins))
        holes->stranded_bytes = 0;
}

void gather_growth(struct gatherer *gatherer)
{
    struct growth_evidence *growth = &gatherer->evidence->growth;
    g_autoptr(GArray) points = gather_points(gatherer,
        "SELECT start_ns AS at, after_bytes AS value, generation = 2 AS is_full FROM collections"
        " WHERE" OF_COLLECTION("number") "AND after_bytes NOT NULL");
    struct trend_point last_full = trend_remove_garbage((void *)points->data, points->len);

    growth->heap = trend_of((const void *)points->data, points->len);
    growth->last_full_ns = last_full.at;
    growth->last_full_bytes = last_full.value;
    ASK(gatherer, "SELECT 1.0 * (max(start_ns) - ?2) / (?3 - ?2) FROM collections"
        " WHERE" OF_COLLECTION("number"), &growth->last_collection_share);
}

/* Rows of time_ns and committed: exact from segments, or else as each collection left it. */
static const char *committed_rows(struct gatherer *gatherer)
{
    double commits;
    ASK(gatherer, "SELECT 1 FROM segments WHERE process = ?1 AND action = 'commit'", &commits);
    return commits > 0 ? "SELECT time_ns, " SEGMENTS_COMMITTED " AS committed FROM segments"
                         " WHERE process = ?1 AND action IN ('commit', 'decommit')"
                       : "SELECT start_ns AS time_ns, committed_bytes AS committed FROM collections"
                         " WHERE process = ?1 AND committed_bytes NOT NULL ORDER BY number";
}

/* Memory is recommitted when the total rises without passing its earlier peak. */
static void gather_commits(struct gatherer *gatherer, const char *rows)
{
    struct memory_evidence *memory = &gatherer->evidence->memory;
    g_autoptr(sqlite3_stmt) query = gather_query(gatherer, rows);
    double previous = NAN;

    while (gather_next(gatherer, query) && gather_column(query, 0) <= (double)gatherer->period.to_ns) {
        double committed = gather_column(query, 1);
        if (isnan(previous) || gather_column(query, 0) < (double)gatherer->period.from_ns)
            memory->recommitted_bytes = 0;
        else
            memory->recommitted_bytes +=
                fmax(fmin(committed, memory->peak_committed_bytes) - previous, 0);
        memory->peak_committed_bytes = fmax(memory->peak_committed_bytes, committed);
        previous = committed;
    }
}

/* Against the most that the heap has committed so far, since resident pages lag behind it. */
static void gather_native(struct gatherer *gatherer, const char *committed)
{
    struct memory_evidence *memory = &gatherer->evidence->memory;
    g_autofree char *rows = g_strdup_printf(
        "SELECT time_ns AS at, resident - peak AS value, 0 AS is_full FROM (SELECT time_ns, resident,"
        "  max(committed) OVER (ORDER BY time_ns) AS peak FROM (SELECT *, NULL AS resident FROM (%s)"
        "  UNION ALL SELECT time_ns, NULL, resident_bytes FROM memory WHERE process = ?1))"
        " WHERE value NOT NULL AND at BETWEEN ?2 AND ?3", committed);
    g_autoptr(GArray) points = gather_points(gatherer, rows);

    memory->native = trend_of((const void *)points->data, points->len);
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
    ASK(gatherer, "SELECT max(max(ifnull(before_bytes, 0), after_bytes)), avg(after_bytes),"
        " max(iif(generation = 2 AND kind IS NOT 'background', after_bytes, NULL)),"
        " total(reason LIKE 'LowMemory%') FROM collections WHERE" OF_COLLECTION("number"),
        &memory->peak_heap_bytes, &memory->mean_after_bytes, &memory->peak_live_bytes,
        &memory->low_memory_count);
    ASK_NAMED(gatherer, "SELECT stack_site(?1, stack), count(*), min(time_ns) FROM out_of_memory"
              " WHERE" AT_TIME("time_ns"), &memory->failure_site, &memory->failures);
}
// clang-format on

void gather_memory(struct gatherer *gatherer)
{
    struct evidence *evidence = gatherer->evidence;
    struct memory_evidence *memory = &evidence->memory;
    const char *committed = committed_rows(gatherer);

    gather_space(gatherer, GEN2, "soh", &evidence->fragmentation.small);
    gather_space(gatherer, GEN_LARGE, "loh", &evidence->fragmentation.large);
    /* libgc has no nursery apart: gen0 fills the gaps in gen2. */
    if (evidence->runtime == RUNTIME_LIBGC)
        evidence->fragmentation.small.idle_bytes -=
            fmin(fmax(memory->peak_gen0_bytes, 0), evidence->fragmentation.small.idle_bytes);
    gather_pins(gatherer);
    gather_commits(gatherer, committed);
    gather_native(gatherer, committed);
    gather_limits(gatherer);
    if (period_has(&gatherer->period, CAPABILITY_KERNEL))
        gather_mappings(gatherer);
    memory->peak_bytes = fmax(fmax(memory->peak_resident_bytes, memory->peak_committed_bytes),
                              memory->peak_heap_bytes);
}
