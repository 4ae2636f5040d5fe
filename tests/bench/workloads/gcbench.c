/* Trees built top-down and bottom-up beside a long-lived tree and a big array. */
#include "tests/bench/workloads/workload.h"

enum { STRETCH_DEPTH = 20, MIN_DEPTH = 4, MAX_DEPTH = 18, ARRAY_LENGTH = 2000000 };

struct node {
    struct node *left, *right;
    int32_t depth, serial;
};

static const gcs_type *node_type;
static struct node *long_lived;
static double *array;
static int32_t next_serial;

static struct node *new_node(int depth)
{
    struct node *node = gcs_new(node_type);
    node->depth = depth;
    node->serial = next_serial++;
    return node;
}

/* Parents first, so that older objects point at younger ones. */
static struct node *populate(struct node *node)
{
    if (node->depth > 0) {
        GCS_STORE(node->left, new_node(node->depth - 1));
        GCS_STORE(node->right, new_node(node->depth - 1));
        populate(node->left);
        populate(node->right);
    }
    return node;
}

/* Children first, so that younger objects point at older ones. */
static struct node *bottom_up(int depth)
{
    if (depth == 0)
        return new_node(0);
    struct node *left = bottom_up(depth - 1);
    struct node *right = bottom_up(depth - 1);
    struct node *node = new_node(depth);
    GCS_STORE(node->left, left);
    GCS_STORE(node->right, right);
    return node;
}

static uint64_t digest(const struct node *node)
{
    uint64_t own = (uint64_t)node->serial + node->depth;
    return node->left ? own + 3 * digest(node->left) + 5 * digest(node->right) : own;
}

static int tree_size(int depth)
{
    return (2 << depth) - 1;
}

int main(int argc, char **argv)
{
    static const gcs_field fields[] = { GCS_FIELD(struct node, left),
                                        GCS_FIELD(struct node, right) };
    int halvings = workload_start(argc, argv);
    int stretch_depth = STRETCH_DEPTH - halvings, max_depth = MAX_DEPTH - halvings;
    int array_length = ARRAY_LENGTH >> halvings;
    node_type = gcs_define_type("node", sizeof(struct node), fields, 2);
    gcs_add_root(&long_lived, "long_lived");
    gcs_add_root(&array, "array");

    uint64_t checksum = digest(bottom_up(stretch_depth));
    long_lived = populate(new_node(max_depth));
    array = gcs_new_bytes(array_length * sizeof *array);
    for (int i = 0; i < array_length; i++)
        array[i] = i * 0.5;

    for (int depth = MIN_DEPTH; depth <= max_depth; depth += 2) {
        int trees = 2 * tree_size(stretch_depth) / tree_size(depth);
        for (int i = 0; i < trees; i++)
            checksum = checksum * 31 + digest(populate(new_node(depth)));
        for (int i = 0; i < trees; i++)
            checksum = checksum * 31 + digest(bottom_up(depth));
    }
    checksum = checksum * 31 + digest(long_lived);
    for (int i = 0; i < array_length; i++)
        checksum += (uint64_t)array[i];
    return workload_finish("gcbench", checksum);
}
