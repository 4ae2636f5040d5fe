/* Carries facts from the child that runs the runtime's reader to its parent.
 *
 * The same function sends a value in the child and receives it in the parent, so the two cannot
 * disagree. The library may have damaged the child's memory, so the parent checks what arrives. */
#pragma once

#include <stdio.h>

#include "analyzer/import/core/facts.h"

struct wire {
    FILE *stream;
    bool is_sending;
    bool is_broken; /* from then on, all that is received is zero or empty */
    /* These two own what has been received. */
    GStringChunk *texts;
    GPtrArray *lists;
};

void wire_bytes(struct wire *wire, void *bytes, size_t size);
void wire_text(struct wire *wire, const char **text); /* which may be NULL */
void wire_list(struct wire *wire, GArray **list, size_t item_bytes);
void wire_class(struct wire *wire, struct clr_class *class);
void wire_constants(struct wire *wire, GArray **constants);
void wire_process(struct wire *wire, struct clr_process *process);
