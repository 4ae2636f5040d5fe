/* What the rules share: the words of a finding, and the thresholds that several use. */
#pragma once

#include "analyzer/rules/rule.h"
#include "table/format.h"

#define LEAST_COLLECTIONS 10
#define HIGH_PAUSE_SHARE 0.10
/* Less is not worth anyone's time, whatever share of a short run it is. */
#define LEAST_COST_NS (20 * MS)
/* Any program pauses for this long while it loads its data. */
#define LEAST_PAUSED_NS (50 * MS)
/* A fault that costs less of the run's time, and less of its memory, is not worth an edit. */
#define LEAST_COST_SHARE 0.005

static inline int64_t whole(double figure)
{
    return fabs(figure) < 0x1p62 ? llround(figure) : 0;
}

#define BYTES(figure) format_bytes(whole(figure)).text
#define COUNT(figure) format_count(whole(figure)).text
#define TIME(ns) format_ms((ns) / MS).text
#define SHARE(part, all) format_share((all) > 0 ? (part) / (double)(all) : 0).text

/* Adds to the finding's evidence. */
#define SAY(finding, ...) g_string_append_printf((finding)->evidence, __VA_ARGS__)

/* Sets a circumstance of the finding, for the advice to depend on. */
static inline void due_to(struct finding *finding, enum circumstance circumstance, bool holds)
{
    finding->circumstances |= holds ? circumstance : 0;
}

/* What the runtime calls one of its spaces: SPACE_TITLE(evidence, OLD). */
#define SPACE_TITLE(evidence, role) runtime_space_title((evidence)->runtime, SPACE_ROLE_##role)

/* Adds a space's title as the first words of a sentence. */
static inline void begin_with(struct finding *finding, const char *title)
{
    SAY(finding, "%c%s", g_ascii_toupper(*title), title + 1);
}

static inline enum verdict found_if(bool found)
{
    return found ? VERDICT_FOUND : VERDICT_CLEAR;
}

/* The same, unless the cost that the finding has been given is too small to matter. */
static inline enum verdict found_if_it_matters(const struct evidence *evidence,
                                               struct finding *finding, bool found)
{
    double share = fmax(finding->cost_ns / evidence->elapsed_ns,
                        finding->cost_bytes / evidence->memory.peak_bytes);
    if (found && share < LEAST_COST_SHARE) {
        finding->is_negligible = true;
        SAY(finding, " That costs too little to matter.");
        return VERDICT_CLEAR;
    }
    return found_if(found);
}

static inline enum verdict lacking(struct finding *finding, enum need need)
{
    finding->need = need;
    return VERDICT_UNKNOWN;
}

/* `name` is NULL where the input lacks `need`. */
static inline void blame(struct finding *finding, const char *name, enum need need)
{
    finding->blame = name;
    finding->need = need;
}

/* `path` is for scripts. People are shown the steps, and the name of the holder on them. */
static inline void blame_path(struct finding *finding, const char *path, const char *holder,
                              struct steps_evidence steps)
{
    finding->blame = path;
    finding->blames_path = true;
    finding->culprit = holder;
    finding->steps = steps;
}

/* Says which sites the amount that was just mentioned comes from, and blames the first if it has
 * enough of it. `need` is what would name the sites if none is known. */
static inline void blame_sites(struct finding *finding, struct top_culprits sites, enum need need)
{
    blame(finding, ranking_blame(sites), sites.first.name ? NEED_NOTHING : need);
    if (!sites.first.name)
        return;
    if (!finding->blame)
        SAY(finding, " No one site has a fifth of it; the most, %s, is from %s.",
            SHARE(fmin(sites.first.amount, sites.total), sites.total), sites.first.name);
    else if (sites.second.amount >= LEAST_BLAMED_SHARE * sites.total)
        SAY(finding, " About %s of it is from %s, and %s from %s.",
            SHARE(sites.first.amount, sites.total), sites.first.name,
            SHARE(sites.second.amount, sites.total), sites.second.name);
    else
        SAY(finding, " About %s of it is from %s.",
            SHARE(fmin(sites.first.amount, sites.total), sites.total), sites.first.name);
}

/* Whether live objects came close to filling a heap that has a limit. */
bool is_near_heap_limit(const struct evidence *evidence);

/* Whether the last full collections show the same of a limit that the input does not give. */
bool is_near_untold_limit(const struct evidence *evidence);

/* For a rule that reads collections, when one of their figures is missing. */
static inline enum verdict lacking_details(const struct evidence *evidence, struct finding *finding)
{
    if (!evidence->runtime->records.details)
        return lacking(finding, NEED_ANOTHER_RUNTIME);
    /* A trace with allocations is a detailed one, so it lacks only the right kind of collection. */
    double enough = evidence->circumstances & HAS_ALLOCATIONS ? LEAST_COLLECTIONS : 1;
    return lacking(finding, isnan(evidence->collections.count)     ? NEED_COLLECTIONS
                            : evidence->collections.count < enough ? NEED_MORE_COLLECTIONS
                                                                   : NEED_DETAILS);
}

/* The same, for a figure that the kernel may give of any runtime. */
static inline enum verdict lacking_run(const struct evidence *evidence, struct finding *finding)
{
    return isnan(evidence->collections.count) ? lacking(finding, NEED_COLLECTIONS)
                                              : lacking_details(evidence, finding);
}

/* A program that ran for long and hardly collected has no trouble with its collections. */
static inline enum verdict with_few_collections(const struct evidence *evidence,
                                                struct finding *finding)
{
    if (isnan(evidence->collections.count))
        return lacking(finding, NEED_COLLECTIONS);
    SAY(finding, "Collections in %s: %s.", TIME(evidence->elapsed_ns),
        COUNT(evidence->collections.count));
    return evidence->elapsed_ns >= 5 * SECOND &&
                   evidence->pauses.total_ns < evidence->elapsed_ns / 100
               ? VERDICT_CLEAR
               : lacking(finding, NEED_MORE_COLLECTIONS);
}

/* The same, for a rule that needs more than the kernel can see of a collection. */
static inline enum verdict with_few_details(const struct evidence *evidence,
                                            struct finding *finding)
{
    return !evidence->runtime->records.details ? lacking_details(evidence, finding)
                                               : with_few_collections(evidence, finding);
}

static inline bool has_many_collections(const struct evidence *evidence)
{
    return evidence->collections.count >= LEAST_COLLECTIONS;
}

/* Whether `ns` is more than `share` of the run. */
static inline bool is_costly(const struct evidence *evidence, double ns, double share)
{
    return ns >= LEAST_COST_NS && ns > share * evidence->elapsed_ns;
}
