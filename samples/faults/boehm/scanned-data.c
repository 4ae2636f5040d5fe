/* Pixels are taken from GC_MALLOC, so each collection searches them for pointers. The repair says
 * that they have none. */
#include "lesson.h"

enum { IMAGES = 40, IMAGE_BYTES = 200000 };

struct image {
    struct image *next;
    unsigned char *pixels;
};

struct image *album;
void *screen;

static NAMED void load_image(bool is_atomic)
{
    struct image *image = GC_NEW(struct image);

    image->pixels = is_atomic ? GC_MALLOC_ATOMIC(IMAGE_BYTES) : GC_MALLOC(IMAGE_BYTES);
    memset(image->pixels, 0x80, IMAGE_BYTES);
    image->next = album;
    album = image;
}

static NAMED void show_image(void)
{
    screen = memcpy(GC_MALLOC_ATOMIC(IMAGE_BYTES), album->pixels, IMAGE_BYTES);
}

int main(int argc, char **argv)
{
    GC_INIT();
    for (int i = 0; i < IMAGES; i++)
        load_image(is_fixed(argc, argv));
    for (int i = 0; i < 50 * IMAGES; i++)
        show_image();
}
