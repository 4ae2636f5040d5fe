/* Rules about memory that is wasted, taken outside the heap, or running out. */
#include "analyzer/rules/judge/judge.h"

#define HIGH_LOAD 0.9
/* A rough price for faulting in and zeroing memory; it serves only to rank the finding. */
#define COMMIT_NS_PER_BYTE 0.1

static enum verdict judge_wasted_space(const struct evidence *evidence, struct finding *finding)
{
    const struct heap_evidence *heap = &evidence->heap;
    double wasted_bytes = fmax(heap->duplicate_bytes, 0) + fmax(heap->sparse_bytes, 0);

    if (isnan(heap->duplicate_bytes) && isnan(heap->sparse_bytes))
        return lacking(finding, isnan(heap->bytes) && evidence->runtime != RUNTIME_DOTNET
                                    ? NEED_SNAPSHOT
                                    : NEED_ANOTHER_RUNTIME);
    SAY(finding, "%s of the heap is wasted:", SHARE(wasted_bytes, heap->bytes));
    if (!isnan(heap->duplicate_bytes))
        SAY(finding, " %s in duplicates%s", BYTES(heap->duplicate_bytes),
            isnan(heap->sparse_bytes) ? "." : ", and");
    if (!isnan(heap->sparse_bytes))
        SAY(finding, " %s in empty slots.", BYTES(heap->sparse_bytes));
    if (heap->waster.amount >= 0.2 * wasted_bytes && heap->waster.name) {
        SAY(finding, " About %s of it is held by %s.", BYTES(heap->waster.amount),
            heap->waster.name);
        finding->blame = heap->waster.name;
    } else if (wasted_bytes > 0) {
        SAY(finding, " No one holder has a fifth of it.");
    }
    finding->cost_bytes = wasted_bytes;
    /* A runtime's own start-up leaves about a sixth of a small heap like this. */
    double least_share = wasted_bytes >= 2 * MB ? 0.1 : 0.25;
    return found_if(wasted_bytes > least_share * heap->bytes && wasted_bytes >= MB / 2);
}

const struct rule rule_wasted_space = {
    "wasted-space",
    "Duplicates and empty slots",
    judge_wasted_space,
    { "Intern equal strings and arrays so that they share one copy, and size arrays to what they "
      "hold. `gcscope waste` lists them.",
      [RUNTIME_JAVA] =
          "Share equal strings (String.intern, or -XX:+UseStringDeduplication), and call "
          "trimToSize or make collections on first use. `gcscope waste` lists them.",
      [RUNTIME_V8] = "Share equal strings through a Map, and size arrays to what they hold. "
                     "`gcscope waste` lists them." },
};

static enum verdict judge_native_memory(const struct evidence *evidence, struct finding *finding)
{
    const struct memory_evidence *memory = &evidence->memory;
    double rise = trend_rise(&memory->native), last = memory->native.lows[TREND_PARTS - 1];
    if (isnan(rise))
        return lacking(finding, NEED_LIVE_RECORDING);

    SAY(finding, "Resident memory outside the heap went from %s to %s, of %s in all.",
        BYTES(fmax(memory->native.lows[1], 0)), BYTES(fmax(last, 0)),
        BYTES(memory->resident_bytes));
    finding->blame = "memory outside the heap";
    finding->cost_bytes = last;
    return found_if(rise >= 32 * MB && last > 0.4 * memory->resident_bytes);
}

const struct rule rule_native_memory = {
    "native-memory",
    "Memory grows outside the heap",
    judge_native_memory,
    { "The collector cannot see or free this. Free what is taken with malloc or mmap; if objects "
      "own it, dispose of them, and declare it with gcs_add_memory_pressure. A malloc profiler "
      "such as heaptrack finds the site.",
      [RUNTIME_DOTNET] = "The collector cannot see or free this. Dispose of what owns native "
                         "memory (streams, images, SafeHandles), pair each NativeMemory.Alloc with "
                         "Free, and look for threads or assemblies that pile up." },
};

static enum verdict judge_commit_churn(const struct evidence *evidence, struct finding *finding)
{
    const struct memory_evidence *memory = &evidence->memory;
    double bytes = fmax(memory->recommitted_bytes, memory->remapped_bytes);
    double size_bytes = fmax(memory->peak_committed_bytes, memory->peak_resident_bytes);
    if (isnan(bytes))
        return lacking_run(evidence, finding);

    SAY(finding, "%s were given back and taken again in %s, by a process of at most %s.",
        BYTES(bytes), TIME(evidence->elapsed_ns), BYTES(size_bytes));
    finding->blame = bytes > 2 * fmax(memory->recommitted_bytes, 0) ? "mappings outside the heap"
                     : evidence->collections.induced_count >= 3 ? evidence->collections.inducer.name
                                                                : NULL;
    finding->cost_ns = bytes * COMMIT_NS_PER_BYTE;
    return found_if(bytes > 4 * size_bytes &&
                    bytes > size_bytes * evidence->elapsed_ns / (60 * SECOND) &&
                    is_costly(evidence, finding->cost_ns, 0.01));
}

const struct rule rule_commit_churn = {
    "commit-churn",
    "Memory is given back and taken again",
    judge_commit_churn,
    { "Every page that comes back is faulted in and zeroed. Keep buffers between bursts of work, "
      "and do not force the heap to shrink.",
      [RUNTIME_LIBGC] = "Every page that comes back is faulted in and zeroed. Keep buffers between "
                        "bursts of work, and do not shrink the heap with gcs_collect_full.",
      [RUNTIME_DOTNET] = "Every page that comes back is faulted in and zeroed. Pool large buffers, "
                         "avoid GCCollectionMode.Aggressive, or set DOTNET_GCRetainVM=1." },
};

static enum verdict judge_memory_pressure(const struct evidence *evidence, struct finding *finding)
{
    const struct memory_evidence *memory = &evidence->memory;
    double of_heap = memory->peak_live_bytes / memory->heap_limit_bytes;
    double load = fmax(memory->load, memory->peak_resident_bytes / memory->limit_bytes);

    if (isnan(of_heap) && isnan(load) && !(memory->failures > 0))
        return lacking_run(evidence, finding);
    if (memory->failures > 0)
        SAY(finding, "Allocations that ran out of memory: %s. ", COUNT(memory->failures));
    if (!isnan(of_heap))
        SAY(finding, "Live objects took %s of the heap's limit of %s. ", SHARE(of_heap, 1),
            BYTES(memory->heap_limit_bytes));
    if (!isnan(load))
        SAY(finding, "The machine's or the cgroup's memory was %s full at most. ", SHARE(load, 1));
    g_string_truncate(finding->evidence, finding->evidence->len - 1);

    /* The rest of a heap limit has to hold gen0 and the gaps, so it is reached sooner. */
    bool at_heap_limit = of_heap >= 0.8;
    finding->blame = memory->failure_site ? memory->failure_site
                     : at_heap_limit      ? "the heap limit"
                                          : "the memory of the machine or the cgroup";
    finding->cost_ns = evidence->collections.blocking_full_ns;
    finding->cost_bytes = memory->failures > 0 ? memory->peak_bytes : NAN;
    return found_if(memory->failures > 0 || at_heap_limit || load >= HIGH_LOAD);
}

const struct rule rule_memory_pressure = {
    "memory-pressure",
    "Memory is nearly used up",
    judge_memory_pressure,
    { "Near its limit the collector runs ever more often, and then allocation fails. Shrink "
      "caches, or raise the limit.",
      [RUNTIME_LIBGC] = "Near its limit the collector runs ever more often, and then allocation "
                        "fails. Shrink caches, or raise GCS_HEAP_LIMIT or the cgroup's limit. "
                        "`gcscope record --snapshot oom` shows what fills the heap.",
      [RUNTIME_DOTNET] =
          "Near its limit the collector runs ever more often, and then allocation fails. Shrink "
          "caches, or raise DOTNET_GCHeapHardLimit or the container's limit." },
};

static enum verdict judge_oversized_gen0(const struct evidence *evidence, struct finding *finding)
{
    const struct memory_evidence *memory = &evidence->memory;
    double limit_bytes = fmin(memory->heap_limit_bytes, memory->limit_bytes);
    if (isnan(memory->peak_gen0_bytes))
        return lacking_details(evidence, finding);

    SAY(finding, "Gen0 grows to %s, and the heap to %s, though collections leave %s on average.",
        BYTES(memory->peak_gen0_bytes), BYTES(memory->peak_heap_bytes),
        BYTES(memory->mean_after_bytes));
    if (!isnan(limit_bytes))
        SAY(finding, " The limit is %s.", BYTES(limit_bytes));
    finding->blame = "the gen0 budget";
    finding->cost_bytes = memory->peak_gen0_bytes;
    if (memory->peak_gen0_bytes < fmax(48 * MB, 3 * memory->mean_after_bytes))
        return VERDICT_CLEAR;
    if (isnan(limit_bytes) && isnan(memory->load))
        return lacking(finding, NEED_LIVE_RECORDING);
    return found_if(memory->peak_heap_bytes > limit_bytes / 2 || memory->load >= 0.8);
}

const struct rule rule_oversized_gen0 = {
    "oversized-gen0",
    "Gen0 takes memory that is scarce",
    judge_oversized_gen0,
    { "Most of this memory is garbage that waits for a collection. Lower GCS_GEN0_SIZE, or leave "
      "it unset so that it adapts.",
      [RUNTIME_DOTNET] =
          "Most of this memory is garbage that waits for a collection. Lower or unset "
          "DOTNET_GCgen0size, or use workstation GC or DOTNET_GCDynamicAdaptationMode=1." },
};
