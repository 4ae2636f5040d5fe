#include "analyzer/import/nettrace/lifetimes.h"

#include "analyzer/base/order.h"
#include "analyzer/import/nettrace/generations.h"

struct followed_object {
    uint64_t address, new_address; /* the second is 0 until it is seen to survive */
    int64_t born_ns, bytes;
    int64_t born_after, placed_after; /* numbers of collections */
    uint32_t type, stack;
};

/* Large and pinned objects are kept with gen2, which they are collected with. */
struct clr_lifetimes {
    struct timeline *timeline;
    GArray *generations[GEN2 + 1];
    bool sorted[GEN2 + 1];
};

struct clr_lifetimes *clr_lifetimes_new(struct timeline *timeline)
{
    struct clr_lifetimes *lifetimes = g_new0(struct clr_lifetimes, 1);
    lifetimes->timeline = timeline;
    for (int generation = GEN0; generation <= GEN2; generation++)
        lifetimes->generations[generation] =
            g_array_new(false, false, sizeof(struct followed_object));
    timeline_declare(timeline, CAPABILITY_LIFETIMES);
    return lifetimes;
}

void clr_lifetimes_free(struct clr_lifetimes *lifetimes)
{
    for (int generation = GEN0; generation <= GEN2; generation++)
        g_array_unref(lifetimes->generations[generation]);
    g_free(lifetimes);
}

static void place(struct clr_lifetimes *lifetimes, unsigned generation,
                  const struct followed_object *object)
{
    g_array_append_vals(lifetimes->generations[generation], object, 1);
    lifetimes->sorted[generation] = false;
}

void clr_lifetimes_follow(struct clr_lifetimes *lifetimes, const struct allocation *allocation,
                          uint64_t address, int64_t collections)
{
    place(lifetimes, allocation->space == SPACE_SMALL ? GEN0 : GEN2,
          &(struct followed_object){ address, 0, allocation->time_ns, allocation->followed_bytes,
                                     collections, collections, allocation->type,
                                     allocation->stack });
}

/* A background collection leaves the young to the collections that run within it. */
static int youngest_collected(const struct clr_collection *gc)
{
    return gc->is_concurrent ? GEN2 : GEN0;
}

static int compare_addresses(const void *first, const void *second)
{
    const struct followed_object *a = first, *b = second;
    return COMPARE_ASCENDING(a->address, b->address);
}

static void note_survival(GArray *objects, uint64_t start, uint64_t bytes, uint64_t new_start)
{
    struct followed_object *all = (struct followed_object *)(void *)objects->data;
    size_t low = LOWER_BOUND(at, 0, objects->len, all[at].address < start);

    for (; low < objects->len && all[low].address - start < bytes; low++)
        all[low].new_address = all[low].address - start + new_start;
}

void clr_lifetimes_read_survivors(struct clr_lifetimes *lifetimes, const struct clr_collection *gc,
                                  struct clr_event *event)
{
    for (int generation = youngest_collected(gc); generation <= gc->told.generation; generation++) {
        GArray *objects = lifetimes->generations[generation];
        struct cursor in = event->rest;
        if (!lifetimes->sorted[generation])
            g_array_sort(objects, compare_addresses);
        lifetimes->sorted[generation] = true;

        for (uint64_t count = event->fields[1]; count > 0 && objects->len && !in.overrun; count--) {
            uint64_t start = clr_take_pointer(&in, event->pointer_bytes);
            uint64_t new_start = event->kind == CLR_MOVED_RANGES
                                     ? clr_take_pointer(&in, event->pointer_bytes)
                                     : start;
            note_survival(objects, start, cursor_le64(&in), new_start);
        }
    }
}

static void judge(struct clr_lifetimes *lifetimes, const struct clr_collection *gc,
                  const GArray *ranges, unsigned generation, struct followed_object object)
{
    struct fate fate = { .time_ns = gc->told.end_ns,
                         .born_ns = object.born_ns,
                         .type = object.type,
                         .stack = object.stack,
                         .followed_bytes = object.bytes,
                         .died = !object.new_address,
                         .generation = generation,
                         .collections = (uint64_t)(gc->told.number - object.born_after) };
    const struct generation_range *range = generation_range_at(ranges, object.new_address);

    if (!fate.died && range && range->generation > generation && generation < GEN2) {
        fate.generation = MIN(range->generation, GEN2);
        object.placed_after = gc->told.number;
    }
    if (fate.died || fate.generation != generation)
        timeline_add_fate(lifetimes->timeline, &fate);
    object.address = object.new_address;
    object.new_address = 0;
    if (!fate.died)
        place(lifetimes, fate.generation, &object);
}

void clr_lifetimes_judge(struct clr_lifetimes *lifetimes, const struct clr_collection *gc,
                         const GArray *ranges)
{
    /* Oldest first, so that what is promoted is not judged again. */
    for (int generation = (int)gc->told.generation; generation >= youngest_collected(gc);
         generation--) {
        g_autoptr(GArray) objects = lifetimes->generations[generation];
        lifetimes->generations[generation] =
            g_array_new(false, false, sizeof(struct followed_object));
        for (guint i = 0; i < objects->len; i++) {
            struct followed_object object = g_array_index(objects, struct followed_object, i);
            if (object.placed_after >= gc->told.number && gc->is_concurrent)
                object.new_address = object.address;
            judge(lifetimes, gc, ranges, (unsigned)generation, object);
        }
    }
}
