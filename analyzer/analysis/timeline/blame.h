/* What the collections of a period spent their time on, and who made them. Worst first. */
#pragma once

#include "analyzer/analysis/timeline/period.h"

bool blame_reasons_table(const struct period *period, struct table *out, GError **error);

/* Time by phase, and so by kind of root. The profiler's own time is the phase "profile". */
bool blame_phases_table(const struct period *period, struct table *out, GError **error);

/* The fields of old objects that point to young ones, which every young collection must visit. */
bool blame_fields_table(const struct period *period, struct table *out, GError **error);

/* Where pins were made, by the bytes that they strand. */
bool blame_pins_table(const struct period *period, struct table *out, GError **error);

/* The threads that were last to stop. */
bool blame_threads_table(const struct period *period, struct table *out, GError **error);

/* Who asked for collections. */
bool blame_callers_table(const struct period *period, struct table *out, GError **error);

/* Finalizers run against suppressed, by type, over the whole recording. */
bool blame_finalizers_table(const struct period *period, struct table *out, GError **error);
