/* A traced program, played from a list of steps, with the recorder's side reading its ring. */
#pragma once

#include <stdint.h>

#include "analyzer/store/store.h"

/* Steps that send every event and every kind of definition, on two threads. */
GByteArray *ring_script_write(void);

/* Any bytes are steps; some of them scribble. Records into process 1, and returns whether the ring
 * was found sound. */
bool ring_script_play(struct store *store, const uint8_t *steps, size_t size);
