/* A writer that is killed in the middle of a commit leaves some pages old and some new. A patch
 * holds the pages that make such a file consistent again. Readers take those pages from the patch,
 * so that reading never has to write.
 *
 * Our recorder puts the new pages after the end of the file before it overwrites any, and cuts them
 * off afterwards. gcscope 0.2.0 and stock sqlite3 keep the old pages in FILE-journal instead. */
#pragma once

#include <sqlite3.h>

#include "analyzer/store/file/layout.h"

struct patch {
    int fd;              /* of the file that holds its pages */
    GHashTable *offsets; /* of each page in that file, by page number; NULL if there is no patch */
};

/* Writes a patch at `offset`, which is the end of the file. `pages` maps page numbers to contents.
 * The patch counts until page 1 is overwritten, so that page is to be overwritten last. */
bool patch_append(int fd, int64_t offset, GHashTable *pages, size_t page_bytes);

/* Looks for a patch of either kind. The caller holds LOCK_OF_PAGES. */
struct patch patch_find(int fd, const uint8_t *header, int64_t file_bytes, size_t page_bytes);
void patch_clear(struct patch *patch);

/* Reads a page from the patch if it is there, and otherwise from `fd`. Sets errno on failure. */
bool patch_read_page(const struct patch *patch, int fd, uint32_t number, void *page, size_t size);
