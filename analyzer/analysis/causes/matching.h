/* Tries a runtime's patterns on one trail. */
#pragma once

#include "analyzer/analysis/causes/walks.h"

/* What one trail shows. Any of the texts may be NULL. */
struct trail_reading {
    char *holder, *weight;
    char *frameworks_part; /* the field that keeps the items, if that is a framework's */
    /* Where the steps start, and whether by another way than the trail's; see struct holder_name.
     */
    unsigned holder_position;
    bool is_off_trail, is_wrapped;
    bool steps_show_holder, holder_is_programs;
    bool weight_is_programs;            /* it is a name that the program can let go of */
    const struct leak_pattern *pattern; /* the first that fits, or NULL */
    unsigned anchor;                    /* its position on the trail */
    char *cause, *fix;
};

struct trail_reading trail_read(struct walker *walker, const struct item_trail *trail);
void trail_reading_clear(struct trail_reading *reading);
