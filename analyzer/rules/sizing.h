/* The sizes that a remedy may name, as {old_megabytes} and {young_megabytes}. */
#pragma once

#include <glib.h>

#include "analyzer/rules/evidence.h"

struct advised_sizes {
    double old_megabytes;   /* a limit that leaves the live objects room */
    double young_megabytes; /* a size at which young collections take little of the time */
};

struct advised_sizes sizing_advise(const struct evidence *evidence);

/* Puts the figures in place of their names. */
void sizing_fill_in(GString *text, struct advised_sizes sizes);
