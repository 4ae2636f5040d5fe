/* The parts of the report. Each adds nothing if it has no data. */
#pragma once

#include "analyzer/analysis/timeline/period.h"
#include "analyzer/store/heap/heap.h"
#include "viewer/web/page.h"

bool section_add_heap(struct page *page, struct heap *heap, bool links, GError **error);
bool section_add_segment_map(struct page *page, struct heap *heap, GError **error);

bool section_add_timeline(struct page *page, const struct period *period, GError **error);
bool section_add_flame_graph(struct page *page, const struct period *period, GError **error);
