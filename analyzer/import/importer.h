/* What a file format provides. The build finds each folder analyzer/import/NAME, in which some
 * file defines `const struct importer importer_NAME`. */
#pragma once

#include "analyzer/import/input.h"
#include "analyzer/store/catalog.h"

struct import {
    struct store *store;
    const struct input *input;
    /* The process that the data belongs to; it exists already. The importer says what it learns
     * with catalog_put_process, catalog_add_capability and catalog_warn. */
    int64_t process;
    bool keep_values; /* the user asked for objects' contents; such an import is never cached */
    /* The importer sets this if the result could be better once another file is found. It is then
     * not kept in the cache. */
    bool is_provisional;
    bool may_keep_only_packs;                 /* for a log: see timeline_keep_only_packs */
    const struct snapshot_occasion *occasion; /* NULL unless a recorder has had the dump made */
};

struct importer {
    const char *description; /* for the list of known formats: "Java heap dump (.hprof)" */
    /* Sees the first INPUT_HEAD_BYTES, or all of a shorter file. */
    bool (*recognise)(const uint8_t *head, size_t size);
    /* Input that is cut short succeeds, with a warning that it is incomplete, if any of it can be
     * used. The file's name is put before an error's message by the caller. */
    bool (*run)(struct import *import, GError **error);
};
