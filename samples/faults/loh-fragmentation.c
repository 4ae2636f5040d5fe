/* Thumbnails that stay are made between images that go. Large objects do not move, so each
 * thumbnail is left with a hole beside it. The repair makes the thumbnails together. */
#include "lesson.h"

enum { IMAGES = 100, IMAGE_BYTES = 900000, THUMBNAIL_BYTES = 100000 };
static void *images[IMAGES], *thumbnails[IMAGES];

static NAMED void make_thumbnail(int image)
{
    thumbnails[image] = gcs_new_bytes(THUMBNAIL_BYTES);
    *(int *)thumbnails[image] = image;
}

int main(int argc, char **argv)
{
    bool fixed = is_fixed(argc, argv);
    start((gcs_config){ .background = GCS_OFF });
    gcs_add_root_range(images, IMAGES, "images");
    gcs_add_root_range(thumbnails, IMAGES, "thumbnails");

    for (int i = 0; fixed && i < IMAGES; i++)
        make_thumbnail(i);
    for (int i = 0; i < IMAGES; i++) {
        images[i] = gcs_new_bytes(IMAGE_BYTES);
        if (!fixed)
            make_thumbnail(i);
    }
    memset(images, 0, sizeof images);
    gcs_collect(2);
    serve(1000);
}
