/* Puts libgcscope's events about pauses and collections together. */
#pragma once

#include "analyzer/record/libgc/names.h"

#define EVENT_MEMBER(name, ...) struct event_##name name;

struct libgc_event {
    int64_t time_ns, thread;
    unsigned id;
    union {
        uint64_t fields[EVENT_FIELDS];
        EVENTS(EVENT_MEMBER)
    };
};

struct open_collection {
    struct collection collection;
    struct space_sizes sizes[GENERATION_COUNT];
    bool used, background;
    int64_t charged_ns; /* in the present pause */
};

/* Starts as zeros, but for the first four. */
struct libgc_collections {
    struct timeline *timeline;
    const struct libgc_names *names;
    size_t space_count;
    bool is_announced_late; /* a collection starts with its first pause, and not at its GCStart */
    struct open_collection open[8];
    int64_t first_number, latest_number;

    bool paused;
    struct pause pause;
    struct open_collection *charged; /* the one that the pause is now spent on */
    int64_t charged_from_ns;
};

/* Ignores events that are about something else. */
void libgc_collections_read(struct libgc_collections *state, const struct libgc_event *event);
void libgc_collections_finish(struct libgc_collections *state);
