#include "tests/support/collector/model/anchors.h"

#include <stdlib.h>

static struct anchor {
    pthread_mutex_t lock;
    void **slot; /* a root, or else */
    gcs_handle *handle;
    gcs_handle_kind kind;
    struct shadow *target;
    uintptr_t address; /* of the target when it was set; inverted, or the verifier would object */
} anchors[ANCHORS];

static void *root_range[ROOT_RANGE_ANCHORS];
static void *forgotten_root;

static void *checked(void *memory)
{
    if (!memory)
        abort();
    return memory;
}

static void make_root(struct anchor *anchor)
{
    anchor->kind = GCS_HANDLE_STRONG;
    anchor->slot = checked(calloc(1, sizeof(void *)));
    if (gcs_add_root(anchor->slot, "anchor") != 0)
        abort();
}

void anchors_start(void)
{
    if (gcs_add_root_range(root_range, ROOT_RANGE_ANCHORS, "root_range") != 0)
        abort();
    for (size_t i = 0; i < ANCHORS; i++) {
        pthread_mutex_init(&anchors[i].lock, NULL);
        if (i < ROOT_RANGE_ANCHORS)
            anchors[i].slot = &root_range[i];
        else
            make_root(&anchors[i]);
    }
    if (model_options->planted == FAULT_MISSED_ROOT)
        anchors[ROOT_RANGE_ANCHORS - 1].slot = &forgotten_root;
}

static void point_at(struct anchor *anchor, struct pair target)
{
    anchor->target = target.shadow;
    anchor->address = ~(uintptr_t)target.object;
    if (anchor->slot)
        *anchor->slot = target.object;
    else
        gcs_handle_set(anchor->handle, target.object);
}

void anchor_set(size_t index, struct pair target)
{
    pthread_mutex_lock(&anchors[index].lock);
    point_at(&anchors[index], target);
    pthread_mutex_unlock(&anchors[index].lock);
}

static void replace(struct anchor *anchor, struct pair target)
{
    if (!anchor->slot)
        gcs_handle_free(anchor->handle);
    else if (gcs_remove_root(anchor->slot) != 0)
        abort();
    free(anchor->slot);
    anchor->slot = NULL;

    if (model_random(5) == 0) {
        make_root(anchor);
        point_at(anchor, target);
        return;
    }
    anchor->kind = (gcs_handle_kind)model_random(GCS_HANDLE_WEAK_LONG + 1);
    anchor->handle = checked(gcs_handle_new(target.object, anchor->kind));
    anchor->target = target.shadow;
    anchor->address = ~(uintptr_t)target.object;
}

void anchor_replace(size_t index, struct pair target)
{
    pthread_mutex_lock(&anchors[index].lock);
    (index < ROOT_RANGE_ANCHORS ? point_at : replace)(&anchors[index], target);
    pthread_mutex_unlock(&anchors[index].lock);
}

static bool is_weak(const struct anchor *anchor)
{
    return anchor->kind == GCS_HANDLE_WEAK || anchor->kind == GCS_HANDLE_WEAK_LONG;
}

static struct pair read_anchor(struct anchor *anchor)
{
    void *object = anchor->slot ? *anchor->slot : gcs_handle_get(anchor->handle);
    if (!anchor->target) {
        if (object)
            abort();
        return (struct pair){ 0 };
    }
    if (!object && is_weak(anchor)) {
        if (anchor->target->shape != SHAPE_PHOENIX || anchor->kind == GCS_HANDLE_WEAK_LONG)
            anchor->target->seen_dead = true;
        anchor->target = NULL;
        model_counts.weak_cleared++;
        return (struct pair){ 0 };
    }
    if (anchor->kind == GCS_HANDLE_PINNED)
        MODEL_CHECK(~(uintptr_t)object == anchor->address, anchor->target, "moved while pinned");
    return shadow_identify(object, anchor->target);
}

struct pair anchor_get(size_t index, bool weak_too)
{
    struct anchor *anchor = &anchors[index];
    pthread_mutex_lock(&anchor->lock);
    struct pair target = read_anchor(anchor);
    if (anchor->kind == GCS_HANDLE_WEAK_LONG || (is_weak(anchor) && !weak_too))
        target = (struct pair){ 0 };
    pthread_mutex_unlock(&anchor->lock);
    return target;
}

void anchors_check_weak(uint64_t visit)
{
    for (size_t i = 0; i < ANCHORS; i++) {
        const struct shadow *target = read_anchor(&anchors[i]).shadow;
        MODEL_CHECK(!target || target->visit == visit, target, "a weak handle outlived its target");
    }
}
