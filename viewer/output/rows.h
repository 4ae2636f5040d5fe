/* What JSON and CSV share: writing many rows quickly. */
#pragma once

#include "table/table.h"

struct row_syntax {
    const char *const *before; /* what stands before each cell, and then before a tree's depth */
    const char *after;         /* what ends a row */
    const char *null;
    const char *id_quote; /* stands on both sides of an id that is a number */
    void (*append_text)(GString *out, const char *text);
};

void rows_append(GString *out, const struct table *table, const struct row_syntax *syntax);
