/* The parts of a .gcdump, which PerfView and dotnet-gcdump write with FastSerialization. */
#pragma once

#include "analyzer/import/cursor.h"

struct gcdump_type {
    char *name, *module;
    int32_t default_bytes;
    float weight; /* objects that each stands for; 0 if the dump is not sampled */
};

struct gcdump_segment {
    uint64_t start, end;
    uint64_t generation_ends[5]; /* gen0, gen1, gen2, large, pinned */
};

struct gcdump {
    uint32_t root;
    GArray *types; /* of struct gcdump_type */
    uint32_t node_count;
    const uint8_t *node_offsets; /* into the blob */
    struct cursor blob;
    const uint8_t *addresses; /* NULL if the file ends before them */
    GArray *segments;         /* of struct gcdump_segment, in order of address */
    bool sampled;
    char *process_name;
    int32_t pid;
    const char *missing; /* what a file that is cut short lacks, or NULL */
};

bool gcdump_recognise(const uint8_t *head, size_t size);

/* Clear the result also after a failure. */
bool gcdump_read(struct gcdump *dump, struct cursor *in, GError **error);
void gcdump_clear(struct gcdump *dump);

struct gcdump_node {
    uint32_t type;
    uint32_t bytes;
    uint32_t child_count;
    struct cursor children;
};

/* False if the node lies outside the blob, or is malformed. */
bool gcdump_node(const struct gcdump *dump, uint32_t index, struct gcdump_node *node);

/* The next child of node `index`. It may lie outside the dump. */
uint32_t gcdump_next_child(struct gcdump_node *node, uint32_t index);

uint64_t gcdump_address(const struct gcdump *dump, uint32_t index);
