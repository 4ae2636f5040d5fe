/* A JVM's performance counters, which jstat shows too. HotSpot keeps them in a file that it has
 * mapped, so reading them costs it nothing, and their last values outlast it. */
#pragma once

#include <stdint.h>

#include "tracer/error.h"

/* Takes over the descriptor. */
struct jvm_counters *jvm_counters_new(int fd);
void jvm_counters_free(struct jvm_counters *counters);

/* Reads the file again. The values below are those of the latest reading. */
void jvm_counters_refresh(struct jvm_counters *counters);

/* -1 if there is no such counter, or not yet. */
int64_t jvm_counters_number(const struct jvm_counters *counters, const char *name);

/* A new string, or NULL likewise. */
char *jvm_counters_text(const struct jvm_counters *counters, const char *name);

typedef struct jvm_counters JvmCounters; /* for g_autoptr(JvmCounters) */
G_DEFINE_AUTOPTR_CLEANUP_FUNC(JvmCounters, jvm_counters_free)
