/* The pass over a list that filters it, and gathers the keys by which it is sorted. */
#pragma once

#include "analyzer/present/explorer/lists.h"

struct list_scan {
    char *filter, *sort; /* each may be NULL */
    uint32_t next;       /* the first position that has not been looked at */
    uint32_t count;      /* of the rows that were kept */
    GArray *positions;   /* of those rows; NULL if they are all the rows */
    uint64_t *keys;      /* of those rows, if there is a `sort` */

    /* For a column that the source has no keys for. They become keys when the scan ends. */
    GArray *cells;
    GStringChunk *texts;
};

struct list_scan *scan_new(const struct row_source *source, const char *filter, const char *sort);
void scan_free(struct list_scan *scan);

/* Goes on until the list ends or `deadline`, a monotonic time, has passed. */
bool scan_advance(struct list_scan *scan, const struct row_source *source, int64_t deadline,
                  GError **error);
