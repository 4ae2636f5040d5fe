/* Opens the stretch of one process's timeline that a question is about. */
#pragma once

#include "analyzer/model/timeline/sums.h"
#include "analyzer/store/catalog.h"
#include "analyzer/store/shared.h"
#include "analyzer/store/timeline/reader.h"

/* Picks a process that has the capability; ERROR_NOT_RECORDED says how to record it otherwise.
 * `notes` may be NULL. */
bool period_open(const struct scope *scope, const char *capability, struct table *notes,
                 struct period *period, GError **error);

bool period_has(const struct period *period, const char *capability);

/* A timeline is of events, or else of collections alone. Process 0 stands for any. */
const char *process_timeline_capability(struct store *store, int64_t process);
bool process_has_timeline(struct store *store, int64_t process);

/* See timeline_set_fact. UNRECORDED if there is none. */
int64_t period_fact(const struct period *period, const char *name);

/* See timeline_set_setting. NULL if there is none. */
const char *period_setting(const struct period *period, const char *name);

/* Its length, or NaN if the source does not tell when things happened. */
double period_length_ns(const struct period *period);

/* Maps the ids of the process's types to their names. The table belongs to the store. */
GHashTable *period_type_names(const struct period *period, GError **error);

/* One of those names, or NULL. */
static inline const char *type_name_in(GHashTable *names, uint32_t type)
{
    return names ? g_hash_table_lookup(names, GUINT_TO_POINTER(type)) : NULL;
}

/* As store_shared, with the period as its key and its context. Like a reader, it gives NULL if
 * `*error` is set already. */
const void *period_shared(const struct period *period, shared_maker *read, GDestroyNotify destroy,
                          GError **error);
