/* The causes of leaks that an expert would recognise, as data. docs/architecture.md has examples.
 *
 * A pattern is tried on the "trail" of one of the objects that pile up: the unfolded path from a
 * root to that item, and on from it to where its bytes are. The pattern picks an object on the
 * trail, its "anchor", and may then walk through the graph from there. */
#pragma once

#include <stdint.h>

#include "analyzer/runtimes/runtime.h"

enum move_kind {
    MOVE_END,
    MOVE_STAY,
    MOVE_TO,
    MOVE_FROM,
    MOVE_SEARCH,
    MOVE_SEARCH_BACK,
    MOVE_ABOVE,
    MOVE_BELOW,
    MOVE_CLASS,
    MOVE_LOADER,
    MOVE_MARK,
    MOVE_RESTART,
    MOVE_ITEM,
    MOVE_HAS,
    MOVE_LACKS,
    MOVE_NUMBER,
    MOVE_FLAGS,
    MOVE_FRAME,
};

/* One move of a walk. It offers some objects, and the walk goes on from each that passes all the
 * tests which are set, until one of them leads to the walk's end. Lists are of PATTERNS. */
struct walk_move {
    enum move_kind kind;

    /* Tests of the object. Types go by their titles, as `why --raw` shows them. */
    const char *const *types, *const *unless_types;
    const char *const *bases; /* its type, or one that it inherits from; needs the dump's values */
    bool is_programs;         /* its type, or the function that it is, is the program's own */
    bool is_function, is_class, is_loader;
    bool is_marked, is_unmarked; /* whether it is the object at which MARK stood */
    bool is_entry;      /* it is the object of the trail at which objects start to multiply */
    double least_bytes; /* that it retains */
    unsigned least_references;           /* from it */
    const char *const *mostly_refers_to; /* the types at the ends of nine in ten of those */
    unsigned least_alike;                /* objects whose paths have the same shape as its own */
    unsigned least_chained; /* such objects above it, each of which leads to the next */
    /* The arrays on its route start at the collector's regions, and leave a third of them empty. */
    bool wastes_regions;
    /* Objects like it are over twice as many as the dump's weak roots. So if each had a weak
     * handle, most of those have lost their targets. */
    bool outnumbers_weak_roots;

    /* Tests of a collection, as collections.h describes it. They need the dump's values. */
    unsigned least_entries;
    bool is_map, is_set;
    bool has_equal_keys;   /* many keys, or elements, are separate objects with the same contents */
    bool has_lost_keys;    /* most keys are objects that nothing but the collection leads to */
    bool has_own_keys;     /* their type is the program's */
    bool has_empty_values; /* most values of a map are collections with nothing in them */
    const char *const *key_types; /* of its first key or element */

    /* Tests of the reference that was last followed, in either direction. */
    const char *const *fields, *const *unless_fields;
    const char *const *links; /* its kind, as refs.kind has it: "static", "weak", "dependent"... */

    /* A search follows strong references, up to `depth` of them, or else 6. It does not pass
     * through classes, threads and global objects, unless `is_wide` is set. */
    unsigned depth;
    bool is_wide;
    const char *const *through; /* if set, the only types that it passes through */

    const struct walk_move *walk; /* of HAS and LACKS */
    const char *path;             /* of NUMBER and FLAGS, as field() in SQL takes it */
    uint32_t mask, bits;          /* of FLAGS */
    double least, most;           /* of NUMBER */
    const char *const *functions; /* of FRAME */
};

// clang-format off
#define WALK(...) ((const struct walk_move[]){ __VA_ARGS__, { .kind = MOVE_END } })

/* Each of these takes tests, as in TO(.fields = PATTERNS("next")), and offers: */
#define IS(...) { .kind = MOVE_STAY, __VA_ARGS__ }                 /* the object itself */
#define TO(...) { .kind = MOVE_TO, __VA_ARGS__ }                   /* what it refers to, weakly too */
#define FROM(...) { .kind = MOVE_FROM, __VA_ARGS__ }               /* what refers to it, weakly too */
#define SEARCH(...) { .kind = MOVE_SEARCH, __VA_ARGS__ }           /* what it leads to, nearest first */
#define SEARCH_BACK(...) { .kind = MOVE_SEARCH_BACK, __VA_ARGS__ } /* what leads to it */
#define ABOVE(...) { .kind = MOVE_ABOVE, __VA_ARGS__ }             /* its path, towards the root */
#define BELOW(...) { .kind = MOVE_BELOW, __VA_ARGS__ }             /* the rest of the trail */
#define ITS_CLASS(...) { .kind = MOVE_CLASS, __VA_ARGS__ }         /* its class object */
#define ITS_LOADER(...) { .kind = MOVE_LOADER, __VA_ARGS__ }       /* the loader of its class */
#define THE_ITEM(...) { .kind = MOVE_ITEM, __VA_ARGS__ }           /* the trail's item */

#define FIELD(...) TO(.fields = PATTERNS(__VA_ARGS__))
#define MARK { .kind = MOVE_MARK }       /* remembers the object, so that a cycle can be found */
#define RESTART { .kind = MOVE_RESTART } /* goes back to the anchor */

/* These stay where they are, and end the walk unless something holds. */
#define HAS(...) { .kind = MOVE_HAS, .walk = WALK(__VA_ARGS__) }
#define LACKS(...) { .kind = MOVE_LACKS, .walk = WALK(__VA_ARGS__) }
/* A number or flag in the object is within these bounds. It never is in a dump without values. */
#define NUMBER(field, from, to) { .kind = MOVE_NUMBER, .path = (field), .least = (from), .most = (to) }
/* Of the bits `of` in a number, exactly those of `set` are set. */
#define FLAGS(field, of, set) { .kind = MOVE_FLAGS, .path = (field), .mask = (of), .bits = (set) }
/* The object is a thread, and one of these functions is on its stack. */
#define FRAME(...) { .kind = MOVE_FRAME, .functions = PATTERNS(__VA_ARGS__) }
// clang-format on

/* How the object at the end of a walk is put into words. None of them shows the program's data. */
enum wording {
    WORDING_HOLDER,    /* the program's nearest field or variable that refers to it */
    WORDING_TYPE,      /* its title */
    WORDING_FUNCTION,  /* "the function at app.js:2:91", with its name if it has one */
    WORDING_REFERENCE, /* the name of the reference that was last followed */
    WORDING_FIELD,     /* the field, with its class, by which its best path reaches it */
    WORDING_LINK,      /* the nearest such field of the program's, on that path */
    WORDING_KEY_TYPE,  /* the type of the first key, or element, of the collection that it is */
    WORDING_THREAD,    /* the name of the thread that it is */
    /* The name of code that `inspect` shows at the word's `path`, as a delegate's "Method". It
     * needs the dump's values. */
    WORDING_CODE,
};

/* A word for a pattern's texts, in which it stands as {key}. Of several with one key, the first
 * that can be found is used. */
struct pattern_word {
    const char *key;
    enum wording wording;
    const struct walk_move *walk; /* from the anchor; NULL is the anchor itself */
    const char *otherwise;        /* for the cause and the fix, if it cannot be found */
    const char *path;             /* for WORDING_CODE */
};

/* Where on the trail an anchor may be. The item counts for both sides, and is tried first. */
enum trail_side {
    ON_EITHER_SIDE,
    ON_THE_WAY_UP,
    ON_THE_WAY_DOWN,
    /* Only the objects that make up the items' collection, from where they multiply up to the first
     * of the program's own. The item is not tried. */
    ON_THE_CONTAINER,
};

struct leak_pattern {
    const char *id; /* as "thread-local". Several shapes may share one. */
    enum trail_side side;
    /* It starts at the anchor, so its first move is mostly IS. The tests of a reference there are
     * about the one by which the trail arrives. */
    const struct walk_move *shape;
    const struct pattern_word *words;

    /* These may replace the names that are found for any leak, and do if all their words are. */
    const char *holder, *weight;
    const char *fallback_holder; /* the same, but only if the program has no name for the holder */
    /* Whole sentences. Besides the words, they may use {holder}, {weight} and {items}, a type. */
    const char *cause, *fix;

    bool anchor_is_item; /* what leaks is the anchors, such as loaders, and not what they hold */
    /* The anchor is to blame for a collection that lies deep inside what it holds. Any other anchor
     * is taken for a passer-by if an object of the program's comes between it and the entry. */
    bool holds_from_afar;
    bool is_harmless; /* this is no leak: the runtime keeps the objects on purpose */
    /* Healthy programs have this shape too. It explains a finding, but is no reason for one. */
    bool is_ordinary;
    bool is_waste; /* the memory is of no use, so it is a finding even if it does not grow */
};

/* Objects that own memory outside the heap. */
struct outside_owner {
    const char *title; /* in the plural, as "direct buffers" */
    const char *const *types;
    const struct walk_move
        *where; /* if set, only the objects from which this walk succeeds count */
    /* How much each owns: the number at this path, or else its own size in the dump. With neither,
     * they are only counted, and `many` says how many more of them are a problem. */
    const char *size_path;
    bool size_is_its_own;
    unsigned many;
    unsigned many_alone; /* how many are a problem in a lone dump; 0 if no number is */
    const char *fix;
};

struct runtime_leaks {
    const struct leak_pattern *patterns; /* the first that fits is taken, so the closest go first */
    const struct leak_pattern *general;  /* tried after those: general_leak_patterns, or NULL */
    const struct outside_owner *outside;
    /* From an object to the function that defines its type, where only that function's script
     * tells whether the type is the runtime's. */
    const struct walk_move *definition;
    /* From an array to the program's function, if it has the locals of a suspended call of that. */
    const struct walk_move *suspended_call;
};

// clang-format off
#define LEAK_PATTERNS(...) ((const struct leak_pattern[]){ __VA_ARGS__, { 0 } })
#define WORDS(...) ((const struct pattern_word[]){ __VA_ARGS__, { 0 } })
#define OUTSIDE_OWNERS(...) ((const struct outside_owner[]){ __VA_ARGS__, { 0 } })
// clang-format on

/* What maps, sets, lists and chains do in any runtime. */
extern const struct leak_pattern general_leak_patterns[];

extern const struct runtime_leaks java_leaks, dotnet_leaks, v8_leaks;
