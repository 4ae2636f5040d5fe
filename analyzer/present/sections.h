/* The parts of the report. Each adds nothing if it has no data. */
#pragma once

#include "analyzer/analysis/timeline/history.h"
#include "analyzer/store/heap/heap.h"
#include "viewer/web/page.h"

/* `earlier` is NULL, or an older dump to measure growth from. */
bool section_add_findings(struct page *page, const struct scope *scope, const struct scope *earlier,
                          GError **error);

bool section_add_heap(struct page *page, struct heap *heap, bool links, GError **error);
bool section_add_segment_map(struct page *page, struct heap *heap, GError **error);

/* The chief paths from the roots to the types that head `types`, a table of heap_types_table. */
bool section_add_type_paths(struct page *page, struct heap *heap, const struct table *types,
                            GError **error);

/* The timeline includes its lanes and the distribution of its pauses. */
bool section_add_timeline(struct page *page, const struct period *period, GError **error);
bool section_add_lanes(struct page *page, const struct period *period,
                       const struct history *history, GError **error);
void section_add_distribution(struct page *page, const struct history *history);

bool section_add_flame_graph(struct page *page, const struct period *period, GError **error);

/* A table that takes any number of rows. */
struct table *section_new_table(const struct column *columns, size_t count);

/* The name of the page's colour for a group of pauses, or NULL if it has none of its own. */
const char *section_role_of_group(enum pause_group group);
