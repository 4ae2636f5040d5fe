/* costs gc, costs malloc: prints the nanoseconds that one allocation takes, ten calls deep.
 * costs heap: fills 1 GB with a tree, and collects it once. */
#include <gc/gc.h>
#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <time.h>

enum { CALLS = 2000000, DEPTH = 10, TREE_DEPTH = 23 };

struct node {
    struct node *left, *right;
    char padding[104];
};

struct node *tree;
static void *volatile latest;

__attribute__((noinline)) static void allocate_below(int depth, bool from_boehm)
{
    if (depth > 0)
        allocate_below(depth - 1, from_boehm);
    else if (from_boehm)
        latest = GC_MALLOC(48);
    else
        free(latest = malloc(48));
    __asm__ volatile("");
}

static double now_ns(void)
{
    struct timespec now;
    clock_gettime(CLOCK_MONOTONIC, &now);
    return (double)now.tv_sec * 1e9 + (double)now.tv_nsec;
}

static struct node *grow(int depth)
{
    struct node *node = GC_NEW(struct node);

    if (depth > 1) {
        node->left = grow(depth - 1);
        node->right = grow(depth - 1);
    }
    return node;
}

int main(int count, char **arguments)
{
    if (count != 2)
        return 2;
    GC_INIT();
    if (strcmp(arguments[1], "heap") == 0) {
        GC_disable();
        tree = grow(TREE_DEPTH);
        GC_enable();
        GC_gcollect();
        return 0;
    }
    bool from_boehm = strcmp(arguments[1], "gc") == 0;
    double start_ns = now_ns();
    for (int i = 0; i < CALLS; i++)
        allocate_below(DEPTH + i % 4, from_boehm);
    printf("ns=%.1f\n", (now_ns() - start_ns) / CALLS);
    return 0;
}
