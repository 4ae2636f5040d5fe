/* The report as a page. Its size is bounded, whatever the size of the recording. */
#pragma once

#include "analyzer/store/heap/heap.h"
#include "viewer/web/page.h"

/* `heap` is the scope's snapshot, or NULL if it has none. With `links`, pictures lead into the
 * explorer. `baseline` is NULL, or an earlier run or dump to compare with. */
struct page *report_page(const struct scope *scope, const struct scope *baseline, struct heap *heap,
                         bool links, GError **error);

/* Whether the file has a snapshot, or the scope asks for one. */
bool report_has_heap(const struct scope *scope);

/* Opens the scope's snapshot for report_page; having none is no error. */
bool report_open_heap(const struct scope *scope, struct table *remarks, struct heap **heap,
                      GError **error);
