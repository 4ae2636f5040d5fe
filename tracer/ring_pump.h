/* A thread that keeps the rings of any number of programs empty, so that a slow step of its owner,
 * such as reading debug information, loses no event. It also receives launched programs' rings. */
#pragma once

#include "tracer/ring_reader.h"

/* `wake` is called, on the pump's thread, when a batch should not wait. */
struct ring_pump *ring_pump_new(const struct ring_settings *settings, void (*wake)(void *context),
                                void *context);

/* Before the start, either of these. The first returns the value for RING_LAUNCH_VARIABLE. */
char *ring_pump_listen(struct ring_pump *pump, GError **error);
void ring_pump_add(struct ring_pump *pump, struct ring_reader *reader);

void ring_pump_start(struct ring_pump *pump);

/* The next batch, or NULL. With a reader's first batch, closing the reader becomes the caller's
 * task: after its last batch, or once the pump has stopped. */
struct ring_batch *ring_pump_take(struct ring_pump *pump);

/* Why a launched program's ring could not be read, once for each; or NULL. */
GError *ring_pump_take_failure(struct ring_pump *pump);

/* Drains once more. Every reader has then had a batch; they are still to be taken. */
void ring_pump_stop(struct ring_pump *pump);
void ring_pump_free(struct ring_pump *pump);
