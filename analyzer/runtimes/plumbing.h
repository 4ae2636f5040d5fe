/* The parts of a path that are the runtime's business, and which a reader is therefore spared.
 * Each list is of patterns, as names_match takes them. Types go by their titles. */
#pragma once

/* Objects that only carry others, as a map's table and nodes do. A step is such an object if it
 * matches all the lists that the rule has. */
struct plumbing_rule {
    const char *const *types;
    const char *const *fields; /* by which it is reached */
    const char *const *owners; /* the type of the step just before it */
    const char *const *within; /* the type of the nearest step before it that is not plumbing */

    /* How to word the way to what it carries, if that reference's own name would mislead. */
    const char *via;    /* stands in place of the name */
    const char *prefix; /* goes before the name of a variable */
};

struct runtime_plumbing {
    const struct plumbing_rule *rules; /* ends with one that has no types */

    /* A path's lead is its first steps, as far as they go through the runtime's own code. The
     * library's classes always count as such code. */
    const char *const *entrances;   /* types that stand between a root and everything else */
    const char *const *own_scripts; /* the files in which the runtime's functions are defined */
    const char *const *own_objects; /* types with which the runtime keeps its books */
    /* Types that a lead may pass through, although they are not known to be the library's. */
    const char *const *passable;
    /* The library's types that a lead never passes, because they tell what went wrong. */
    const char *const *telling;
};

// clang-format off
#define PLUMBING_RULES(...) ((const struct plumbing_rule[]){ __VA_ARGS__, { 0 } })
// clang-format on
