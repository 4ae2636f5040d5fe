/* The two ends of a pipe point to each other, and each has a finalizer. Boehm runs a finalizer
 * before those of the objects that it leads to, so neither can go first. The repair gives up the
 * order. */
#include "lesson.h"

struct pipe_end {
    struct pipe_end *peer;
    char buffer[1000];
};

static void close_end(void *end, void *data)
{
    (void)end, (void)data;
}

static NAMED struct pipe_end *open_end(bool in_any_order)
{
    struct pipe_end *end = GC_NEW(struct pipe_end);

    if (in_any_order)
        GC_REGISTER_FINALIZER_NO_ORDER(end, close_end, NULL, NULL, NULL);
    else
        GC_REGISTER_FINALIZER(end, close_end, NULL, NULL, NULL);
    return end;
}

int main(int argc, char **argv)
{
    GC_INIT();
    GC_set_warn_proc(GC_ignore_warn_proc);
    for (int i = 0; i < 500; i++) {
        struct pipe_end *reading = open_end(is_fixed(argc, argv));
        reading->peer = open_end(is_fixed(argc, argv));
        reading->peer->peer = reading;
    }
}
