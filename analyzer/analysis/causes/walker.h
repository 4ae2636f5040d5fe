/* What the walks through one heap ask about single objects. A walker remembers the costly answers,
 * and opens the dump only if a value is wanted. */
#pragma once

#include "analyzer/runtimes/patterns.h"
#include "analyzer/values/values.h"

struct walker *walker_new(struct heap *heap);
void walker_free(struct walker *walker);
struct heap *walker_heap(const struct walker *walker);

/* NULL if the dump cannot be opened, as when a recording has outlived it. */
struct values *walker_values(struct walker *walker);

/* What lies at a path from the object, without its box. It is VALUE_ABSENT if there is no dump. */
struct value walker_value(struct walker *walker, uint32_t node, const char *path);

/* Whether the object inherits the field from a class of the library's, as a map's subclass does its
 * table. `field` may be NULL. */
bool walker_is_library_field(struct walker *walker, uint32_t node, const char *field);

/* The number or flag at a path from the object, or NaN if the dump does not give one. */
double walker_number(struct walker *walker, uint32_t node, const char *path);

/* The constant at a path, such as a method's name, or NULL. It lasts as long as the walker. */
const char *walker_constant(struct walker *walker, uint32_t node, const char *path);

/* The type of a collection's first key or element, or NULL. It lasts as long as the walker. */
const char *walker_key_type(struct walker *walker, uint32_t node);

/* These answer the tests of a move, which analyzer/runtimes/patterns.h describes. */
bool walker_collection_passes(struct walker *walker, const struct walk_move *move, uint32_t node);
bool walker_has_base(struct walker *walker, uint32_t node, const char *const *bases);
bool walker_is_loader(struct walker *walker, uint32_t node);
size_t walker_count_alike(struct walker *walker, uint32_t node);

typedef struct walker Walker; /* for g_autoptr(Walker) */
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Walker, walker_free)
