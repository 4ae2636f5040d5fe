/* The spaces of one process: its generations, and the other parts of memory that its collector
 * accounts for apart. A source declares them, because they depend on the collector in use. */
#pragma once

#include "analyzer/model/timeline/collection.h"
#include "analyzer/runtimes/runtime.h"

#define MOST_SPACES 16

/* As the recording and the page have them. */
extern const char *const space_role_names[SPACE_ROLE_COUNT];

struct space {
    int64_t id; /* counts from 0, youngest first */
    const char *name;
    enum space_role role;
    int8_t generation; /* a collection frees its dead objects if it goes at least this deep */
};

struct spaces {
    size_t count;
    struct space each[MOST_SPACES]; /* by id */
};

/* The space, or NULL if the process has none with that id. */
static inline const struct space *spaces_find(const struct spaces *spaces, int64_t id)
{
    return (uint64_t)id < spaces->count ? &spaces->each[id] : NULL;
}

/* The first space with that role, or NULL. */
const struct space *spaces_with_role(const struct spaces *spaces, enum space_role role);

/* The spaces that a runtime has, unless one of its processes says otherwise. */
struct spaces spaces_of_runtime(const struct runtime_description *runtime);

/* Whether each of GEN0 to GEN2 is one space, whose name its collections go by. Other collectors
 * speak of young, mixed, full and concurrent collections. */
bool spaces_name_generations(const struct spaces *spaces);

/* What to call the collections of a generation, or NULL if it is none of GEN0 to GEN2. */
const char *spaces_generation_name(const struct spaces *spaces, int generation);

/* The same for one collection. A cycle that runs beside the program is no full collection. */
const char *spaces_collection_name(const struct spaces *spaces,
                                   const struct collection *collection);

/* Whether what survives in it is promoted, that is, moves towards the old objects. */
static inline bool space_is_young(const struct space *space)
{
    return space->role == SPACE_ROLE_YOUNG || space->role == SPACE_ROLE_AGING;
}

/* Whether it holds ordinary objects of some age. */
static inline bool space_is_generation(const struct space *space)
{
    return space_is_young(space) || space->role == SPACE_ROLE_OLD;
}
