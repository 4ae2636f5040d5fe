/* A heap that the runtime sends as events, during a collection that it makes for the purpose. */
#pragma once

#include "analyzer/import/nettrace/names.h"
#include "analyzer/model/heap/builder.h"

struct clr_heap_dump *clr_heap_dump_new(struct clr_names *names, int64_t time_ns, int64_t unix_ns);
void clr_heap_dump_free(struct clr_heap_dump *dump);

bool clr_heap_dump_takes(enum clr_event_kind kind);
void clr_heap_dump_read(struct clr_heap_dump *dump, struct clr_event *event);

/* Its collection is over. `ranges` are those of generations.h, and may be none. */
void clr_heap_dump_end(struct clr_heap_dump *dump, const GArray *ranges);
bool clr_heap_dump_has_ended(const struct clr_heap_dump *dump);

/* Stores it as a snapshot, with a warning if it is not whole. Types and modules are named as far
 * as they are known by then. `lost_events` are those that may have been part of it. Unless
 * `unsaved` is NULL, the heap is not stored, but replaces the one there. */
bool clr_heap_dump_save(struct clr_heap_dump *dump, struct store *store, int64_t process,
                        uint64_t lost_events, struct heap_builder **unsaved, GError **error);
