/* Writes traces in each form that the format's specification allows. */
#pragma once

#include <glib.h>
#include <stdbool.h>
#include <stdint.h>

struct trace_form {
    unsigned version, pointer_bytes;
    bool compressed;
};

struct trace_writer {
    struct trace_form form;
    GByteArray *file, *block, *payload;
    GHashTable *defined; /* ids of events, which are their metadata ids too */
    uint32_t sequences[8];
    uint32_t last_sequence;
    uint64_t last_ticks;
};

#define TRACE_PID 4711
#define TRACE_FIRST_TID 100
#define TRACE_FOREIGN_THREAD 7 /* in version 6, it is of another process */

/* Threads are numbered from 0 to 7, and the clock ticks every microsecond. */
struct trace_writer trace_begin(struct trace_form form);

/* Appends to the next event's payload. The letters are those of struct clr_event_layout; each takes
 * a uint64_t or a text, and those in upper case are zeros. */
void trace_put(struct trace_writer *trace, const char *fields, ...);

/* An event's id has this added for each place that its provider has in the list. */
#define TRACE_PROVIDER_STEP 1000
extern const char *const trace_providers[];

/* Stack 1 has the addresses 0x1010 and 0x2010. */
void trace_event(struct trace_writer *trace, unsigned thread, uint64_t us, uint32_t id,
                 uint32_t stack);

/* As a system profiler names the addresses from `start` to `last`. */
void trace_symbol(struct trace_writer *trace, unsigned thread, uint64_t start, uint64_t last,
                  const char *name);

/* Instead of trace_event, as when the buffer is full. */
void trace_drop(struct trace_writer *trace, unsigned thread);

void trace_end_block(struct trace_writer *trace);
GByteArray *trace_finish(struct trace_writer *trace);
