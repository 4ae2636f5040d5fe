/* Searches a trail, and the other paths to its objects, for the program's own names of the holder
 * and the weight. All the texts are new. */
#pragma once

#include "analyzer/analysis/causes/reference_names.h"

/* The name of the trail's reference at `position`, or NULL if it is not the program's, or not a
 * framework's. */
char *trail_own_name(struct walker *walker, const struct item_trail *trail, unsigned position);
char *trail_framework_name(struct walker *walker, const struct item_trail *trail,
                           unsigned position);

struct holder_name {
    char *text;        /* NULL if nothing at all is known */
    unsigned position; /* on the trail, of the object that it refers to; or HEAP_NONE */
    bool is_off_trail; /* it refers to that object by another way than the trail's */
    bool is_wrapped;   /* that way leads through objects of a library's */
    bool is_programs;  /* it is a field, variable or local of the program's own */
};

/* Goes up from the trail's entry to the nearest such name. If a framework's field keeps the items,
 * `frameworks_part` gets that, and it stands in for a name of the program's that is missing or far
 * away. If the runtime alone keeps them, this names the program's function or type among them. */
struct holder_name trail_holder_name(struct walker *walker, const struct item_trail *trail,
                                     char **frameworks_part);

/* The program's first and last names on the way down from the item, as "Order.lines -> Line.photo".
 * NULL if it has none. */
char *trail_weight_name(struct walker *walker, const struct item_trail *trail);

/* The trail's last reference with its type, as "parent: (string)". NULL if it ends at the item. */
char *trail_end_name(struct heap *heap, const struct item_trail *trail);

/* The program's nearest name for an object, on any path to it. Failing that, it is a framework's
 * field, a static of the library's, or NULL. */
char *object_holder_name(struct walker *walker, const struct item_trail *trail, uint32_t node);
