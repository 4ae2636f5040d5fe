/* A wide heap of a chosen size, for the probes: one array of many small binary trees. */
#pragma once

#include <gcscope/gc.h>
#include <stdio.h>
#include <stdlib.h>

enum { TREE_DEPTH = 9, TREE_NODES = (2 << TREE_DEPTH) - 1 };

struct node {
    struct node *left, *right;
    uint64_t payload[4];
};

static const gcs_type *node_type;
static void **forest;
static size_t forest_size;

static inline struct node *build_tree(int depth)
{
    struct node *node = gcs_new(node_type);
    if (!node) {
        fputs("out of memory\n", stderr);
        exit(1);
    }
    if (depth > 0) {
        GCS_STORE(node->left, build_tree(depth - 1));
        GCS_STORE(node->right, build_tree(depth - 1));
    }
    return node;
}

/* Starts the collector and plants as many megabytes, not counting headers, as the argument says. */
static inline void forest_start(int argc, char **argv)
{
    static const gcs_field fields[] = { GCS_FIELD(struct node, left),
                                        GCS_FIELD(struct node, right) };
    size_t megabytes = argc == 2 ? strtoul(argv[1], NULL, 10) : 0;
    if (megabytes == 0) {
        fprintf(stderr, "usage: %s MEGABYTES\n", argv[0]);
        exit(2);
    }
    if (gcs_init(NULL) != 0)
        exit(1);
    node_type = gcs_define_type("node", sizeof(struct node), fields, 2);
    gcs_add_root(&forest, "forest");
    forest_size = (megabytes << 20) / (TREE_NODES * sizeof(struct node));
    forest = gcs_new_refs(forest_size);
    for (size_t i = 0; i < forest_size; i++)
        GCS_STORE(forest[i], build_tree(TREE_DEPTH));
}

static inline gcs_stats current_stats(void)
{
    gcs_stats stats;
    gcs_get_stats(&stats, sizeof stats);
    return stats;
}
