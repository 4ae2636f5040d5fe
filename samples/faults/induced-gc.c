/* A collection is forced after each batch, "to keep memory low". The repair leaves it to the
 * collector. */
#include "lesson.h"

static NAMED void finish_batch(bool tidy_up)
{
    if (tidy_up)
        gcs_collect(2);
    fflush(stdout);
}

int main(int argc, char **argv)
{
    bool fixed = is_fixed(argc, argv);
    start((gcs_config){ 0 });
    load_data();

    for (int batch = 0; batch < 8; batch++) {
        serve(150);
        finish_batch(!fixed);
    }
}
