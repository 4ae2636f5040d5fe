#include "analyzer/model/timeline/spaces.h"

const char *const space_role_names[SPACE_ROLE_COUNT] = {
    [SPACE_ROLE_YOUNG] = "young", [SPACE_ROLE_AGING] = "aging",   [SPACE_ROLE_OLD] = "old",
    [SPACE_ROLE_LARGE] = "large", [SPACE_ROLE_PINNED] = "pinned", [SPACE_ROLE_OUTSIDE] = "outside",
};

const struct space *spaces_with_role(const struct spaces *spaces, enum space_role role)
{
    for (size_t id = 0; id < spaces->count; id++) {
        if (spaces->each[id].role == role)
            return &spaces->each[id];
    }
    return NULL;
}

struct spaces spaces_of_runtime(const struct runtime_description *runtime)
{
    struct spaces spaces = { 0 };

    for (const struct space_description *given = runtime->spaces;
         given && given->name && spaces.count < MOST_SPACES; given++, spaces.count++)
        spaces.each[spaces.count] = (struct space){
            .id = (int64_t)spaces.count,
            .name = given->name,
            .role = given->role,
            .generation = given->role == SPACE_ROLE_YOUNG   ? GEN0
                          : given->role == SPACE_ROLE_AGING ? GEN1
                                                            : GEN2,
        };
    return spaces;
}

/* A generation that is one space has that space's name. A process without spaces has only the
 * numbers that its runtime gave. */
const char *spaces_generation_name(const struct spaces *spaces, int generation)
{
    static const char *const general_names[] = { "young", "mixed", "full" };
    const char *name = NULL;
    unsigned matches = 0;

    if (generation < GEN0 || generation > GEN2)
        return NULL;
    if (spaces->count == 0)
        return runtime_general.spaces[generation].name;
    for (size_t id = 0; id < spaces->count; id++) {
        const struct space *space = &spaces->each[id];
        if (space->generation == generation && space_is_generation(space)) {
            name = space->name;
            matches++;
        }
    }
    return matches == 1 ? name : general_names[generation];
}
