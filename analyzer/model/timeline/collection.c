#include "analyzer/model/timeline/collection.h"

#include <glib.h>
#include <string.h>

const char *const collection_kind_names[COLLECTION_KIND_COUNT] = {
    [COLLECTION_BLOCKING] = "blocking",
    [COLLECTION_BACKGROUND] = "background",
    [COLLECTION_FOREGROUND] = "foreground",
};

const char *const collection_cause_names[CAUSE_COUNT] = {
    [CAUSE_ALLOCATION] = "allocation",
    [CAUSE_LARGE_ALLOCATION] = "large-allocation",
    [CAUSE_INDUCED] = "induced",
    [CAUSE_SNAPSHOT] = "snapshot",
    [CAUSE_LOW_MEMORY] = "low-memory",
    [CAUSE_METADATA] = "metadata",
    [CAUSE_DECLARED_PRESSURE] = "declared-pressure",
    [CAUSE_OTHER] = "other",
};

/* UNRECORDED is all ones at every width. */
struct collection collection_unrecorded(void)
{
    struct collection collection;
    memset(&collection, 0xff, sizeof collection);
    collection.kind = COLLECTION_KIND_UNKNOWN;
    collection.cause = CAUSE_UNKNOWN;
    collection.reason = collection.collector = collection.failure = NULL;
    collection.stack = 0;
    return collection;
}

struct space_sizes space_sizes_unrecorded(int64_t space)
{
    struct space_sizes sizes;
    memset(&sizes, 0xff, sizeof sizes);
    sizes.space = space;
    return sizes;
}

struct pause pause_unrecorded(void)
{
    struct pause pause;
    memset(&pause, 0xff, sizeof pause);
    pause.reason = pause.name = NULL;
    return pause;
}

enum collection_cause cause_of_reason(const char *reason)
{
    static const struct {
        const char *reason;
        enum collection_cause cause;
    } causes[] = {
        { "AllocSmall", CAUSE_ALLOCATION },
        { "OutOfSpaceSOH", CAUSE_ALLOCATION },
        { "AllocationLimit", CAUSE_ALLOCATION },
        { "Allocation", CAUSE_ALLOCATION },
        { "AllocLarge", CAUSE_LARGE_ALLOCATION },
        { "OutOfSpaceLOH", CAUSE_LARGE_ALLOCATION },
        { "Induced", CAUSE_INDUCED },
        { "InducedNotForced", CAUSE_INDUCED },
        { "InducedCompacting", CAUSE_INDUCED },
        { "InducedAggressive", CAUSE_INDUCED },
        { "17", CAUSE_INDUCED },                  /* the same, where it was stored by its number */
        { "InducedLowMemory", CAUSE_LOW_MEMORY }, /* despite its name, the runtime's own doing */
        { "LowMemory", CAUSE_LOW_MEMORY },
        { "LowMemoryHost", CAUSE_LOW_MEMORY },
        { "LowMemoryHostBlocking", CAUSE_LOW_MEMORY },
        { "MemoryPressure", CAUSE_DECLARED_PRESSURE },
        { "Metadata", CAUSE_METADATA },
    };
    if (!reason)
        return CAUSE_UNKNOWN;
    for (size_t i = 0; i < G_N_ELEMENTS(causes); i++) {
        if (strcmp(causes[i].reason, reason) == 0)
            return causes[i].cause;
    }
    return CAUSE_OTHER;
}

enum collection_kind kind_of_number(uint64_t number)
{
    return number == KIND_BLOCKING     ? COLLECTION_BLOCKING
           : number == KIND_BACKGROUND ? COLLECTION_BACKGROUND
           : number == KIND_FOREGROUND ? COLLECTION_FOREGROUND
                                       : COLLECTION_KIND_UNKNOWN;
}

const char collection_snapshot_reason[] = "Snapshot";

bool pause_is_for_snapshot(const struct pause *pause)
{
    return pause->reason && strcmp(pause->reason, PAUSE_FOR_SNAPSHOT) == 0;
}
