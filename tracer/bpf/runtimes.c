#include "tracer/bpf/runtimes.h"

#define PROBES(...) ((const struct probe[]){ __VA_ARGS__, { 0 } })
#define MEANINGS(...) ((const struct meaning[]){ __VA_ARGS__, { 0 } })

// clang-format off
/* hotspot:gc__begin has a flag for "full", but it is clear when a young collection turns into a
 * full one. The name of the memory manager is right, and comes once for each pool. */
static const struct probe hotspot_probes[] = {
    { "VMOperation", ROLE_PRELUDE, AT_USDT, "hotspot:vmops__begin", { { "op", 0, true } } },
    { "PauseBegin", ROLE_BEGIN, AT_USDT, "hotspot:gc__begin" },
    { "MemoryPool", ROLE_COLLECTION, AT_USDT, "hotspot:mem__pool__gc__begin", { { "manager", 0, true } } },
    { "PauseEnd", ROLE_END, AT_USDT, "hotspot:gc__end" },
    { 0 },
};

static const struct meaning hotspot_meanings[] = {
    { "manager=Copy", TOLD_GEN0 },
    { "manager=ParNew", TOLD_GEN0 },
    { "manager=PS Scavenge", TOLD_GEN0 },
    { "manager=G1 Young Generation", TOLD_GEN0 },
    { "manager=*MarkSweep*", TOLD_GEN2 },
    { "manager=G1 Old Generation", TOLD_GEN2 },
    { "op=*CollectForAllocation", .reason = "AllocSmall" },
    { "op=G1IncCollectionPause", .reason = "AllocSmall" },
    { "op=ParallelGCFailedAllocation", .reason = "AllocSmall" },
    { "op=CollectForMetadataAllocation", .reason = "Metadata" },
    { "op=G1TryInitiateConcMark", .reason = "ConcurrentStart" },
    { "op=GenCollectFull", .reason = "Induced" },
    { "op=G1CollectFull", .reason = "Induced" },
    { "op=ParallelGCSystemGC", .reason = "Induced" },
    { "op=SerialGCCollect", .reason = "Induced" },
    { "op=ParallelGCCollect", .reason = "Induced" },
    { "op=CMS_Initial_Mark", TOLD_GEN2, .background = true, .part = PART_FIRST },
    { "op=CMS_Final_Remark", .part = PART_LATER },
    /* This is G1's remark in JDK 8, whose cleanup fires no probe. */
    { "op=CGC_Operation", TOLD_GEN2, .background = true, .part = PART_FIRST },
    { "op=G1PauseRemark", TOLD_GEN2, .background = true, .part = PART_FIRST },
    { "op=G1PauseCleanup", .part = PART_LATER },
    /* In JDK 21 to 23, the ZGC that has no generations spells its operations with an X. */
    { "op=[XZ]MarkStart", .background = true, .part = PART_FIRST },
    { "op=[XZ]MarkEnd", .part = PART_LATER },
    { "op=[XZ]RelocateStart", .part = PART_LATER },
    /* A major cycle may mark the young generation twice, so no pause tells where a cycle starts.
     * Minor cycles run while a major one works on the old generation. */
    { "manager=ZGC Minor Cycles", TOLD_GEN0, .background = true, .announces = true },
    { "manager=ZGC Major Cycles", TOLD_GEN2, .background = true, .announces = true },
    { "op=Z*Young*", .part = PART_LATER },
    { "op=ZMarkEndOld", .part = PART_OF_FULL },
    { "op=ZRelocateStartOld", .part = PART_OF_FULL },
    { "op=Shenandoah Init Mark*", .background = true, .part = PART_FIRST },
    { "op=Shenandoah Init Update*", .part = PART_LATER },
    { "op=Shenandoah Final*", .part = PART_LATER },
    { "op=Shenandoah Full*", TOLD_GEN2 },
    { 0 },
};

static const struct meaning python_meanings[] = {
    { "generation=0", TOLD_GEN0 },
    { "generation=1", TOLD_GEN1 },
    { "generation=2", TOLD_GEN2 },
    { 0 },
};

#define V8_TRACER "_ZN2v88internal8GCTracer"

static const struct probe v8_probes[] = {
    { "PauseBegin", ROLE_BEGIN, AT_FUNCTION, V8_TRACER "20StartObservablePauseE*" },
    { "Collection", ROLE_DETAIL, AT_FUNCTION, "_ZN2v88internal4Heap24PerformGarbageCollectionE*",
      { { "collector", 1 }, { "reason", 2 } } },
    { "PauseEnd", ROLE_END, AT_FUNCTION, V8_TRACER "19StopObservablePauseE*" },
    { 0 },
};

/* V8 never renumbers its GarbageCollectionReason, because Chromium's statistics store it. */
static const struct meaning v8_meanings[] = {
    { "collector=[02]", TOLD_GEN0 },
    { "collector=1", TOLD_GEN2 },
    { "reason=1", .reason = "AllocSmall" },
    { "reason=2", .reason = "AllocationLimit" },
    { "reason=3", .reason = "ContextDisposal" },
    { "reason=5", .reason = "Debugger" },
    { "reason=7", .reason = "MemoryPressure" },
    { "reason=[89]", .reason = "MarkingFinished" },
    { "reason=11", .reason = "HeapProfiler" },
    { "reason=12", .reason = "Task" },
    { "reason=13", .reason = "LastResort" },
    { "reason=1[46]", .reason = "LowMemory" },
    { "reason=17", .reason = "MemoryReducer" },
    { "reason=18", .reason = "Runtime" },
    { "reason=21", .reason = "Induced" },
    { "reason=23", .reason = "AllocationLimit" },
    { "reason=24", .reason = "MeasureMemory" },
    { "reason=25", .reason = "AllocSmall" },
    { 0 },
};

/* Ruby marks and sweeps in many short slices between allocations, and its USDT probes miss those
 * of incremental marking. Where there is MJIT, as in 3.1, each slice begins and ends by telling it. */
static const struct probe ruby_probes[] = {
    { "SliceBegin", ROLE_BEGIN, AT_MESSAGE, "mjit_gc_start_hook", .word = "slice" },
    { "SliceEnd", ROLE_END, AT_MESSAGE, "mjit_gc_exit_hook" },
    { "MarkBegin", ROLE_BEGIN, AT_USDT, "ruby:gc__mark__begin", .word = "mark" },
    { "MarkEnd", ROLE_END, AT_USDT, "ruby:gc__mark__end" },
    { "SweepBegin", ROLE_BEGIN, AT_USDT, "ruby:gc__sweep__begin", .word = "slice" },
    { "SweepEnd", ROLE_END, AT_USDT, "ruby:gc__sweep__end" },
    { 0 },
};
#define RUBY_USDT_PROBES (ruby_probes + 2)

static const struct meaning ruby_meanings[] = {
    { "mark", .part = PART_FIRST },
    { "slice", .part = PART_LATER },
    { 0 },
};

/* No exported function runs in every collection. GC_try_to_collect_inner and GC_stopped_mark do,
 * and each has kept its log message since version 7. In incremental mode the second runs alone. */
#define BOEHM_COLLECTS "Initiating full world-stop collection!"
#define BOEHM_MARKS "\n--> Marking for collection #"

static const struct probe boehm_probes[] = {
    { "CollectBegin", ROLE_BEGIN, AT_MESSAGE, BOEHM_COLLECTS },
    { "CollectEnd", ROLE_END, AT_MESSAGE, BOEHM_COLLECTS, { { "collected" } }, .on_return = true },
    { "MarkBegin", ROLE_BEGIN, AT_MESSAGE, BOEHM_MARKS },
    { "MarkEnd", ROLE_END, AT_MESSAGE, BOEHM_MARKS, { { "marked" } }, .on_return = true },
    { 0 },
};

#define NO_DTRACE(option) "it was built without " option

const struct runtime runtime_table[] = {
    { "libgc", "libgcscope", .reports_itself = true,
      .probes = PROBES({ "PauseBegin", ROLE_BEGIN, AT_USDT, "gcscope:pause__begin" },
                       { "PauseEnd", ROLE_END, AT_USDT, "gcscope:pause__end" }) },
    { "dotnet", ".NET", "g_dacTable", .reports_itself = true },
    { "java", "OpenJDK", "JNI_CreateJavaVM", false, hotspot_probes, hotspot_meanings,
      NO_DTRACE("--enable-dtrace") },
    { "python", "CPython", "Py_Initialize", false,
      PROBES({ "PauseBegin", ROLE_BEGIN, AT_USDT, "python:gc__start", { { "generation", 0 } } },
             { "PauseEnd", ROLE_END, AT_USDT, "python:gc__done" }),
      python_meanings },
    { "python", "CPython", "Py_Initialize", false,
      PROBES({ "PauseBegin", ROLE_BEGIN, AT_FUNCTION, "gc_collect_main", { { "generation", 1 } } },
             { "PauseEnd", ROLE_END, AT_FUNCTION, "gc_collect_main", .on_return = true }),
      python_meanings, NO_DTRACE("--with-dtrace") ", and has no symbol for its collector" },
    { "v8", "Node", "_ZN2v82V810InitializeE*", false, v8_probes, v8_meanings,
      "it is older than Node 18, or does not export V8's internal symbols",
      .has_heap_per_thread = true },
    { "ruby", "Ruby", "ruby_init", false, ruby_probes, ruby_meanings },
    { "ruby", "Ruby", "ruby_init", false, RUBY_USDT_PROBES, ruby_meanings,
      NO_DTRACE("--enable-dtrace") },
    { "boehm", "Boehm's collector", "GC_gcollect", false, boehm_probes,
      MEANINGS({ "collected=0", .part = PART_VOID }, { "marked=0", .part = PART_APART }),
      "it was built without the log messages by which its collector is found" },
};
// clang-format on

const size_t runtime_count = sizeof runtime_table / sizeof runtime_table[0];
