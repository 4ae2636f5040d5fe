#include "analyzer/base/hash.h"
#include "analyzer/store/timeline/state.h"

/* With a `caller` of NO_CALLER, `id` is the address's location; otherwise it is a stack. */
struct interned_step {
    uint64_t address;
    uint32_t caller, id;
};

#define NO_CALLER UINT32_MAX

static guint hash_step(const void *key)
{
    const struct interned_step *step = key;
    return (guint)(hash_spread(step->address + step->caller * 0x632be5abull) >> 32);
}

static gboolean steps_equal(const void *first, const void *second)
{
    const struct interned_step *a = first, *b = second;
    return a->address == b->address && a->caller == b->caller;
}

void timeline_start_stacks(struct timeline *timeline)
{
    timeline->locations = g_array_new(false, false, sizeof(uint64_t));
    timeline->named_locations = g_array_new(false, true, sizeof(bool));
    timeline->stack_locations = g_array_new(false, false, sizeof(uint32_t));
    timeline->interned = g_hash_table_new_full(hash_step, steps_equal, g_free, NULL);
    timeline_add_stack(timeline, 0, timeline_add_location(timeline, 0));
}

void timeline_finish_stacks(struct timeline *timeline)
{
    for (uint32_t location = 1; location < timeline->locations->len; location++) {
        if (!g_array_index(timeline->named_locations, bool, location))
            timeline_add_frame(timeline, location, 0, &(struct frame){ 0 });
    }
}

uint32_t timeline_add_location(struct timeline *timeline, uint64_t address)
{
    g_array_append_val(timeline->locations, address);
    g_array_set_size(timeline->named_locations, timeline->locations->len);
    return timeline->locations->len - 1;
}

void timeline_add_frame(struct timeline *timeline, uint32_t location, unsigned depth,
                        const struct frame *frame)
{
    g_assert(location < timeline->locations->len);
    g_array_index(timeline->named_locations, bool, location) = true;
    timeline_add_row(
        timeline, &frame_row_table,
        &(struct frame_row){ .location = location,
                             .depth = depth,
                             .address = g_array_index(timeline->locations, uint64_t, location),
                             .frame = *frame });
}

uint32_t timeline_add_stack(struct timeline *timeline, uint32_t caller, uint32_t location)
{
    timeline_append(timeline, timeline->stacks, (uint64_t[STACK_COLUMNS]){ caller, location });
    g_array_append_val(timeline->stack_locations, location);
    return timeline->stack_locations->len - 1;
}

static struct interned_step *step_for(struct timeline *timeline, uint32_t caller, uint64_t address)
{
    struct interned_step key = { address, caller, 0 };
    struct interned_step *step = g_hash_table_lookup(timeline->interned, &key);
    if (!step)
        g_hash_table_add(timeline->interned, step = g_memdup2(&key, sizeof key));
    return step;
}

uint32_t timeline_intern_stack(struct timeline *timeline, const uint64_t *addresses, size_t count)
{
    uint32_t stack = 0;

    while (count-- > 0) {
        struct interned_step *step = step_for(timeline, stack, addresses[count]);
        if (!step->id) {
            struct interned_step *location = step_for(timeline, NO_CALLER, addresses[count]);
            if (!location->id)
                location->id = timeline_add_location(timeline, addresses[count]);
            step->id = timeline_add_stack(timeline, stack, location->id);
        }
        stack = step->id;
    }
    return stack;
}

const GArray *timeline_locations(const struct timeline *timeline)
{
    return timeline->locations;
}
