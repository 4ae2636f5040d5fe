#include "analyzer/rules/gather/sites.h"

/* With fewer deaths than this, "nearly all die young" could be chance. */
#define LEAST_DEATHS 30

static const struct profile_entry *entry_at(const struct sites *sites, guint index)
{
    return &g_array_index(sites->profile->entries, struct profile_entry, index);
}

struct sites *sites_load(struct gatherer *gatherer, const struct period *period)
{
    /* Callers matter only above a library's frames, and sums by stack take a pass over every
     * sample, where those by site are stored. */
    bool by_stack = gatherer->evidence->runtime->names.library;
    struct profile *profile =
        gatherer->error
            ? NULL
            : profile_load(period, by_stack ? PROFILE_BY_STACK_AND_TYPE : PROFILE_BY_SITE,
                           &gatherer->error);
    if (!profile)
        return NULL;

    bool types_tell = !gatherer->evidence->runtime->conservative.has_only_kinds;
    struct sites sites = { profile, g_new(const char *, profile->entries->len),
                           g_hash_table_new(g_str_hash, g_str_equal) };
    for (guint i = 0; i < profile->entries->len; i++) {
        const struct profile_entry *entry = entry_at(&sites, i);
        const char *site = by_stack ? gather_site(gatherer, entry->stack)
                                    : gather_frame(gatherer, profile_site(profile, entry));
        if (!site && entry->type && types_tell) {
            site = gather_keep(gatherer, entry->type_name);
            g_hash_table_add(sites.types, (char *)site);
        } else if (!site && !types_tell && entry->location) {
            site = gather_name(gatherer, NAMELESS_SITE "%s", profile_site(profile, entry)->label);
        }
        sites.names[i] = site;
    }
    return g_memdup2(&sites, sizeof sites);
}

void sites_free(struct sites *sites)
{
    profile_free(sites->profile);
    g_free(sites->names);
    g_hash_table_unref(sites->types);
    g_free(sites);
}

static bool is_type(const struct sites *sites, const char *name)
{
    return name && g_hash_table_contains(sites->types, name);
}

struct top_culprits sites_rank(struct gatherer *gatherer, const struct sites *sites,
                               site_measure *measure, const void *context)
{
    g_autoptr(GHashTable) tally = tally_new();
    double total = 0;

    for (guint i = 0; i < sites->profile->entries->len; i++) {
        double bytes = measure(entry_at(sites, i), context);
        if (bytes > 0) {
            tally_add(tally, sites->names[i], bytes);
            total += bytes;
        }
    }
    struct top_culprits ranking = tally_rank(gatherer, tally, total);
    ranking.first_is_type = is_type(sites, ranking.first.name);
    ranking.second_is_type = is_type(sites, ranking.second.name);
    return ranking;
}

double sites_measure(const struct sites *sites, const char *site, site_measure *measure,
                     const void *context)
{
    double bytes = 0;

    for (guint i = 0; site && i < sites->profile->entries->len; i++) {
        if (g_strcmp0(sites->names[i], site) == 0)
            bytes += fmax(measure(entry_at(sites, i), context), 0);
    }
    return bytes;
}

const char *sites_chief_type(struct gatherer *gatherer, const struct sites *sites, const char *site)
{
    g_autoptr(GHashTable) types = tally_new();

    for (guint i = 0; site && i < sites->profile->entries->len; i++) {
        const struct profile_entry *entry = entry_at(sites, i);
        if (entry->type && g_strcmp0(sites->names[i], site) == 0)
            tally_add(types, entry->type_name, (double)entry->sum.bytes);
    }
    return tally_worst(gatherer, types).name;
}

static bool is_large(const struct profile_entry *entry, const double *least_bytes)
{
    return *least_bytes > 0 && (double)entry->sum.bytes / entry->sum.count >= *least_bytes;
}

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

double allocated_bytes(const struct profile_entry *entry, const void *context G_GNUC_UNUSED)
{
    return (double)entry->sum.bytes;
}

double temporary_bytes(const struct profile_entry *entry, const void *context G_GNUC_UNUSED)
{
    if (!entry->lifetimes || entry->lifetimes->ages->len < LEAST_DEATHS)
        return 0;
    /* Large objects die old without being promoted. */
    double survived =
        fmax(fmax(promoted_to(entry, GEN1), promoted_to(entry, GEN2)), died_in(entry, GEN2));
    return died_in(entry, GEN0) > 19 * survived ? (double)entry->sum.bytes : 0;
}

double tenured_bytes(const struct profile_entry *entry, const void *context)
{
    return is_large(entry, context) ? 0 : died_in(entry, GEN2);
}

double held_bytes(const struct profile_entry *entry, const void *context)
{
    return died_in(entry, GEN1) + tenured_bytes(entry, context);
}

/* Leaves out what has yet to meet a collection. */
double alive_bytes(const struct profile_entry *entry, const void *context)
{
    if (is_large(entry, context))
        return scaled_up(entry, entry->sum.followed_bytes) - died_in(entry, GEN2);
    return fmax(promoted_to(entry, GEN1) - died_in(entry, GEN1), promoted_to(entry, GEN2)) -
           died_in(entry, GEN2);
}

double alive_large_bytes(const struct profile_entry *entry, const void *context)
{
    return is_large(entry, context) ? alive_bytes(entry, context) : 0;
}
