/* Small thumbnails that stay are made between frames that do not. The gaps that the frames leave
 * are too small for the larger posters that follow. The repair makes the thumbnails first. */
#include "lesson.h"

enum { FRAMES = 200, FRAME_BYTES = 250000, THUMBNAIL_BYTES = 60000, POSTERS = 40 };

void *frames[FRAMES], *thumbnails[FRAMES], *posters[POSTERS];

static NAMED void make_poster(int number)
{
    posters[number] = GC_MALLOC_ATOMIC(4 * (size_t)FRAME_BYTES);
}

int main(int argc, char **argv)
{
    bool fixed = is_fixed(argc, argv);

    GC_INIT();
    GC_set_warn_proc(GC_ignore_warn_proc);
    GC_expand_hp((size_t)FRAMES * (FRAME_BYTES + THUMBNAIL_BYTES));
    for (int i = 0; fixed && i < FRAMES; i++)
        thumbnails[i] = GC_MALLOC_ATOMIC(THUMBNAIL_BYTES);
    for (int i = 0; i < FRAMES; i++) {
        frames[i] = GC_MALLOC_ATOMIC(FRAME_BYTES);
        if (!fixed)
            thumbnails[i] = GC_MALLOC_ATOMIC(THUMBNAIL_BYTES);
    }
    for (int i = 0; i < FRAMES; i++)
        GC_FREE(frames[i]);
    memset(frames, 0, sizeof frames);
    for (int i = 0; i < POSTERS; i++)
        make_poster(i);
}
