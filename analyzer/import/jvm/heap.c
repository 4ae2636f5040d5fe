#include "analyzer/import/jvm/heap.h"

#include <string.h>

#define MOST_UNCLAIMED 1024

struct jvm_sizes jvm_sizes_unrecorded(void)
{
    struct jvm_sizes sizes;
    memset(&sizes, 0xff, sizeof sizes);
    return sizes;
}

struct jvm_heap jvm_heap_new(struct timeline *timeline)
{
    timeline_declare(timeline, CAPABILITY_COLLECTIONS);
    return (struct jvm_heap){ .timeline = timeline,
                              .used_bytes = UNRECORDED,
                              .survivor_bytes = UNRECORDED };
}

void jvm_heap_set_collector(struct jvm_heap *heap, enum jvm_collector collector)
{
    if (collector == JVM_COLLECTOR_UNKNOWN || collector == heap->collector)
        return;
    heap->collector = collector;
    timeline_set_setting(heap->timeline, SETTING_COLLECTOR, jvm_collector_title(collector));
}

static bool has_space(enum jvm_collector collector, enum jvm_space space)
{
    bool is_undivided = collector == JVM_Z || collector == JVM_SHENANDOAH;
    bool lacks_eden = collector == JVM_Z_GENERATIONAL || collector == JVM_SHENANDOAH_GENERATIONAL;

    switch (space) {
    case JVM_EDEN:
    case JVM_SURVIVOR:
        return !is_undivided && !lacks_eden;
    case JVM_YOUNG_GENERATION:
        return lacks_eden;
    case JVM_HUMONGOUS:
        return collector == JVM_G1;
    default:
        return true;
    }
}

static void declare_spaces(struct jvm_heap *heap)
{
    static const struct space all[JVM_SPACE_COUNT] = {
        [JVM_EDEN] = { 0, "eden", SPACE_ROLE_YOUNG, GEN0 },
        [JVM_SURVIVOR] = { 0, "survivor", SPACE_ROLE_AGING, GEN0 },
        [JVM_YOUNG_GENERATION] = { 0, "young", SPACE_ROLE_YOUNG, GEN0 },
        [JVM_OLD] = { 0, "old", SPACE_ROLE_OLD, GEN2 },
        /* Every collection of G1 frees the humongous arrays that nothing refers to. */
        [JVM_HUMONGOUS] = { 0, "humongous", SPACE_ROLE_LARGE, GEN0 },
        [JVM_METASPACE] = { 0, "metaspace", SPACE_ROLE_OUTSIDE, GEN2 },
    };
    struct spaces spaces = { 0 };

    for (enum jvm_space space = 0; space < JVM_SPACE_COUNT; space++) {
        heap->ids[space] = has_space(heap->collector, space) ? (int8_t)spaces.count : UNRECORDED;
        if (heap->ids[space] != UNRECORDED)
            spaces.each[spaces.count++] = all[space];
    }
    if (heap->ids[JVM_OLD] == 0)
        spaces.each[0].name = "heap";
    timeline_declare_spaces(heap->timeline, &spaces);
    heap->has_spaces = true;
}

static int64_t sum(int64_t a, int64_t b)
{
    return a == UNRECORDED || b == UNRECORDED ? UNRECORDED : MIN(a + b, GREATEST_FIGURE);
}

static int64_t less(int64_t whole, int64_t part)
{
    return whole == UNRECORDED || part == UNRECORDED ? UNRECORDED : MAX(whole - part, 0);
}

static void fill(int64_t *figure, int64_t value)
{
    if (*figure == UNRECORDED)
        *figure = value;
}

/* A young collection empties eden, unless it fails. A full one empties the survivor space first.
 * Between collections the survivor space does not change. */
static void divide_young(const struct jvm_heap *heap, const struct collection *collection,
                         struct jvm_size *of)
{
    const struct jvm_size *young = &of[JVM_YOUNG_GENERATION];
    bool empties_eden = collection_is_young(collection) && !collection->failure;

    if (young->before != UNRECORDED) {
        fill(&of[JVM_SURVIVOR].before, CLAMP(heap->survivor_bytes, 0, young->before));
        fill(&of[JVM_EDEN].before, less(young->before, of[JVM_SURVIVOR].before));
    }
    if (young->after != UNRECORDED) {
        fill(&of[JVM_SURVIVOR].after, empties_eden ? young->after : 0);
        fill(&of[JVM_EDEN].after, less(young->after, of[JVM_SURVIVOR].after));
    }
}

static void complete_sizes(const struct jvm_heap *heap, const struct collection *collection,
                           struct jvm_size *of)
{
    struct jvm_size *young = &of[JVM_YOUNG_GENERATION], *old = &of[JVM_OLD];

    if (heap->ids[JVM_EDEN] != UNRECORDED)
        divide_young(heap, collection, of);
    else if (heap->ids[JVM_YOUNG_GENERATION] == UNRECORDED)
        *young = (struct jvm_size){ 0 };
    else if (old->after != UNRECORDED)
        young->after = less(collection->after_bytes, old->after); /* as it is when a cycle ends */
    fill(&young->before, sum(of[JVM_EDEN].before, of[JVM_SURVIVOR].before));
    fill(&young->after, sum(of[JVM_EDEN].after, of[JVM_SURVIVOR].after));
    fill(&old->before,
         less(collection->before_bytes, sum(young->before, MAX(of[JVM_HUMONGOUS].before, 0))));
    fill(&old->after,
         less(collection->after_bytes, sum(young->after, MAX(of[JVM_HUMONGOUS].after, 0))));
    if (heap->collector != JVM_G1 && heap->collector != JVM_Z_GENERATIONAL)
        fill(&old->committed, less(collection->committed_bytes, young->committed));
}

/* What a young pause kept is in the survivor space or has been added to the old generation. */
static int64_t survived_young(const struct collection *collection, const struct jvm_size *of)
{
    if (collection->generation != GEN0 || collection->kind != COLLECTION_BLOCKING)
        return UNRECORDED;
    int64_t kept = sum(of[JVM_YOUNG_GENERATION].after, less(of[JVM_OLD].after, of[JVM_OLD].before));
    /* G1's spaces may be counted in whole regions. */
    return collection->after_bytes == UNRECORDED ? kept : MIN(kept, collection->after_bytes);
}

/* The heap grows by allocation alone, from the end of one collection to the start of the next. A
 * cycle that other collections interrupt tells nothing more. What is allocated during a cycle
 * cannot be told from what it frees, so a source that knows it gives allocated_bytes itself. */
static void count_allocated(struct jvm_heap *heap, struct collection *collection,
                            const struct jvm_size *eden)
{
    if (collection->allocated_bytes != UNRECORDED)
        heap->allocated_bytes = collection->allocated_bytes;
    if (collection->kind == COLLECTION_BACKGROUND || heap->ids[JVM_EDEN] == UNRECORDED ||
        collection->before_bytes == UNRECORDED || collection->after_bytes == UNRECORDED)
        return;
    if (heap->used_bytes == UNRECORDED)
        heap->used_bytes = collection->number == 0 ? 0 : collection->before_bytes;

    int64_t grown = less(collection->before_bytes, heap->used_bytes);
    /* CMS does not say what it sweeps, which would hide as much of what was allocated. */
    if (heap->collector == JVM_CMS && collection->generation == GEN0)
        grown = MAX(grown, less(eden->before, eden->after));
    if (collection->allocated_bytes == UNRECORDED)
        collection->allocated_bytes = heap->allocated_bytes = sum(heap->allocated_bytes, grown);
    heap->used_bytes = collection->after_bytes;
}

void jvm_heap_note_freed(struct jvm_heap *heap, int64_t bytes)
{
    if (heap->used_bytes == UNRECORDED)
        return;
    heap->allocated_bytes = sum(heap->allocated_bytes, less(bytes, heap->used_bytes));
    heap->used_bytes = less(heap->used_bytes, bytes);
}

static void keep_unclaimed(GArray *unclaimed, struct collection collection)
{
    if (collection.cause != CAUSE_INDUCED || collection.stack ||
        collection.before_bytes == UNRECORDED || collection.end_ns == UNRECORDED)
        return;
    if (unclaimed->len == MOST_UNCLAIMED)
        g_array_remove_range(unclaimed, 0, MOST_UNCLAIMED / 2);
    collection.reason = g_intern_string(collection.reason);
    g_array_append_val(unclaimed, collection);
}

void jvm_heap_add_collection(struct jvm_heap *heap, const struct collection *collection,
                             const struct jvm_sizes *sizes)
{
    struct jvm_sizes all = sizes ? *sizes : jvm_sizes_unrecorded();
    struct collection whole = *collection;
    struct space_sizes rows[JVM_SPACE_COUNT];
    size_t count = 0;

    if (!heap->has_spaces)
        declare_spaces(heap);
    /* Flight Recorder reports a failure for a cycle that G1 calls off because it is not needed. */
    if (heap->collector == JVM_G1 && whole.kind == COLLECTION_BACKGROUND && whole.pause_ns <= 0)
        whole.failure = NULL;
    complete_sizes(heap, &whole, all.of);
    fill(&whole.promoted_bytes, survived_young(&whole, all.of));
    count_allocated(heap, &whole, &all.of[JVM_EDEN]);
    if (all.of[JVM_SURVIVOR].after != UNRECORDED)
        heap->survivor_bytes = all.of[JVM_SURVIVOR].after;

    for (enum jvm_space space = 0; space < JVM_SPACE_COUNT; space++) {
        if (heap->ids[space] == UNRECORDED)
            continue;
        rows[count++] = (struct space_sizes){ .space = heap->ids[space],
                                              .before_bytes = all.of[space].before,
                                              .after_bytes = all.of[space].after,
                                              .promoted_bytes = UNRECORDED,
                                              .free_bytes = UNRECORDED,
                                              .budget_bytes = UNRECORDED,
                                              .committed_bytes = all.of[space].committed };
    }
    timeline_add_collection(heap->timeline, &whole, rows, count);
    if (heap->unclaimed)
        keep_unclaimed(heap->unclaimed, whole);
}
