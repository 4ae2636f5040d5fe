/* A collection is told by a dozen events that share its id. They are gathered in a draft, which is
 * stored one flush after jdk.GarbageCollection has come, since some of them follow that. */
#include "analyzer/base/order.h"
#include "analyzer/import/jfr/state.h"

/* The name of the only pause of a collection that has just one. */
#define WHOLE_PAUSE "GC Pause"

/* A pause, a phase, or a call of System.gc. */
struct jfr_stretch {
    int64_t start_ns, duration_ns, thread;
    const char *name;
    bool concurrent;
    uint32_t stack;
};

/* The processor time of one pause, which the JVM reports just after it. */
struct jfr_cpu_time {
    int64_t time_ns, user_ns, system_ns;
};

struct jfr_draft {
    int64_t id, start_ns, end_ns, pause_ns;
    const char *collector, *reason, *failure;
    bool is_mixed, is_due;
    struct jvm_size heap;
    struct jvm_sizes sizes;
    GArray *pauses, *phases, *cpu_times;
};

struct jfr_collections {
    GHashTable *drafts; /* by id */
    GArray *calls;      /* of System.gc, in the last two flushes */
    guint earlier_calls;
};

static void free_draft(void *pointer)
{
    struct jfr_draft *draft = pointer;
    g_array_unref(draft->pauses);
    g_array_unref(draft->phases);
    g_array_unref(draft->cpu_times);
    g_free(draft);
}

struct jfr_collections *jfr_collections_new(void)
{
    struct jfr_collections *state = g_new0(struct jfr_collections, 1);
    state->drafts = g_hash_table_new_full(NULL, NULL, NULL, free_draft);
    state->calls = g_array_new(false, false, sizeof(struct jfr_stretch));
    return state;
}

void jfr_collections_free(struct jfr_collections *state)
{
    g_hash_table_unref(state->drafts);
    g_array_unref(state->calls);
    g_free(state);
}

/* ---- Gathering ---- */

static struct jfr_draft *draft_of(struct jfr_decoder *decoder, struct jfr_value event)
{
    GHashTable *drafts = decoder->collections->drafts;
    uint32_t id = (uint32_t)jfr_integer(jfr_member(event, "gcId"), 0);
    struct jfr_draft *draft = g_hash_table_lookup(drafts, GUINT_TO_POINTER(id));

    if (draft)
        return draft;
    draft = g_new(struct jfr_draft, 1);
    *draft = (struct jfr_draft){
        .id = id,
        .end_ns = UNRECORDED,
        .heap = { UNRECORDED, UNRECORDED, UNRECORDED },
        .sizes = jvm_sizes_unrecorded(),
        .pauses = g_array_new(false, false, sizeof(struct jfr_stretch)),
        .phases = g_array_new(false, false, sizeof(struct jfr_stretch)),
        .cpu_times = g_array_new(false, false, sizeof(struct jfr_cpu_time)),
    };
    g_hash_table_insert(drafts, GUINT_TO_POINTER(id), draft);
    return draft;
}

static void read_collection(struct jfr_decoder *decoder, struct jfr_value event)
{
    struct jfr_draft *draft = draft_of(decoder, event);

    draft->start_ns = jfr_start_ns(decoder, event);
    draft->end_ns = draft->start_ns + jfr_span_ns(decoder, event, "duration");
    draft->pause_ns = jfr_span_ns(decoder, event, "sumOfPauses");
    draft->collector = jfr_word(decoder, event, "name");
    draft->reason = jfr_word(decoder, event, "cause");
    if (decoder->heap->collector == JVM_COLLECTOR_UNKNOWN)
        jvm_heap_set_collector(decoder->heap, jvm_collector_named(draft->collector));
}

static struct jfr_stretch stretch_of(struct jfr_decoder *decoder, struct jfr_value event)
{
    return (struct jfr_stretch){ .start_ns = jfr_start_ns(decoder, event),
                                 .duration_ns = jfr_span_ns(decoder, event, "duration"),
                                 .name = jfr_word(decoder, event, "name") };
}

static void read_pause(struct jfr_decoder *decoder, struct jfr_value event)
{
    struct jfr_stretch pause = stretch_of(decoder, event);
    struct jfr_facts *facts = &decoder->facts;

    pause.thread = jfr_thread_of(event);
    facts->first_pause_ns = MIN(facts->first_pause_ns, pause.start_ns);
    facts->last_pause_ns = MAX(facts->last_pause_ns, pause.start_ns + pause.duration_ns);
    g_array_append_val(draft_of(decoder, event)->pauses, pause);
}

static void read_phase(struct jfr_decoder *decoder, struct jfr_value event)
{
    struct jfr_stretch phase = stretch_of(decoder, event);
    phase.concurrent = g_str_has_suffix(event.type->name, "Concurrent");
    if (phase.name)
        g_array_append_val(draft_of(decoder, event)->phases, phase);
}

static void read_call(struct jfr_decoder *decoder, struct jfr_value event)
{
    struct jfr_stretch call = stretch_of(decoder, event);
    call.thread = jfr_thread_of(event);
    call.stack = jfr_stack_of(decoder, event);
    g_array_append_val(decoder->collections->calls, call);
}

static void read_cpu_time(struct jfr_decoder *decoder, struct jfr_value event)
{
    struct jfr_cpu_time time = { jfr_start_ns(decoder, event), jfr_figure(event, "userTime"),
                                 jfr_figure(event, "systemTime") };
    g_array_append_val(draft_of(decoder, event)->cpu_times, time);
}

static void read_g1_type(struct jfr_decoder *decoder, struct jfr_value event)
{
    draft_of(decoder, event)->is_mixed = g_strcmp0(jfr_word(decoder, event, "type"), "Mixed") == 0;
}

static void read_failure(struct jfr_decoder *decoder, struct jfr_value event)
{
    const char *name = event.type->name;

    draft_of(decoder, event)->failure = strstr(name, "Evacuation")  ? FAILURE_EVACUATION
                                        : strstr(name, "Promotion") ? FAILURE_PROMOTION
                                                                    : FAILURE_CONCURRENT_MODE;
}

/* Each summary comes twice, before the collection and after it. */
static bool is_after(struct jfr_decoder *decoder, struct jfr_value summary)
{
    return g_strcmp0(jfr_word(decoder, summary, "when"), "After GC") == 0;
}

static void set_size(struct jvm_size *size, bool after, int64_t used, int64_t committed)
{
    *(after ? &size->after : &size->before) = used;
    if (after)
        size->committed = committed;
}

static void set_from(struct jvm_size *size, bool after, struct jfr_value space, const char *limit)
{
    set_size(size, after, jfr_figure(space, "used"), jfr_figure(space, limit));
}

static void read_heap(struct jfr_decoder *decoder, struct jfr_value event)
{
    set_size(&draft_of(decoder, event)->heap, is_after(decoder, event),
             jfr_figure(event, "heapUsed"),
             jfr_figure(jfr_member(event, "heapSpace"), "committedSize"));
}

static void read_g1_heap(struct jfr_decoder *decoder, struct jfr_value event)
{
    struct jvm_size *of = draft_of(decoder, event)->sizes.of;
    bool after = is_after(decoder, event);

    set_size(&of[JVM_EDEN], after, jfr_figure(event, "edenUsedSize"),
             jfr_figure(event, "edenTotalSize"));
    set_size(&of[JVM_SURVIVOR], after, jfr_figure(event, "survivorUsedSize"), UNRECORDED);
}

static void read_parallel_heap(struct jfr_decoder *decoder, struct jfr_value event)
{
    struct jvm_size *of = draft_of(decoder, event)->sizes.of;
    bool after = is_after(decoder, event);

    set_from(&of[JVM_EDEN], after, jfr_member(event, "edenSpace"), "size");
    set_from(&of[JVM_SURVIVOR], after, jfr_member(event, "fromSpace"), "size");
    set_from(&of[JVM_OLD], after, jfr_member(event, "oldObjectSpace"), "size");
}

static void read_metaspace(struct jfr_decoder *decoder, struct jfr_value event)
{
    set_from(&draft_of(decoder, event)->sizes.of[JVM_METASPACE], is_after(decoder, event),
             jfr_member(event, "metaspace"), "committed");
}

const struct jfr_handler jfr_collection_handlers[] = {
    { "GarbageCollection", read_collection, JFR_COLLECTIONS },
    { "GCPhasePause", read_pause, JFR_COLLECTIONS },
    { "GCPhasePauseLevel1", read_phase, JFR_COLLECTIONS },
    { "GCPhaseConcurrent", read_phase, JFR_COLLECTIONS },
    { "SystemGC", read_call, JFR_COLLECTIONS | JFR_ALLOCATIONS },
    { "GCCPUTime", read_cpu_time, JFR_COLLECTIONS },
    { "G1GarbageCollection", read_g1_type, JFR_COLLECTIONS },
    { "EvacuationFailed", read_failure, JFR_COLLECTIONS },
    { "PromotionFailed", read_failure, JFR_COLLECTIONS },
    { "ConcurrentModeFailure", read_failure, JFR_COLLECTIONS },
    { "GCHeapSummary", read_heap, JFR_COLLECTIONS },
    { "G1HeapSummary", read_g1_heap, JFR_COLLECTIONS },
    { "PSHeapSummary", read_parallel_heap, JFR_COLLECTIONS },
    { "MetaspaceSummary", read_metaspace, JFR_COLLECTIONS },
    { 0 },
};

/* ---- Storing ---- */

static const struct jfr_stretch *stretch_at(const GArray *stretches, guint index)
{
    return &g_array_index(stretches, struct jfr_stretch, index);
}

static int earliest_and_longest_first(const void *first, const void *second)
{
    const struct jfr_stretch *a = first, *b = second;
    int order = COMPARE_ASCENDING(a->start_ns, b->start_ns);
    return order ? order : COMPARE_DESCENDING(a->duration_ns, b->duration_ns);
}

static bool has_pause_named(const struct jfr_draft *draft, const char *part)
{
    for (guint i = 0; i < draft->pauses->len; i++)
        if (stretch_at(draft->pauses, i)->name && strstr(stretch_at(draft->pauses, i)->name, part))
            return true;
    return false;
}

/* Shenandoah gives all of its collections one name, and only their pauses tell them apart. A
 * collection that the recording ended in has no name at all. */
static enum jvm_work work_of(struct jfr_draft *draft)
{
    enum jvm_work work = jvm_work_named(draft->collector);

    if (has_pause_named(draft, "Pause Degenerated"))
        draft->failure = FAILURE_DEGENERATED;
    if (has_pause_named(draft, "Pause Full") || has_pause_named(draft, "Pause Degenerated"))
        return JVM_FULL;
    if (has_pause_named(draft, "(Young)"))
        return JVM_YOUNG_CYCLE;
    return work == JVM_YOUNG && draft->is_mixed ? JVM_MIXED : work;
}

static void store_pauses(struct jfr_decoder *decoder, const struct jfr_draft *draft,
                         struct collection *collection)
{
    const GArray *times = draft->cpu_times;
    guint next_time = 0;

    collection->pause_ns = 0;
    for (guint i = 0; i < draft->pauses->len; i++) {
        const struct jfr_stretch *stretch = stretch_at(draft->pauses, i);
        const char *name = g_strcmp0(stretch->name, WHOLE_PAUSE) != 0 ? stretch->name
                           : collection->generation == GEN2           ? "Pause Full"
                                                                      : "Pause Young";
        /* Any that came before time 0 follow one another, since no two pauses may share a start. */
        int64_t start_ns = stretch->start_ns > 0 ? stretch->start_ns : collection->pause_ns;
        struct pause pause = jvm_pause(collection, name, start_ns, stretch->duration_ns);
        pause.thread = stretch->thread;
        while (next_time < times->len &&
               g_array_index(times, struct jfr_cpu_time, next_time).time_ns < pause.start_ns)
            next_time++;
        if (next_time < times->len) {
            pause.user_ns = g_array_index(times, struct jfr_cpu_time, next_time).user_ns;
            pause.system_ns = g_array_index(times, struct jfr_cpu_time, next_time++).system_ns;
        }
        timeline_add_pause(decoder->timeline, &pause);
        collection->pause_ns = MIN(collection->pause_ns + pause.duration_ns, GREATEST_FIGURE);
    }
}

/* Shenandoah also reports the phases within its phases. Those are left out. */
static void store_phases(struct jfr_decoder *decoder, const struct jfr_draft *draft)
{
    g_autoptr(GHashTable) counts = g_hash_table_new(NULL, NULL);
    int64_t covered_ns = UNRECORDED;

    g_array_sort(draft->phases, earliest_and_longest_first);
    for (guint i = 0; i < draft->phases->len; i++) {
        const struct jfr_stretch *phase = stretch_at(draft->phases, i);
        if (phase->start_ns + phase->duration_ns <= covered_ns)
            continue;
        covered_ns = phase->start_ns + phase->duration_ns;
        int occurrence = GPOINTER_TO_INT(g_hash_table_lookup(counts, phase->name));
        g_hash_table_insert(counts, (void *)phase->name, GINT_TO_POINTER(occurrence + 1));
        timeline_add_phase(decoder->timeline, &(struct phase){ .collection = draft->id,
                                                               .name = phase->name,
                                                               .occurrence = occurrence,
                                                               .concurrent = phase->concurrent,
                                                               .start_ns = phase->start_ns,
                                                               .duration_ns = phase->duration_ns,
                                                               .bytes = UNRECORDED });
    }
}

static void find_caller(const GArray *calls, struct collection *collection, int64_t ns)
{
    guint later = LOWER_BOUND(at, 0u, calls->len, stretch_at(calls, at)->start_ns <= ns);
    const struct jfr_stretch *call = later > 0 ? stretch_at(calls, later - 1) : NULL;

    if (call && ns <= call->start_ns + call->duration_ns) {
        collection->stack = call->stack;
        collection->thread = call->thread;
    }
}

static void store_draft(struct jfr_decoder *decoder, struct jfr_draft *draft)
{
    struct collection collection =
        jvm_collection(decoder->heap->collector, work_of(draft), draft->id, draft->reason);

    if (draft->pauses->len == 0 && collection.kind == COLLECTION_BLOCKING) {
        struct jfr_stretch whole = { draft->start_ns, draft->pause_ns, UNRECORDED,
                                     .name = WHOLE_PAUSE };
        g_array_append_val(draft->pauses, whole);
    }
    decoder->facts.unplaced_collections +=
        draft->pauses->len == 0 && draft->pause_ns > 0 && draft->start_ns > 0;
    g_array_sort(draft->pauses, earliest_and_longest_first);
    collection.start_ns = draft->end_ns == UNRECORDED ? INT64_MAX : draft->start_ns;
    if (draft->pauses->len > 0)
        collection.start_ns = MIN(collection.start_ns, stretch_at(draft->pauses, 0)->start_ns);
    collection.end_ns = draft->end_ns;
    collection.failure = draft->failure;
    collection.before_bytes = draft->heap.before;
    collection.after_bytes = draft->heap.after;
    collection.committed_bytes = draft->heap.committed;
    if (collection.cause == CAUSE_INDUCED)
        find_caller(decoder->collections->calls, &collection, collection.start_ns);
    store_pauses(decoder, draft, &collection);
    store_phases(decoder, draft);
    jvm_heap_add_collection(decoder->heap, &collection, &draft->sizes);
}

/* For collections that a log has told of. Its clock differs a little, so this goes by their
 * middles. */
static void claim_collections(struct jfr_decoder *decoder, GArray *unclaimed)
{
    for (guint i = unclaimed->len; i-- > 0;) {
        struct collection *collection = &g_array_index(unclaimed, struct collection, i);
        find_caller(decoder->collections->calls, collection,
                    collection->start_ns / 2 + collection->end_ns / 2);
        if (collection->stack) {
            timeline_amend_collection(decoder->timeline, collection);
            g_array_remove_index(unclaimed, i);
        }
    }
}

static int first_to_end(const void *first, const void *second)
{
    const struct jfr_draft *a = *(struct jfr_draft *const *)first;
    const struct jfr_draft *b = *(struct jfr_draft *const *)second;
    int order = COMPARE_ASCENDING((uint64_t)a->end_ns, (uint64_t)b->end_ns);
    return order ? order : COMPARE_ASCENDING(a->id, b->id);
}

void jfr_collections_flush(struct jfr_decoder *decoder, bool is_last)
{
    struct jfr_collections *state = decoder->collections;
    g_autoptr(GPtrArray) due = g_ptr_array_new_with_free_func(free_draft);
    GHashTableIter each;
    struct jfr_draft *draft;

    g_hash_table_iter_init(&each, state->drafts);
    while (g_hash_table_iter_next(&each, NULL, (void **)&draft)) {
        bool has_ended = draft->end_ns != UNRECORDED;
        if (draft->is_due || (is_last && (has_ended || draft->pauses->len > 0))) {
            g_ptr_array_add(due, draft);
            g_hash_table_iter_steal(&each);
        }
        draft->is_due = has_ended;
    }
    g_ptr_array_sort(due, first_to_end);
    g_array_sort(state->calls, earliest_and_longest_first);
    for (guint i = 0; i < due->len; i++)
        store_draft(decoder, due->pdata[i]);
    if (decoder->heap->unclaimed && state->calls->len > 0)
        claim_collections(decoder, decoder->heap->unclaimed);
    g_array_remove_range(state->calls, 0, state->earlier_calls);
    state->earlier_calls = state->calls->len;
}
