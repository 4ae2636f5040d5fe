/* What each side of the benchmark provides. */
#pragma once

#include <stdint.h>

void events_start(void);

/* Emits so many timestamped events of three 64-bit integers. */
void events_emit(uint64_t count);
