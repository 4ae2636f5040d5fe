#include "analyzer/import/jfr/state.h"
#include "table/format.h"

/* The two clocks of a JVM drift apart by less than this over one chunk. */
#define MOST_DRIFT_NS 1e9
#define LONGEST_CYCLE_NS 3600e9

struct jfr_decoder *jfr_decoder_new(struct jvm_heap *heap, int64_t origin_unix_ns, unsigned parts)
{
    struct jfr_decoder *decoder = g_new(struct jfr_decoder, 1);

    *decoder = (struct jfr_decoder){
        .timeline = heap->timeline,
        .heap = heap,
        .parts = parts,
        .facts.first_pause_ns = INT64_MAX,
        .words = g_string_chunk_new(4096),
        .origin_unix_ns = origin_unix_ns,
        .names = jfr_names_new(),
        .collections = jfr_collections_new(),
        .allocations = jfr_allocations_new(),
        .moments = jfr_moments_new(),
        .old_objects = jfr_old_objects_new(),
    };
    return decoder;
}

void jfr_decoder_free(struct jfr_decoder *decoder)
{
    jfr_names_free(decoder->names);
    jfr_collections_free(decoder->collections);
    jfr_allocations_free(decoder->allocations);
    jfr_moments_free(decoder->moments);
    jfr_old_objects_free(decoder->old_objects);
    g_clear_pointer(&decoder->metadata, jfr_metadata_release);
    g_string_chunk_free(decoder->words);
    g_free(decoder);
}

const struct jfr_facts *jfr_decoder_facts(const struct jfr_decoder *decoder)
{
    return &decoder->facts;
}

int64_t jfr_start_ns(const struct jfr_decoder *decoder, struct jfr_value event)
{
    return jfr_time_ns(decoder, (uint64_t)jfr_integer(jfr_member(event, "startTime"), 0));
}

int64_t jfr_span_ns(const struct jfr_decoder *decoder, struct jfr_value event, const char *name)
{
    return jfr_bounded_ns((double)jfr_integer(jfr_member(event, name), 0) * decoder->ns_per_tick);
}

const char *jfr_word(struct jfr_decoder *decoder, struct jfr_value value, const char *name)
{
    g_autofree char *text = jfr_text(jfr_member(value, name));
    return text ? g_string_chunk_insert_const(decoder->words, g_strstrip(text)) : NULL;
}

/* Events are timed in ticks, which never jump. The wall clock in each header may, so it is used
 * only for the first chunk, and for one whose ticks do not follow on from the last one's. A chunk
 * that JDK 8 or 11 did not finish has no times at all. */
static void set_clock(struct jfr_decoder *decoder, const struct jfr_header *header)
{
    if (header->start_unix_ns == 0 || header->ticks_per_second == 0)
        return;
    int64_t by_wall_ns = header->start_unix_ns - decoder->origin_unix_ns;
    int64_t by_ticks_ns = jfr_time_ns(decoder, header->start_ticks);
    bool follows_on = header->ticks_per_second == decoder->header.ticks_per_second &&
                      decoder->chunk_start_ns >= 0 &&
                      fabs((double)by_ticks_ns - (double)by_wall_ns) < MOST_DRIFT_NS;

    decoder->chunk_start_ns = follows_on ? by_ticks_ns : by_wall_ns;
    decoder->ns_per_tick = 1e9 / (double)header->ticks_per_second;
    decoder->header = *header;
}

static void enter_chunk(struct jfr_decoder *decoder, const struct jfr_chunk *chunk, bool is_new)
{
    if (is_new)
        set_clock(decoder, &chunk->header);
    if (is_new || chunk->metadata != decoder->metadata) {
        jfr_names_forget_keys(decoder->names);
        jfr_allocations_forget_keys(decoder->allocations);
        g_clear_pointer(&decoder->metadata, jfr_metadata_release);
        decoder->metadata = g_rc_box_acquire(chunk->metadata);
    }
    decoder->chunk = chunk;
    double start_ns = (double)decoder->chunk_start_ns;
    timeline_observe(decoder->timeline, jfr_bounded_ns(start_ns));
    if (chunk->header.is_finished)
        timeline_observe(decoder->timeline,
                         jfr_bounded_ns(start_ns + (double)chunk->header.duration_ns));
}

static const struct jfr_handler *find_handler(const char *name)
{
    static const struct jfr_handler none = { 0 };
    static const struct jfr_handler *const lists[] = {
        jfr_collection_handlers, jfr_allocation_handlers, jfr_moment_handlers,
        jfr_process_handlers,    jfr_old_object_handlers,
    };
    for (size_t i = 0; g_str_has_prefix(name, "jdk.") && i < G_N_ELEMENTS(lists); i++)
        for (const struct jfr_handler *handler = lists[i]; handler->name; handler++)
            if (strcmp(handler->name, name + strlen("jdk.")) == 0)
                return handler;
    return &none;
}

/* Steps to the next event whose type the metadata declares. */
static struct jfr_type *next_event(const struct jfr_chunk *chunk, struct cursor *in,
                                   struct jfr_value *event)
{
    for (uint64_t id; jfr_next_record(in, &id, &event->at);) {
        struct jfr_type *type = id > 1 ? jfr_metadata_type(chunk->metadata, id) : NULL;
        if ((event->type = type))
            return type;
    }
    return NULL;
}

void jfr_decoder_read(struct jfr_decoder *decoder, const struct jfr_chunk *chunk, size_t from)
{
    struct cursor in = { .data = chunk->data, .offset = from, .size = chunk->indexed };
    struct jfr_value event = { .chunk = chunk };

    enter_chunk(decoder, chunk, from == JFR_HEADER_BYTES);
    for (struct jfr_type *type; (type = next_event(chunk, &in, &event));) {
        if (G_UNLIKELY(!type->handler))
            type->handler = find_handler(type->name);
        if (type->handler->part & decoder->parts)
            type->handler->read(decoder, event);
    }
    jfr_collections_flush(decoder, false);
    jfr_allocations_flush(decoder);
    jfr_moments_flush(decoder);
}

void jfr_decoder_finish(struct jfr_decoder *decoder)
{
    jfr_collections_flush(decoder, true);
    jfr_old_objects_finish(decoder);
}

int64_t jfr_chunk_jvm_start(const struct jfr_chunk *chunk)
{
    struct cursor in = { .data = chunk->data, .offset = JFR_HEADER_BYTES, .size = chunk->indexed };
    struct jfr_value event = { .chunk = chunk };

    for (const struct jfr_type *type; (type = next_event(chunk, &in, &event));)
        if (strcmp(type->name, "jdk.JVMInformation") == 0)
            return jfr_integer(jfr_member(event, "jvmStartTime"), 0);
    return 0;
}

int64_t jfr_chunk_origin_unix_ns(const struct jfr_chunk *chunk)
{
    const struct jfr_header *header = &chunk->header;
    struct cursor in = { .data = chunk->data, .offset = JFR_HEADER_BYTES, .size = chunk->indexed };
    struct jfr_value event = { .chunk = chunk };
    double lead_ns = 0;

    for (const struct jfr_type *type; (type = next_event(chunk, &in, &event));) {
        uint64_t ticks = strcmp(type->name, "jdk.GCPhasePause") == 0
                             ? (uint64_t)jfr_integer(jfr_member(event, "startTime"), 0)
                             : 0;
        if (ticks > 0 && ticks < header->start_ticks && header->ticks_per_second > 0)
            lead_ns = fmax(lead_ns, (double)(header->start_ticks - ticks) * 1e9 /
                                        (double)header->ticks_per_second);
    }
    return MAX(header->start_unix_ns - (lead_ns < LONGEST_CYCLE_NS ? (int64_t)ceil(lead_ns) : 0),
               0);
}

bool jfr_decoder_warn(const struct jfr_decoder *decoder, struct store *store, int64_t process,
                      GError **error)
{
    const struct jfr_facts *facts = &decoder->facts;

    return (!facts->lost_bytes ||
            catalog_warn(store, process, true, error,
                         "Flight Recorder could not keep up and dropped %s of events, so counts "
                         "and totals are too low",
                         format_bytes(facts->lost_bytes).text)) &&
           (!facts->unplaced_collections ||
            catalog_warn(store, process, true, error,
                         "the pauses of %s concurrent collections are missing, because the event "
                         "jdk.GCPhasePause was off or had a threshold",
                         format_count((int64_t)facts->unplaced_collections).text));
}
