/* Which site is behind some sort of bytes, such as those that die old, and how much of them it has.
 * A site is named as by gather_site, so each caller of a library function counts apart. */
#pragma once

#include "analyzer/analysis/timeline/profile.h"
#include "analyzer/rules/gather/gather.h"

struct sites {
    struct profile *profile; /* several entries may belong to one site */
    /* The site of each entry. If no frame has a name, this is its type, or its address where a type
     * would say nothing. */
    const char **names;
    GHashTable *types; /* those of `names` that are types */
};

/* NULL on failure, which the gatherer keeps. */
struct sites *sites_load(struct gatherer *gatherer, const struct period *period);
void sites_free(struct sites *sites);

/* Gives an entry's bytes of one sort. */
typedef double site_measure(const struct profile_entry *entry, const void *context);

struct top_culprits sites_rank(struct gatherer *gatherer, const struct sites *sites,
                               site_measure *measure, const void *context);

/* One site's bytes of that sort. `site` may be NULL. */
double sites_measure(const struct sites *sites, const char *site, site_measure *measure,
                     const void *context);

/* The type with the most bytes at a site. `site` may be NULL. */
const char *sites_chief_type(struct gatherer *gatherer, const struct sites *sites,
                             const char *site);

/* Measures. The context of all but the first two is a double: the least size of a large object. */
site_measure allocated_bytes, temporary_bytes, tenured_bytes, held_bytes, alive_bytes,
    alive_large_bytes;

typedef struct sites Sites; /* for g_autoptr(Sites) */
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Sites, sites_free)
