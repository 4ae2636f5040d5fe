/* ladder FILE: writes a snapshot with long paths and a long list.
 *
 * The one Target hangs under 12 rungs, each of a type of its own. The root "near" reaches the top
 * of those through 10 more rungs, and "far" through 70. The root "boxes" is an array of 60,000
 * Box objects, of which the one at index i owns 16 * (1 + i * 7 % 100) bytes. */
#include <gcscope/gc.h>
#include <stdio.h>
#include <stdlib.h>

#define BOXES 60000

struct holder {
    void *held;
};

static void *near, *far, **boxes;

static const gcs_type *holder_type(const char *name, const char *field)
{
    return gcs_define_type(name, sizeof(struct holder), &(gcs_field){ .name = field }, 1);
}

static struct holder *hold(const gcs_type *type, void *held)
{
    struct holder *holder = gcs_new(type);
    GCS_STORE(holder->held, held);
    return holder;
}

static void *add_rungs(void *below, const char *prefix, int count)
{
    for (int i = 0; i < count; i++) {
        char name[32], field[32];
        snprintf(name, sizeof name, "%s%d", prefix, i);
        snprintf(field, sizeof field, "of_%s%d", prefix, i);
        below = hold(holder_type(name, field), below);
    }
    return below;
}

static __attribute__((noinline)) void build(void)
{
    void *shared = add_rungs(hold(holder_type("Target", "nothing"), NULL), "Shared", 12);
    near = add_rungs(shared, "Near", 10);
    far = add_rungs(shared, "Far", 70);

    const gcs_type *box = holder_type("Box", "content");
    boxes = gcs_new_refs(BOXES);
    for (size_t i = 0; i < BOXES; i++) {
        struct holder *full = hold(box, gcs_new_bytes(16 * (1 + i * 7 % 100)));
        GCS_STORE(boxes[i], full);
    }
}

int main(int argc, char **argv)
{
    if (argc != 2 || gcs_init(NULL) != 0)
        return EXIT_FAILURE;
    gcs_add_root(&near, "near");
    gcs_add_root(&far, "far");
    gcs_add_root(&boxes, "boxes");
    build();
    return gcs_snapshot(argv[1]) == 0 ? EXIT_SUCCESS : EXIT_FAILURE;
}
