/* The flags of HotSpot that say how its collector was set up. */
#include <string.h>

#include "analyzer/import/jvm/heap.h"

void jvm_heap_set_region_size(struct jvm_heap *heap, int64_t bytes)
{
    if (bytes <= 0)
        return;
    heap->region_bytes = bytes;
    timeline_set_fact(heap->timeline, FACT_REGION, bytes);
    if (heap->collector == JVM_G1)
        timeline_set_fact(heap->timeline, FACT_LARGE_OBJECT, bytes / 2);
}

/* Zero stands for "not set" in these flags, and so does a value that no machine has. */
static void set_number(struct jvm_heap *heap, const char *name, const char *value)
{
    static const struct {
        const char *flag, *fact;
    } facts[] = {
        { "MaxHeapSize", FACT_HEAP_LIMIT },
        { "InitialHeapSize", FACT_INITIAL_HEAP },
        { "MaxNewSize", FACT_YOUNG_LIMIT },
        { "MaxMetaspaceSize", FACT_METADATA_LIMIT },
        { "MaxPermSize", FACT_METADATA_LIMIT },
        { "MetaspaceSize", FACT_METADATA_THRESHOLD },
        { "MaxDirectMemorySize", FACT_BUFFER_LIMIT },
        { "MaxTenuringThreshold", FACT_TENURING_AGE },
        { "ParallelGCThreads", FACT_WORKERS },
        { "ConcGCThreads", FACT_CONCURRENT_WORKERS },
        { "ActiveProcessorCount", FACT_PROCESSORS },
        { "InitiatingHeapOccupancyPercent", FACT_CYCLE_THRESHOLD },
        { "CMSInitiatingOccupancyFraction", FACT_CYCLE_THRESHOLD },
        { "G1ReservePercent", FACT_RESERVE },
    };
    int64_t number;

    if (!g_ascii_string_to_signed(value, 10, 0, INT64_C(1) << 56, &number, NULL) ||
        (number == 0 && strcmp(name, "MaxTenuringThreshold") != 0))
        return;
    if (strcmp(name, "G1HeapRegionSize") == 0) {
        heap->region_bytes = number;
        timeline_set_fact(heap->timeline, FACT_REGION, number);
        timeline_set_fact(heap->timeline, FACT_LARGE_OBJECT, number / 2);
    }
    for (size_t i = 0; i < G_N_ELEMENTS(facts); i++) {
        if (strcmp(facts[i].flag, name) == 0)
            timeline_set_fact(heap->timeline, facts[i].fact, number);
    }
}

/* Whether ZGC or Shenandoah has generations shows only in its collections. */
static void choose_collector(struct jvm_heap *heap, const char *name)
{
    static const char *const flags[JVM_COLLECTOR_COUNT] = {
        [JVM_SERIAL] = "UseSerialGC",
        [JVM_PARALLEL] = "UseParallelGC",
        [JVM_CMS] = "UseConcMarkSweepGC",
        [JVM_G1] = "UseG1GC",
        [JVM_Z] = "UseZGC",
        [JVM_SHENANDOAH] = "UseShenandoahGC",
        [JVM_EPSILON] = "UseEpsilonGC",
    };
    for (enum jvm_collector collector = 0; collector < JVM_COLLECTOR_COUNT; collector++) {
        if (heap->collector == JVM_COLLECTOR_UNKNOWN && g_strcmp0(flags[collector], name) == 0)
            jvm_heap_set_collector(heap, collector);
    }
}

void jvm_heap_set_flag(struct jvm_heap *heap, const char *name, const char *value)
{
    static const char *const settings[] = {
        "DisableExplicitGC", "ExplicitGCInvokesConcurrent", "MaxGCPauseMillis",         "NewRatio",
        "SurvivorRatio",     "UseAdaptiveSizePolicy",       "UseCountedLoopSafepoints", NULL,
    };

    if (strcmp(value, "true") == 0)
        choose_collector(heap, name);
    else
        set_number(heap, name, value);
    if (g_strv_contains(settings, name)) {
        g_autofree char *setting = g_strconcat("-XX:", name, NULL);
        timeline_set_setting(heap->timeline, setting, value);
    }
}
