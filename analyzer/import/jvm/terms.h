/* HotSpot's words for its collectors, their collections and the causes of those. GC logs, flight
 * recordings and live JVMs all go through these, so that they give the same timeline. */
#pragma once

#include "analyzer/model/timeline/collection.h"

enum jvm_collector {
    JVM_COLLECTOR_UNKNOWN,
    JVM_SERIAL,
    JVM_PARALLEL,
    JVM_CMS,
    JVM_G1,
    JVM_Z,
    JVM_Z_GENERATIONAL,
    JVM_SHENANDOAH,
    JVM_SHENANDOAH_GENERATIONAL,
    JVM_EPSILON,
    JVM_COLLECTOR_COUNT
};

static inline bool jvm_collector_is_z(enum jvm_collector collector)
{
    return collector == JVM_Z || collector == JVM_Z_GENERATIONAL;
}

static inline bool jvm_collector_is_shenandoah(enum jvm_collector collector)
{
    return collector == JVM_SHENANDOAH || collector == JVM_SHENANDOAH_GENERATIONAL;
}

/* What one collection does. */
enum jvm_work {
    JVM_WORK_UNKNOWN,
    JVM_YOUNG,       /* one pause, for the young generation */
    JVM_MIXED,       /* the same, with some of G1's old regions */
    JVM_FULL,        /* one pause, for the whole heap */
    JVM_CYCLE,       /* beside the program, for the old generation or the whole heap */
    JVM_YOUNG_CYCLE, /* beside the program, for the young generation */
    JVM_WORK_COUNT
};

/* As the setting "collector" has it: "G1", "Generational ZGC". NULL for the unknown one. */
const char *jvm_collector_title(enum jvm_collector collector);

/* Reads a name that flight recordings give a collector's part, as "G1New" or "ZGC Minor". Some
 * names fit several collectors: "SerialOld" is also the full collection of CMS, Parallel and JDK
 * 8's G1, so it gives no collector. "G1New" may turn out to be JVM_MIXED. */
enum jvm_collector jvm_collector_named(const char *name);
enum jvm_work jvm_work_named(const char *name);

/* Ours for one of the JVM's causes, as "G1 Evacuation Pause". `reason` may be NULL. */
enum collection_cause jvm_cause(const char *reason);

/* Begins a collection: its generation, kind, collector and cause are filled in. `number` is the
 * JVM's own id, from 0. `reason` may be NULL, and is not copied. */
struct collection jvm_collection(enum jvm_collector collector, enum jvm_work work, int64_t number,
                                 const char *reason);

/* Begins a pause of that collection. `name` is the JVM's own, as "Pause Remark". */
struct pause jvm_pause(const struct collection *collection, const char *name, int64_t start_ns,
                       int64_t duration_ns);
