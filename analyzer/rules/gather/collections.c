/* Why collections happened, what survived them, and what they spent their time on. */
#include "analyzer/analysis/timeline/blame.h"
#include "analyzer/rules/gather/gather.h"

// clang-format off
#define COUNT_AND_TIME(test) " total(" test "), total(pause_ns * (" test "))"
#define BLOCKING_FULL "generation = 2 AND kind IS NOT 'background'"

static void gather_reasons(struct gatherer *gatherer)
{
    struct collection_evidence *all = &gatherer->evidence->collections;
    double with_reason, without_reason, stack;

    ASK(gatherer,
        "SELECT count(*), count(reason), total(reason IS NULL AND kind IS NOT 'background'),"
        " total(generation = 1),"
        COUNT_AND_TIME("generation < 2") "," COUNT_AND_TIME("generation = 2") ","
        COUNT_AND_TIME(BLOCKING_FULL) "," COUNT_AND_TIME(SQL_IS_INDUCED) ","
        COUNT_AND_TIME("reason IN ('AllocLarge', 'OutOfSpaceLOH')") ","
        " total(pause_ns * (NOT ifnull(" SQL_IS_INDUCED ", 0)))" OWN_COLLECTIONS,
        &all->count, &with_reason, &without_reason, &all->gen1_count, &all->young_count,
        &all->young_ns,
        &all->full_count, &all->full_ns, &all->blocking_full_count, &all->blocking_full_ns,
        &all->induced_count, &all->induced_ns, &all->large_count, &all->large_ns,
        &all->allocation_ns);
    /* The kernel sees no reason for a concurrent cycle, and no large allocation. */
    if (with_reason == 0 ? all->count > 0 : without_reason > 0)
        all->induced_count = all->large_count = NAN;
    if (!tells_details(gatherer->evidence->runtime))
        all->large_count = NAN;
    if (all->blocking_full_count > 0)
        ASK_CULPRIT(gatherer,
                    "SELECT reason, count(*)" OWN_COLLECTIONS "AND " BLOCKING_FULL
                    " GROUP BY reason ORDER BY 2 DESC", &all->full_reason);
    if (all->induced_count == 0)
        return;
    ASK(gatherer,
        "SELECT stack, count(*)" OWN_COLLECTIONS "AND " SQL_IS_INDUCED " AND stack NOT NULL"
        " GROUP BY stack ORDER BY total(pause_ns) DESC", &stack, &all->inducer.amount);
    if (stack > 0 && stack <= UINT32_MAX)
        all->inducer.name = gather_site(gatherer, (uint32_t)stack);
}

/* A generation's figures mean something only in the collections that condemn it. Without the
 * plus sign, SQLite would scan the whole range of generations for each collection. */
void gather_survival(struct gatherer *gatherer)
{
    struct collection_evidence *all = &gatherer->evidence->collections;
#define OF(generation, figure) "(iif(g.generation = " #generation ", " figure ", NULL))"
#define BEFORE "g.before_bytes"
#define DIED "max(g.before_bytes - g.promoted_bytes, 0)"

    ASK(gatherer,
        "SELECT nullif(total" OF(0, BEFORE) ", 0), total" OF(0, "g.promoted_bytes") ","
        " total" OF(1, DIED) ", total" OF(2, DIED) ", max(c.after_bytes),"
        " total" OF(3, BEFORE) ", total" OF(3, DIED) ","
        " total(g.promoted_bytes * (c.generation < 2)), max" OF(0, BEFORE) ","
        " avg" OF(0, "g.budget_bytes")
        " FROM collections c CROSS JOIN generations g ON g.process = ?1 AND collection = +number"
        " WHERE c.process = ?1 AND number BETWEEN ?4 AND ?5"
        " AND min(g.generation, 2) <= c.generation AND (kind IS NOT 'background' OR g.generation > 1)",
        &all->gen0_bytes, &all->gen0_survived_bytes, &all->died_in_gen1_bytes,
        &all->died_in_gen2_bytes, &all->most_kept_bytes, &all->large_bytes, &all->died_large_bytes,
        &all->young_survived_bytes, &gatherer->evidence->memory.peak_gen0_bytes,
        &all->gen0_budget_bytes);
}

static void gather_work(struct gatherer *gatherer)
{
    struct collection_evidence *all = &gatherer->evidence->collections;
    double timed;

    ASK(gatherer,
        "SELECT sum(1.0 * duration_ns), sum(1.0 * bytes) FROM phases CROSS JOIN collections c"
        " ON c.process = ?1 AND number = collection WHERE phases.process = ?1"
        " AND collection BETWEEN ?4 AND ?5 AND phase = 'cards' AND generation < 2",
        &all->card_ns, &all->card_bytes);
    ASK(gatherer,
        "SELECT max(duration_ns), total(duration_ns * (phase = 'relocate')) FROM phases"
        " WHERE" OF_COLLECTION("collection"), &timed, &all->relocate_ns);
    /* .NET's phase of that name also visits the cards, and so says little about the objects. */
    if (isnan(timed) || gatherer->evidence->runtime != RUNTIME_LIBGC)
        all->relocate_ns = NAN;
    ASK(gatherer,
        "SELECT total(pause_ns * (compacted > 0)),"
        " avg(allocating_threads), avg(unused_context_bytes)" OWN_COLLECTIONS,
        &all->compacting_ns, &all->threads, &all->unused_context_bytes);
    /* The median, since filling one large array is a single burst. */
    ASK(gatherer,
        "WITH young AS MATERIALIZED (SELECT card_slots" OWN_COLLECTIONS "AND generation < 2"
        "  AND card_slots NOT NULL)"
        " SELECT * FROM young ORDER BY 1 LIMIT 1 OFFSET (SELECT count(*) / 2 FROM young)",
        &all->usual_card_slots);
    if (all->usual_card_slots >= MANY_CARD_SLOTS)
        all->card_field = gather_worst(gatherer, blame_fields_table, "name", "share");
}

/* .NET's own, which no program can dispose of. The first two come back after every collection. */
#define RUNTIME_FINALIZERS \
    "(SELECT id FROM timeline_types WHERE process = ?1 AND (name GLOB 'Container<*,*>'" \
    " OR name GLOB '*Gen2GcCallback' OR name GLOB '*DynamicResolver' OR name GLOB '*DestroyScout'))"

/* Finalizers are counted over the whole recording. Where suppressions are not told, every run
 * counts as a forgotten one. */
static void gather_forgotten(struct gatherer *gatherer)
{
    struct finalizer_evidence *finalizers = &gatherer->evidence->finalizers;
    bool has_suppressions = period_has(&gatherer->period, CAPABILITY_SUPPRESSIONS);

    ASK_NAMED(gatherer,
              "SELECT " TYPE_NAME("f.type") ", finalized, ifnull(suppressed, 0), queued_bytes, run_ns"
              " FROM (SELECT *, max(ifnull(queued, 0), ifnull(run, 0)) AS finalized FROM finalizers"
              "  WHERE process = ?1 AND (queued NOT NULL OR type NOT IN " RUNTIME_FINALIZERS ")) f"
              " ORDER BY finalized >= " G_STRINGIFY(LEAST_FINALIZED)
              " AND 9.0 * finalized > ifnull(suppressed, 0) DESC, finalized DESC",
              &finalizers->forgotten_type, &finalizers->finalized, &finalizers->suppressed,
              &finalizers->finalized_bytes, &finalizers->run_ns);
    ASK(gatherer,
        "SELECT iif(EXISTS (SELECT 1 FROM facts WHERE process = ?1 AND name = '" FACT_KEPT_FROM "'),"
        " max(number), count(*)) FROM collections WHERE process = ?1", &finalizers->collections);
    if (isnan(finalizers->finalized))
        finalizers->finalized = finalizers->suppressed = 0;
    if (has_suppressions)
        return;
    /* Objects that still wait have not been named, and are most likely of the same type. */
    double waiting = fmax(finalizers->backlog, 0);
    finalizers->finalized += waiting;
    finalizers->suppressed = NAN;
}

/* The backlog is what a collection found still waiting from earlier ones. */
static void gather_backlog(struct gatherer *gatherer)
{
    struct finalizer_evidence *finalizers = &gatherer->evidence->finalizers;
    double object_bytes;

    ASK(gatherer,
        "WITH recent AS (SELECT number, max(finalizers_pending - ifnull(finalizers_queued, 0), 0) AS n"
        "  FROM collections WHERE" OF_COLLECTION("number") "AND finalizers_pending NOT NULL"
        "  ORDER BY number DESC LIMIT (SELECT max(5, count(*) / 2) FROM collections"
        "   WHERE" OF_COLLECTION("number") "))"
        " SELECT (SELECT n FROM recent ORDER BY number DESC), (SELECT n FROM recent ORDER BY number),"
        " min(n) FROM recent HAVING count(*) >= 5",
        &finalizers->backlog, &finalizers->earlier_backlog, &finalizers->least_recent_backlog);
    ASK_NAMED(gatherer,
              "SELECT " TYPE_NAME("f.type") ", 1.0 * queued_bytes / queued FROM finalizers f"
              " WHERE process = ?1 ORDER BY iif(longest_ns > 1e7, run_ns, 0) DESC,"
              " queued - ifnull(run, 0) DESC", &finalizers->waiting_type, &object_bytes);
    finalizers->backlog_bytes = finalizers->backlog * object_bytes;
}
// clang-format on

void gather_collections(struct gatherer *gatherer)
{
    gather_reasons(gatherer);
    gather_work(gatherer);
    gather_backlog(gatherer);
    if (period_has(&gatherer->period, CAPABILITY_FINALIZERS))
        gather_forgotten(gatherer);
}
