/* Records each collection from V8's callbacks, with the sizes of the spaces before and after it. */
#include <string.h>

#include "tracer/node/agent/agent.h"

#define COLLECTIONS (V8_SCAVENGE | V8_MINOR_MARK_SWEEP | V8_MARK_COMPACT)

static struct node_collection current;
static int64_t start_ns;
static bool is_marking;
static void (*on_full_collection)(void);

/* V8 has a dozen spaces, which differ between releases. The small ones count as old. */
static enum node_space space_named(const char *name)
{
    if (strncmp(name, "new_", strlen("new_")) == 0)
        return NODE_YOUNG;
    if (strncmp(name, "code_", strlen("code_")) == 0)
        return NODE_CODE;
    return strcmp(name, "large_object_space") == 0 ? NODE_LARGE : NODE_OLD;
}

static void measure(void *isolate, struct node_sizes *sizes)
{
    struct v8_space_statistics space = { 0 };
    struct v8_heap_statistics heap = { 0 };

    *sizes = (struct node_sizes){ 0 };
    for (size_t i = 0; v8_space_statistics(isolate, &space, i); i++) {
        enum node_space ours = space_named(space.name);
        sizes->used_bytes[ours] += (int64_t)space.used;
        sizes->committed_bytes[ours] += (int64_t)space.committed;
    }
    v8_heap_statistics(isolate, &heap);
    sizes->used_bytes[NODE_EXTERNAL] = (int64_t)heap.external;
}

static void on_prologue(void *isolate, unsigned type, unsigned flags)
{
    if (type == V8_INCREMENTAL_MARKING) {
        is_marking = true;
        return;
    }
    start_ns = clock_ns(CLOCK_MONOTONIC);
    current.type = type;
    current.flags = flags;
    current.is_incremental = type == V8_MARK_COMPACT && is_marking;
    measure(isolate, &current.before);
}

static void on_epilogue(void *isolate, unsigned type, unsigned flags)
{
    current.flags |= flags;
    measure(isolate, &current.after);
    record_begin();
    record_append(&current, sizeof current);
    record_end(NODE_COLLECTION, start_ns, clock_ns(CLOCK_MONOTONIC));
    if (type == V8_MARK_COMPACT) {
        is_marking = false;
        on_full_collection();
    }
}

void collections_start(void *isolate, void (*after_full_collection)(void))
{
    on_full_collection = after_full_collection;
    v8_add_prologue(isolate, on_prologue, COLLECTIONS | V8_INCREMENTAL_MARKING);
    v8_add_epilogue(isolate, on_epilogue, COLLECTIONS);
}

void collections_stop(void *isolate)
{
    v8_remove_prologue(isolate, on_prologue);
    v8_remove_epilogue(isolate, on_epilogue);
}

void collections_set_for_snapshot(bool is_for_snapshot)
{
    current.is_for_snapshot = is_for_snapshot;
}
