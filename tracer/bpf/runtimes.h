/* The table of runtimes: how each is recognised, where its pauses begin and end, and what its
 * probes' arguments mean. No other code knows one runtime from another.
 *
 * A probe that fires says a few words, such as "generation=2" or "op=G1CollectFull". The runtime's
 * meanings turn the words of a pause into a generation, a reason and its part in a collection. */
#pragma once

#include <stdbool.h>
#include <stddef.h>

#include "tracer/bpf/events.h"

enum probe_place {
    AT_USDT,     /* "provider:name" */
    AT_FUNCTION, /* see binary_function */
    AT_MESSAGE,  /* the function that has this text in it */
};

struct probe_operand {
    const char *key;   /* the word is "key=value"; NULL if there is no such operand */
    unsigned argument; /* from 0. A probe on a return has only the result. */
    bool is_text;      /* at most one operand is */
};

struct probe {
    const char *event; /* its name among the raw events; NULL ends the list */
    enum probe_role role;
    enum probe_place place;
    const char *name;
    struct probe_operand operands[SITE_OPERANDS];
    const char *word; /* said whenever it fires */
    bool on_return;
};

/* Of several that are told in one pause, the latest in this list holds. */
enum pause_part {
    PART_WHOLE,   /* the pause is one collection */
    PART_LATER,   /* of the last collection that had a first */
    PART_OF_FULL, /* of the last such collection of generation 2, though others began since */
    PART_FIRST,
    PART_APART, /* of no collection that was finished */
    PART_VOID,  /* nothing was done: it was no pause */
};

enum told_generation { GENERATION_UNTOLD, TOLD_GEN0, TOLD_GEN1, TOLD_GEN2 };

/* Every meaning that fits a word applies, in order. A field that is zero changes nothing. */
struct meaning {
    const char *pattern; /* a glob; NULL ends the list */
    enum told_generation generation;
    const char *reason;
    bool background; /* the collection runs mostly beside the program */
    enum pause_part part;
    /* The word comes between pauses, and makes the next PART_LATER the first of a collection. */
    bool announces;
};

struct runtime {
    const char *name;   /* as in the `processes` table */
    const char *title;  /* for messages */
    const char *marker; /* a symbol that its file defines; if NULL, its probes must tell */
    /* It has a live source of its own, which reports the pauses. Without probes to say when those
     * are, its threads are watched throughout. */
    bool reports_itself;
    const struct probe *probes;
    const struct meaning *meanings;
    const char *lacking;      /* why a build may have no probes */
    bool has_heap_per_thread; /* so the pauses of one thread say nothing of another */
};

/* Those that only probes can record, for messages. */
#define PROBED_RUNTIMES "CPython or Ruby"

/* Rows with one name stand together, and the first whose probes are all there is used. */
extern const struct runtime runtime_table[];
extern const size_t runtime_count;
