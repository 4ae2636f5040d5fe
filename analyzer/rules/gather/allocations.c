/* Which sites and types allocate, and what becomes of their objects. */
#include "analyzer/rules/gather/samples.h"
#include "analyzer/rules/gather/sites.h"

static double bytes_of_types(const struct profile_entry *entry, const void *names)
{
    return g_hash_table_contains((GHashTable *)names, entry->type_name) ? (double)entry->sum.bytes
                                                                        : 0;
}

static void gather_kind(struct gatherer *gatherer, const struct profile *types,
                        const struct sites *sites, const char *name, struct kind_evidence *kind)
{
    const struct defined_type_list *all = read_defined_types(&gatherer->period, &gatherer->error);
    g_autoptr(GHashTable) names = g_hash_table_new(g_str_hash, g_str_equal);

    for (EACH_ROW(defined, all)) {
        if (defined->type.kind)
            kind->bytes = 0;
        if (defined->type.name && g_strcmp0(defined->type.kind, name) == 0)
            g_hash_table_add(names, (char *)defined->type.name);
    }
    for (guint i = 0; i < types->entries->len; i++) {
        const struct profile_entry *entry = &g_array_index(types->entries, struct profile_entry, i);
        if (!g_hash_table_contains(names, entry->type_name))
            continue;
        kind->bytes += (double)entry->sum.bytes;
        kind->type = kind->type ? kind->type : gather_keep(gatherer, entry->type_name);
    }
    kind->sites = sites_rank(gatherer, sites, bytes_of_types, names);
    kind->sites.total = kind->bytes;
}

static void add_runs(struct run_totals *sum, const struct run_totals *part)
{
    sum->runs += part->runs;
    sum->longest_run = MAX(sum->longest_run, part->longest_run);
    sum->discarded_bytes += part->discarded_bytes;
    sum->type = part->runs ? part->type : sum->type;
}

/* Where names do not tell the library from the program, the nearest callers are given too. */
static const char *name_with_callers(struct gatherer *gatherer, uint32_t stack)
{
    if (gatherer->evidence->runtime->names.library ||
        !stacks_site(gatherer->stacks, stack)->frame.function)
        return gather_site(gatherer, stack);
    g_autofree char *frames = stacks_describe(gatherer->stacks, stack, 0, 3);
    return gather_keep(gatherer, frames);
}

/* The runs of the innermost frame that has the worst stack. That frame is usually inside a list or
 * string class, so the blame goes to its chief caller, which is what the user can change. */
static struct sequence_evidence worst_runs(struct gatherer *gatherer, const struct profile *profile,
                                           const struct stack_totals *totals, bool doubled)
{
    const struct stacks *stacks = profile->stacks;
    g_autoptr(GHashTable) callers = tally_new();
    struct run_totals sum = { 0 };
    uint32_t worst = 0;
#define RUNS(stack) (doubled ? &totals[stack].doubled : &totals[stack].appended)

    for (uint32_t stack = 1; stack < stacks->count; stack++)
        worst = RUNS(stack)->discarded_bytes > RUNS(worst)->discarded_bytes ? stack : worst;
    for (uint32_t stack = 0; stack < MAX(stacks->count, 1); stack++) {
        if (!RUNS(stack)->runs ||
            stacks_site(stacks, stack)->label != stacks_site(stacks, worst)->label)
            continue;
        add_runs(&sum, RUNS(stack));
        tally_add(callers, name_with_callers(gatherer, stack),
                  (double)RUNS(stack)->discarded_bytes);
    }
    struct culprit caller = tally_worst(gatherer, callers);
    const char *type =
        gather_keep(gatherer, g_hash_table_lookup(profile->type_names, GUINT_TO_POINTER(sum.type)));
    if (!caller.name)
        caller = (struct culprit){ type, (double)sum.discarded_bytes };
    return (struct sequence_evidence){ .site = caller.name,
                                       .type = type ? type : "array",
                                       .runs = (double)sum.runs,
                                       .longest_run = (double)sum.longest_run,
                                       .discarded_bytes = (double)sum.discarded_bytes,
                                       .site_bytes = caller.amount };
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
        bool leads = (double)totals->sizes[i].lead_bytes >=
                     LEAST_BLAMED_SHARE * (double)totals->sizes[i].bytes;
        holes->requester = leads ? gather_site(gatherer, totals->sizes[i].stack) : NULL;
    }
}

static void gather_samples(struct gatherer *gatherer, const struct profile *profile)
{
    struct allocation_evidence *all = &gatherer->evidence->allocations;
    struct sample_totals totals;
    g_autoptr(GHashTable) large_sites = tally_new();
    double large_bytes = 0;

    samples_add_up(&gatherer->period, profile->stacks, &totals, &gatherer->error);
    for (uint32_t stack = 0; stack < MAX(profile->stacks->count, 1); stack++) {
        all->resizable_bytes += (double)totals.stacks[stack].resized_bytes;
        large_bytes += (double)totals.stacks[stack].large_bytes;
        if (totals.stacks[stack].large_bytes > 0)
            tally_add(large_sites, gather_site(gatherer, stack),
                      (double)totals.stacks[stack].large_bytes);
    }
    all->hottest_large = tally_rank(gatherer, large_sites, large_bytes);
    all->appended = worst_runs(gatherer, profile, totals.stacks, false);
    all->doubled = worst_runs(gatherer, profile, totals.stacks, true);
    all->threads = all->exact ? NAN : (double)totals.threads;
    gather_requests(gatherer, &totals);
    g_free(totals.stacks);
}

/* What was built at start-up lives on too, and what came after the last full collection may be
 * garbage, so only the stretch between them counts. */
static void gather_grower(struct gatherer *gatherer, const struct sites *whole_run)
{
    struct growth_evidence *growth = &gatherer->evidence->growth;
    struct period later = gatherer->period;
    int64_t third_ns = (later.to_ns - later.from_ns) / 3;

    later.from_ns += third_ns;
    if (growth->last_full_ns > (double)later.from_ns + (double)third_ns / 2)
        later.to_ns = (int64_t)fmin(growth->last_full_ns, 0x1p62);
    later.whole = false;

    g_autoptr(Sites) sites = sites_load(gatherer, &later);
    if (!sites)
        return;
    const struct profile *profile = sites->profile;
    struct top_culprits ranking = sites_rank(gatherer, sites, alive_bytes, &gatherer->large_bytes);
    growth->site = ranking_blame(ranking);
    growth->site_share = ranking.first.amount / ranking.total;
    growth->site_bytes =
        sites_measure(whole_run, growth->site, alive_bytes, &gatherer->large_bytes);
    for (guint i = 0; i < profile->entries->len; i++) {
        const struct profile_entry *entry =
            &g_array_index(profile->entries, struct profile_entry, i);
        tally_add(gatherer->late_survivors,
                  gather_keep(gatherer, profile_site(profile, entry)->label),
                  fmax(alive_bytes(entry, &gatherer->large_bytes), 0));
    }
}

void gather_allocations(struct gatherer *gatherer)
{
    const struct period *period = &gatherer->period;
    struct evidence *evidence = gatherer->evidence;
    struct allocation_evidence *all = &evidence->allocations;
    const double *large_bytes = &gatherer->large_bytes;
    g_autoptr(Sites) sites = sites_load(gatherer, period);
    g_autoptr(Profile) types =
        sites ? profile_load(period, PROFILE_BY_TYPE, &gatherer->error) : NULL;
    if (!types)
        return;

    all->exact = period_has(period, CAPABILITY_EXACT_ALLOCATIONS);
    gather_samples(gatherer, sites->profile);
    all->bytes = (double)types->total.bytes;
    all->margin_bytes = estimate_error_bytes(&types->total);
    all->hottest = sites_rank(gatherer, sites, allocated_bytes, NULL);
    all->hottest_type = sites_chief_type(gatherer, sites, all->hottest.first.name);
    gather_kind(gatherer, types, sites, "boxed", &all->boxed);
    gather_kind(gatherer, types, sites, "closure", &all->closures);

    if (!period_has(period, CAPABILITY_LIFETIMES))
        return;

    all->followed_bytes = (double)types->total.followed_bytes;
    all->temporaries = sites_rank(gatherer, sites, temporary_bytes, NULL);
    all->held = sites_rank(gatherer, sites, held_bytes, large_bytes);
    all->tenured = sites_rank(gatherer, sites, tenured_bytes, large_bytes);
    evidence->fragmentation.large.survivor =
        ranking_blame(sites_rank(gatherer, sites, alive_large_bytes, large_bytes));
    /* A limit flattens the end of a heap's growth, so that it shows no trend. */
    const struct growth_evidence *growth = &evidence->growth;
    if (trend_rise(&growth->heap) > 0 || growth->last_full_bytes > 2 * growth->heap.lows[0])
        gather_grower(gatherer, sites);
}
