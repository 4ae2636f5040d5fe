/* What the agent's files share.
 *
 * The agent is a Node addon. V8 tells JavaScript of a collection only through the event loop, which
 * is too late for a program that is busy or dying. Native code hears of it at once, and adds
 * nothing to the heap that it watches.
 *
 * Each heap loads a copy of its own, so the state is static. Everything runs on that heap's thread,
 * except for `await_orders` in agent.c. */
#pragma once

#include <time.h>

#include "tracer/node/agent/host.h"
#include "tracer/node/protocol.h"

static inline int64_t clock_ns(clockid_t clock)
{
    struct timespec now;
    clock_gettime(clock, &now);
    return now.tv_sec * INT64_C(1000000000) + now.tv_nsec;
}

/* ---- records.c ---- */

/* Returns the ring's descriptor, or -1. */
int records_open(void);
void records_close(void);

/* A record that does not fit in the ring is counted as lost. */
void record_begin(void);
void record_append(const void *bytes, size_t size);
void record_end(enum node_record_kind kind, int64_t start_ns, int64_t end_ns);

/* ---- collections.c ---- */

void collections_start(void *isolate, void (*after_full_collection)(void));
void collections_stop(void *isolate);
void collections_set_for_snapshot(bool is_for_snapshot);

/* ---- samples.c ---- */

enum node_sampling samples_start(void *isolate, int64_t v8_release, int64_t interval_bytes);

/* Records the samples since the last time, and stops the sampler unless it is to go on. It needs a
 * handle scope, and does nothing if the sampler is not ours. */
void samples_record(napi_env env, bool goes_on);

/* For how long samples have been gathered since then. */
int64_t samples_age_ns(void);
