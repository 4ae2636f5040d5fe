/* The .NET runtime's events. A trace gives them no names and no fields, so those are built in,
 * from the runtime's manifest, ClrEtwAll.man. */
#pragma once

#include "analyzer/import/cursor.h"

#define PROVIDER_RUNTIME "Microsoft-Windows-DotNETRuntime"
#define PROVIDER_RUNDOWN "Microsoft-Windows-DotNETRuntimeRundown"
#define PROVIDER_PRIVATE "Microsoft-Windows-DotNETRuntimePrivate"

enum clr_event_kind {
    CLR_UNKNOWN,
    CLR_SUSPEND_BEGIN,
    CLR_SUSPEND_END,
    CLR_RESTART_BEGIN,
    CLR_RESTART_END,
    CLR_TRIGGERED,
    CLR_GC_START,
    CLR_GC_END,
    CLR_HEAP_STATS,
    CLR_MARK,
    CLR_HEAP_HISTORY,
    CLR_GLOBAL_HISTORY,
    CLR_DYNAMIC,
    CLR_LOH_COMPACT,
    CLR_SEGMENT_CREATE,
    CLR_SEGMENT_FREE,
    CLR_PRESSURE_ADD,
    CLR_PRESSURE_REMOVE,
    CLR_TICK,
    CLR_SAMPLE,
    CLR_PIN,
    CLR_FINALIZE,
    CLR_FINALIZE_NAMED,
    CLR_FINALIZERS_BEGIN,
    CLR_FINALIZERS_END,
    CLR_THREAD_CREATED,
    CLR_THREAD_ENDED,
    CLR_EXCEPTION,
    CLR_TYPES,
    CLR_ROOTS, /* from here to CLR_STATICS, the parts of a heap dump */
    CLR_DEPENDENT_HANDLES,
    CLR_NODES,
    CLR_EDGES,
    CLR_STATICS,
    CLR_GENERATION_RANGE,
    CLR_SURVIVING_RANGES,
    CLR_MOVED_RANGES,
    CLR_METHOD,
    CLR_MODULE,
    CLR_SYMBOL,        /* a system profiler's, instead of a rundown */
    CLR_RUNTIME_START, /* from here on, about the process as a whole */
    CLR_RUNTIME_INFO,
    CLR_GC_SETTINGS,
    CLR_PROCESS_INFO,
    CLR_EVENT_KINDS,
};

/* Up to 13 the names are PerfView's, which has only numbers for the rest. */
// clang-format off
#define CLR_GC_REASONS(X) \
    X(0, AllocSmall) X(1, Induced) X(2, LowMemory) X(3, Empty) X(4, AllocLarge) \
    X(5, OutOfSpaceSOH) X(6, OutOfSpaceLOH) X(7, InducedNotForced) X(8, Internal) \
    X(9, InducedLowMemory) X(10, InducedCompacting) X(11, LowMemoryHost) X(12, PMFullGC) \
    X(13, LowMemoryHostBlocking) X(14, BackgroundTuningSOH) X(15, BackgroundTuningLOH) \
    X(16, BackgroundStepping) X(17, InducedAggressive)
// clang-format on

#define CLR_MOST_FIELDS 16

/* UTF-16 within a payload, not aligned. */
struct clr_text {
    const uint8_t *units;
    size_t length;
};

struct clr_event {
    enum clr_event_kind kind;
    int64_t time_ns, thread;
    uint32_t stack; /* as the trace numbers it */
    unsigned pointer_bytes;
    struct cursor rest; /* the payload, and after clr_event_parse what follows its fields */

    unsigned field_count; /* older versions of an event have fewer; those left are 0 */
    uint64_t fields[CLR_MOST_FIELDS];
    struct clr_text texts[2];
};

struct clr_event_layout {
    /* A letter for each field: b, h, i and q are 1, 2, 4 and 8 bytes, and p is a pointer. In
     * upper case, it is passed over. s is a text. Those after a | came with later versions. */
    const char *fields;
    /* For an event that is kept as it is, the arguments of timeline_define_event; else NULL. */
    const char *name, *field_names;
};

extern const struct clr_event_layout clr_layouts[CLR_EVENT_KINDS];

enum clr_event_kind clr_event_kind_of(const char *provider, uint32_t id);

/* False if the payload is too short. It may be longer than any known version's. */
bool clr_event_parse(struct clr_event *event);

struct clr_text clr_take_text(struct cursor *in);
bool clr_text_is(struct clr_text text, const char *ascii);
char *clr_text_to_utf8(struct clr_text text);

static inline uint64_t clr_take_pointer(struct cursor *in, unsigned pointer_bytes)
{
    return pointer_bytes == 8 ? cursor_le64(in) : cursor_le32(in);
}

/* For a size or a count: no real one is near the bound, and sums of them cannot overflow. */
static inline int64_t clr_amount(uint64_t value)
{
    return (int64_t)MIN(value, UINT64_C(1) << 46);
}
