#include "analyzer/analysis/heap/thread_memory.h"

#include "analyzer/analysis/heap/keepers.h"
#include "analyzer/base/order.h"
#include "analyzer/base/pattern.h"

#define VARIABLE_AT(array, i) (&g_array_index(array, struct thread_variable, i))
#define GROUP_AT(array, i) (&g_array_index(array, struct thread_group, i))

static bool is_wanted(const char *pattern, const char *name)
{
    return !pattern || (name && (strcmp(pattern, name) == 0 || pattern_matches(pattern, name)));
}

static struct thread_variable variable_of(struct heap *heap, uint32_t edge, uint32_t frame)
{
    uint32_t node = heap_edge_target(heap, edge);
    return (struct thread_variable){ .frame = frame,
                                     .label = heap_edge_label(heap, edge),
                                     .type = heap_type_of(heap, node),
                                     .node = node,
                                     .count = 1,
                                     .largest_bytes = heap_retained_bytes(heap, node) };
}

/* Those that last longest come first: fields, and then frames from the outermost inwards. */
static int compare_lifetimes(const void *a, const void *b)
{
    const struct thread_variable *left = a, *right = b;
    /* Adding one takes HEAP_NONE, for a frame that is not recorded, to the end. */
    return COMPARE_DESCENDING((uint32_t)(left->frame + 1), (uint32_t)(right->frame + 1))
               ?: COMPARE_ASCENDING(left->node, right->node);
}

/* Gives each variable what it leads to, and leaves out those whose object is counted already. */
static void divide(struct keepers *keepers, GArray *variables, struct thread_group *group)
{
    g_autoptr(GHashTable) seen = g_hash_table_new(NULL, NULL);
    g_array_sort(variables, compare_lifetimes);
    for (guint i = 0; i < variables->len; i++) {
        struct thread_variable *variable = VARIABLE_AT(variables, i);
        if (!g_hash_table_add(seen, GUINT_TO_POINTER(variable->node)))
            continue;
        variable->is_shared = !keepers_can_take(keepers, variable->node);
        if (!variable->is_shared)
            variable->largest_bytes = variable->bytes = keepers_take(keepers, variable->node);
        if (variable->is_shared ? variable->frame != FRAME_OF_FIELDS : variable->bytes > 0)
            g_array_append_val(group->variables, *variable);
    }
}

static void add_thread(struct heap *heap, struct thread_group *group, struct heap_thread thread)
{
    bool is_live = thread.node < heap->reachable_end;
    uint64_t bytes = is_live ? heap_retained_bytes(heap, thread.node) : 0;
    if (group->count++ == 0 || bytes > group->largest_bytes) {
        group->thread = thread;
        group->largest_bytes = bytes;
    }
    if (!is_live)
        return;
    g_array_append_val(group->nodes, thread.node);

    enum heap_hold hold = state_hold(heap_state(heap, thread.node));
    g_autoptr(GArray) variables = g_array_new(false, false, sizeof(struct thread_variable));
    struct heap_range edges = heap_edges_from(heap, thread.node);
    for (uint32_t edge = edges.first; edge < edges.end; edge++) {
        enum heap_link link = heap_label(heap, heap_edge_label(heap, edge))->link;
        struct thread_variable variable = variable_of(
            heap, edge, link == LINK_STACK ? heap_edge_frame(heap, edge) : FRAME_OF_FIELDS);
        if (variable.node != thread.node && heap_link_hold(link) <= hold)
            g_array_append_val(variables, variable);
    }
    g_autoptr(Keepers) keepers = keepers_new(heap, thread.node, hold);
    divide(keepers, variables, group);
}

static int compare_places(const void *a, const void *b)
{
    const struct thread_variable *left = a, *right = b;
    return COMPARE_ASCENDING(left->frame, right->frame)
               ?: COMPARE_ASCENDING(left->is_shared, right->is_shared)
               ?: COMPARE_ASCENDING(left->label, right->label)
               ?: COMPARE_ASCENDING(left->type, right->type);
}

static int compare_for_showing(const void *a, const void *b)
{
    const struct thread_variable *left = a, *right = b;
    return COMPARE_ASCENDING(left->frame, right->frame)
               ?: COMPARE_DESCENDING(left->bytes, right->bytes)
               ?: COMPARE_DESCENDING(left->largest_bytes, right->largest_bytes);
}

static int compare_places_and_nodes(const void *a, const void *b)
{
    const struct thread_variable *left = a, *right = b;
    return compare_places(a, b) ?: COMPARE_ASCENDING(left->node, right->node);
}

/* Adds up the variables of one frame and type. An object that many threads share counts once. */
static void merge_variables(GArray *variables)
{
    g_array_sort(variables, compare_places_and_nodes);
    guint kept = 0;
    for (uint32_t i = 0, previous_node = HEAP_NONE; i < variables->len; i++) {
        struct thread_variable next = *VARIABLE_AT(variables, i);
        if (kept == 0 || compare_places(VARIABLE_AT(variables, kept - 1), &next) != 0) {
            *VARIABLE_AT(variables, kept++) = next;
        } else {
            struct thread_variable *sum = VARIABLE_AT(variables, kept - 1);
            sum->count += next.node != previous_node;
            sum->bytes += next.bytes;
            if (next.largest_bytes > sum->largest_bytes) {
                sum->largest_bytes = next.largest_bytes;
                sum->node = next.node;
            }
        }
        previous_node = next.node;
    }
    g_array_set_size(variables, kept);
    g_array_sort(variables, compare_for_showing);
}

static guint add_group(GArray *groups)
{
    struct thread_group group = { .nodes = g_array_new(false, false, sizeof(uint32_t)),
                                  .variables =
                                      g_array_new(false, false, sizeof(struct thread_variable)) };
    g_array_append_val(groups, group);
    return groups->len - 1;
}

/* The position of the group for this key, which is added if there is none. */
static guint group_for(GArray *groups, GHashTable *known, uint32_t key)
{
    void *position;
    if (!g_hash_table_lookup_extended(known, GUINT_TO_POINTER(key), NULL, &position)) {
        position = GUINT_TO_POINTER(add_group(groups));
        g_hash_table_insert(known, GUINT_TO_POINTER(key), position);
    }
    return GPOINTER_TO_UINT(position);
}

static void add_listed_threads(struct heap *heap, const GArray *threads, const char *pattern,
                               GArray *groups)
{
    g_autoptr(GHashTable) by_stack = g_hash_table_new(NULL, NULL);
    for (guint i = 0; i < threads->len; i++) {
        struct heap_thread thread = g_array_index(threads, struct heap_thread, i);
        if (!is_wanted(pattern, thread.name))
            continue;
        guint position = thread.is_virtual && !thread.threw_out_of_memory
                             ? group_for(groups, by_stack, thread.stack)
                             : add_group(groups);
        add_thread(heap, GROUP_AT(groups, position), thread);
    }
    for (guint i = 0; i < groups->len; i++)
        GROUP_AT(groups, i)->retained_bytes =
            heap_retained_by_all(heap, GROUP_AT(groups, i)->nodes);
}

/* A conservative root is named after its stack. What two stacks lead to counts for neither. */
static void add_scanned_stacks(struct heap *heap, const char *pattern, GArray *groups)
{
    g_autoptr(GHashTable) by_label = g_hash_table_new(NULL, NULL);
    g_autoptr(Keepers) keepers = NULL;
    struct heap_range roots = heap_edges_from(heap, HEAP_ROOT);
    for (uint32_t edge = roots.first; edge < roots.end; edge++) {
        uint32_t number = heap_edge_label(heap, edge);
        const struct heap_label *label = heap_label(heap, number);
        if (label->link != LINK_CONSERVATIVE)
            continue;
        struct thread_variable word = variable_of(heap, edge, HEAP_NONE);
        keepers = keepers ?: keepers_new(heap, HEAP_ROOT, HOLD_CONSERVATIVE);
        keepers_contest(keepers, word.node, number);
        if (!is_wanted(pattern, label->name))
            continue;
        guint position = group_for(groups, by_label, number);
        struct thread_group *group = GROUP_AT(groups, position);
        group->thread = (struct heap_thread){ HEAP_NONE, label->name, HEAP_NONE, false, false };
        group->count = 1;
        g_array_append_val(group->variables, word);
    }

    for (guint i = 0; i < groups->len; i++) {
        struct thread_group *group = GROUP_AT(groups, i);
        g_autoptr(GArray) words = g_array_copy(group->variables);
        g_array_set_size(group->variables, 0);
        divide(keepers, words, group);
        for (guint word = 0; word < group->variables->len; word++)
            group->retained_bytes += VARIABLE_AT(group->variables, word)->bytes;
    }
}

static int compare_groups(const void *a, const void *b)
{
    const struct thread_group *left = a, *right = b;
    return COMPARE_DESCENDING(left->thread.threw_out_of_memory, right->thread.threw_out_of_memory)
               ?: COMPARE_DESCENDING(left->retained_bytes, right->retained_bytes)
               ?: g_strcmp0(left->thread.name, right->thread.name);
}

static void clear_group(void *group)
{
    g_array_unref(((struct thread_group *)group)->nodes);
    g_array_unref(((struct thread_group *)group)->variables);
}

uint64_t thread_groups_retained_bytes(struct heap *heap, const GArray *groups, guint first)
{
    uint64_t of_stacks = 0;
    g_autoptr(GArray) nodes = g_array_new(false, false, sizeof(uint32_t));
    for (guint i = first; i < groups->len; i++) {
        const struct thread_group *group = GROUP_AT(groups, i);
        g_array_append_vals(nodes, group->nodes->data, group->nodes->len);
        of_stacks += group->nodes->len == 0 ? group->retained_bytes : 0;
    }
    return of_stacks + heap_retained_by_all(heap, nodes);
}

GArray *heap_thread_groups(struct heap *heap, const char *pattern)
{
    GArray *groups = g_array_new(false, false, sizeof(struct thread_group));
    g_array_set_clear_func(groups, clear_group);
    g_autoptr(GArray) threads = heap_threads(heap);
    if (threads->len > 0)
        add_listed_threads(heap, threads, pattern, groups);
    else
        add_scanned_stacks(heap, pattern, groups);
    for (guint i = 0; i < groups->len; i++)
        merge_variables(GROUP_AT(groups, i)->variables);
    g_array_sort(groups, compare_groups);
    return groups;
}
