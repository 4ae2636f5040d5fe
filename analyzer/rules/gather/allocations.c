/* Which sites and types allocate, and what becomes of their objects. */
#include "analyzer/analysis/timeline/profile.h"
#include "analyzer/rules/gather/gather.h"
#include "analyzer/rules/gather/samples.h"

/* A site is named by its busiest stack, or failing that by its type. */
static const char *name_of(struct gatherer *gatherer, const struct profile *profile,
                           const struct profile_entry *entry)
{
    const struct stack_totals *totals = gatherer->stack_totals;
    const char *label = profile_site(profile, entry)->label;
    uint32_t busiest = 0;

    for (uint32_t stack = 1; stack < profile->stacks->count; stack++) {
        if ((!busiest || totals[stack].bytes > totals[busiest].bytes) &&
            stacks_site(profile->stacks, stack)->label == label)
            busiest = stack;
    }
    const char *site = gather_site(gatherer, busiest);
    return site ? site : gather_keep(gatherer, entry->type_name);
}

static bool is_large(const struct gatherer *gatherer, const struct profile_entry *entry)
{
    return gatherer->large_bytes > 0 &&
           (double)entry->sum.bytes / entry->sum.count >= gatherer->large_bytes;
}

/* Each of these gives a site's bytes of one sort. */
typedef double site_measure(const struct gatherer *gatherer, const struct profile_entry *entry);

/* Not every sample is followed, and those that are stand for the rest. */
static double scaled_up(const struct profile_entry *entry, int64_t bytes)
{
    return (double)bytes * (double)entry->sum.bytes / fmax((double)entry->sum.followed_bytes, 1);
}

static double died_in(const struct profile_entry *entry, enum generation generation)
{
    return entry->lifetimes ? scaled_up(entry, entry->lifetimes->died_bytes[generation]) : 0;
}

static double promoted_to(const struct profile_entry *entry, enum generation generation)
{
    return entry->lifetimes ? scaled_up(entry, entry->lifetimes->promoted_bytes[generation]) : 0;
}

static double all_bytes(const struct gatherer *gatherer, const struct profile_entry *entry)
{
    (void)gatherer;
    return (double)entry->sum.bytes;
}

static double temporary_bytes(const struct gatherer *gatherer, const struct profile_entry *entry)
{
    if (!entry->lifetimes || entry->lifetimes->ages->len < 30)
        return 0;
    /* Large objects die in gen2 without being promoted. */
    double survived =
        fmax(fmax(promoted_to(entry, GEN1), promoted_to(entry, GEN2)), died_in(entry, GEN2));
    return died_in(entry, GEN0) > 19 * survived ? all_bytes(gatherer, entry) : 0;
}

static double tenured_bytes(const struct gatherer *gatherer, const struct profile_entry *entry)
{
    return is_large(gatherer, entry) ? 0 : died_in(entry, GEN2);
}

static double held_bytes(const struct gatherer *gatherer, const struct profile_entry *entry)
{
    return died_in(entry, GEN1) + tenured_bytes(gatherer, entry);
}

/* Leaves out what has yet to meet a collection. */
static double alive_bytes(const struct gatherer *gatherer, const struct profile_entry *entry)
{
    if (is_large(gatherer, entry))
        return scaled_up(entry, entry->sum.followed_bytes) - died_in(entry, GEN2);
    return fmax(promoted_to(entry, GEN1) - died_in(entry, GEN1), promoted_to(entry, GEN2)) -
           died_in(entry, GEN2);
}

static double alive_large_bytes(const struct gatherer *gatherer, const struct profile_entry *entry)
{
    return is_large(gatherer, entry) ? alive_bytes(gatherer, entry) : 0;
}

static struct culprit worst_site(struct gatherer *gatherer, const struct profile *profile,
                                 site_measure *measure)
{
    const struct profile_entry *worst = NULL;
    double most = 0;

    for (guint i = 0; i < profile->entries->len; i++) {
        const struct profile_entry *entry =
            &g_array_index(profile->entries, struct profile_entry, i);
        double amount = measure(gatherer, entry);
        if (amount > most) {
            most = amount;
            worst = entry;
        }
    }
    return (struct culprit){ worst ? name_of(gatherer, profile, worst) : NULL, most };
}

static void gather_kind(struct gatherer *gatherer, const struct profile *types,
                        const struct profile *sites, const char *name, struct kind_evidence *kind)
{
    g_autofree char *sql = g_strdup_printf(
        "SELECT name, kind = '%s' FROM timeline_types WHERE process = ?1 AND kind NOT NULL", name);
    g_autoptr(sqlite3_stmt) query = gather_query(gatherer, sql);
    g_autoptr(GHashTable) names = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);

    while (gather_next(gatherer, query)) {
        kind->bytes = 0;
        if (sqlite3_column_int(query, 1) && sqlite3_column_text(query, 0))
            g_hash_table_add(names, g_strdup((const char *)sqlite3_column_text(query, 0)));
    }
    for (guint i = 0; i < types->entries->len; i++) {
        const struct profile_entry *entry = &g_array_index(types->entries, struct profile_entry, i);
        if (!g_hash_table_contains(names, entry->type_name))
            continue;
        kind->bytes += (double)entry->sum.bytes;
        kind->type = kind->type ? kind->type : gather_keep(gatherer, entry->type_name);
    }
    for (guint i = 0; kind->type && !kind->site && i < sites->entries->len; i++) {
        const struct profile_entry *entry = &g_array_index(sites->entries, struct profile_entry, i);
        if (g_hash_table_contains(names, entry->type_name))
            kind->site = name_of(gatherer, sites, entry);
    }
}

static void add_runs(struct run_totals *sum, const struct run_totals *part)
{
    sum->runs += part->runs;
    sum->longest_run = MAX(sum->longest_run, part->longest_run);
    sum->discarded_bytes += part->discarded_bytes;
    sum->type = part->runs ? part->type : sum->type;
}

/* The runs of a site, from its stack that wastes most: the site itself is usually inside a list or
 * string class, and its callers are what the user can change. */
static struct sequence_evidence worst_runs(struct gatherer *gatherer, const struct profile *profile,
                                           const struct stack_totals *totals, bool doubled)
{
    const struct stacks *stacks = profile->stacks;
    struct run_totals sum = { 0 };
    uint32_t worst = 0;
#define RUNS(stack) (doubled ? &totals[stack].doubled : &totals[stack].appended)

    for (uint32_t stack = 1; stack < stacks->count; stack++)
        worst = RUNS(stack)->discarded_bytes > RUNS(worst)->discarded_bytes ? stack : worst;
    for (uint32_t stack = 0; stack < MAX(stacks->count, 1); stack++) {
        if (RUNS(stack)->runs &&
            stacks_site(stacks, stack)->label == stacks_site(stacks, worst)->label)
            add_runs(&sum, RUNS(stack));
    }
    /* Where names do not tell the library from the program, the nearest callers are given too. */
    g_autofree char *site = !gatherer->evidence->runtime->names.library && worst
                                ? stacks_describe(stacks, worst, 0, 3)
                                : g_strdup(gather_site(gatherer, worst));
    const char *type = g_hash_table_lookup(profile->type_names, GUINT_TO_POINTER(sum.type));
    return (struct sequence_evidence){ gather_keep(gatherer, site ? site : type),
                                       gather_keep(gatherer, type ? type : "array"),
                                       (double)sum.runs, (double)sum.longest_run,
                                       (double)sum.discarded_bytes };
}

static void gather_requests(struct gatherer *gatherer, const struct sample_totals *totals)
{
    struct fragmentation_evidence *holes = &gatherer->evidence->fragmentation;
    int64_t all = 0, below = 0;

    for (int i = 0; i < SIZE_CLASSES; i++)
        all += totals->sizes[i].bytes;
    for (int i = 0; i < SIZE_CLASSES && below < all - below; i++) {
        below += totals->sizes[i].bytes;
        holes->request_bytes = (double)totals->sizes[i].largest_bytes;
        holes->requester = gather_site(gatherer, totals->sizes[i].stack);
    }
}

/* Gives the totals of each stack, to be freed. */
static struct stack_totals *gather_samples(struct gatherer *gatherer, const struct profile *profile)
{
    struct allocation_evidence *all = &gatherer->evidence->allocations;
    struct sample_totals totals;
    g_autoptr(GHashTable) large_sites = tally_new();

    samples_add_up(&gatherer->period, profile->stacks, &totals, &gatherer->error);
    for (uint32_t stack = 0; stack < MAX(profile->stacks->count, 1); stack++) {
        all->resizable_bytes += (double)totals.stacks[stack].resized_bytes;
        if (totals.stacks[stack].large_bytes > 0)
            tally_add(large_sites, gather_site(gatherer, stack),
                      (double)totals.stacks[stack].large_bytes);
    }
    all->hottest_large = tally_worst(gatherer, large_sites);
    all->appended = worst_runs(gatherer, profile, totals.stacks, false);
    all->doubled = worst_runs(gatherer, profile, totals.stacks, true);
    all->threads = all->exact ? NAN : (double)totals.threads;
    gather_requests(gatherer, &totals);
    return totals.stacks;
}

/* What was built at start-up lives on too, and what came after the last full collection may be
 * garbage, so only the stretch between them counts. */
static void gather_grower(struct gatherer *gatherer)
{
    struct growth_evidence *growth = &gatherer->evidence->growth;
    struct period later = gatherer->period;
    int64_t third_ns = (later.to_ns - later.from_ns) / 3;

    later.from_ns += third_ns;
    if (growth->last_full_ns > (double)later.from_ns + (double)third_ns / 2)
        later.to_ns = (int64_t)fmin(growth->last_full_ns, 0x1p62);
    later.whole = false;

    g_autoptr(Profile) profile = profile_load(&later, PROFILE_BY_SITE, &gatherer->error);
    if (!profile)
        return;
    growth->site = worst_site(gatherer, profile, alive_bytes).name;
    for (guint i = 0; i < profile->entries->len; i++) {
        const struct profile_entry *entry =
            &g_array_index(profile->entries, struct profile_entry, i);
        tally_add(gatherer->late_survivors,
                  gather_keep(gatherer, profile_site(profile, entry)->label),
                  fmax(alive_bytes(gatherer, entry), 0));
    }
}

void gather_allocations(struct gatherer *gatherer)
{
    const struct period *period = &gatherer->period;
    struct evidence *evidence = gatherer->evidence;
    struct allocation_evidence *all = &evidence->allocations;
    g_autoptr(Profile) sites = profile_load(period, PROFILE_BY_SITE, &gatherer->error);
    g_autoptr(Profile) types =
        sites ? profile_load(period, PROFILE_BY_TYPE, &gatherer->error) : NULL;
    if (!types)
        return;

    double threshold = gather_fact(gatherer, "loh_threshold_bytes");
    gatherer->large_bytes = threshold > 0 ? threshold : evidence->runtime->large_object_bytes;
    all->exact = period_has(period, CAPABILITY_EXACT_ALLOCATIONS);

    g_autofree struct stack_totals *totals = gather_samples(gatherer, sites);
    gatherer->stack_totals = totals;
    all->bytes = (double)sites->total.bytes;
    all->hottest = worst_site(gatherer, sites, all_bytes);
    if (sites->entries->len)
        all->hottest_type =
            gather_keep(gatherer, g_array_index(sites->entries, struct profile_entry, 0).type_name);
    gather_kind(gatherer, types, sites, "boxed", &all->boxed);
    gather_kind(gatherer, types, sites, "closure", &all->closures);

    if (!period_has(period, CAPABILITY_LIFETIMES))
        return;

    all->followed_bytes = (double)sites->total.followed_bytes;
    all->temporaries = worst_site(gatherer, sites, temporary_bytes);
    all->held = worst_site(gatherer, sites, held_bytes);
    all->tenured = worst_site(gatherer, sites, tenured_bytes);
    evidence->fragmentation.large.survivor = worst_site(gatherer, sites, alive_large_bytes).name;
    if (trend_rise(&evidence->growth.heap) > 0 && !gatherer->error)
        gather_grower(gatherer);
}
