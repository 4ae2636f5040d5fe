/* The report: named texts, tables and pictures, and the script that lays them out. The explorer's
 * answers are pages too, sent as JSON alone. assets/report.js knows which names it can draw. */
#pragma once

#include "table/table.h"
#include "viewer/graph/picture.h"

struct page *page_new(void);
void page_free(struct page *page);

void page_add_text(struct page *page, const char *name, const char *text);

/* A table without rows is left out. Its warnings go to page_remarks either way. */
void page_add_table(struct page *page, const char *name, const struct table *table);

bool page_add_picture(struct page *page, const char *name, const struct picture *picture,
                      GError **error);

/* Copies what another page holds. */
void page_add_all(struct page *page, const struct page *part);

/* Copies it as a whole, under a name, so that its members may be named like this page's. */
void page_add_page(struct page *page, const char *name, const struct page *inner);

/* Holds the warnings that head the page. */
struct table *page_remarks(struct page *page);

GBytes *page_json(const struct page *page);

/* One file that loads nothing. A `served` page may ask its own server for more. */
GBytes *page_html(const struct page *page, bool served);

/* The explorer, which starts from this data and asks its server for the rest. */
GBytes *page_explorer_html(const struct page *page);

typedef struct page Page; /* for g_autoptr(Page) */
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Page, page_free)
