/* A stored snapshot, open for questions. Only the chunks that a question touches are read.
 *
 * Nodes are numbered in preorder of the dominator tree, so an object retains exactly the nodes
 * from itself to heap_retained_end(). Unreachable objects come last, from `reachable_end`.
 *
 * Accessors do not fail. On a damaged file they give values that are in range and remember the
 * error, so an analysis calls heap_check before it trusts its answer. One thread at a time. */
#pragma once

#include "analyzer/model/heap/terms.h"
#include "analyzer/store/catalog.h"

#define CAPABILITY_HEAP "heap"

struct heap {
    struct store *store;
    int64_t id;     /* snapshots.id */
    int64_t number; /* N of FILE@N */
    int64_t process;
    const struct runtime_description *runtime;
    struct heap_info info;
    uint32_t node_count, reachable_end, edge_count, route_count;
    struct heap_amount live;             /* all but the unreachable */
    struct heap_amount held[HOLD_COUNT]; /* by how firmly */

    uint32_t type_count, label_count;
    struct heap_type *types;
    struct heap_type_totals *totals; /* of each type; counts are not weighted */
    uint32_t *families;              /* of each type: the first one with its name */
    struct heap_reading *reading;
};

/* Opens the snapshot that the scope picks. `notes`, which may be NULL, is told what else there is
 * to pick. Fails with ERROR_NOT_RECORDED if there is no snapshot. */
struct heap *heap_open(const struct scope *scope, struct table *notes, GError **error);
struct heap *heap_open_by_id(struct store *store, int64_t snapshot, GError **error);
void heap_close(struct heap *heap);
bool heap_check(struct heap *heap, GError **error);
void heap_note_damage(const struct heap *heap, const char *what); /* `what` is a plural noun */

/* A JavaScript heap has many thousands, so they are read when they are wanted. */
const struct heap_label *heap_label(const struct heap *heap, uint32_t label);

struct heap_id {
    char text[24];
};

uint64_t heap_id(struct heap *heap, uint32_t node);
struct heap_id heap_id_text(struct heap *heap, uint32_t node); /* "0x7f3a10" or "@123" */
uint32_t heap_find_id(struct heap *heap, uint64_t id);         /* or HEAP_NONE */
bool heap_parse_id(const char *text, uint64_t *id);

uint32_t heap_type_of(struct heap *heap, uint32_t node);
const char *heap_title(struct heap *heap, uint32_t node);
uint64_t heap_bytes(struct heap *heap, uint32_t node);
uint64_t heap_retained_bytes(struct heap *heap, uint32_t node);
uint32_t heap_retained_end(struct heap *heap, uint32_t node);
/* The first node from `node` on that retains at least `bytes`, or `node_count`. It skips fast. */
uint32_t heap_next_retaining(struct heap *heap, uint32_t node, uint64_t bytes);
uint32_t heap_dominator(struct heap *heap, uint32_t node); /* HEAP_ROOT if no one object owns it */
unsigned heap_state(struct heap *heap, uint32_t node);     /* see state_hold */

/* Its name is NULL if the source does not record it. */
const struct heap_space *heap_space_of(struct heap *heap, uint32_t node);

/* The node before this one on its best path from the roots. */
uint32_t heap_parent(struct heap *heap, uint32_t node);

/* One of HEAP_PICKS; a large object is picked several times. */
uint32_t heap_pick(struct heap *heap, uint32_t position);

/* Objects in order of type; see heap_type_totals.first_instance. */
uint32_t heap_instance(struct heap *heap, uint32_t position);
void heap_instances(struct heap *heap, uint32_t first, uint32_t count, uint32_t *nodes);

/* References are numbered. Those from a node are a range; those to it, a range of positions for
 * heap_incoming_edge, in ascending order of edge. The roots are the references from HEAP_ROOT. */
struct heap_range {
    uint32_t first, end;
};

struct heap_range heap_edges_from(struct heap *heap, uint32_t node);
struct heap_range heap_edges_to(struct heap *heap, uint32_t node);
uint32_t heap_incoming_edge(struct heap *heap, uint32_t position);
uint32_t heap_edge_source(struct heap *heap, uint32_t edge);
uint32_t heap_edge_target(struct heap *heap, uint32_t edge);
uint32_t heap_edge_label(struct heap *heap, uint32_t edge);

/* What follows, down to the routes, is recorded only by some sources, and never by format 1. */

/* The dump that holds the objects' values. Its size is 0 if that is not recorded. Open it with
 * dump_open, which checks that it is still the same. */
struct heap_file heap_source_file(struct heap *heap);

/* Where an object lies in that dump, unpacked, or 0. In an HPROF this is the tag of its record. In
 * a V8 snapshot it is the opening quote of its name, which for a string is the string's text. */
uint64_t heap_source_offset(struct heap *heap, uint32_t node);

/* Where in the dump a reference's name lies, if the store has less than that; else 0. This is the
 * opening quote of a withheld key or of the name of one of V8's own edges, or a withheld index. */
uint64_t heap_edge_key_offset(struct heap *heap, uint32_t edge);

/* An element's index, or HEAP_NONE. */
uint32_t heap_edge_index(struct heap *heap, uint32_t edge);

struct heap_element {
    uint32_t index, edge;
};

/* Returns up to `limit` of an array's elements from `first_index` on, in order, as an array of
 * struct heap_element. Slots that refer to no object are left out. Each call reads the indices of
 * the whole array, so ask for many at once. */
GArray *heap_elements(struct heap *heap, uint32_t node, uint32_t first_index, uint32_t limit);

/* The nodes of a type's class object and of its loader, or HEAP_NONE. */
uint32_t heap_type_class(struct heap *heap, uint32_t type);
uint32_t heap_type_loader(struct heap *heap, uint32_t type);

struct heap_thread {
    uint32_t node;    /* HEAP_NONE if the dump lacks its object */
    const char *name; /* or NULL */
    uint32_t stack;   /* the same for all threads with equal frames; or HEAP_NONE */
    bool is_virtual, threw_out_of_memory;
};

/* These return new arrays, of struct heap_thread and of struct heap_frame, the innermost first.
 * Their texts last as long as the heap. */
GArray *heap_threads(struct heap *heap);
GArray *heap_stack_frames(struct heap *heap, uint32_t stack);

/* Returns false if the node is no thread. */
bool heap_thread_of(struct heap *heap, uint32_t node, struct heap_thread *thread);

/* A thread's local variables are the LINK_STACK references from its node. This gives the position
 * of such a variable's frame in heap_stack_frames, or HEAP_NONE. */
uint32_t heap_edge_frame(struct heap *heap, uint32_t edge);

struct heap_location {
    const char *file;      /* NULL if the script has no name */
    uint32_t line, column; /* from 1; both are 0 if the node has no location */
};

/* Where a JavaScript function is defined. */
struct heap_location heap_location_of(struct heap *heap, uint32_t node);

/* Objects whose best paths have the same types and names share a route. Route 0 is the root's. */
struct heap_route {
    uint32_t parent, label, type;
    uint32_t repeat_label; /* by which a list or cycle comes back to this route, or HEAP_NONE */
    bool in_cycle;         /* part of such a repetition */
    bool elided;           /* merges paths too varied to keep apart; `parent` means nothing */
    enum heap_hold hold;
    struct heap_amount amount;
    uint64_t retained_bytes; /* by all its objects, with nothing counted twice */
    uint64_t own_bytes;      /* of those, less what its type's objects on other routes retain */
    uint32_t example;        /* the node that retains most */
};

uint32_t heap_route_of(struct heap *heap, uint32_t node); /* 0 if unreachable */
uint32_t heap_route_type(struct heap *heap, uint32_t route);
uint32_t heap_route_parent(struct heap *heap, uint32_t route); /* HEAP_NONE if it is elided */
bool heap_route_in_cycle(struct heap *heap, uint32_t route);
enum heap_hold heap_route_hold(struct heap *heap, uint32_t route);
/* Reads a dozen columns, where the above read one or two. */
struct heap_route heap_route(struct heap *heap, uint32_t route);

/* The bytes of a route's objects and of all whose best paths go through them. Unlike a retained
 * size, this includes what other paths lead to as well. The first call reads every route. */
uint64_t heap_route_reached_bytes(struct heap *heap, uint32_t route);

/* The number of objects that `count` of this type stand for. */
uint64_t heap_weighted_count(const struct heap *heap, uint32_t type, uint64_t count);

typedef struct heap Heap; /* for g_autoptr(Heap) */
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Heap, heap_close)
