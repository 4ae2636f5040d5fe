/* Finds the DOM nodes that are no longer in a document, by DevTools' rule.
 *
 * The browser marks only some nodes as attached or detached. The marks spread from one native node
 * to the next, but never through JavaScript objects, and "attached" wins where both arrive. */
#include "analyzer/import/v8/graph.h"

static void spread(struct v8_snapshot *snapshot, GArray *pending, enum v8_attachment attachment)
{
    for (unsigned next = 0; next < pending->len; next++) {
        V8_EACH_EDGE (edge, snapshot, g_array_index(pending, uint32_t, next)) {
            uint32_t target = v8_edge_target(snapshot, edge);
            enum v8_edge_type type = v8_edge_type(snapshot, edge);
            if (type == V8_WEAK || type == V8_UNNAMED || target == HEAP_ROOT ||
                v8_type_of(snapshot, target) != V8_NATIVE ||
                v8_attachment_of(snapshot, target) != V8_ATTACHMENT_UNKNOWN)
                continue;
            snapshot->heap->states[target] |= attachment << V8_ATTACHMENT_SHIFT;
            g_array_append_val(pending, target);
        }
    }
}

void v8_find_detached_nodes(struct v8_snapshot *snapshot)
{
    g_autoptr(GArray) attached = g_array_new(false, false, sizeof(uint32_t));
    g_autoptr(GArray) detached = g_array_new(false, false, sizeof(uint32_t));
    for (uint32_t node = V8_ROOT_NODE; node < snapshot->heap->node_count; node++) {
        enum v8_attachment attachment = v8_attachment_of(snapshot, node);
        if (attachment == V8_ATTACHMENT_UNKNOWN)
            continue;
        if (v8_type_of(snapshot, node) == V8_NATIVE)
            g_array_append_val(attachment == V8_ATTACHED ? attached : detached, node);
        else
            snapshot->heap->states[node] = v8_raw_type(snapshot, node);
    }
    spread(snapshot, attached, V8_ATTACHED);
    spread(snapshot, detached, V8_DETACHED);
}
