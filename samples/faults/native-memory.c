/* A small object owns a large bitmap outside the heap. The object is collected, and the bitmap is
 * forgotten. The repair frees it. */
#include <sys/mman.h>

#include "lesson.h"

int main(int argc, char **argv)
{
    bool fixed = is_fixed(argc, argv);
    start((gcs_config){ 0 });
    const gcs_type *image_type = gcs_define_type("Image", sizeof(char *), NULL, 0);

    for (int i = 0; i < 100; i++) {
        char **bitmap = gcs_new(image_type);
        *bitmap = mmap(NULL, MB, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
        memset(*bitmap, i, MB);
        serve(8);
        usleep(10000);
        if (fixed)
            munmap(*bitmap, MB);
    }
}
