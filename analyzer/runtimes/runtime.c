#include "analyzer/runtimes/runtime.h"

#include <glib.h>

#include "analyzer/base/pattern.h"

/* The linker gathers what RUNTIME declares between these two. */
extern const struct runtime_description *const __start_runtime_descriptions[];
extern const struct runtime_description *const __stop_runtime_descriptions[];

static const struct {
    const char *placeholder, *general_title;
} roles[SPACE_ROLE_COUNT] = {
    [SPACE_ROLE_YOUNG] = { "{young}", "the young generation" },
    [SPACE_ROLE_AGING] = { "{aging}", "the survivor space" },
    [SPACE_ROLE_OLD] = { "{old}", "the old generation" },
    [SPACE_ROLE_LARGE] = { "{large}", "the large object space" },
    [SPACE_ROLE_PINNED] = { "{pinned}", "the pinned object space" },
    [SPACE_ROLE_OUTSIDE] = { "{outside}", "the space outside the heap" },
};

const struct runtime_description *runtime_at(unsigned index)
{
    return index < __stop_runtime_descriptions - __start_runtime_descriptions
               ? __start_runtime_descriptions[index]
               : NULL;
}

const struct runtime_description *runtime_described(const char *id)
{
    for (unsigned i = 0; runtime_at(i); i++) {
        if (g_strcmp0(runtime_at(i)->id, id) == 0)
            return runtime_at(i);
    }
    return &runtime_general;
}

const struct space_description *runtime_space(const struct runtime_description *runtime,
                                              enum space_role role)
{
    for (const struct space_description *space = runtime->spaces; space && space->name; space++) {
        if (space->role == role)
            return space;
    }
    return NULL;
}

const char *runtime_space_title(const struct runtime_description *runtime, enum space_role role)
{
    const struct space_description *space = runtime_space(runtime, role);
    return space ? space->title : roles[role].general_title;
}

char *runtime_reword(const struct runtime_description *runtime, const char *text)
{
    GString *reworded = g_string_new(text);

    for (enum space_role role = 0; role < SPACE_ROLE_COUNT; role++)
        g_string_replace(reworded, roles[role].placeholder, runtime_space_title(runtime, role), 0);
    if (*text == '{')
        reworded->str[0] = g_ascii_toupper(reworded->str[0]);
    return g_string_free(reworded, false);
}

const char *runtime_need(const struct runtime_description *runtime, enum need need)
{
    static const char *const of_any_runtime[NEED_COUNT] = {
        [NEED_MORE_COLLECTIONS] = "Record for longer, under load: there were too few collections.",
        [NEED_COMPLETE_INPUT] = "Nothing showed in what was kept, but some input is missing: "
                                "record or dump it again.",
    };
    return runtime->needs[need] ? runtime->needs[need] : of_any_runtime[need];
}

const struct sentence *runtime_remedy(const struct runtime_description *runtime, const char *rule)
{
    for (const struct remedy *remedy = runtime->remedies; remedy && remedy->rule; remedy++) {
        if (g_str_equal(remedy->rule, rule))
            return remedy->sentences;
    }
    return NULL;
}

bool names_match(const char *const *patterns, const char *name)
{
    /* A dump can have a hundred thousand types, and most patterns differ before a wildcard. */
    for (; name && patterns && *patterns; patterns++) {
        const char *pattern = *patterns, *rest = name;
        for (; *pattern && *pattern != '*' && *pattern == *rest; pattern++)
            rest++;
        bool may_match = *pattern == '*' || *pattern == '?' || *pattern == *rest;
        if (may_match && pattern_matches(*patterns, name))
            return true;
    }
    return false;
}
