#include "analyzer/import/tracegc/ledger.h"

#include <string.h>

/* A reason stands before any shorter one that it starts with. */
static const struct {
    const char *words;
    enum collection_cause cause;
} reasons[] = {
    { V8_REASON_ALLOCATION, CAUSE_ALLOCATION },
    { "task", CAUSE_ALLOCATION },
    { "idle task", CAUSE_ALLOCATION },
    { V8_REASON_MARKING, CAUSE_ALLOCATION },
    { "allocation limit", CAUSE_ALLOCATION },
    { "global allocation limit", CAUSE_ALLOCATION },
    { "background allocation failure", CAUSE_ALLOCATION },
    { "finalize concurrent MinorM", CAUSE_ALLOCATION },
    { V8_REASON_LAST_RESORT, CAUSE_ALLOCATION },
    { V8_REASON_CALLED, CAUSE_INDUCED },
    { V8_REASON_LOW_MEMORY, CAUSE_LOW_MEMORY },
    { "memory pressure", CAUSE_LOW_MEMORY },
    { V8_REASON_EXTERNAL, CAUSE_DECLARED_PRESSURE },
    { V8_REASON_SNAPSHOT, CAUSE_SNAPSHOT },
    { "context disposal", CAUSE_OTHER },
    { "debugger", CAUSE_OTHER },
    { "deserialize", CAUSE_OTHER },
    { "external finalize", CAUSE_OTHER },
    { "measure memory", CAUSE_OTHER },
    { "memory reducer", CAUSE_OTHER },
    { "runtime", CAUSE_OTHER },
    { "sampling profiler", CAUSE_OTHER },
    { "snapshot creator", CAUSE_OTHER },
};

const char *v8_reason_in(const char *text, size_t length)
{
    const char *continued = NULL;
    unsigned continuations = 0;

    for (size_t i = 0; i < G_N_ELEMENTS(reasons); i++) {
        size_t own_length = strlen(reasons[i].words);
        if (memcmp(text, reasons[i].words, MIN(length, own_length)) != 0)
            continue;
        if (length >= own_length)
            return reasons[i].words;
        continued = reasons[i].words;
        continuations++;
    }
    return continuations == 1 ? continued : NULL;
}

static enum collection_cause cause_of(const char *reason)
{
    for (size_t i = 0; reason && i < G_N_ELEMENTS(reasons); i++) {
        if (strcmp(reason, reasons[i].words) == 0)
            return reasons[i].cause;
    }
    return reason ? CAUSE_OTHER : CAUSE_UNKNOWN;
}

struct v8_ledger v8_ledger_new(struct timeline *timeline, int64_t thread)
{
    struct spaces spaces = spaces_of_runtime(runtime_described("v8"));

    timeline_declare(timeline, CAPABILITY_EVENTS);
    timeline_declare(timeline, CAPABILITY_COLLECTIONS);
    timeline_declare_spaces(timeline, &spaces);
    return (struct v8_ledger){ .timeline = timeline, .thread = thread, .used_bytes = UNRECORDED };
}

static void add_pause(const struct v8_ledger *ledger, const struct collection *collection)
{
    struct pause pause = pause_unrecorded();

    pause.start_ns = collection->start_ns;
    pause.duration_ns = collection->pause_ns;
    pause.reason = collection->cause == CAUSE_SNAPSHOT ? PAUSE_FOR_SNAPSHOT : "gc";
    pause.collection = collection->number;
    pause.thread = ledger->thread;
    pause.name = collection->collector;
    timeline_add_pause(ledger->timeline, &pause);
}

void v8_ledger_add(struct v8_ledger *ledger, const struct v8_collection *given,
                   const struct space_sizes *sizes, size_t count)
{
    static const char *const collectors[] = { [V8_WORK_SCAVENGE] = "Scavenge",
                                              [V8_WORK_MINOR_MARK_SWEEP] = "Minor Mark-Sweep",
                                              [V8_WORK_MARK_COMPACT] = "Mark-Compact" };
    struct collection collection = collection_unrecorded();

    /* What the heap has gained since the last collection was allocated meanwhile. */
    if (ledger->used_bytes != UNRECORDED)
        ledger->allocated_bytes =
            MIN(ledger->allocated_bytes + MAX(given->before_bytes - ledger->used_bytes, 0),
                GREATEST_FIGURE);
    ledger->used_bytes = given->after_bytes;

    collection.number = ++ledger->count;
    collection.generation = given->work == V8_WORK_MARK_COMPACT ? GEN2 : GEN0;
    collection.kind = given->is_incremental ? COLLECTION_BACKGROUND : COLLECTION_BLOCKING;
    collection.collector = collectors[given->work];
    collection.reason = given->reason;
    collection.cause = cause_of(given->reason);
    collection.start_ns = given->start_ns;
    collection.pause_ns = given->pause_ns;
    collection.end_ns = given->start_ns + given->pause_ns;
    collection.thread = ledger->thread;
    collection.before_bytes = given->before_bytes;
    collection.after_bytes = given->after_bytes;
    collection.committed_bytes = given->committed_bytes;
    collection.allocated_bytes = ledger->allocated_bytes;
    timeline_add_collection(ledger->timeline, &collection, sizes, count);
    if (!given->lacks_pause)
        add_pause(ledger, &collection);
}
