/* Who allocated in a period, and what became of it. */
#pragma once

#include "analyzer/analysis/timeline/period.h"
#include "analyzer/model/timeline/estimate.h"
#include "analyzer/store/timeline/stacks.h"

/* Types with one name count as one, as do sites and stacks whose frames read the same. */
enum profile_key {
    PROFILE_BY_TYPE,
    PROFILE_BY_SITE,
    PROFILE_BY_CALLER, /* as by site, but a library's site gives way to its nearest other caller */
    PROFILE_BY_STACK,
    PROFILE_BY_STACK_AND_TYPE, /* as a flame graph needs it */
};

/* Estimated bytes, out of the estimate's followed_bytes. The large and pinned heaps count as
 * generation 2. */
struct lifetimes {
    int64_t died_bytes[3];     /* in each generation */
    int64_t promoted_bytes[3]; /* into each */
    GArray *ages;              /* of int64_t: the nanoseconds that each dead sample lived, sorted */
};

struct profile_entry {
    const char *type_name; /* of a site or a stack: the type with the most bytes there */
    uint32_t type;         /* one of the ids with that name */
    uint32_t type_count;
    uint32_t location,
        stack; /* one of those with that site or stack; 0 if it is no part of the key */
    struct estimate sum;
    struct lifetimes *lifetimes; /* NULL if no fate is known */
};

struct profile {
    GArray *entries; /* of struct profile_entry, most bytes first */
    struct estimate total;
    const struct stacks *stacks;
    GHashTable *type_names;
};

/* The period needs CAPABILITY_ALLOCATIONS. */
struct profile *profile_load(const struct period *period, enum profile_key key, GError **error);
void profile_free(struct profile *profile);

/* Narrows the period to the time from its first sample to its last. */
bool profile_narrow_to_samples(struct period *period, GError **error);

/* Whether the frame is the runtime's or a library's, or has no name. */
bool profile_is_library(const struct runtime_description *runtime, const struct named_frame *site);

static inline const struct named_frame *profile_site(const struct profile *profile,
                                                     const struct profile_entry *entry)
{
    return stacks_frames(profile->stacks, entry->location, &(size_t){ 0 });
}

typedef struct profile Profile; /* for g_autoptr(Profile) */
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Profile, profile_free)
