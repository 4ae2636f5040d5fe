/* A report outlives the command line that made it, so it has to say what it leaves out. */
#pragma once

#include "analyzer/analysis/timeline/period.h"
#include "analyzer/store/heap/heap.h"

/* Sentences on which stretch of time and which snapshot a report is about, to be freed. NULL if
 * nothing was picked and nothing dropped. `period` and `heap` may each be NULL. */
char *describe_coverage(const struct scope *scope, const struct period *period,
                        const struct heap *heap);
