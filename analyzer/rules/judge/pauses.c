/* Rules about how long and how often the program is stopped. */
#include "analyzer/rules/judge/judge.h"

static enum verdict judge_pause_share(const struct evidence *evidence, struct finding *finding)
{
    const struct pause_evidence *pauses = &evidence->pauses;
    bool is_heavy = pauses->count >= 3 && pauses->total_ns > 10 * LEAST_COST_NS;
    if (!has_many_collections(evidence) && !is_heavy)
        return with_few_collections(evidence, finding);

    SAY(finding, "%s pauses took %s, %s of the run", COUNT(pauses->count), TIME(pauses->total_ns),
        SHARE(pauses->total_ns, evidence->elapsed_ns));
    if (pauses->busiest_window_ns < evidence->elapsed_ns)
        SAY(finding, " and %s of its busiest %s", SHARE(pauses->busiest_share, 1),
            TIME(pauses->busiest_window_ns));
    SAY(finding, ".");
    if (pauses->costliest_kind.name)
        SAY(finding, " %s of that went to %s.",
            SHARE(pauses->costliest_kind.amount, pauses->total_ns), pauses->costliest_kind.name);
    finding->blame = pauses->costliest_kind.name;
    finding->cost_ns = pauses->total_ns;
    return found_if(pauses->busiest_share > HIGH_PAUSE_SHARE &&
                    pauses->total_ns >= LEAST_PAUSED_NS);
}

const struct rule rule_pause_share = {
    "pause-share",
    "Too much time paused",
    judge_pause_share,
    { "Pauses grow with what survives and with how often the heap fills. Update long-lived data in "
      "place, allocate less on hot paths, or give the young generation more room.",
      [RUNTIME_LIBGC] = "Pauses grow with what survives and with how often gen0 fills. Update "
                        "long-lived data in place, or raise GCS_GEN0_SIZE. `gcscope pauses` shows "
                        "the phases, and `gcscope allocations` whose objects survive.",
      [RUNTIME_JAVA] = "Pauses grow with what survives and with how often the heap fills. Update "
                       "long-lived data in place, allocate less on hot paths, or raise -Xmx. "
                       "-Xlog:gc* shows what survives.",
      [RUNTIME_V8] =
          "Pauses grow with what survives and with how often the heap fills. Update long-lived "
          "data in place, allocate less on hot paths, or raise --max-semi-space-size.",
      [RUNTIME_DOTNET] = "Pauses grow with what survives and with how often gen0 fills. Update "
                         "long-lived data in place, raise DOTNET_GCgen0size, or try server GC. "
                         "`gcscope allocations` shows who allocates." },
};

static enum verdict judge_long_pause(const struct evidence *evidence, struct finding *finding)
{
    const struct pause_evidence *pauses = &evidence->pauses;
    if (!(pauses->count > 0))
        return with_few_collections(evidence, finding);

    SAY(finding, "The longest pause took %s", TIME(pauses->longest_ns));
    if (pauses->longest_phase)
        SAY(finding, ", mostly in the phase \"%s\"", pauses->longest_phase);
    SAY(finding, ". %s of %s took over %s, and 99%% at most %s.", COUNT(pauses->over_limit_count),
        COUNT(pauses->count), TIME(LONG_PAUSE_NS), TIME(pauses->p99_ns));
    finding->blame = pauses->longest_collection;
    finding->cost_ns = pauses->over_limit_ns;
    return found_if(pauses->over_limit_count > 0);
}

const struct rule rule_long_pause = {
    "long-pause",
    "Long pause",
    judge_long_pause,
    { "A pause grows with the number of live objects that it visits. Keep bulk data in a few flat "
      "arrays, not in many linked objects.",
      [RUNTIME_JAVA] = "A pause grows with the number of live objects that it visits. Keep bulk "
                       "data in primitive arrays, lower -XX:MaxGCPauseMillis, or use a concurrent "
                       "collector (-XX:+UseZGC).",
      [RUNTIME_V8] =
          "A pause grows with the number of live objects that it visits. Keep bulk data in typed "
          "arrays or Buffers, and leave the heap room below --max-old-space-size.",
      [RUNTIME_LIBGC] = "A pause grows with the number of live objects that it visits. Keep bulk "
                        "data in arrays without references, and leave GCS_BACKGROUND on. `gcscope "
                        "collections --number N` tells that collection's story.",
      [RUNTIME_DOTNET] = "A pause grows with the number of live objects that it visits. Keep bulk "
                         "data in arrays of structs, leave concurrent GC on, and consider "
                         "GCLatencyMode.SustainedLowLatency." },
};

static enum verdict judge_slow_suspension(const struct evidence *evidence, struct finding *finding)
{
    const struct pause_evidence *pauses = &evidence->pauses;
    if (!(pauses->count > 0))
        return with_few_details(evidence, finding);
    if (isnan(pauses->longest_suspension_ns))
        return lacking_details(evidence, finding);

    SAY(finding, "%s of %s pauses waited over %s for threads to stop; the longest wait was %s.",
        COUNT(pauses->slow_suspensions), COUNT(pauses->count), TIME(SLOW_SUSPENSION_NS),
        TIME(pauses->longest_suspension_ns));
    if (pauses->last_thread.name)
        SAY(finding, " In %s of them, %s was the last.", COUNT(pauses->last_thread.amount),
            pauses->last_thread.name);
    blame(finding, pauses->last_thread.name, NEED_BLAME);
    finding->cost_ns = pauses->slow_suspension_ns;
    /* The scheduler alone can delay a thread now and then. */
    return found_if(pauses->longest_suspension_ns > LONG_PAUSE_NS ||
                    pauses->slow_suspensions >= fmax(3, pauses->count / 100));
}

const struct rule rule_slow_suspension = {
    "slow-suspension",
    "Threads are slow to stop",
    judge_slow_suspension,
    { "Every thread waits for the last one. Break up long stretches that reach no safe point, and "
      "run no more busy threads than there are processors.",
      [RUNTIME_LIBGC] = "Every thread waits for the last one. Do not block the suspend signal "
                        "(SIGPWR), or wrap such code in gcs_blocking; and run no more busy threads "
                        "than there are processors.",
      [RUNTIME_DOTNET] =
          "Every thread waits for the last one. Take [SuppressGCTransition] off slow "
          "native calls, copy huge arrays in pieces, and run no more busy threads "
          "than there are processors." },
};

static enum verdict judge_by_kernel(const struct pause_evidence *pauses, struct finding *finding)
{
    double off_ns = pauses->runqueue_ns + pauses->blocked_ns;

    SAY(finding, "In %s of pauses, the collector waited %s for a processor and was blocked for %s.",
        TIME(pauses->watched_ns), TIME(pauses->runqueue_ns), TIME(pauses->blocked_ns));
    SAY(finding, " It took %s page faults.", COUNT(pauses->page_faults));
    finding->blame = pauses->runqueue_ns > pauses->blocked_ns ? "waiting for a processor"
                                                              : "blocked in the kernel";
    finding->cost_ns = off_ns;
    return found_if(off_ns >= LEAST_COST_NS && off_ns > 0.25 * pauses->watched_ns);
}

static enum verdict judge_by_work(const struct pause_evidence *pauses, struct finding *finding)
{
    SAY(finding, "%s of %s pauses took over %d times what their surviving bytes explain.",
        COUNT(pauses->stalls), COUNT(pauses->compared), STALL_FACTOR);
    if (pauses->stalls > 0)
        SAY(finding, " The worst, %s, lost %s; `gcscope record --kernel` shows where to.",
            pauses->worst_stall.name, TIME(pauses->worst_stall.amount));
    finding->blame = pauses->worst_stall.name;
    finding->cost_ns = pauses->stalled_ns;
    return found_if((pauses->stalls >= 3 || pauses->stalled_ns > LONG_PAUSE_NS) &&
                    pauses->stalled_ns > 0.25 * pauses->total_ns);
}

static enum verdict judge_stalled_pause(const struct evidence *evidence, struct finding *finding)
{
    const struct pause_evidence *pauses = &evidence->pauses;
    bool watched = pauses->watched_ns > 0;
    if (!watched && pauses->compared < LEAST_COLLECTIONS)
        return has_many_collections(evidence) ? lacking_details(evidence, finding)
                                              : with_few_collections(evidence, finding);

    enum verdict verdict = (watched ? judge_by_kernel : judge_by_work)(pauses, finding);
    if (pauses->throttled_ns > pauses->total_ns / 10) {
        SAY(finding, " Its cgroup was denied the CPU for %s.", TIME(pauses->throttled_ns));
        finding->blame = "the cgroup's CPU quota";
    }
    return verdict;
}

const struct rule rule_stalled_pause = {
    "stalled-pause",
    "Pauses are stalled from outside",
    judge_stalled_pause,
    { "The collector was not running for much of these pauses, so allocating less will not help. "
      "Give the process a processor of its own or a larger CPU quota, lower the priority of what "
      "competes with it, and keep it out of swap." },
};

static enum verdict judge_full_blocking(const struct evidence *evidence, struct finding *finding)
{
    const struct collection_evidence *all = &evidence->collections;
    if (!has_many_collections(evidence))
        return with_few_collections(evidence, finding);
    if (all->young_count + all->full_count < all->count)
        return lacking_details(evidence, finding);

    SAY(finding, "%s of %s collections were full and blocking", COUNT(all->blocking_full_count),
        COUNT(all->count));
    if (all->full_reason.name)
        SAY(finding, ", %s of them for the reason %s", COUNT(all->full_reason.amount),
            all->full_reason.name);
    SAY(finding, ".");
    finding->blame = all->full_reason.name;
    finding->cost_ns = all->blocking_full_ns;
    return found_if(all->blocking_full_count > all->count / 2);
}

const struct rule rule_full_blocking = {
    "full-blocking",
    "Most collections are full and blocking",
    judge_full_blocking,
    { "Each of these visits the whole heap. Remove their reason: stop asking for them, or give the "
      "heap more room.",
      [RUNTIME_LIBGC] = "Each of these visits the whole heap. Remove their reason: gcs_collect "
                        "calls (Induced), large temporaries (AllocLarge), gcs_add_memory_pressure "
                        "that is never removed (MemoryPressure), or too low a GCS_HEAP_LIMIT.",
      [RUNTIME_JAVA] = "Each of these visits the whole heap. Remove their reason: System.gc calls "
                       "(Induced), or a live heap that is close to -Xmx.",
      [RUNTIME_V8] = "Each of these visits the whole heap. Remove their reason: gc() calls "
                     "(Induced), or a live heap that is close to --max-old-space-size.",
      [RUNTIME_DOTNET] = "Each of these visits the whole heap. Remove their reason: GC.Collect or "
                         "GC.AddMemoryPressure calls (Induced), large temporaries (AllocLarge), or "
                         "too low a memory limit. Leave concurrent GC on." },
};

static enum verdict judge_induced_gc(const struct evidence *evidence, struct finding *finding)
{
    const struct collection_evidence *all = &evidence->collections;
    if (isnan(all->count))
        return lacking(finding, NEED_COLLECTIONS);
    if (isnan(all->induced_count))
        return lacking_details(evidence, finding);

    SAY(finding, "The program asked for %s of its %s collections", COUNT(all->induced_count),
        COUNT(all->count));
    if (all->inducer.name)
        SAY(finding, ", %s of them at %s", COUNT(all->inducer.amount), all->inducer.name);
    SAY(finding, ".");
    finding->blame = all->inducer.name;
    finding->cost_ns = all->induced_ns;
    /* One after start-up and one before exit are deliberate; a habit is the fault. */
    return found_if(all->induced_count >= 3);
}

const struct rule rule_induced_gc = {
    "induced-gc",
    "The program forces collections",
    judge_induced_gc,
    { "Remove the call. A forced collection promotes whatever is in use, and comes before there is "
      "garbage enough to pay for it.",
      [RUNTIME_LIBGC] = "Remove the gcs_collect call: it promotes whatever is in use, and comes "
                        "before there is garbage enough to pay for it. To release a resource on "
                        "time, dispose of it.",
      [RUNTIME_DOTNET] = "Remove the GC.Collect call: it promotes whatever is in use, and comes "
                         "before there is garbage enough to pay for it. To release a resource on "
                         "time, Dispose of it.",
      [RUNTIME_V8] = "Remove the gc() call, or run without --expose-gc.",
      [RUNTIME_JAVA] = "Remove the System.gc call, or run with -XX:+ExplicitGCInvokesConcurrent." },
};

static enum verdict judge_too_many_threads(const struct evidence *evidence, struct finding *finding)
{
    const struct collection_evidence *all = &evidence->collections;
    double processors = evidence->processors;
    double unused_share = all->unused_context_bytes / all->gen0_budget_bytes;
    double threads = fmax(all->threads, isnan(unused_share) ? evidence->allocations.threads : NAN);
    if (isnan(processors) || isnan(threads))
        return lacking_details(evidence, finding);

    SAY(finding, "Threads that allocate at a time: %s; processors: %s.", COUNT(threads),
        COUNT(processors));
    finding->blame = "the number of threads";
    finding->cost_ns = evidence->pauses.total_ns * fmin(unused_share, 1);
    /* With no figure for the waste, only a far larger crowd is sure to be one. */
    if (isnan(unused_share))
        return found_if(threads > fmax(8 * processors, 32));
    SAY(finding, " They leave %s of gen0 unused.", SHARE(unused_share, 1));
    return found_if(threads > 4 * processors && unused_share > 0.1);
}

const struct rule rule_too_many_threads = {
    "too-many-threads",
    "Too many threads allocate",
    judge_too_many_threads,
    { "Each thread claims a piece of gen0, and has to be stopped and scanned in every pause. Hand "
      "the work to a pool with about one thread for each processor.",
      [RUNTIME_DOTNET] = "Each thread claims a piece of gen0, and has to be stopped and scanned in "
                         "every pause. Use tasks and await in place of a thread for each job, and "
                         "do not block pool threads." },
};
