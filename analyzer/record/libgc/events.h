/* Turns the events of libgcscope, or of Boehm's observer, into a timeline. Any of them may be
 * missing or garbled. */
#pragma once

#include "analyzer/record/libgc/names.h"
#include "libgc/events/ring.h"

/* `settings` say what was asked for, and so what the timeline can tell. */
struct libgc_events *libgc_events_new(struct timeline *timeline, const struct libgc_names *names,
                                      const struct ring_settings *settings, int64_t origin_ns,
                                      bool is_boehm);

/* Takes whole ring_records, in order of time. */
void libgc_events_read(struct libgc_events *events, const uint8_t *records, size_t bytes);

/* Adds the collections and spans that never ended, and frees the reader. */
void libgc_events_close(struct libgc_events *events);

bool libgc_events_saw_exit(const struct libgc_events *events);

/* What the program's Boehm lacks, so that it cannot be observed; or NULL. */
const char *libgc_events_missing_function(const struct libgc_events *events);
