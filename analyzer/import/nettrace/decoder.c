#include "analyzer/import/nettrace/decoder.h"

#include "analyzer/import/nettrace/allocations.h"
#include "analyzer/import/nettrace/collections.h"
#include "analyzer/import/nettrace/generations.h"
#include "analyzer/import/nettrace/heap_dump.h"
#include "analyzer/import/nettrace/ledger.h"
#include "analyzer/import/nettrace/lifetimes.h"
#include "analyzer/import/nettrace/process.h"

#define MOST_START_DELAY_NS INT64_C(5000000000)

struct nettrace_decoder {
    struct decoder_setup setup;
    struct nettrace_stream *stream;
    const struct nettrace_facts *facts;
    GError *error;
    int64_t offset_ns;
    bool has_begun, has_gc_events;
    uint64_t losses_counted, losses_before_dump;
    uint32_t raw_kinds[CLR_EVENT_KINDS];

    struct clr_collections collections;
    struct clr_allocations allocations;
    struct clr_ledger *ledger;
    struct clr_lifetimes *lifetimes; /* NULL unless objects are followed */
    GArray *ranges;

    struct clr_heap_dump *dump;
    bool in_other_collection;
    int64_t suspended_ns, started_collection;
    struct dump_outcome dumps;
};

static uint32_t stack_of(struct nettrace_decoder *decoder, const struct clr_event *event)
{
    const uint64_t *addresses;
    struct nettrace_stack *stack = nettrace_stream_stack(decoder->stream, event->stack, &addresses);

    if (stack && !stack->interned) {
        size_t native = clr_names_count_native(decoder->setup.names, addresses, stack->depth);
        stack->interned = timeline_intern_stack(decoder->setup.timeline, addresses + native,
                                                stack->depth - native);
    }
    return stack ? stack->interned : 0;
}

static void keep_raw(struct nettrace_decoder *decoder, const struct clr_event *event)
{
    const struct clr_event_layout *layout = &clr_layouts[event->kind];
    struct timeline *timeline = decoder->setup.timeline;
    uint32_t *kind = &decoder->raw_kinds[event->kind];

    if (!*kind)
        *kind = timeline_define_event(timeline, layout->name, layout->field_names);
    timeline_add_event(timeline, event->time_ns, event->thread, *kind, event->fields,
                       event->field_count);
}

static void read_allocation(struct nettrace_decoder *decoder, const struct clr_event *event)
{
    struct allocation sample;
    uint64_t address =
        clr_allocations_read(&decoder->allocations, decoder->setup.names, event, &sample);

    sample.stack = stack_of(decoder, event);
    if (decoder->lifetimes && address) {
        sample.followed_bytes = sample.weight_bytes;
        clr_lifetimes_follow(decoder->lifetimes, &sample, address,
                             decoder->collections.latest_number);
    }
    timeline_add_allocation(decoder->setup.timeline, &sample);
}

static void read_lifetimes(struct nettrace_decoder *decoder, struct clr_event *event,
                           const struct clr_collection *gc)
{
    if (event->kind == CLR_SURVIVING_RANGES || event->kind == CLR_MOVED_RANGES)
        clr_lifetimes_read_survivors(decoder->lifetimes, gc, event);
    else if (event->kind == CLR_HEAP_STATS && decoder->ranges->len > 0)
        clr_lifetimes_judge(decoder->lifetimes, gc, decoder->ranges);
}

static void read_for_timeline(struct nettrace_decoder *decoder, struct clr_event *event)
{
    struct clr_collection *gc = clr_collections_current(&decoder->collections);
    struct timeline *timeline = decoder->setup.timeline;

    clr_ledger_read(decoder->ledger, event, gc);
    if (event->kind == CLR_TICK || event->kind == CLR_SAMPLE) {
        read_allocation(decoder, event);
        return;
    }
    if (clr_layouts[event->kind].name)
        keep_raw(decoder, event);
    if (event->kind == CLR_EXCEPTION && clr_text_is(event->texts[0], "System.OutOfMemoryException"))
        timeline_add_failed_allocation(
            timeline, &(struct failed_allocation){ .time_ns = event->time_ns,
                                                   .stack = stack_of(decoder, event),
                                                   .bytes = UNRECORDED,
                                                   .committed_bytes = UNRECORDED });
    if (!decoder->has_gc_events &&
        (event->kind == CLR_GC_START || event->kind == CLR_SEGMENT_CREATE)) {
        decoder->has_gc_events = true;
        timeline_declare(timeline, CAPABILITY_COLLECTIONS);
        timeline_declare(timeline, CAPABILITY_SEGMENTS);
    }
    if (!decoder->lifetimes && event->kind == CLR_GENERATION_RANGE && !decoder->setup.is_live)
        decoder->lifetimes = clr_lifetimes_new(timeline);
    if (decoder->lifetimes && gc)
        read_lifetimes(decoder, event, gc);
    clr_collections_read(&decoder->collections, event,
                         event->kind == CLR_TRIGGERED ? stack_of(decoder, event) : 0);
}

static void finish_collection(void *context, struct clr_collection *gc)
{
    struct nettrace_decoder *decoder = context;
    const struct clr_allocations *allocations = &decoder->allocations;

    clr_ledger_settle(decoder->ledger, gc,
                      allocations->has_ticks || allocations->has_samples ? allocations->total_bytes
                                                                         : UNRECORDED);
}

/* A loss shows only at the next event of its thread, so a dump is kept until more has been read. */
static void save_dump(struct nettrace_decoder *decoder)
{
    if (decoder->dump && !decoder->error &&
        timeline_flush(decoder->setup.timeline, &decoder->error))
        clr_heap_dump_save(decoder->dump, decoder->setup.store, decoder->setup.process,
                           decoder->facts->lost_events - decoder->losses_before_dump,
                           decoder->setup.unsaved_heap, &decoder->error);
    if (decoder->dump)
        decoder->losses_before_dump = decoder->facts->lost_events;
    g_clear_pointer(&decoder->dump, clr_heap_dump_free);
}

/* A collection that happens to run just before the one that was asked for sends the heap as well,
 * garbage included. That one is passed over. */
static void read_for_dump(struct nettrace_decoder *decoder, struct clr_event *event)
{
    const uint64_t *field = event->fields;
    bool is_open = decoder->dump && !clr_heap_dump_has_ended(decoder->dump);

    if (event->kind == CLR_SUSPEND_BEGIN && field[0] == SUSPEND_GC) {
        decoder->suspended_ns = event->time_ns;
    } else if (event->kind == CLR_GC_START) {
        bool may_dump = field[1] == GEN2 && field[2] == REASON_INDUCED && field[3] == KIND_BLOCKING;
        if (is_open)
            save_dump(decoder);
        decoder->in_other_collection = !may_dump;
        decoder->started_collection = (int64_t)field[0];
    } else if (event->kind == CLR_GC_END) {
        if (is_open) {
            clr_heap_dump_end(decoder->dump, decoder->ranges);
            decoder->dumps.pause_ns = event->time_ns - decoder->suspended_ns;
            decoder->dumps.collection = (int64_t)field[0];
            nettrace_decoder_expect_dump(decoder, (int64_t)field[0]);
        }
        decoder->in_other_collection = false;
    } else if (clr_heap_dump_takes(event->kind) && !decoder->in_other_collection) {
        if (!is_open) {
            int64_t start_unix_ns = decoder->facts->start_unix_ns;
            save_dump(decoder);
            decoder->dumps.begun_collection = decoder->started_collection;
            decoder->dump = clr_heap_dump_new(
                decoder->setup.names, event->time_ns,
                start_unix_ns ? start_unix_ns + event->time_ns - decoder->offset_ns : 0);
        }
        clr_heap_dump_read(decoder->dump, event);
    }
}

static void begin(struct nettrace_decoder *decoder)
{
    const struct decoder_setup *setup = &decoder->setup;
    int64_t start_ns = (int64_t)(decoder->facts->start_ticks - (uint64_t)setup->origin_ns);
    bool shares_clock =
        start_ns >= setup->asked_ns && start_ns - setup->asked_ns < MOST_START_DELAY_NS;

    decoder->has_begun = true;
    decoder->offset_ns = !setup->is_live ? 0 : shares_clock ? start_ns : setup->asked_ns;
    if (setup->parts & DECODE_TIMELINE) {
        timeline_declare(setup->timeline, CAPABILITY_EVENTS);
        timeline_observe(setup->timeline, decoder->offset_ns);
        if (decoder->facts->processors > 0)
            timeline_set_fact(setup->timeline, "processors", decoder->facts->processors);
    }
}

static void consume(void *context, struct clr_event *event)
{
    struct nettrace_decoder *decoder = context;
    const struct decoder_setup *setup = &decoder->setup;

    if (decoder->error)
        return;
    event->time_ns += decoder->offset_ns;
    if (event->kind >= CLR_RUNTIME_START)
        clr_process_read(setup->store, setup->process, setup->timeline, event, &decoder->error);
    clr_names_read(setup->names, event);
    generation_ranges_read(decoder->ranges, event);
    if (setup->parts & DECODE_HEAP_DUMPS)
        read_for_dump(decoder, event);
    if (setup->parts & DECODE_TIMELINE)
        read_for_timeline(decoder, event);
}

struct nettrace_decoder *nettrace_decoder_new(const struct decoder_setup *setup)
{
    struct nettrace_decoder *decoder = g_new0(struct nettrace_decoder, 1);
    struct spaces spaces = spaces_of_runtime(runtime_described("dotnet"));

    timeline_declare_spaces(setup->timeline, &spaces);
    decoder->setup = *setup;
    decoder->stream = nettrace_stream_new(consume, decoder);
    decoder->facts = nettrace_stream_facts(decoder->stream);
    decoder->collections.timeline = decoder->allocations.timeline = setup->timeline;
    decoder->collections.pause_ends_at = setup->is_live ? CLR_RESTART_BEGIN : CLR_RESTART_END;
    decoder->collections.finishing = finish_collection;
    decoder->collections.context = decoder;
    decoder->ledger = clr_ledger_new(setup->timeline, setup->names);
    decoder->lifetimes = setup->follows_objects ? clr_lifetimes_new(setup->timeline) : NULL;
    decoder->ranges = g_array_new(false, false, sizeof(struct generation_range));
    return decoder;
}

void nettrace_decoder_free(struct nettrace_decoder *decoder)
{
    nettrace_stream_free(decoder->stream);
    clr_ledger_free(decoder->ledger);
    g_clear_pointer(&decoder->lifetimes, clr_lifetimes_free);
    g_clear_pointer(&decoder->dump, clr_heap_dump_free);
    g_array_unref(decoder->ranges);
    g_clear_error(&decoder->error);
    g_free(decoder);
}

static bool report(struct nettrace_decoder *decoder, GError **error)
{
    struct timeline *timeline = decoder->setup.timeline;

    if (decoder->setup.parts & DECODE_TIMELINE) {
        timeline_count_lost(timeline, decoder->facts->lost_events - decoder->losses_counted);
        decoder->losses_counted = decoder->facts->lost_events;
    }
    if (decoder->error)
        g_propagate_error(error, g_error_copy(decoder->error));
    return !decoder->error && (!timeline_has_failed(timeline) || timeline_flush(timeline, error));
}

bool nettrace_decoder_feed(struct nettrace_decoder *decoder, const uint8_t *data, size_t size,
                           size_t most, size_t *taken, GError **error)
{
    size_t step = 1;

    for (*taken = 0; step > 0 && *taken < most && !decoder->error; *taken += step) {
        if (!nettrace_stream_step(decoder->stream, data + *taken, size - *taken, &step, error))
            return false;
        if (decoder->facts->begun && !decoder->has_begun)
            begin(decoder);
    }
    return report(decoder, error);
}

void nettrace_decoder_flush(struct nettrace_decoder *decoder)
{
    nettrace_stream_flush(decoder->stream);
}

bool nettrace_decoder_finish(struct nettrace_decoder *decoder, GError **error)
{
    nettrace_stream_flush(decoder->stream);
    clr_collections_finish(&decoder->collections, decoder->facts->ended);
    if (decoder->setup.parts & DECODE_TIMELINE && decoder->has_begun)
        timeline_observe(decoder->setup.timeline, decoder->offset_ns + decoder->facts->end_ns);
    save_dump(decoder);
    if (!decoder->error && decoder->facts->unreadable_events > 0)
        catalog_warn(decoder->setup.store, decoder->setup.process, true, &decoder->error,
                     "the trace is damaged: %" PRIu64 " of its events cannot be read",
                     decoder->facts->unreadable_events);
    if (!decoder->error && clr_allocations_are_doubtful(&decoder->allocations))
        catalog_warn(decoder->setup.store, decoder->setup.process, false, &decoder->error,
                     "most allocation ticks fell on arrays of over 8 KB, and a small type that is "
                     "allocated between those can look far larger than it is; gcscope record on "
                     ".NET 10 or later takes samples that have no such bias");
    return report(decoder, error);
}

const struct nettrace_facts *nettrace_decoder_facts(const struct nettrace_decoder *decoder)
{
    return decoder->facts;
}

struct dump_outcome nettrace_decoder_dumps(const struct nettrace_decoder *decoder)
{
    return decoder->dumps;
}

void nettrace_decoder_expect_dump(struct nettrace_decoder *decoder, int64_t collection)
{
    decoder->collections.snapshot_number = collection;
}
