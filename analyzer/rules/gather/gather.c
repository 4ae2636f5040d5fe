#include "analyzer/rules/gather/gather.h"

#include <string.h>

#include "analyzer/analysis/causes/series.h"
#include "analyzer/analysis/timeline/profile.h"
#include "analyzer/analysis/together.h"
#include "analyzer/store/processes.h"

struct culprit gather_worst(struct gatherer *gatherer,
                            bool (*fill)(const struct period *, struct table *, GError **),
                            const char *name_column, const char *amount_column)
{
    g_autoptr(Table) rows = table_new(1);
    if (gatherer->error || !fill(&gatherer->period, rows, &gatherer->error) || !rows->row_count)
        return (struct culprit){ NULL, NAN };
    struct cell name = table_get(rows, 0, name_column);
    return (struct culprit){ name.kind == CELL_TEXT ? gather_keep(gatherer, name.text) : NULL,
                             cell_number(table_get(rows, 0, amount_column)) };
}

GHashTable *tally_new(void)
{
    return g_hash_table_new_full(g_str_hash, g_str_equal, NULL, g_free);
}

void tally_add(GHashTable *tally, const char *name, double amount)
{
    double *sum = name ? g_hash_table_lookup(tally, name) : NULL;
    if (sum)
        *sum += amount;
    else if (name)
        g_hash_table_insert(tally, (char *)name, g_memdup2(&amount, sizeof amount));
}

struct culprit tally_worst(struct gatherer *gatherer, GHashTable *tally)
{
    struct culprit worst = { 0 };
    GHashTableIter entries;
    void *name, *sum;

    g_hash_table_iter_init(&entries, tally);
    while (g_hash_table_iter_next(&entries, &name, &sum)) {
        if (*(double *)sum > worst.amount ||
            (worst.name && *(double *)sum == worst.amount && strcmp(name, worst.name) < 0))
            worst = (struct culprit){ name, *(double *)sum };
    }
    return (struct culprit){ gather_keep(gatherer, worst.name), worst.amount };
}

struct top_culprits tally_rank(struct gatherer *gatherer, GHashTable *tally, double total)
{
    struct top_culprits ranking = { .first = tally_worst(gatherer, tally), .total = total };
    if (ranking.first.name)
        g_hash_table_remove(tally, ranking.first.name);
    ranking.second = tally_worst(gatherer, tally);
    return ranking;
}

const char *gather_frame(struct gatherer *gatherer, const struct named_frame *frame)
{
    /* A module and an offset still lead to a line, through a copy that has its symbols. */
    return frame->frame.function || frame->frame.module ? gather_keep(gatherer, frame->label)
                                                        : NULL;
}

const char *gather_site(struct gatherer *gatherer, uint32_t stack)
{
    const struct stacks *stacks = gatherer->stacks;
    const struct runtime_description *runtime = gatherer->evidence->runtime;
    const struct named_frame *site = stacks_site(stacks, stack);

    while (stack && !site->frame.function &&
           (runtime->records.stub_frames || !site->frame.module)) {
        stack = stacks_caller(stacks, stack);
        site = stacks_site(stacks, stack);
    }
    uint32_t own = stack;
    while (own && profile_is_library(runtime, stacks_site(stacks, own)))
        own = stacks_caller(stacks, own);
    return own && own != stack
               ? gather_name(gatherer, "%s <- %s", site->label, stacks_site(stacks, own)->label)
               : gather_frame(gatherer, site);
}

double gather_fact(const struct gatherer *gatherer, const char *name)
{
    int64_t value = period_fact(&gatherer->period, name);
    return value > 0 ? (double)value : NAN;
}

const char *gather_keep(struct gatherer *gatherer, const char *name)
{
    static GMutex lock;
    g_mutex_lock(&lock);
    const char *kept = name ? g_string_chunk_insert_const(gatherer->names, name) : NULL;
    g_mutex_unlock(&lock);
    return kept;
}

const char *gather_name(struct gatherer *gatherer, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    g_autofree char *name = g_strdup_vprintf(format, arguments);
    va_end(arguments);
    return gather_keep(gatherer, name);
}

static void gather_process(struct gatherer *gatherer)
{
    const struct period *period = &gatherer->period;
    if (gatherer->error)
        return;
    gatherer->evidence->incomplete = processes_lack_input(period->store, period->process);
    gatherer->evidence->runtime = catalog_runtime(period->store, period->process);
}

static void gather_circumstances(struct gatherer *gatherer)
{
    const struct period *period = &gatherer->period;
    struct evidence *evidence = gatherer->evidence;
    const struct collection_evidence *all = &evidence->collections;
    if (gatherer->error)
        return;

    evidence->circumstances =
        (period_fact(period, "server") > 0 ? SERVER_GC : 0) |
        (period_fact(period, "background") == 0 ? BACKGROUND_GC_OFF : 0) |
        (all->count > 0 && all->background_count == all->count ? ONLY_CONCURRENT_GC : 0) |
        (evidence->memory.heap_limit_bytes > 0 ? HEAP_LIMIT : 0) |
        (evidence->allocations.bytes > 0 ? HAS_ALLOCATIONS : 0) |
        (isnan(evidence->heap.bytes) ? 0 : HAS_SNAPSHOT) |
        (period_has(period, CAPABILITY_KERNEL) ? HAS_KERNEL_VIEW : 0);
}

enum part { PART_HEAP, PART_PAUSES, PART_COLLECTIONS, PART_ALLOCATIONS, PART_MEMORY, PART_COUNT };

struct gathered_parts {
    const struct gatherer *common;
    struct heap *heap; /* or NULL */
    bool has_collections;
};

static bool gather_part(size_t part, const struct scope *scope, void *context, GError **error)
{
    const struct gathered_parts *parts = context;
    struct gatherer own = *parts->common, *gatherer = &own;
    own.period.store = scope->store;
    if (part != PART_HEAP && parts->has_collections &&
        !(own.history = history_of(&own.period, error)))
        return false;

    if (part == PART_HEAP && parts->heap)
        gather_heap_contents(gatherer, parts->heap);
    if (part == PART_PAUSES && parts->has_collections)
        gather_pauses(gatherer);
    if (part == PART_COLLECTIONS && parts->has_collections)
        gather_collections(gatherer);
    if (part == PART_ALLOCATIONS && parts->has_collections)
        gather_growth(gatherer, parts->heap);
    if (part == PART_ALLOCATIONS && !own.error && period_has(&own.period, CAPABILITY_ALLOCATIONS))
        gather_allocations(gatherer);
    if (part == PART_MEMORY && parts->has_collections) {
        gather_survival(gatherer);
        gather_memory(gatherer);
        gather_ending(gatherer);
        gather_splintering(gatherer);
    }
    if (own.error)
        g_propagate_error(error, own.error);
    return !own.error;
}

static void gather_parts(struct gatherer *gatherer, const struct scope *scope, bool has_timeline,
                         struct heap *heap)
{
    const struct period *period = &gatherer->period;
    struct evidence *evidence = gatherer->evidence;
    struct gathered_parts parts = { gatherer, heap,
                                    has_timeline && period_has(period, CAPABILITY_COLLECTIONS) };

    if (has_timeline && !gatherer->error) {
        gatherer->stacks = stacks_of(period->store, period->process, &gatherer->error);
        evidence->elapsed_ns = (double)period->to_ns - (double)period->from_ns;
        evidence->end_ns = (double)period->to_ns;
        gatherer->large_bytes = gather_fact(gatherer, "loh_threshold_bytes");
        if (isnan(gatherer->large_bytes))
            gatherer->large_bytes = evidence->runtime->large_object_bytes;
        evidence->processors = gather_fact(gatherer, "processors");
    }
    g_autoptr(GError) error = NULL;
    if (!gatherer->error &&
        !ask_together(scope, has_timeline ? PART_COUNT : 1, gather_part, &parts, &error))
        gatherer->error = g_steal_pointer(&error);
    evidence->growth.watched = parts.has_collections && (!evidence->runtime->dumps.are_traces ||
                                                         evidence->collections.count > 0);
}

static void gather_snapshots(struct gatherer *gatherer, const GPtrArray *earlier, struct heap *heap)
{
    gather_heap(gatherer, heap);
    gather_heap_layout(gatherer, heap);
    gather_conservative(gatherer, heap);
    gather_heap_growth(gatherer, earlier, heap);
    gather_outside(gatherer, earlier, heap);
    for (guint i = 0; i <= earlier->len && !gatherer->error; i++)
        heap_check(i < earlier->len ? earlier->pdata[i] : heap, &gatherer->error);
}

/* The first process with a timeline, or failing that with a heap. */
static bool pick_process(struct gatherer *gatherer, const struct scope *scope, struct table *notes)
{
    static const char *const timelines[] = { CAPABILITY_COLLECTIONS, CAPABILITY_ALLOCATIONS };

    for (size_t i = 0; i < G_N_ELEMENTS(timelines); i++) {
        if (period_open(scope, timelines[i], notes, &gatherer->period, &gatherer->error))
            return true;
        if (gatherer->error->code != ERROR_NOT_RECORDED)
            return false;
        g_clear_error(&gatherer->error);
    }
    scope_pick_process(scope, CAPABILITY_HEAP, "collections, allocations or heap snapshots", notes,
                       &gatherer->period.process, &gatherer->error);
    return false;
}

bool evidence_gather(const struct scope *scope, const struct scope *const *earlier,
                     struct table *notes, GStringChunk *names, struct evidence *evidence,
                     GError **error)
{
    g_autoptr(GHashTable) late_survivors = tally_new();
    struct gatherer gatherer = { .late_survivors = late_survivors,
                                 .evidence = evidence,
                                 .names = names };
    struct scope picked = *scope;

    *evidence = evidence_none();
    bool has_timeline = pick_process(&gatherer, scope, notes);
    gather_process(&gatherer);
    picked.process = gatherer.period.process;
    bool has_heap = !gatherer.error &&
                    (earlier || scope->snapshot || period_has(&gatherer.period, CAPABILITY_HEAP));
    g_autoptr(Heap) heap = has_heap ? heap_open(&picked, NULL, &gatherer.error) : NULL;
    g_autoptr(GPtrArray) before =
        heap ? heaps_open_before(heap, earlier, notes, &gatherer.error) : NULL;
    gather_parts(&gatherer, &picked, has_timeline, heap);
    if (heap && !gatherer.error)
        gather_snapshots(&gatherer, before, heap);
    gather_circumstances(&gatherer);
    if (gatherer.error)
        g_propagate_error(error, gatherer.error);
    return !gatherer.error;
}
