/* Puts a JVM's collections on a timeline, with the spaces of its collector. Sources tell different
 * sizes, so this works out those that follow from the others. */
#pragma once

#include "analyzer/import/jvm/terms.h"
#include "analyzer/model/timeline/facts.h"
#include "analyzer/store/timeline/writer.h"

enum jvm_space {
    JVM_EDEN,
    JVM_SURVIVOR,
    JVM_YOUNG_GENERATION, /* the two together, or the young generation of ZGC or Shenandoah */
    JVM_OLD,              /* with the humongous objects, unless those are given apart */
    JVM_HUMONGOUS,
    JVM_METASPACE,
    JVM_SPACE_COUNT
};

/* Any figure may be UNRECORDED. */
struct jvm_size {
    int64_t before, after; /* the bytes in use */
    int64_t committed;     /* afterwards; for eden and the survivor space, their capacity */
};

struct jvm_sizes {
    struct jvm_size of[JVM_SPACE_COUNT];
};

struct jvm_sizes jvm_sizes_unrecorded(void);

/* Start from jvm_heap_new(). It owns nothing. */
struct jvm_heap {
    struct timeline *timeline;
    enum jvm_collector collector;
    int64_t region_bytes; /* 0 if not known */
    bool has_spaces;
    int8_t ids[JVM_SPACE_COUNT]; /* among the process's spaces, or UNRECORDED */
    int64_t used_bytes, survivor_bytes, allocated_bytes; /* after the latest collection */
    /* May be NULL. If not, it gets the latest collections that the program asked for and that have
     * no stack, as struct collection, for another source to name their callers. */
    GArray *unclaimed;
};

/* Declares CAPABILITY_COLLECTIONS. */
struct jvm_heap jvm_heap_new(struct timeline *timeline);

/* Sets the setting "collector". The spaces are fixed by the first collection, so call this before
 * that if you can. An unknown collector changes nothing. */
void jvm_heap_set_collector(struct jvm_heap *heap, enum jvm_collector collector);

/* Takes collections in the order in which they end. The sizes of the whole heap are the
 * collection's own before_bytes, after_bytes and committed_bytes. Unless the source gives them,
 * this fills in allocated_bytes, promoted_bytes and the old generation. `sizes` may be NULL. */
void jvm_heap_add_collection(struct jvm_heap *heap, const struct collection *collection,
                             const struct jvm_sizes *sizes);

/* Tells of bytes that a cycle has freed since the latest collection that was added. */
void jvm_heap_note_freed(struct jvm_heap *heap, int64_t bytes);

/* Takes one of HotSpot's flags, as "MaxHeapSize" and "134217728", or "UseG1GC" and "true". One that
 * matters to the collector becomes a fact of facts.h, or a setting such as "-XX:MaxGCPauseMillis".
 * The rest, which may hold secrets, are dropped. */
void jvm_heap_set_flag(struct jvm_heap *heap, const char *name, const char *value);

/* Sets FACT_REGION and, since more than half of a G1 region is humongous, FACT_LARGE_OBJECT. */
void jvm_heap_set_region_size(struct jvm_heap *heap, int64_t bytes);
