#pragma once

#include "analyzer/analysis/timeline/profile.h"

/* A profile's entries, with the errors of their estimates and their lifetimes. */
bool allocations_table(const struct period *period, enum profile_key key, struct table *out,
                       GError **error);

/* The same by site, as reports have it. */
bool allocations_sites_table(const struct period *period, struct table *out, GError **error);
