/* Gen0 was set for a large machine, and in a small container its garbage takes most of the memory.
 * The repair sizes it for where it runs. */
#include "lesson.h"

int main(int argc, char **argv)
{
    bool fixed = is_fixed(argc, argv);
    start((gcs_config){ .heap_limit = 96 * MB, .gen0_size = fixed ? 8 * MB : 72 * MB });
    serve(2500);
}
