#include "libgc/collect/young.h"

#include "libgc/heap/config.h"
#include "libgc/roots/roots.h"
#include "libgc/roots/thread.h"

#define WORK_MOST (20 * MB) /* up to twice GEN0_MOST is allowed if it brings no more */
#define GEN0_PER_WORK 24
#define GEN1_LEAST (2 * MB)
#define GEN1_MOST (12 * MB)
#define TENURING_BYTES (512 * MB)
#define SURVIVAL_MOST 0.6

enum { EVACUATING_COLLECTIONS = 16, TRACED_ONE_IN = 8 };

struct young young = { .wanted_gen0 = GEN0_LEAST,
                       .wanted_gen1 = GEN1_LEAST,
                       .evacuating_next = EVACUATING_COLLECTIONS };

size_t young_scale(void)
{
    return clamp(config.workers / 2, 1, 8);
}

static bool is_sparse(size_t object_bytes, size_t line_bytes)
{
    return share(object_bytes, line_bytes) < 0.7;
}

/* Few survivors are copied, which keeps gen0 in one piece and the older generations dense. Many are
 * promoted where they lie, unless that has been seen to waste their lines. */
size_t young_copy_budget(void)
{
    if (config.stress || config.verify)
        return SIZE_MAX;

    if (young.evacuating && young.survival[GEN0] < 0.7)
        return SIZE_MAX;
    return young.survival[GEN0] < 0.15 ? max_size(MB, heap.line_bytes[GEN0] / 4) : 0;
}

static void learn_from_gen0(const struct running_collection *gc)
{
    size_t survived = gc->traversal.survived_bytes[GEN0];
    size_t handles = 0;
    for (size_t kind = 0; kind < HANDLE_KINDS && gc->request.generation < GEN2; kind++)
        handles += gc->handles->of_kind[kind].count;
    size_t work = survived + 2 * gc->stack_bytes + roots.bytes + 16 * (gc->card_slots + handles) +
                  32 * KB * excess(threads.count, 1);
    size_t most = clamp((size_t)(share(gc->size_before[GEN0], work + 1) * WORK_MOST), GEN0_MOST,
                        2 * GEN0_MOST);
    size_t wanted = clamp(work * GEN0_PER_WORK, GEN0_LEAST, most * young_scale());

    young.wanted_gen0 = wanted > young.wanted_gen0 ? wanted : (3 * young.wanted_gen0 + wanted) / 4;
    /* A gen1 that is mostly dead costs little to collect, and its room is better given to gen0. */
    young.wanted_gen1 = young.survival[GEN1] < 0.25
                            ? GEN1_LEAST
                            : clamp(3 * gc->promoted_line_bytes, GEN1_LEAST, GEN1_MOST);
    young.survival[GEN0] = share(survived, gc->size_before[GEN0]);
    young.promoted_line_bytes = gc->promoted_line_bytes;
    young.moved_bytes = min_size(gc->traversal.moved_bytes, survived);
    young.evacuating -= young.evacuating > 0;
    if (gc->traversal.moved_bytes > survived / 2 || survived < MB)
        return;
    if (is_sparse(survived, gc->promoted_line_bytes)) {
        young.evacuating = young.evacuating_next;
        young.evacuating_next = min_size(4 * young.evacuating_next, 1024);
    } else {
        young.evacuating_next = EVACUATING_COLLECTIONS;
    }
}

/* When nearly all of a large gen1 survives, stopping there only has it traced twice. */
static void learn_from_gen1(const struct running_collection *gc)
{
    if (gc->request.tenure && young.tenuring) {
        /* While most survive, choose_whether_to_trace says when it ends. */
        size_t left = max_size(excess(young.tenuring, gc->gen0_line_bytes), young.most_survive);
        young.tenuring = young.survival[GEN0] < 0.25 ? 0 : left;
    } else if (gc->size_before[GEN1] > 0) {
        young.survival[GEN1] = share(gc->traversal.survived_bytes[GEN1], gc->size_before[GEN1]);
        if (young.survival[GEN1] > 0.8 && young.survival[GEN0] > 0.5)
            young.tenuring = TENURING_BYTES;
    }
}

/* When most of a large gen0 survives too, tracing it finds little, and its size only lengthens the
 * pause. A spare processor can find that little in the background. Some collections still trace,
 * and now and then one of full size decides whether to go on. */
static void choose_whether_to_trace(const struct running_collection *gc, bool is_tight)
{
    bool is_high = young.survival[GEN0] > SURVIVAL_MOST;

    if (!gc->request.untraced && (gc->gen0_line_bytes > GEN0_MOST / 2 || !is_high)) {
        young.most_survive = is_high && (gc->request.tenure || young.survival[GEN0] > 0.95);
        if (young.most_survive)
            young.tenuring = TENURING_BYTES;
    }
    young.skips_trace = young.most_survive && config.background && !is_tight &&
                        threads.count < config.processors &&
                        word_scramble(gc->number) % TRACED_ONE_IN != 0;
    if (young.most_survive)
        young.wanted_gen0 = 2 * GEN0_LEAST;
}

void young_learn(const struct running_collection *gc, bool is_tight)
{
    if (!gc->request.untraced)
        learn_from_gen0(gc);
    if (gc->request.generation >= GEN1)
        learn_from_gen1(gc);
    choose_whether_to_trace(gc, is_tight);
}

void young_recheck_if_due(void)
{
    if (young.most_survive && young.tenuring < GEN0_MOST) {
        young.wanted_gen0 = GEN0_MOST;
        young.skips_trace = false;
    }
}
