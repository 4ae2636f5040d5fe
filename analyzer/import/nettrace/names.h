/* The names of one process's types, methods and modules. They can come long after the events that
 * need them, and from another trace of the same process. */
#pragma once

#include "analyzer/import/nettrace/events.h"
#include "analyzer/store/timeline/writer.h"

struct clr_type {
    uint64_t address, module;
    const char *name; /* NULL while it is unknown */
    bool is_delegate, is_value;
    int64_t is_finalizable;
    uint32_t timeline_id; /* 0 until the timeline has it */
};

struct clr_names *clr_names_new(struct timeline *timeline);
void clr_names_free(struct clr_names *names);

/* Takes what the event tells of types, methods or modules, if anything. */
void clr_names_read(struct clr_names *names, struct clr_event *event);

/* Never NULL, and it lasts as long as the names. */
struct clr_type *clr_names_type(struct clr_names *names, uint64_t address);

/* A new string for a type that has no name. */
char *clr_type_stand_in(const struct clr_type *type);

/* The timeline's id of a type. `address` may be 0, or `name` empty, where an event lacks it. */
uint32_t clr_names_type_id(struct clr_names *names, uint64_t address, struct clr_text name);

/* The name of its file, or NULL. */
const char *clr_names_module(const struct clr_names *names, uint64_t module);

/* A system profiler's stack begins with the kernel's and the runtime's own code for sending the
 * event. Gives how many frames come before the first managed one, or 0 if none is known to be. */
size_t clr_names_count_native(const struct clr_names *names, const uint64_t *addresses,
                              size_t depth);

/* Names the frames whose methods are known by now, and returns how many others there are. */
size_t clr_names_resolve_frames(struct clr_names *names);
