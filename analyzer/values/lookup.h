/* Reads the values at paths that a user has named, for field() in SQL and for `objects --fields`.
 * A snapshot's dump is opened only when a value is first wanted from it. */
#pragma once

#include "analyzer/values/show.h"

/* `dump_path` may be NULL. It is tried for each snapshot whose dump is not where it was. */
struct field_lookup *field_lookup_new(struct store *store, const char *dump_path,
                                      const struct value_style *style);
void field_lookup_free(struct field_lookup *lookup);

/* The answer is as from value_cell_or_id, and null if the object has no such field. Its text lasts
 * until the next call with the same path. */
bool field_lookup_read(struct field_lookup *lookup, int64_t snapshot, uint64_t id, const char *path,
                       struct cell *answer, GError **error);

bool field_lookup_was_used(const struct field_lookup *lookup);

/* Warns of paths that no object had, and of sources without values. Fails if a dump has changed. */
bool field_lookup_finish(struct field_lookup *lookup, struct table *out, GError **error);

typedef struct field_lookup FieldLookup; /* for g_autoptr(FieldLookup) */
G_DEFINE_AUTOPTR_CLEANUP_FUNC(FieldLookup, field_lookup_free)
