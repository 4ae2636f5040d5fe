#include "analyzer/import/heapprofile/call_stacks.h"

#include <inttypes.h>

struct call_stacks {
    struct timeline *timeline;
    GHashTable *locations; /* by line, function and script */
    GHashTable *stacks;    /* by caller and location, which are packed into the key */
    GString *key;
};

static guint hash_pair(const void *pair)
{
    return (guint)(GPOINTER_TO_SIZE(pair) * UINT64_C(0x9e3779b97f4a7c15) >> 32);
}

struct call_stacks *call_stacks_new(struct timeline *timeline)
{
    struct call_stacks stacks = { timeline,
                                  g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL),
                                  g_hash_table_new(hash_pair, NULL), g_string_new(NULL) };

    timeline_declare(timeline, CAPABILITY_UNTYPED_ALLOCATIONS);
    return g_memdup2(&stacks, sizeof stacks);
}

void call_stacks_free(struct call_stacks *stacks)
{
    g_hash_table_unref(stacks->locations);
    g_hash_table_unref(stacks->stacks);
    g_string_free(stacks->key, true);
    g_free(stacks);
}

/* A frame's module tells the program's own code from the rest. Functions without a script are V8's
 * built-in ones, or states such as "(PARSER)". */
static const char *module_of(const char *script)
{
    return !*script                            ? "v8"
           : g_str_has_prefix(script, "node:") ? "node"
           : strstr(script, "/node_modules/")  ? "node_modules"
                                               : NULL;
}

/* Most functions in JavaScript have no name, so one of those is named by its place. */
static uint32_t add_location(struct timeline *timeline, const char *function, const char *script,
                             int64_t line)
{
    g_autofree char *path = g_filename_from_uri(script, NULL, NULL);
    g_autofree char *file = g_utf8_make_valid(path ? path : script, -1);
    g_autofree char *base = g_path_get_basename(file);
    g_autofree char *name = *function ? g_utf8_make_valid(function, -1)
                            : *file   ? g_strdup_printf("(anonymous %s:%" PRId64 ")", base, line)
                                      : g_strdup("(anonymous)");
    uint32_t location = timeline_add_location(timeline, 0);

    timeline_add_frame(timeline, location, 0,
                       &(struct frame){ name, *file ? file : NULL, module_of(script), line });
    return location;
}

uint32_t call_stacks_enter(struct call_stacks *stacks, uint32_t caller, const char *function,
                           const char *script, int64_t line)
{
    g_string_printf(stacks->key, "%" PRId64 " %zu %s%s", line, strlen(function), function, script);
    uint32_t location = GPOINTER_TO_UINT(g_hash_table_lookup(stacks->locations, stacks->key->str));
    if (!location) {
        location = add_location(stacks->timeline, function, script, line);
        g_hash_table_insert(stacks->locations, g_strdup(stacks->key->str),
                            GUINT_TO_POINTER(location));
    }
    void *pair = GSIZE_TO_POINTER((uint64_t)caller << 32 | location);
    uint32_t stack = GPOINTER_TO_UINT(g_hash_table_lookup(stacks->stacks, pair));
    if (!stack) {
        stack = timeline_add_stack(stacks->timeline, caller, location);
        g_hash_table_insert(stacks->stacks, pair, GUINT_TO_POINTER(stack));
    }
    return stack;
}
