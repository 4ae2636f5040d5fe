/* Small traces, which the caller may add to before it finishes them. */
#pragma once

#include "tests/support/unit/trace_writer.h"

#define U(value) ((uint64_t)(value))

enum { GC_START = 1, GC_END, RESTART_END, HEAP_STATS, SUSPEND_END = 8, SUSPEND_BEGIN, TICK };
enum {
    TYPES = 15,
    ROOTS,
    NODES = 18,
    EDGES,
    THREAD_CREATED = 85,
    METHOD = 143,
    RUNTIME_START = 187,
    HEAP_HISTORY = 204,
    UNKNOWN_EVENT = 999
};
enum loss { LOSE_NOTHING, LOSE_NODES, LOSE_EDGES, LOSE_ROOTS };

#define TRACE_FORM_COUNT ((size_t)6)
extern const struct trace_form trace_forms[TRACE_FORM_COUNT];

/* As a server writes it: one thread suspends, and another, which comes first, collects. */
struct trace_writer write_collection(struct trace_form form);

/* As `dotnet-trace collect-linux` writes an allocation: with symbols for a whole machine, and a
 * stack that begins in the runtime. */
struct trace_writer write_machine(void);

/* A chain of four objects, from 0x100 to 0x400, with each object and reference in an event. */
struct trace_writer write_dump(struct trace_form form, enum loss loss);

/* Each event that gcscope knows, with small numbers, inside a blocking and a background collection.
 */
struct trace_writer write_every_event(struct trace_form form);
