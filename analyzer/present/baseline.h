/* A run or a dump, compared with an earlier one. */
#pragma once

#include "analyzer/store/catalog.h"
#include "viewer/web/page.h"

/* Whether both have collections. If not, they can only be dumps of one program. */
bool baseline_is_run(const struct scope *baseline, const struct scope *scope);

/* Fills `figures` and `settings` if both have collections, and `growth`, by type, if both have a
 * heap. Fails if they have neither in common. */
bool baseline_compare(const struct scope *baseline, const struct scope *scope,
                      struct table *figures, struct table *settings, struct table *growth,
                      GError **error);

/* Adds those tables to the page, and for a run also its findings and its timeline. */
bool baseline_add_to_page(struct page *page, const struct scope *baseline,
                          const struct scope *scope, GError **error);
