#include "analyzer/import/jvm/terms.h"

#include <glib.h>
#include <string.h>

static const struct {
    const char *title;
    const char *parts[JVM_WORK_COUNT];
} collectors[JVM_COLLECTOR_COUNT] = {
    [JVM_SERIAL] = { "Serial", { [JVM_YOUNG] = "DefNew", [JVM_FULL] = "SerialOld" } },
    [JVM_PARALLEL] = { "Parallel",
                       { [JVM_YOUNG] = "ParallelScavenge", [JVM_FULL] = "ParallelOld" } },
    [JVM_CMS] = { "CMS",
                  { [JVM_YOUNG] = "ParNew",
                    [JVM_FULL] = "SerialOld",
                    [JVM_CYCLE] = "ConcurrentMarkSweep" } },
    [JVM_G1] = { "G1",
                 { [JVM_YOUNG] = "G1New",
                   [JVM_MIXED] = "G1New",
                   [JVM_FULL] = "G1Full",
                   [JVM_CYCLE] = "G1Old" } },
    [JVM_Z] = { "ZGC", { [JVM_CYCLE] = "Z" } },
    [JVM_Z_GENERATIONAL] = { "Generational ZGC",
                             { [JVM_CYCLE] = "ZGC Major", [JVM_YOUNG_CYCLE] = "ZGC Minor" } },
    [JVM_SHENANDOAH] = { "Shenandoah", { [JVM_FULL] = "Shenandoah", [JVM_CYCLE] = "Shenandoah" } },
    [JVM_SHENANDOAH_GENERATIONAL] = { "Generational Shenandoah",
                                      { [JVM_FULL] = "Shenandoah",
                                        [JVM_CYCLE] = "Shenandoah",
                                        [JVM_YOUNG_CYCLE] = "Shenandoah" } },
    [JVM_EPSILON] = { "Epsilon", { 0 } },
};

static const struct collector_part {
    const char *name;
    enum jvm_collector collector;
    enum jvm_work work;
} parts[] = {
    { "G1New", JVM_G1, JVM_YOUNG },
    { "G1Old", JVM_G1, JVM_CYCLE },
    { "G1Full", JVM_G1, JVM_FULL },
    { "ParallelScavenge", JVM_PARALLEL, JVM_YOUNG },
    { "ParallelOld", JVM_PARALLEL, JVM_FULL },
    { "PSMarkSweep", JVM_PARALLEL, JVM_FULL },
    { "DefNew", JVM_SERIAL, JVM_YOUNG },
    { "SerialOld", JVM_COLLECTOR_UNKNOWN, JVM_FULL },
    { "ParNew", JVM_CMS, JVM_YOUNG },
    { "ConcurrentMarkSweep", JVM_CMS, JVM_CYCLE },
    { "Z", JVM_Z, JVM_CYCLE },
    { "ZGC Minor", JVM_Z_GENERATIONAL, JVM_YOUNG_CYCLE },
    { "ZGC Major", JVM_Z_GENERATIONAL, JVM_CYCLE },
    { "Shenandoah", JVM_SHENANDOAH, JVM_CYCLE },
    { NULL, JVM_COLLECTOR_UNKNOWN, JVM_WORK_UNKNOWN },
};

const char *jvm_collector_title(enum jvm_collector collector)
{
    return collectors[collector].title;
}

static const struct collector_part *find_part(const char *name)
{
    const struct collector_part *part = parts;
    while (part->name && g_strcmp0(part->name, name) != 0)
        part++;
    return part;
}

enum jvm_collector jvm_collector_named(const char *name)
{
    return find_part(name)->collector;
}

enum jvm_work jvm_work_named(const char *name)
{
    return find_part(name)->work;
}

/* The words are those of HotSpot's gcCause.cpp, from JDK 7 to 25, the commonest first. */
enum collection_cause jvm_cause(const char *reason)
{
    static const struct {
        const char *reason;
        enum collection_cause cause;
    } causes[] = {
        { "G1 Evacuation Pause", CAUSE_ALLOCATION },
        { "Allocation Failure", CAUSE_ALLOCATION },
        { "G1 Humongous Allocation", CAUSE_LARGE_ALLOCATION },
        { "Allocation Rate", CAUSE_ALLOCATION },
        { "Concurrent GC", CAUSE_ALLOCATION },
        { "CMS Initial Mark", CAUSE_ALLOCATION },
        { "Ergonomics", CAUSE_ALLOCATION },
        { "GCLocker Initiated GC", CAUSE_ALLOCATION },
        { "G1 Preventive Collection", CAUSE_ALLOCATION },
        { "G1 Compaction Pause", CAUSE_ALLOCATION },
        { "Allocation Stall", CAUSE_ALLOCATION },
        { "High Usage", CAUSE_ALLOCATION },
        { "Allocation Failure During Evacuation", CAUSE_ALLOCATION },
        { "Humongous Allocation Failure", CAUSE_LARGE_ALLOCATION },
        { "Upgrade To Full GC", CAUSE_ALLOCATION },
        { "Tenured Generation Full", CAUSE_ALLOCATION },
        { "CMS Generation Full", CAUSE_ALLOCATION },
        { "CMS Concurrent Mark", CAUSE_ALLOCATION },
        { "CMS Final Remark", CAUSE_ALLOCATION },
        { "System.gc()", CAUSE_INDUCED },
        { "System", CAUSE_INDUCED },
        { "JvmtiEnv ForceGarbageCollection", CAUSE_INDUCED },
        { "Metadata GC Threshold", CAUSE_METADATA },
        { "Metadata GC Clear Soft References", CAUSE_METADATA },
        { "Last ditch collection", CAUSE_METADATA },
        { "Permanent Generation Full", CAUSE_METADATA },
        { "Heap Dump Initiated GC", CAUSE_SNAPSHOT },
        { "Heap Inspection Initiated GC", CAUSE_SNAPSHOT },
        { "No GC", CAUSE_UNKNOWN },
        { "unknown GCCause", CAUSE_UNKNOWN },
    };
    if (!reason)
        return CAUSE_UNKNOWN;
    for (size_t i = 0; i < G_N_ELEMENTS(causes); i++) {
        if (strcmp(causes[i].reason, reason) == 0)
            return causes[i].cause;
    }
    return CAUSE_OTHER;
}

struct collection jvm_collection(enum jvm_collector collector, enum jvm_work work, int64_t number,
                                 const char *reason)
{
    static const struct {
        int8_t generation;
        enum collection_kind kind;
    } shapes[JVM_WORK_COUNT] = {
        [JVM_WORK_UNKNOWN] = { UNRECORDED, COLLECTION_KIND_UNKNOWN },
        [JVM_YOUNG] = { GEN0, COLLECTION_BLOCKING },
        [JVM_MIXED] = { GEN1, COLLECTION_BLOCKING },
        [JVM_FULL] = { GEN2, COLLECTION_BLOCKING },
        [JVM_CYCLE] = { GEN2, COLLECTION_BACKGROUND },
        [JVM_YOUNG_CYCLE] = { GEN0, COLLECTION_BACKGROUND },
    };
    struct collection collection = collection_unrecorded();

    collection.number = number;
    collection.generation = shapes[work].generation;
    collection.kind = shapes[work].kind;
    collection.collector = collectors[collector].parts[work];
    collection.reason = reason;
    collection.cause = jvm_cause(reason);
    return collection;
}

struct pause jvm_pause(const struct collection *collection, const char *name, int64_t start_ns,
                       int64_t duration_ns)
{
    struct pause pause = pause_unrecorded();

    pause.start_ns = start_ns;
    pause.duration_ns = duration_ns;
    pause.reason = collection->cause == CAUSE_SNAPSHOT ? PAUSE_FOR_SNAPSHOT : "gc";
    pause.collection = collection->number;
    pause.name = name;
    return pause;
}
