/* Small dumps written by hand, for the variants of each format that no fixture has. Each holds an
 * Owner, kept by a root, which alone keeps an array of DUMP_ITEMS objects of type Item. */
#pragma once

#include <glib.h>
#include <stdbool.h>

#define DUMP_ITEMS 20

struct hprof_variant {
    char version; /* '1' to '3' */
    unsigned id_bytes;
    bool classes_last;
    bool unknown_record;
    bool overlong_array;
    bool with_stack_chunk;       /* of 100 words, held by a root */
    unsigned agent_header_bytes; /* if set, it is the old agent's dump of a JVM with such headers */
    bool with_extras; /* a thread with a frame, a string, a weak reference and a static */
};

GByteArray *write_hprof(struct hprof_variant variant);

/* `item_weight` above 1 makes it a sampled dump. `filler_nodes` are empty. */
GByteArray *write_gcdump(float item_weight, unsigned filler_nodes);
GByteArray *write_gcdump_with_segments(void);

/* Each item refers to the items, so many times in all. */
GByteArray *write_linked_gcdump(unsigned item_links);

/* With columns and types in another order than Node's, and `space` after each separator. */
GByteArray *write_heapsnapshot(const char *space);

GByteArray *write_gcsnap(void);
/* The same heap in version 2, with a section of an unknown kind. */
GByteArray *write_sealed_gcsnap(void);

/* These hold something else: a little of every kind of record, node and edge. */
GByteArray *write_varied_heapsnapshot(void);
GByteArray *write_varied_gcsnap(void);
