/* Replaces the trees of a large live heap, among short-lived ones, until the collector has of its
 * own accord been through all of it. The figure is the longest pause of the whole run. */
#include "tests/bench/collector/probes/forest.h"

int main(int argc, char **argv)
{
    forest_start(argc, argv);
    /* Two, since the first may have begun before the heap was whole. */
    uint64_t goal = current_stats().collections[2] + 2;
    for (size_t step = 0; current_stats().collections[2] < goal; step++) {
        GCS_STORE(forest[step * 7919 % forest_size], build_tree(TREE_DEPTH));
        gcs_keep_alive(build_tree(TREE_DEPTH));
    }
    return 0;
}
