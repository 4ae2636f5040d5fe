/* Binary trees: many short-lived trees beside one long-lived tree. */
#include "tests/bench/workloads/workload.h"

enum { MIN_DEPTH = 4, MAX_DEPTH = 19 };

struct node {
    struct node *left, *right;
};

static const gcs_type *node_type;
static struct node *long_lived;

static struct node *build(int depth)
{
    struct node *node = gcs_new(node_type);
    if (depth > 0) {
        GCS_STORE(node->left, build(depth - 1));
        GCS_STORE(node->right, build(depth - 1));
    }
    return node;
}

static uint64_t count(const struct node *node)
{
    return node->left ? 1 + count(node->left) + count(node->right) : 1;
}

int main(int argc, char **argv)
{
    static const gcs_field fields[] = { GCS_FIELD(struct node, left),
                                        GCS_FIELD(struct node, right) };
    int max_depth = MAX_DEPTH - workload_start(argc, argv);
    node_type = gcs_define_type("node", sizeof(struct node), fields, 2);
    gcs_add_root(&long_lived, "long_lived");

    uint64_t checksum = count(build(max_depth + 1));
    long_lived = build(max_depth);
    for (int depth = MIN_DEPTH; depth <= max_depth; depth += 3) {
        int trees = 1 << (max_depth - depth + MIN_DEPTH);
        for (int i = 0; i < trees; i++)
            checksum = checksum * 31 + count(build(depth));
    }
    checksum = checksum * 31 + count(long_lived);
    return workload_finish("trees", checksum);
}
