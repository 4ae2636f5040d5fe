/* All that gcscope knows about one runtime, as data.
 *
 * Analyses and rules read a description, and never ask which runtime it describes. To add a
 * runtime, write a file in this folder that ends in RUNTIME(name): the linker finds it. A member
 * that is left out means that the runtime has no such thing, or does not tell of it. */
#pragma once

#include <stdbool.h>

#include "analyzer/runtimes/advice.h"
#include "analyzer/runtimes/collections.h"
#include "analyzer/runtimes/plumbing.h"

enum space_role {
    SPACE_ROLE_YOUNG,   /* where new objects are made */
    SPACE_ROLE_AGING,   /* where survivors wait before they count as old */
    SPACE_ROLE_OLD,     /* which only a full or a concurrent collection frees */
    SPACE_ROLE_LARGE,   /* for objects that are too large to move */
    SPACE_ROLE_PINNED,  /* for objects that the program has asked never to move */
    SPACE_ROLE_OUTSIDE, /* collected too, but no part of the heap, as the space for classes is */
    SPACE_ROLE_COUNT
};

/* A generation, or another part of the heap that is accounted for apart. */
struct space_description {
    const char *name;  /* in tables, as "loh" */
    const char *title; /* in sentences, as "the large object heap" */
    enum space_role role;
};

/* Each is a list of patterns, in which * stands for any text. See names_match. */
struct runtime_names {
    /* Types, functions and modules that belong to the runtime or its standard library. */
    const char *const *library;
    /* The modules of frames that are not the program's own code, whatever their function. */
    const char *const *library_modules;
    /* Code that programs commonly use and do not edit, and that is more than a collection: its
     * types and functions, or where those have no telling names, its scripts. */
    const char *const *frameworks, *const *framework_scripts;
    const char *const *strings, *const *boxes, *const *closures;
    const char *const *delegates; /* function objects, as opposed to what they capture */
    const char *const *scopes;    /* types that hold variables and own nothing, as a thread does */
    const char *const *contexts;  /* the scopes that hold the variables which closures share */
    const char *const *modules;   /* types with one object for each file of code that is loaded */
    /* Finalizable types that the runtime makes for itself, and no program can dispose of. */
    const char *const *own_finalizable;
    const char *const *finalizers; /* the methods that are finalizers, as a stack shows them */
    /* What an importer calls a type of which it knows only the address. */
    const char *const *unnamed;
    /* Fields that lead to an array which repeats the references of the field's own object. */
    const char *const *backing_stores;
    /* Fields that lead to an object which has its class's name, but is not an instance. */
    const char *const *prototype_fields;
};

/* What the best recording of this runtime can tell. One input may have less. */
struct runtime_records {
    bool details;          /* of collections: each space's size, and the time to stop threads */
    bool every_allocation; /* and not only samples */
    bool free_gaps;        /* the sizes of the gaps between objects */
    bool relocation;       /* a phase "relocate" that does nothing but update references */
    bool stranding;        /* how much free space each pin keeps from use */
    bool stub_frames;      /* a frame without a name is the runtime's own glue, and is skipped */
    bool library_sites;    /* most sites are a library's, so a report names their callers */
    bool sequels; /* one reason may start a young collection, and then one of the whole heap */
};

/* What its heap dumps can tell. */
struct runtime_dumps {
    bool boxes;             /* which objects are boxes that the program could do without */
    bool contents;          /* enough to find equal strings and empty slots */
    bool finalizer_queue;   /* which dead objects wait for a finalizer */
    bool layout;            /* ids are addresses within the segments that the dump lists */
    bool omit_unused_types; /* they name only the types that have objects */
    bool are_traces;        /* a dump is a trace of the one collection that makes it */
};

/* How it keeps a call of an async method that waits. Without `method_of`, none is listed. */
struct runtime_tasks {
    /* The method whose calls the objects of this type are, as a new string, or else NULL. */
    char *(*method_of)(const char *type_name);
    /* A call has finished once this field refers to an object of this type. */
    const char *end_field, *end_type;
};

/* How the snapshots of a collector that takes any word for a pointer tell of what goes wrong. */
struct runtime_conservative {
    const char *scanned_in_vain; /* ends the title of a type that is scanned, and has no pointers */
    /* Patterns for the names of references and roots. */
    const char *const *inner_pointers, *const *stray_words;
    /* The names of the roots of objects whose finalizers can never run, for either reason. */
    const char *finalizer_cycle, *own_finalizer;
    const char *batched_type; /* of allocations that the program deals out itself, unseen */
    bool has_only_kinds;      /* an allocation's type says no more than whether it is scanned */
    /* The most that tables about the heap take beside it, as a share of its size. */
    double bookkeeping_share;
};

/* Patterns for the reasons of full collections that tell of a heap at its limit. */
struct runtime_limits {
    const char *const *last_resorts; /* the heap could get no more memory */
    /* Set if the heap always has a limit, and far from it may grow by a tenth or more between full
     * collections. These are the reasons of those that an allocation could not do without. */
    const char *const *forced_reasons;
};

struct runtime_description {
    const char *id;    /* as in the column processes.runtime */
    const char *title; /* in sentences, as ".NET" */

    /* Ends with a space that has no name. The first of each role stands for that role. */
    const struct space_description *spaces;
    double large_object_bytes; /* the least size of a large object, unless the process says */
    const char *first_loader;  /* what to call the loader that is no object, and has the id 0 */
    bool young_fills_old_gaps; /* new objects are made in the gaps between old ones */

    struct runtime_names names;
    struct runtime_plumbing plumbing;
    struct runtime_records records;
    struct runtime_dumps dumps;
    struct runtime_tasks tasks;
    struct runtime_conservative conservative;
    struct runtime_limits limits;

    /* If its dumps without field names also spell types otherwise, this gives what is left of a
     * type's name in all dumps, as a new string. Several types may have the same. */
    char *(*common_name)(const char *type_name);

    /* What its objects mean to `inspect`. Each list ends with an entry that has no types. */
    const struct collection_layout *collections;
    const struct value_alias *aliases;

    const struct runtime_leaks *leaks; /* the causes that the doctor recognises; see patterns.h */

    const char *const *idle_rules; /* patterns for the rules that mean nothing for this runtime */
    const char *needs[NEED_COUNT]; /* how to get each; see runtime_need */
    const struct remedy *remedies; /* ends with one for no rule */
};

// clang-format off
#define PATTERNS(...) ((const char *const[]){ __VA_ARGS__, 0 })
#define HEAP_SPACES(...) ((const struct space_description[]){ __VA_ARGS__, { 0 } })
#define REMEDIES(...) ((const struct remedy[]){ __VA_ARGS__, { 0 } })
// clang-format on

#define RUNTIME(description)                                                \
    static const struct runtime_description *const registered_##description \
        __attribute__((used, section("runtime_descriptions"))) = &(description)

/* Stands for every runtime that has no description of its own. */
extern const struct runtime_description runtime_general;

/* The description with this id, or else the general one. `id` may be NULL. */
const struct runtime_description *runtime_described(const char *id);

/* Each description in turn, the general one too, and then NULL. */
const struct runtime_description *runtime_at(unsigned index);

/* The runtime's first space with this role, or NULL if it has none. */
const struct space_description *runtime_space(const struct runtime_description *runtime,
                                              enum space_role role);

/* What a sentence calls that space. A role that the runtime lacks gets a general name. */
const char *runtime_space_title(const struct runtime_description *runtime, enum space_role role);

/* Copies the text, with the titles of spaces in place of {young}, {aging}, {old}, {large} and
 * {pinned}. The copy starts with a capital if the text starts with one of these. */
char *runtime_reword(const struct runtime_description *runtime, const char *text);

/* A sentence on how to get what is needed, or NULL if this runtime cannot give it. */
const char *runtime_need(const struct runtime_description *runtime, enum need need);

/* The runtime's own remedy for a rule, or NULL. */
const struct sentence *runtime_remedy(const struct runtime_description *runtime, const char *rule);

/* Whether one of the patterns matches the whole name. The list and the name may be NULL. */
bool names_match(const char *const *patterns, const char *name);
