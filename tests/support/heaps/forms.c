/* A heap with a reference in each form, whose targets each have a type of their own. It then stores
 * young objects into an old table of unions, for the cards to be blamed on. */
#include "tests/support/collector/value_forms.h"

#include <stdlib.h>

struct holder {
    uint64_t boxed[2];
    struct variant variant, number;
    char *interior;
    struct bag bag;
};

struct frame {
    struct holder *holder;
    uint64_t receiver;
};

static struct frame frames[4];
static int frame_count;
static struct variant items[1], *table;

static void *new_target(const char *name)
{
    return gcs_new(gcs_define_type(name, 24, NULL, 0));
}

static __attribute__((noinline)) void build(void)
{
    static const gcs_field fields[] = {
        GCS_VALUE(struct holder, boxed, &boxed_form),
        GCS_VALUE(struct holder, variant, &variant_form),
        GCS_VALUE(struct holder, number, &variant_form),
        GCS_INTERIOR(struct holder, interior),
        GCS_VALUE(struct holder, bag, &bag_form),
    };
    struct holder *holder = gcs_new(gcs_define_type("holder", sizeof *holder, fields, 5));
    struct variant item = variant_of(new_target("in_bag"));

    GCS_STORE_VALUE(holder->boxed[1], box(new_target("in_box")));
    GCS_STORE_VALUE(holder->variant, variant_of(new_target("in_union")));
    GCS_STORE_VALUE(holder->number, variant_integer(4096));
    GCS_STORE_VALUE(holder->interior, (char *)new_target("pointed_into") + 24);
    gcs_begin_change(&holder->bag);
    items[0] = item;
    holder->bag = (struct bag){ items, 1, ~(uintptr_t)0 };
    gcs_end_change();
    frames[1] = (struct frame){ holder, box(new_target("in_root")) };
    frames[2].receiver = box(new_target("above_top"));
    frame_count = 2;
}

int main(void)
{
    static const gcs_field fields[] = { GCS_FIELD(struct frame, holder),
                                        GCS_VALUE(struct frame, receiver, &boxed_form) };
    enum { SLOTS = 1 << 16 };

    if (gcs_init(NULL) != 0)
        return 1;
    define_value_types();
    gcs_add_root_list(frames, gcs_define_type("frame", sizeof(struct frame), fields, 2), 4,
                      &frame_count, sizeof frame_count, "frames");
    gcs_add_root(&table, "table");
    table = gcs_new_array(variant_type, SLOTS);
    build();
    for (size_t i = 0; i < 1000000; i++)
        GCS_STORE_VALUE(table[i * 4099 % SLOTS], variant_of(gcs_new_bytes(100)));
    return gcs_snapshot_with_values("forms.gcsnap") != 0;
}
