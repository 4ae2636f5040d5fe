/* A collection's layout with its paths parsed, ready to be followed. */
#pragma once

#include "analyzer/values/path.h"

#define PLAN_MAX_PATHS 4

/* As struct collection_step. A path that the layout leaves out is NULL, but `from` never is. */
struct planned_step {
    enum collection_step_kind kind;
    bool in_pairs;
    const struct value_path *from, *start, *end, *count, *keys, *next, *left, *right;
    const struct value_path *paths[PLAN_MAX_PATHS + 1];
};

struct collection_plan {
    const struct collection_layout *layout;
    const struct value_type *declaring; /* the type, or the base of it, that the layout names */
    struct planned_step steps[COLLECTION_STEPS + 1];
    const struct value_path *size, *key, *value, *in_use, *needs[PLAN_MAX_PATHS + 1];
    struct value empty_mark, null_mark; /* VALUE_ABSENT if there is none */
};

/* The first of a located value's layouts whose own fields it has, or NULL. */
const struct collection_plan *plan_for(struct values *values, const struct value *value);
