/* The .nettrace container, versions 4 to 6. Bytes go in as they come, from a file or a socket, and
 * the events that gcscope knows come out in order of time. It holds only the events that it cannot
 * order yet. */
#pragma once

#include "analyzer/import/nettrace/events.h"

struct nettrace_facts {
    bool begun; /* the fields of the header, below, are set */
    bool ended; /* the end marker has come, so the writer closed the trace in good order */
    unsigned version, pointer_bytes;
    int64_t pid, processors; /* 0 if not recorded */
    int64_t start_unix_ns;
    uint64_t start_ticks, ticks_per_second;

    uint64_t bytes;             /* taken so far */
    uint64_t lost_events;       /* that the writer had no room for */
    uint64_t unreadable_events; /* of a kind that was never defined, or too short for theirs */
    bool other_processes;       /* only one is read */
    int64_t end_ns;             /* the time of the latest event, of any kind */
};

/* An event's time counts from the start of the trace. Its fields are parsed. */
typedef void nettrace_consumer(void *context, struct clr_event *event);

bool nettrace_recognise(const uint8_t *head, size_t size);

struct nettrace_stream *nettrace_stream_new(nettrace_consumer *consume, void *context);
void nettrace_stream_free(struct nettrace_stream *stream);
const struct nettrace_facts *nettrace_stream_facts(const struct nettrace_stream *stream);

/* Reads one block at `data`. `*taken` is 0 if it has not all come yet, or if the trace is over. */
bool nettrace_stream_step(struct nettrace_stream *stream, const uint8_t *data, size_t size,
                          size_t *taken, GError **error);

/* Passes on the events that it holds, when no older ones are to come. */
void nettrace_stream_flush(struct nettrace_stream *stream);

struct nettrace_stack {
    size_t first, depth;
    uint32_t interned; /* for the consumer to set; 0 at first */
};

/* For an event that is being consumed. NULL if it has no stack; addresses are innermost first. */
struct nettrace_stack *nettrace_stream_stack(struct nettrace_stream *stream, uint32_t id,
                                             const uint64_t **addresses);
