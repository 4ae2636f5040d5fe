/* A gzipped pprof profile. An allocation's type is the sample's label "type". */
#pragma once

#include <stdio.h>

#include "analyzer/present/call_tree.h"

struct pprof_heading {
    const char *objects_name, *bytes_name; /* as "alloc_objects" and "alloc_space" */
    int64_t unix_ns, duration_ns;          /* 0 if unknown */
};

/* Objects are left out unless their number is known everywhere. */
void export_pprof(const struct call_tree *tree, const struct pprof_heading *heading, FILE *stream);
