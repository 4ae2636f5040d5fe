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

/* NULL unless exactly one space is that generation. */
static const struct space *find_generation(const struct spaces *spaces, int generation)
{
    const struct space *found = NULL;

    for (const struct space *space = spaces->each; space < spaces->each + spaces->count; space++) {
        if (space->generation != generation || !space_is_generation(space))
            continue;
        if (found)
            return NULL;
        found = space;
    }
    return found;
}

/* A process without spaces has only the numbers that its runtime gave. */
bool spaces_name_generations(const struct spaces *spaces)
{
    return spaces->count == 0 || (find_generation(spaces, GEN0) && find_generation(spaces, GEN1) &&
                                  find_generation(spaces, GEN2));
}

const char *spaces_generation_name(const struct spaces *spaces, int generation)
{
    static const char *const general_names[] = { "young", "mixed", "full" };

    if (generation < GEN0 || generation > GEN2)
        return NULL;
    if (spaces->count == 0)
        return runtime_general.spaces[generation].name;
    return spaces_name_generations(spaces) ? find_generation(spaces, generation)->name
                                           : general_names[generation];
}

const char *spaces_collection_name(const struct spaces *spaces, const struct collection *collection)
{
    if (collection->kind != COLLECTION_BACKGROUND || spaces_name_generations(spaces))
        return spaces_generation_name(spaces, collection->generation);
    return collection->generation == GEN0 ? "concurrent young" : "concurrent";
}
