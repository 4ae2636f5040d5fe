/* The stretch of one process's timeline that a question is about. */
#pragma once

#include "analyzer/model/timeline/terms.h"
#include "analyzer/store/catalog.h"
#include "analyzer/store/shared.h"

struct period {
    struct store *store;
    int64_t process;
    int64_t from_ns, to_ns;                    /* within what was observed */
    int64_t first_collection, last_collection; /* of those that start in it */
    bool whole;                                /* it is all that was observed */
};

/* Picks a process that has the capability; ERROR_NOT_RECORDED says how to record it otherwise.
 * `notes` may be NULL. */
bool period_open(const struct scope *scope, const char *capability, struct table *notes,
                 struct period *period, GError **error);

bool period_has(const struct period *period, const char *capability);

/* See timeline_set_fact. UNRECORDED if there is none. */
int64_t period_fact(const struct period *period, const char *name);

/* Queries on a period get these parameters, and say which rows they mean with the macros below. */
#define PERIOD_PARAMS(period)                                                       \
    PARAMS(cell_integer((period)->process), cell_integer((period)->from_ns),        \
           cell_integer((period)->to_ns), cell_integer((period)->first_collection), \
           cell_integer((period)->last_collection))
#define AT_TIME(column) " process = ?1 AND " column " BETWEEN ?2 AND ?3 "
#define OF_COLLECTION(column) " process = ?1 AND " column " BETWEEN ?4 AND ?5 "
/* .NET collects in order to take a snapshot, and gives that the reason of a call to GC.Collect. */
#define FOR_SNAPSHOTS                                                                         \
    "(SELECT collection FROM pauses WHERE process = ?1 AND collection NOT NULL AND reason = " \
    "'" PAUSE_FOR_SNAPSHOT "')"
#define IS_FOR_SNAPSHOT "(reason IS 'Induced' AND number IN " FOR_SNAPSHOTS ")"
#define SNAPSHOT_REASON "Snapshot"
#define TOLD_REASON "iif(" IS_FOR_SNAPSHOT ", '" SNAPSHOT_REASON "', reason)"
#define TYPE_NAME(column) \
    "(SELECT t.name FROM timeline_types t WHERE t.process = ?1 AND t.id = " column ")"

/* Sets the table's columns and fills it from a query, which may use stack_site and stack_text. */
bool period_fill(const struct period *period, const struct column *columns, size_t count,
                 const char *sql, struct table *out, GError **error);

/* The names of the process's types, by id. Free it with g_hash_table_unref. */
GHashTable *period_type_names(const struct period *period, GError **error);

/* The two integers of a query's first row, which are left alone if it has none. */
bool period_read_pair(const struct period *period, const char *sql, int64_t *first, int64_t *second,
                      GError **error);

/* As store_shared, with the period as its key and its context. */
const void *period_shared(const struct period *period, shared_maker *read, GDestroyNotify destroy,
                          GError **error);
