/* Paths and their steps in words. The texts are new, unless they are const. */
#pragma once

#include "analyzer/analysis/heap/folding.h"

/* A label for people: "next", "[]", "static cache" or "weak referent". NULL if nothing is known. */
char *heap_label_text(const struct heap *heap, uint32_t number);

/* A sentence about a link that is not strong, or NULL. */
const char *heap_label_caveat(const struct heap *heap, const struct heap_label *label);

/* The same for the weakest link of a path. */
const char *heap_path_caveat(const struct heap *heap, const struct heap_path *path);

/* Adds to `way`, which is a step's name or its `via`, what else there is to say about how the step
 * is reached: the thread that it is, and the length of its lead. May return NULL. */
char *shown_step_way(const struct shown_step *step, const char *way);

/* As "app.js:12:5 and others", or NULL. */
char *shown_step_place(const struct shown_step *step);

/* A folded path, for a COLUMN_STEPS. NULL if it has no steps. */
char *heap_held_by_lines(struct heap *heap, const struct heap_path *path);
char *shown_held_by_lines(const struct heap *heap, const struct shown_path *shown);

/* The same for the way down to some objects' bytes. The last line gives the size of one object. */
char *shown_weight_lines(const struct heap *heap, const struct shown_path *shown);

/* For scripts, unfolded and on one line: "static cache: Cache -> table: Entry[] -> []: Entry". */
char *heap_path_text(const struct heap *heap, const struct heap_path *path);

#define COLUMN_HELD_BY_STEPS                                                \
    {                                                                       \
        .name = "held_by_steps", .kind = COLUMN_STEPS, .heading = "Held by" \
    }
#define COLUMN_WEIGHT_IN_STEPS                                                  \
    {                                                                           \
        .name = "weight_in_steps", .kind = COLUMN_STEPS, .heading = "Weight in" \
    }
