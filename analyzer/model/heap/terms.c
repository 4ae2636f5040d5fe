#include "analyzer/model/heap/terms.h"

#include <glib.h>

#include "analyzer/model/timeline/spaces.h"

static const struct {
    const char *name;
    enum heap_hold hold;
} links[LINK_COUNT] = {
    [LINK_FIELD] = { "field", HOLD_STRONG },
    [LINK_STATIC] = { "static", HOLD_STRONG },
    [LINK_STACK] = { "stack", HOLD_STRONG },
    [LINK_HANDLE] = { "handle", HOLD_STRONG },
    [LINK_PINNING] = { "pinning", HOLD_STRONG },
    [LINK_DEPENDENT] = { "dependent", HOLD_STRONG },
    [LINK_CLASS] = { "class", HOLD_STRONG },
    [LINK_INTERNAL] = { "internal", HOLD_INTERNAL },
    [LINK_UNKNOWN] = { "unknown", HOLD_UNKNOWN },
    [LINK_CONSERVATIVE] = { "conservative", HOLD_CONSERVATIVE },
    [LINK_FINALIZER] = { "finalizer", HOLD_FINALIZER },
    [LINK_SOFT] = { "soft", HOLD_SOFT },
    [LINK_WEAK] = { "weak", HOLD_WEAK },
};

enum heap_hold heap_link_hold(enum heap_link link)
{
    return links[link].hold;
}

const char *heap_link_name(enum heap_link link)
{
    return links[link].name;
}

const char *heap_hold_name(enum heap_hold hold)
{
    static const char *const names[HOLD_COUNT] = {
        "strong", "internal", "unknown", "conservative", "finalizer", "soft", "weak", "unreachable",
    };
    return names[hold];
}

const char *heap_kind_name(enum heap_kind kind)
{
    static const char *const names[KIND_COUNT] = {
        "object", "array", "string", "boxed", "closure", "untyped", "scope", "group",
    };
    return names[kind];
}

const char *heap_space_role_name(const struct heap_space *space)
{
    return space->name && space->role != SPACE_ROLE_NONE ? space_role_names[space->role] : NULL;
}

uint32_t *heap_type_families(const struct heap_type *types, uint32_t count)
{
    g_autoptr(GHashTable) first_of_name = g_hash_table_new(g_str_hash, g_str_equal);
    uint32_t *families = g_new(uint32_t, count);
    for (uint32_t type = 0; type < count; type++) {
        uint32_t *first = g_hash_table_lookup(first_of_name, types[type].name);
        families[type] = first ? *first : type;
        if (!first)
            g_hash_table_insert(first_of_name, (char *)types[type].name, &families[type]);
    }
    return families;
}

const char *heap_class_name(const struct heap_type *type)
{
    const char *title = heap_type_title(type);
    return heap_type_is_class(type) && g_str_has_prefix(title, "class ") ? title + strlen("class ")
                                                                         : title;
}
