/* Reads a unified GC log as a running JVM writes it, into a timeline that exists already. */
#pragma once

#include "analyzer/import/jvm/heap.h"

/* `heap` is copied. Time 0 of its timeline is when the JVM's uptime was `origin_ns`. */
struct live_log *live_log_new(const struct jvm_heap *heap, int64_t origin_ns);
void live_log_free(struct live_log *log);

/* Takes whole lines. */
void live_log_read(struct live_log *log, const uint8_t *data, size_t size);

/* Stores the pause and the collections that have ended. Call it when no line has come for a while,
 * since until then one more may tell of them. */
void live_log_flush(struct live_log *log);

/* Stores the rest, and warns of lines that could not be read. */
bool live_log_finish(struct live_log *log, struct store *store, int64_t process, GError **error);
