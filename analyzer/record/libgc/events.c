#include "analyzer/record/libgc/events.h"

#include <string.h>

#include "analyzer/model/timeline/estimate.h"
#include "analyzer/record/libgc/boehm/growth.h"
#include "analyzer/record/libgc/collections.h"
#include "analyzer/record/libgc/raw.h"
#include "analyzer/record/libgc/rows.h"

/* Beyond any real object or interval; a garbled one must not overflow the sums. */
#define MOST_BYTES (UINT64_C(1) << 40)

struct followed_sample {
    int64_t born_ns, bytes, collections_before;
    uint32_t type, stack;
};

struct open_span {
    int64_t start_ns;
    const char *name;
};

struct libgc_events {
    struct timeline *timeline;
    const struct libgc_names *names;
    int64_t origin_ns;
    bool is_boehm, awaiting_rundown, saw_exit;
    const char *missing_function;
    struct boehm_growth growth;
    struct libgc_raw raw;
    struct libgc_collections collections;
    GHashTable *followed; /* by sample */
    GHashTable *spans;    /* by thread: a GArray of struct open_span */
};

static void declare_capabilities(struct timeline *timeline, const struct ring_settings *settings,
                                 bool is_boehm)
{
    static const struct {
        uint32_t keywords;
        const char *capability;
    } needs[] = {
        { 0, CAPABILITY_EVENTS },
        { KEYWORD_GC, CAPABILITY_COLLECTIONS },
        { KEYWORD_SEGMENT, CAPABILITY_SEGMENTS },
        { KEYWORD_ALLOCATION, CAPABILITY_ALLOCATIONS },
        { KEYWORD_ALLOCATION | KEYWORD_LIFETIME, CAPABILITY_LIFETIMES },
        { KEYWORD_FINALIZER, CAPABILITY_FINALIZERS },
        { KEYWORD_FINALIZER, CAPABILITY_SUPPRESSIONS },
        { KEYWORD_BLAME, CAPABILITY_BLAME },
        { KEYWORD_THREAD, CAPABILITY_THREADS },
        { KEYWORD_MARKER, CAPABILITY_MARKERS },
    };
    uint32_t told = is_boehm ? KEYWORD_GC | KEYWORD_ALLOCATION | KEYWORD_LIFETIME : UINT32_MAX;
    uint32_t keywords = settings->keywords[0] & told;

    for (size_t i = 0; keywords && i < G_N_ELEMENTS(needs); i++) {
        if ((keywords & needs[i].keywords) == needs[i].keywords)
            timeline_declare(timeline, needs[i].capability);
    }
    if (!(keywords & KEYWORD_ALLOCATION))
        return;
    timeline_set_fact(timeline, "sample_interval_bytes", (int64_t)settings->sample_interval);
    if (settings->sample_interval == 0)
        timeline_declare(timeline, CAPABILITY_EXACT_ALLOCATIONS);
}

struct libgc_events *libgc_events_new(struct timeline *timeline, const struct libgc_names *names,
                                      const struct ring_settings *settings, int64_t origin_ns,
                                      bool is_boehm)
{
    struct libgc_events *events = g_new(struct libgc_events, 1);
    *events = (struct libgc_events){
        .timeline = timeline,
        .names = names,
        .origin_ns = origin_ns,
        .is_boehm = is_boehm,
        .awaiting_rundown = settings->keywords[0] & EVENT_KEYWORD_RuntimeInfo,
        .raw = { .timeline = timeline, .names = names },
        .collections = { .timeline = timeline, .names = names, .is_announced_late = is_boehm },
        .followed = g_hash_table_new_full(NULL, NULL, NULL, g_free),
        .spans = g_hash_table_new_full(NULL, NULL, NULL, (GDestroyNotify)g_array_unref),
    };
    struct spaces spaces = spaces_of_runtime(runtime_described(is_boehm ? "boehm" : "libgc"));
    timeline_declare_spaces(timeline, &spaces);
    events->collections.space_count = MIN(spaces.count, GENERATION_COUNT);
    declare_capabilities(timeline, settings, is_boehm);
    return events;
}

static void read_allocation(struct libgc_events *events, int64_t time_ns, int64_t thread,
                            const struct event_Allocation *event)
{
    if (event->bytes > MOST_BYTES || event->interval > MOST_BYTES)
        return;
    struct allocation allocation = {
        .time_ns = time_ns,
        .thread = thread,
        .type = libgc_names_type(events->names, event->type),
        .stack = libgc_names_stack(events->names, event->stack),
        .space = event->space % SPACE_COUNT,
        .bytes = (int64_t)event->bytes,
        .weight_bytes = estimate_weight((int64_t)event->bytes, event->interval),
        .tick_bytes = UNRECORDED,
    };
    if (event->sample) {
        allocation.followed_bytes =
            event->interval ? allocation.weight_bytes
                            : estimate_weight(allocation.bytes, DEFAULT_SAMPLE_INTERVAL_BYTES);
        struct followed_sample followed = { time_ns, allocation.followed_bytes,
                                            events->collections.latest_number, allocation.type,
                                            allocation.stack };
        g_hash_table_insert(events->followed, (void *)event->sample,
                            g_memdup2(&followed, sizeof followed));
    }
    timeline_add_allocation(events->timeline, &allocation);
}

/* SampleDied and SamplePromoted have the same fields. */
static void read_fate(struct libgc_events *events, const struct libgc_event *event)
{
    const struct event_SampleDied *fields = &event->SampleDied;
    const struct followed_sample *object =
        g_hash_table_lookup(events->followed, (void *)fields->sample);
    if (!object || fields->generation >= GENERATION_COUNT)
        return;

    /* One that was born before the recording's first collection counts from that one. */
    int64_t before = MAX(object->collections_before, events->collections.first_number - 1);
    struct fate fate = {
        .time_ns = event->time_ns,
        .born_ns = object->born_ns,
        .type = object->type,
        .stack = object->stack,
        .followed_bytes = object->bytes,
        .died = event->id == EVENT_SampleDied,
        .generation = (unsigned)fields->generation,
        .collections = (uint64_t)events->collections.latest_number - (uint64_t)before,
    };
    timeline_add_fate(events->timeline, &fate);
    if (fate.died)
        g_hash_table_remove(events->followed, (void *)fields->sample);
}

static void end_span(struct timeline *timeline, int64_t thread, GArray *stack, int64_t end_ns)
{
    const struct open_span *span = &g_array_index(stack, struct open_span, stack->len - 1);
    timeline_add_program_span(timeline, &(struct program_span){ .start_ns = span->start_ns,
                                                                .end_ns = end_ns,
                                                                .thread = thread,
                                                                .depth = stack->len - 1,
                                                                .name = span->name });
    g_array_set_size(stack, stack->len - 1);
}

static void end_all_spans(void *thread, void *stack, void *timeline)
{
    while (((GArray *)stack)->len > 0)
        end_span(timeline, (int64_t)thread, stack, UNRECORDED);
}

static void read_span(struct libgc_events *events, const struct libgc_event *event)
{
    GArray *stack = g_hash_table_lookup(events->spans, (void *)event->thread);
    struct open_span span = { event->time_ns,
                              libgc_names_text(events->names, event->SpanEnd.name) };

    if (event->id == EVENT_SpanBegin) {
        if (!stack) {
            stack = g_array_new(false, false, sizeof span);
            g_hash_table_insert(events->spans, (void *)event->thread, stack);
        }
        g_array_append_val(stack, span);
        return;
    }
    /* Spans whose ends were lost lie above the one that this names. */
    for (guint depth = stack ? stack->len : 0; depth > 0; depth--) {
        if (span.name && g_array_index(stack, struct open_span, depth - 1).name != span.name)
            continue;
        while (stack->len >= depth)
            end_span(events->timeline, event->thread, stack,
                     stack->len == depth ? event->time_ns : UNRECORDED);
        if (stack->len == 0)
            g_hash_table_remove(events->spans, (void *)event->thread);
        return;
    }
}

static void read_runtime_info(const struct libgc_events *events,
                              const struct event_RuntimeInfo *info)
{
    struct timeline *timeline = events->timeline;

    timeline_set_fact(timeline, "processors", (int64_t)info->processors);
    timeline_set_fact(timeline, "allocated_bytes_at_start", (int64_t)info->allocated_bytes);
    if (events->is_boehm)
        return;
    timeline_set_fact(timeline, "server", (int64_t)info->server);
    timeline_set_fact(timeline, "background", (int64_t)info->background);
    timeline_set_fact(timeline, "workers", (int64_t)info->workers);
    timeline_set_fact(timeline, "loh_threshold_bytes", (int64_t)info->loh_threshold);
    if (info->heap_limit)
        timeline_set_fact(timeline, "heap_limit_bytes", (int64_t)info->heap_limit);
}

static void read_finalizer(struct libgc_events *events, const struct libgc_event *event)
{
    struct finalizer_counts counts = { .run = event->id == EVENT_FinalizerRun,
                                       .suppressed = event->id == EVENT_FinalizerSuppressed,
                                       .reregistered = event->id == EVENT_FinalizerReregistered };
    uint64_t type = event->FinalizerRun.type;

    if (event->id == EVENT_FinalizerRun)
        counts.run_ns = (int64_t)event->FinalizerRun.duration_ns;
    if (event->id == EVENT_FinalizerQueued) {
        type = event->FinalizerQueued.type;
        counts.queued = (int64_t)event->FinalizerQueued.count;
        counts.queued_bytes = (int64_t)event->FinalizerQueued.bytes;
        libgc_collections_read(&events->collections, event);
    }
    timeline_count_finalizers(events->timeline, libgc_names_type(events->names, type), &counts);
}

static void read_event(struct libgc_events *events, const struct libgc_event *event)
{
    switch (event->id) {
    case EVENT_RuntimeInfo:
        events->awaiting_rundown = false;
        read_runtime_info(events, &event->RuntimeInfo);
        break;
    case EVENT_MissingFunction:
        events->missing_function = libgc_names_text(events->names, event->MissingFunction.name);
        break;
    case EVENT_HeapGrowth:
        boehm_growth_note(&events->growth, events->timeline, &event->HeapGrowth,
                          libgc_names_stack(events->names, event->HeapGrowth.stack));
        break;
    case EVENT_RuntimeExit:
        events->saw_exit = true;
        timeline_end_at(events->timeline, event->time_ns);
        timeline_set_fact(events->timeline, "allocated_bytes_at_exit",
                          (int64_t)event->RuntimeExit.allocated_bytes);
        break;
    case EVENT_SampleDied:
    case EVENT_SamplePromoted:
        read_fate(events, event);
        break;
    case EVENT_SpanBegin:
    case EVENT_SpanEnd:
        read_span(events, event);
        break;
    case EVENT_FinalizerQueued:
    case EVENT_FinalizerRun:
    case EVENT_FinalizerSuppressed:
    case EVENT_FinalizerReregistered:
        read_finalizer(events, event);
        break;
    default:
        /* The rundown tells of these segments again. */
        if (event->id == EVENT_Segment && events->awaiting_rundown)
            break;
        if (!libgc_rows_add(events->timeline, events->names, event))
            libgc_collections_read(&events->collections, event);
    }
}

void libgc_events_read(struct libgc_events *events, const uint8_t *records, size_t bytes)
{
    for (size_t at = 0; at < bytes;) {
        const struct ring_record *record = (const void *)(records + at);
        size_t field_bytes = record->field_count * sizeof record->fields[0];
        int64_t time_ns = MAX((int64_t)record->time - events->origin_ns, 0);
        at += sizeof *record + field_bytes;

        if (record->id == EVENT_Allocation && field_bytes >= sizeof(struct event_Allocation)) {
            read_allocation(events, time_ns, record->thread, (const void *)record->fields);
            continue;
        }
        struct libgc_event event = { .time_ns = time_ns,
                                     .thread = record->thread,
                                     .id = record->id };
        memcpy(event.fields, record->fields, MIN(field_bytes, sizeof event.fields));
        if (libgc_raw_add(&events->raw, &event, record->field_count))
            read_event(events, &event);
    }
}

bool libgc_events_saw_exit(const struct libgc_events *events)
{
    return events->saw_exit;
}

const char *libgc_events_missing_function(const struct libgc_events *events)
{
    return events->missing_function;
}

void libgc_events_close(struct libgc_events *events)
{
    libgc_collections_finish(&events->collections);
    g_hash_table_foreach(events->spans, end_all_spans, events->timeline);
    g_hash_table_unref(events->spans);
    g_hash_table_unref(events->followed);
    g_free(events);
}
