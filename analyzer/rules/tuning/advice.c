/* What the tuning rules share: working out a heap's size, and giving advice. */
#include "analyzer/rules/tuning/rules.h"

/* The share of the machine's memory that a heap can have. */
#define AFFORDABLE_SHARE 0.75
/* A size below this share of the limit is still below the limit once it has been rounded up. */
#define WELL_WITHIN_LIMIT 0.75

/* To a size that advice gives unchanged. */
static double round_down(double bytes)
{
    double step = exp2(ceil(log2(bytes))) / 8;

    return floor(bytes / step) * step;
}

/* A heap that starts at its full size should fit the machine, unless it would then be too small to
 * help. And advice never lowers the heap's limit. */
static void fit_heap(const struct tuning_evidence *evidence, GString *text,
                     struct advised_sizes *values)
{
    const struct runtime_tuning *tuning = evidence->tuning;
    bool sets_start = strstr(text->str, tuning->initial_heap_flag);
    double least_bytes = fmax(roomy_heap(evidence, 0), 1.5 * heap_in_use(evidence));
    double most_bytes = fmax(round_down(AFFORDABLE_SHARE * evidence->machine_bytes), least_bytes);

    if (sets_start && evidence->machine_bytes > 0 && values->heap_bytes > most_bytes) {
        values->young_bytes *= most_bytes / values->heap_bytes;
        values->heap_bytes = most_bytes;
    }
    if (!strstr(text->str, tuning->heap_limit_flag)) {
        /* A runtime refuses to start with a heap above its limit. */
        values->heap_bytes = fmin(values->heap_bytes, round_down(evidence->limit_bytes));
        return;
    }
    if (isnan(evidence->limit_bytes))
        g_string_append(text, " If the heap's limit is already higher, leave it as it is.");
    if (sets_start && !evidence->limit_is_inferred &&
        values->heap_bytes < WELL_WITHIN_LIMIT * evidence->limit_bytes)
        g_string_replace(text, tuning->heap_limit_flag, "", 0);
    else
        values->heap_bytes = fmax(values->heap_bytes, heap_size(evidence));
}

void advise(const struct tuning_evidence *evidence, struct finding *finding, enum tip tip,
            struct advised_sizes values)
{
    const char *own = evidence->collector->tips[tip];
    g_autoptr(GString) text = g_string_new(own ? own : evidence->tuning->tips[tip]);

    fit_heap(evidence, text, &values);
    if (strstr(text->str, "{heap_size}") &&
        values.heap_bytes > AFFORDABLE_SHARE * evidence->machine_bytes)
        g_string_append_printf(text, " That needs more memory than the %s that it has here.",
                               BYTES(evidence->machine_bytes));
    sizing_fill_in(text, values);
    finding->own_advice = g_string_chunk_insert(evidence->names, text->str);
    if (!finding->own_cause)
        finding->own_cause = finding->rule->cause;
}

enum verdict adopt(const struct finding *general, struct finding *finding)
{
    GString *text = g_string_assign(finding->evidence, general->evidence->str);

    *finding = *general;
    finding->evidence = text;
    /* The evidence already says how to find the culprit. */
    if (general->verdict == VERDICT_FOUND)
        finding->need = NEED_NOTHING;
    return general->verdict;
}

double heap_in_use(const struct tuning_evidence *evidence)
{
    return fmax(evidence->peak_committed_bytes, evidence->peak_bytes);
}

double heap_size(const struct tuning_evidence *evidence)
{
    return isnan(evidence->limit_bytes) ? heap_in_use(evidence) : evidence->limit_bytes;
}

double roomy_heap(const struct tuning_evidence *evidence, double growth)
{
    double live_bytes =
        evidence->floor.is_certain ? evidence->floor.live_bytes : evidence->floor.least_bytes;
    return fmax(evidence->collector->room_factor * live_bytes, growth * heap_size(evidence));
}

double excess_of_pauses(const struct tuning_evidence *evidence)
{
    double share = fmin(evidence->general->pauses.busiest_share, 0.9), aim = HIGH_PAUSE_SHARE / 2;
    return fmin(fmax(share / (1 - share) / aim, 2), 10);
}

/* Memory that was committed and never filled has spared no pause, so more of it would not. */
double heap_for_fewer_pauses(const struct tuning_evidence *evidence)
{
    double live_bytes = fmax(fmin(evidence->floor.live_bytes, evidence->floor.least_bytes), 0);
    double size_bytes = fmin(heap_in_use(evidence), 4 * evidence->peak_bytes);
    double wanted_bytes = live_bytes + excess_of_pauses(evidence) * (size_bytes - live_bytes);

    return fmax(fmax(wanted_bytes, roomy_heap(evidence, 0)), heap_in_use(evidence));
}

bool always_crowds(const struct tuning_evidence *evidence G_GNUC_UNUSED)
{
    return true;
}

bool is_short_of_room(const struct collection *collection)
{
    return collection->cause != CAUSE_INDUCED && collection->cause != CAUSE_METADATA &&
           (collection->failure ||
            (collection->generation == GEN2 && collection->kind != COLLECTION_BACKGROUND));
}

/* A blocking collector's full collections are routine, and a fault only when they take much time.
 */
bool has_costly_full_collections(const struct tuning_evidence *evidence)
{
    const struct collection_set *full = &evidence->crowded;
    const struct evidence *general = evidence->general;
    double busiest_share = general->pauses.busiest_full_share * full->ns /
                           fmax(general->collections.blocking_full_ns, full->ns);

    if (evidence->collector->style != COLLECTOR_BLOCKING)
        return full->longest_ns > LONG_PAUSE_NS ||
               (full->count >= 2 && matters(evidence, full->ns));
    return full->count >= 5 && full->ns >= LEAST_PAUSED_NS &&
           (evidence->has_times ? busiest_share > HIGH_PAUSE_SHARE
                                : full->count > evidence->blocking_count / 2);
}

bool has_costly_failures(const struct tuning_evidence *evidence)
{
    const struct collection_set *failed = &evidence->failed;

    if (evidence->collector->style == COLLECTOR_BLOCKING)
        return failed->count >= 3 && has_costly_full_collections(evidence);
    return failed->longest_ns > LONG_PAUSE_NS ||
           (evidence->failed_then_full > 0 && has_costly_full_collections(evidence)) ||
           (failed->count >= 3 && matters(evidence, failed->ns));
}

bool has_costly_stalls(const struct tuning_evidence *evidence)
{
    const struct wait_evidence *stalls = &evidence->stalls;
    return stalls->longest_ns > LONG_PAUSE_NS ||
           (stalls->count >= 3 && matters(evidence, stalls->total_ns));
}

bool is_struggling(const struct tuning_evidence *evidence)
{
    return has_costly_full_collections(evidence) || has_costly_failures(evidence) ||
           has_costly_stalls(evidence) || evidence->general->memory.failures > 0;
}

void say_stalls(const struct tuning_evidence *evidence, struct finding *finding)
{
    const struct wait_evidence *stalls = &evidence->stalls;

    SAY(finding, "Threads waited for memory in %s allocation stall%s, for %s in all.",
        COUNT(stalls->count), plural(stalls->count), TIME(stalls->summed_ns));
    if (strcmp(TIME(stalls->summed_ns), TIME(stalls->total_ns)) != 0)
        SAY(finding, " Some overlapped, so they cover %s of the run.", TIME(stalls->total_ns));
}

void say_struggle(const struct tuning_evidence *evidence, struct finding *finding)
{
    const struct collection_set *full = &evidence->crowded;

    if (full->count > 0)
        SAY(finding, " %s %s collection%s took %s, %s of all pauses.", COUNT(full->count),
            evidence->lost_cycles > 0 && evidence->collector->style == COLLECTOR_CONCURRENT
                ? "degenerated or full"
                : "full",
            plural(full->count), TIME(full->ns),
            SHARE(full->ns, evidence->general->pauses.total_ns));
    if (evidence->failed.count > 0)
        SAY(finding, " %s collection%s found no room for survivors (%s).",
            COUNT(evidence->failed.count), plural(evidence->failed.count), evidence->failure_name);
    if (evidence->stalls.count > 0) {
        SAY(finding, " ");
        say_stalls(evidence, finding);
    }
}
