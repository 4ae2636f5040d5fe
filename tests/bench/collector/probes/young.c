/* Prints the length of young pauses beside old data that the program never touches. */
#include "tests/bench/collector/probes/forest.h"

enum { WARM_UP = 50, COLLECTIONS = 200, RECENT_TREES = 4 };

static void *recent[RECENT_TREES];

static void allocate_through(uint64_t collections)
{
    uint64_t goal = current_stats().collections[0] + collections;
    while (current_stats().collections[0] < goal)
        for (int i = 0; i < RECENT_TREES; i++)
            recent[i] = build_tree(TREE_DEPTH - 2);
}

int main(int argc, char **argv)
{
    forest_start(argc, argv);
    gcs_add_root_range(recent, RECENT_TREES, "recent");
    gcs_collect(2);
    gcs_collect(2);
    allocate_through(WARM_UP);

    uint64_t before_ns = current_stats().pause_total_ns;
    allocate_through(COLLECTIONS);
    fprintf(stderr, "young_pause_ms=%.4f\n",
            (current_stats().pause_total_ns - before_ns) / 1e6 / COLLECTIONS);
    return 0;
}
