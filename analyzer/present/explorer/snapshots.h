/* A snapshot that the explorer offers, with what stays open between questions about it. */
#pragma once

#include "analyzer/values/values.h"

struct explored {
    struct scope scope; /* picks the snapshot */
    const char *dump_path;
    struct heap *heap;
    struct values *values;  /* NULL until they are wanted */
    char *change;           /* a sentence, once the dump has been written over */
    struct table *findings; /* NULL until they are wanted */
    GQueue lists;           /* of struct kept_list, the latest first; see lists.h */
};

/* Of struct explored *, as explorer_new describes. `*first_shown` is the one that was asked for. */
GPtrArray *explored_open_all(const GPtrArray *scopes, const char *dump_path, unsigned *first_shown,
                             struct table *remarks, GError **error);

/* As "app.gcs@2, taken at 1.250 s: 1,234 objects, 5.0 MB". Free it. */
char *explored_describe(const struct explored *snapshot);

/* As "app.hprof", or "app.gcs@2" if the file has several snapshots. Free it. */
char *explored_name(const struct explored *snapshot);

/* Whether an object has the same id in the other snapshots of its process. */
bool explored_keeps_ids(const struct explored *snapshot);

/* False if a query on its file may see other snapshots too. */
bool explored_is_alone_in_file(const struct explored *snapshot);

/* Fails if the recording no longer holds the snapshot. If only its dump has changed, the snapshot
 * goes on without values. Call it before each answer, since a file that has shrunk must not be
 * read. */
bool explored_check(struct explored *snapshot, GError **error);

/* What every view of the snapshot has to say about its file, in the column "text". */
struct table *explored_alerts(const struct explored *snapshot);

/* Never NULL. If the dump cannot be read, they are only references, and values_lack says why. */
struct values *explored_values(struct explored *snapshot);

/* Values remember a failure, such as one damaged collection. This lets the next answer start anew.
 */
void explored_forget_failure(struct explored *snapshot);
