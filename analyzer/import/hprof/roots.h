/* The roots of an HPROF dump. Those on a thread's stack hang from its Thread object. */
#pragma once

#include "analyzer/import/hprof/classes.h"

struct java_roots {
    struct java_classes *classes;
    GArray *threads, *locals; /* as their records have them */
    bool has_system_classes;
};

void java_roots_init(struct java_roots *roots, struct java_classes *classes);
void java_roots_clear(struct java_roots *roots);

/* Reads a root record, after its tag. False if the tag is not a root's. */
bool java_root_read(struct java_roots *roots, uint8_t tag, struct cursor *in);

/* Once all is read. */
void java_roots_finish(struct java_roots *roots);
