/* The words in which every heap is described, whatever runtime it came from.
 * The numbers of these enums are stored in recordings: append to them only. */
#pragma once

#include <stdbool.h>
#include <stdint.h>
#include <string.h>

#include "analyzer/runtimes/runtime.h"

/* Objects are numbered from 1. Node 0 stands above them all, and its references are the roots. */
#define HEAP_ROOT 0u
#define HEAP_NONE UINT32_MAX

#define HEAP_MAX_OBJECTS 2000000000u
#define HEAP_MAX_REFERENCES 4000000000u
#define HEAP_MAX_OBJECT_BYTES (UINT64_C(1) << 44)
#define HEAP_MAX_TYPES 10000000u

/* So many objects are picked at even steps through the live bytes, to stand for them all. */
#define HEAP_PICKS 1024

/* What a reference or a root is. */
enum heap_link {
    LINK_FIELD,        /* a field or an array element */
    LINK_STATIC,       /* a global or static variable */
    LINK_STACK,        /* a local variable that the runtime knows to be a reference */
    LINK_HANDLE,       /* a strong handle, a thread, a monitor or another root of the runtime */
    LINK_PINNING,      /* a pinning handle */
    LINK_DEPENDENT,    /* from an ephemeron's key to its value; a root if the key is unknown */
    LINK_CLASS,        /* from an object to its type's anchor */
    LINK_INTERNAL,     /* the runtime's bookkeeping, which points at much that the program owns */
    LINK_UNKNOWN,      /* stands in for the root of what no root in the file leads to */
    LINK_CONSERVATIVE, /* a stack or register word that may be no reference at all */
    LINK_FINALIZER,    /* to an object that waits for its finalizer */
    LINK_SOFT,
    LINK_WEAK, /* phantom too */
    LINK_COUNT,
};

/* How firmly an object is held: by the weakest link of its best path. Certain owners come first:
 * a path counts towards ownership only if the object has no firmer one. */
enum heap_hold {
    HOLD_STRONG,
    HOLD_INTERNAL,
    HOLD_UNKNOWN,
    HOLD_CONSERVATIVE,
    HOLD_FINALIZER,
    HOLD_SOFT,
    HOLD_WEAK,
    HOLD_UNREACHABLE,
    HOLD_COUNT,
};

/* A generation, or another part of the heap that the source tells apart. A snapshot numbers its own
 * from HEAP_FIRST_SPACE on, youngest first. Space 0 has no name, and means "not recorded". */
struct heap_space {
    const char *name;
    enum space_role role;
};

#define HEAP_FIRST_SPACE 1u
#define HEAP_MAX_SPACES 8u
#define SPACE_ROLE_NONE SPACE_ROLE_COUNT /* of a space that is never collected */

static inline bool heap_space_is_young(const struct heap_space *space)
{
    return space->name && (space->role == SPACE_ROLE_YOUNG || space->role == SPACE_ROLE_AGING);
}

static inline bool heap_space_has_role(const struct heap_space *space, enum space_role role)
{
    return space->name && space->role == role;
}

enum heap_kind {
    KIND_OBJECT,
    KIND_ARRAY,
    KIND_STRING,
    KIND_BOXED,
    KIND_CLOSURE,
    KIND_UNTYPED, /* says nothing of its purpose, as a plain JavaScript object does */
    KIND_SCOPE,   /* holds variables and owns nothing itself: a class, thread or global object */
    KIND_GROUP,   /* a node that the dump made up; no object, so it is not counted */
    KIND_COUNT,
};

/* Types of one `name` are counted together. They may differ in everything else. */
struct heap_type {
    const char *name;
    const char *title; /* a closer name, as "class Main" for a java.lang.Class; or NULL */
    enum heap_kind kind;
    bool library;  /* belongs to the runtime or its standard library, not to the program */
    double weight; /* objects that each one stands for in a sampled dump; 0 means 1 */
    /* The ids of its class object, or 0, and of the loader that defined it. Java's boot loader has
     * the id 0. Two types of one name and different loaders are different classes. */
    uint64_t class_id, loader_id;
    bool has_loader;
    bool is_context; /* not stored: set from the runtime's description when a heap is opened */
};

/* A reference's name and kind. `name` is "[]" for an array element, and NULL if not recorded. */
struct heap_label {
    const char *name;
    enum heap_link link;
};

#define LABEL_UNNAMED 0u /* a field whose name was not recorded */
#define LABEL_ELEMENT 1u
#define LABEL_CLASS 2u
#define LABEL_ANY 3u /* stands for many differently named fields */

struct heap_amount {
    uint64_t count, bytes;
};

struct heap_type_totals {
    struct heap_amount live, unreachable;
    /* Leaves out the objects that another of the same name retains, so nothing counts twice. */
    uint64_t retained_bytes;
    uint32_t first_instance; /* among the objects in order of type; the live ones come first */
};

/* When a snapshot was taken, and what its source can tell. */
struct heap_info {
    int64_t unix_ns;             /* 0 if not recorded */
    int64_t time_ns;             /* on its process's timeline; 0 if not recorded */
    const char *trigger;         /* a literal such as "exit", "oom" or "request"; or NULL */
    struct heap_amount left_out; /* unreachable objects that the source only counted */
    struct heap_space spaces[HEAP_MAX_SPACES];
    bool has_generations, has_pins, has_field_names;
    bool has_contents; /* equal strings and arrays can be found */
    bool has_slots;    /* empty array slots can be counted */
    bool sampled;      /* counts and bytes are estimates */
    bool decimal_ids;  /* ids are serial numbers, shown as @123, and not addresses */
};

/* The dump that a snapshot was imported from; see analyzer/import/source_file.h. */
struct heap_file {
    const char *path;       /* absolute; NULL if the dump came through a pipe */
    uint64_t bytes, digest; /* of its contents, unpacked */
    uint64_t stamp;         /* changes whenever the file is written or replaced; 0 if unknown */
    struct heap *copied_in; /* not stored: the open snapshot, if it keeps a copy of the dump */
};

/* One frame of a thread's stack. What is not recorded is NULL or 0. */
struct heap_frame {
    const char *function; /* as "java.util.Arrays.copyOf" */
    const char *file;
    uint32_t line;
};

/* An object's hold, generation and pin share a byte. */
#define STATE_HOLD_MASK 0x07u
#define STATE_GENERATION_SHIFT 3
#define STATE_PINNED 0x40u

static inline enum heap_hold state_hold(unsigned state)
{
    return state & STATE_HOLD_MASK;
}

/* Its number in `heap_info.spaces`. */
static inline unsigned state_space(unsigned state)
{
    return (state >> STATE_GENERATION_SHIFT) & 0x07u;
}

enum heap_hold heap_link_hold(enum heap_link link);

/* Words for tables and SQL. */
const char *heap_link_name(enum heap_link link);
const char *heap_hold_name(enum heap_hold hold);
const char *heap_kind_name(enum heap_kind kind);

/* The word for a space's role, or NULL if it has none. */
const char *heap_space_role_name(const struct heap_space *space);

/* For each type, the first one with the same name. Free it with g_free. */
uint32_t *heap_type_families(const struct heap_type *types, uint32_t count);

/* Whether its one object is a class, and holds that class's static variables. */
static inline bool heap_type_is_class(const struct heap_type *type)
{
    return type->kind == KIND_SCOPE && type->title;
}

/* What to call an object of this type. */
static inline const char *heap_type_title(const struct heap_type *type)
{
    return type->title ? type->title : type->name;
}

/* Its title, or if its one object is a class, the name of that class. */
const char *heap_class_name(const struct heap_type *type);

/* Whether it is a store for the variables that closures share. */
static inline bool heap_type_is_context(const struct heap_type *type)
{
    return type->is_context;
}
