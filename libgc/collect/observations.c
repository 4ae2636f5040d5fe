#include "libgc/collect/observations.h"

#include "libgc/heap/config.h"
#include "libgc/roots/roots.h"
#include "libgc/roots/thread.h"

/* What reading each takes, as bytes of objects that could be traced in the same time. */
enum { STACK_BYTE_WORK = 2, HANDLE_WORK = 16, THREAD_WORK = 32 * 1024 };

struct young_observation observe_young(const struct running_collection *gc)
{
    size_t handles = 0;

    for (size_t kind = 0; kind < HANDLE_KINDS && gc->request.generation < GEN2; kind++)
        handles += gc->handles->of_kind[kind].count;
    return (struct young_observation){
        .included_gen1 = gc->request.generation >= GEN1,
        .included_gen2 = gc->request.generation == GEN2,
        .tenured = gc->request.tenure,
        .untraced = gc->traversal.keeps_all,
        .was_trial = gc->request.most_ns > 0,
        .gen0_bytes = gc->size_before[GEN0],
        .gen1_bytes = gc->size_before[GEN1],
        .gen0_survived_bytes = gc->traversal.survived_bytes[GEN0],
        .gen1_survived_bytes = gc->traversal.survived_bytes[GEN1],
        .moved_bytes = gc->traversal.moved_bytes,
        .promoted_line_bytes = gc->promoted_line_bytes,
        .root_bytes = STACK_BYTE_WORK * gc->stack_bytes + roots_visited_bytes +
                      HANDLE_WORK * handles + THREAD_WORK * excess(threads.count, 1),
        .card_slots = gc->card_slots,
        .cpu_ns = config.verify ? 0 : collection_cpu_ns() - gc->start_cpu_ns,
    };
}

struct old_observation observe_old(const struct running_collection *gc)
{
    const size_t *survived = gc->traversal.survived_bytes;
    struct old_observation seen = {
        .traced_bytes = survived[GEN0] + survived[GEN1] + survived[GEN2],
        .mark_ns = gc->phases[PHASE_BACKGROUND_MARK].ns + gc->phases[PHASE_REMARK].ns,
        .in_background = gc->kind == KIND_BACKGROUND,
        .moved = gc->compacted,
    };

    for (size_t generation = GEN2; generation < GENERATION_COUNT; generation++) {
        seen.before_bytes += gc->size_before[generation];
        seen.live_bytes +=
            seen.in_background ? survived[generation] : heap.object_bytes[generation];
        seen.arrived_bytes += heap.object_bytes[generation];
    }
    seen.arrived_bytes -= seen.live_bytes;
    seen.live_line_bytes = excess(heap.line_bytes[GEN2], seen.arrived_bytes);
    for (size_t phase = PHASE_STACKS; phase <= PHASE_WEAK; phase++)
        seen.mark_ns += gc->phases[phase].ns;
    return seen;
}
