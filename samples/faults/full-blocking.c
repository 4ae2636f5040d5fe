/* Each request declares the size of the file that an object stands for, though only one page of it
 * is in memory, so the collector keeps trying to free it. The repair declares what is really held.
 */
#include "lesson.h"

int main(int argc, char **argv)
{
    bool fixed = is_fixed(argc, argv);
    size_t file_bytes = 1024 * MB, page_bytes = 4 * KB;
    start((gcs_config){ .background = GCS_OFF });
    load_data();

    for (int file = 0; file < 100; file++) {
        gcs_add_memory_pressure(fixed ? page_bytes : file_bytes);
        serve(8);
        gcs_remove_memory_pressure(fixed ? page_bytes : file_bytes);
    }
}
