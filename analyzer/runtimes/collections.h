/* How a runtime's collections are laid out, as data. analyzer/values/entries.c follows it.
 *
 * A layout has up to three steps. The first starts from the collection, and each turns one value
 * into many, from which the next starts. What the last step gives are the items. So a hash map is
 * "each slot of `table`, and from there each link of the chain `next`".
 *
 * A path names fields, as "head.next". The empty path, or none, is the value itself. Of several
 * paths with | between them, the first that exists is taken: "val|value". */
#pragma once

#include <stdbool.h>
#include <stdint.h>

#define COLLECTION_STEPS 3

enum collection_step_kind {
    STEP_NONE,
    STEP_SLOTS,   /* the elements of the array at `from` */
    STEP_CHAIN,   /* the value at `from`, and all that follow it by `next` */
    STEP_TREE,    /* the binary tree at `from`, in order */
    STEP_EACH,    /* the value at each of `paths` */
    STEP_BITS,    /* those of `keys` whose bit is set in the 64-bit word, or words, at `from` */
    STEP_ENTRIES, /* the entries of the collection at `from`, as for a wrapper */
    STEP_FIELDS,  /* the fields of the value at `from` but the internal ones, keyed by name */
};

/* All texts are paths from the value at which the step starts, except `next`, `left` and `right`,
 * which start from a link. Every step but the last passes over nulls. */
struct collection_step {
    enum collection_step_kind kind;
    const char *from;

    /* Which slots are in use: from `start` up to `end`, or `count` of them, or else all. With a
     * `start`, the array is a ring. `count` also ends a chain, which may then be a ring too. */
    const char *start, *end, *count;
    bool in_pairs;    /* the slots are a key, its value, the next key and so on */
    const char *keys; /* an array that has each slot's key at the same index */

    const char *next, *left, *right;
    const char *const *paths;
};

enum collection_form {
    COLLECTION_LIST, /* or a queue: values in order */
    COLLECTION_SET,  /* a set that is made of a map's entries takes their keys */
    COLLECTION_MAP,
};

/* A static variable, whose object a collection uses as a mark. */
struct collection_mark {
    const char *holder; /* the title of the class's object, as "class java.util.EnumMap" */
    const char *field;
};

struct collection_layout {
    /* Patterns for the type's name. A type without a layout has that of its nearest base. If a type
     * has several, as for the runtime's versions, the first whose fields exist is used. */
    const char *const *types;
    enum collection_form form;
    struct collection_step steps[COLLECTION_STEPS];

    /* From the collection to its number of entries. Without it, they are counted. */
    const char *size;
    /* For a count that threads keep apart: an array of cells, and the path from each cell that is
     * not null to a number that is added to `size`. */
    const char *size_cells, *size_in_cell;
    /* From an item to its parts. `key` is left out if the last step gives keys. */
    const char *key, *value;

    /* An item is no entry if one of these paths from it gives null, */
    const char *const *needs;
    /* or if the number at this path is below `least`, */
    struct {
        const char *path;
        int64_t least;
    } in_use;
    /* or if its key or value is this object. */
    struct collection_mark empty_mark;
    struct collection_mark null_mark; /* stands for null as a key or value */
};

/* A type whose objects are shown as one of their fields, as a box is by its number. */
struct value_alias {
    const char *const *types; /* as in a layout */
    const char *path;
};

// clang-format off
#define SLOTS(...) { .kind = STEP_SLOTS, __VA_ARGS__ }
#define CHAIN(...) { .kind = STEP_CHAIN, __VA_ARGS__ }
#define TREE(...) { .kind = STEP_TREE, __VA_ARGS__ }
#define EACH(...) { .kind = STEP_EACH, .paths = (const char *const[]){ __VA_ARGS__, 0 } }
#define BITS(...) { .kind = STEP_BITS, __VA_ARGS__ }
#define ENTRIES_OF(path) { .kind = STEP_ENTRIES, .from = (path) }
#define FIELDS_OF(path) { .kind = STEP_FIELDS, .from = (path) }
// clang-format on
