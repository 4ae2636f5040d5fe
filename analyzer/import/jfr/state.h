/* What the files of the decoder share. Each of them handles some kinds of event.
 *
 * A chunk's events are in no order, since each thread writes its own. So handlers only collect
 * them, and each part then sorts and stores what it has when it is flushed. */
#pragma once

#include "analyzer/import/jfr/decoder.h"
#include "analyzer/import/jfr/value.h"

struct jfr_handler {
    const char *name; /* without "jdk."; NULL ends a list */
    void (*read)(struct jfr_decoder *decoder, struct jfr_value event);
    enum jfr_part part;
};

struct jfr_decoder {
    struct timeline *timeline;
    struct jvm_heap *heap;
    unsigned parts;
    struct jfr_facts facts;
    GStringChunk *words; /* names that rows refer to until they are stored */

    const struct jfr_chunk *chunk; /* that is being read */
    struct jfr_header header;      /* of that chunk */
    struct jfr_metadata *metadata; /* that the pickers were prepared for */
    int64_t origin_unix_ns, chunk_start_ns;
    double ns_per_tick;
    int64_t processors, machine_bytes, container_bytes; /* 0 until known */

    struct jfr_names *names;
    struct jfr_collections *collections;
    struct jfr_allocations *allocations;
    struct jfr_moments *moments;
    struct jfr_old_objects *old_objects;
};

/* ---- Times. They are never negative: what began before time 0 is put at time 0. ---- */

static inline int64_t jfr_bounded_ns(double ns)
{
    return (int64_t)(CLAMP(ns, 0, (double)(GREATEST_FIGURE >> 4)) + 0.5);
}

static inline int64_t jfr_time_ns(const struct jfr_decoder *decoder, uint64_t ticks)
{
    double since_ns = (double)(int64_t)(ticks - decoder->header.start_ticks) * decoder->ns_per_tick;
    return jfr_bounded_ns((double)decoder->chunk_start_ns + since_ns);
}

int64_t jfr_start_ns(const struct jfr_decoder *decoder, struct jfr_value event);

/* A member that is a length of time in ticks, or 0 if there is none. */
int64_t jfr_span_ns(const struct jfr_decoder *decoder, struct jfr_value event, const char *name);

/* A member's text without spaces around it, which lasts as long as the decoder; or NULL. */
const char *jfr_word(struct jfr_decoder *decoder, struct jfr_value value, const char *name);

/* ---- names.c: from a chunk's constants to the timeline's types and stacks ---- */

struct jfr_names *jfr_names_new(void);
void jfr_names_free(struct jfr_names *names);

/* Keys mean something only within one chunk, and the pickers within one metadata. */
void jfr_names_forget_keys(struct jfr_names *names);

/* These take the key in an event's field of that name, and give 0 for what is not known. */
uint32_t jfr_type_id(struct jfr_decoder *decoder, const struct jfr_type *owner, const char *field,
                     uint64_t key);
uint32_t jfr_stack_id(struct jfr_decoder *decoder, const struct jfr_type *event, uint64_t key);
uint32_t jfr_stack_of(struct jfr_decoder *decoder, struct jfr_value event);

/* As Java source has it: "java.lang.String[]". A new string, or NULL. */
char *jfr_class_name(struct jfr_value class);

/* The kernel's id of the event's thread, or UNRECORDED. */
int64_t jfr_thread_of(struct jfr_value event);

/* ---- The parts ---- */

extern const struct jfr_handler jfr_collection_handlers[], jfr_allocation_handlers[],
    jfr_moment_handlers[], jfr_process_handlers[], jfr_old_object_handlers[];

struct jfr_collections *jfr_collections_new(void);
void jfr_collections_free(struct jfr_collections *state);
void jfr_collections_flush(struct jfr_decoder *decoder, bool is_last);

struct jfr_allocations *jfr_allocations_new(void);
void jfr_allocations_free(struct jfr_allocations *state);
void jfr_allocations_forget_keys(struct jfr_allocations *state);
void jfr_allocations_flush(struct jfr_decoder *decoder);

struct jfr_moments *jfr_moments_new(void);
void jfr_moments_free(struct jfr_moments *state);
void jfr_moments_flush(struct jfr_decoder *decoder);

struct jfr_old_objects *jfr_old_objects_new(void);
void jfr_old_objects_free(struct jfr_old_objects *state);
void jfr_old_objects_finish(struct jfr_decoder *decoder);
