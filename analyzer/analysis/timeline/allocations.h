#pragma once

#include "analyzer/analysis/timeline/profile.h"

/* A profile's entries, with the errors of their estimates and their lifetimes. */
bool allocations_table(const struct period *period, enum profile_key key, struct table *out,
                       GError **error);
