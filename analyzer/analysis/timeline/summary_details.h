/* The summary's figures that come from other tables than those of collections and pauses. */
#pragma once

#include "analyzer/analysis/timeline/figures.h"
#include "analyzer/analysis/timeline/period.h"

bool summary_put_details(struct figures *figures, const struct period *period, GError **error);
