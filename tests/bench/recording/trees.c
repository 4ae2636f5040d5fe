/* trees MILLIONS: builds and drops binary trees, on libgcscope or on malloc, and prints the
 * nanoseconds that a node took. Every node of a tree has a stack of its own. */
#include <stdio.h>
#include <stdlib.h>

#include "libgc/events/ring.h"

struct node {
    struct node *left, *right;
};

#ifdef ON_MALLOC
#define START()
#define NEW_NODE() calloc(1, sizeof(struct node))
#define STORE(field, value) ((field) = (value))
#define DROP(node) free(node)
#else
#include <gcscope/gc.h>
static const gcs_type *node_type;
static const gcs_field fields[] = { GCS_FIELD(struct node, left), GCS_FIELD(struct node, right) };
#define START() \
    (gcs_init(NULL), node_type = gcs_define_type("node", sizeof(struct node), fields, 2))
#define NEW_NODE() gcs_new(node_type)
#define STORE GCS_STORE
#define DROP(node)
#endif

static struct node *build(int depth)
{
    struct node *node = NEW_NODE();
    if (depth > 0) {
        STORE(node->left, build(depth - 1));
        STORE(node->right, build(depth - 1));
    }
    return node;
}

static long count_and_drop(struct node *node)
{
    long count = node->left ? 1 + count_and_drop(node->left) + count_and_drop(node->right) : 1;
    DROP(node);
    return count;
}

int main(int argc, char **argv)
{
    long wanted = argc > 1 ? atol(argv[1]) * 1000000 : 0, made = 0;

    START();
    uint64_t start_ns = ring_monotonic_ns();
    while (made < wanted) {
        for (int depth = 4; depth <= 16; depth += 4) {
            for (int trees = 1 << (16 - depth); trees > 0; trees--)
                made += count_and_drop(build(depth));
        }
    }
    printf("ns_each=%.1f\nnodes=%ld\n", (double)(ring_monotonic_ns() - start_ns) / (double)made,
           made);
    return 0;
}
