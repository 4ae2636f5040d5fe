/* Shows a recording of an older format as a current one. The file is never written: temporary
 * tables and views, which belong to one connection, hide its tables of the same name. */
#pragma once

#include "analyzer/store/schema.h"

/* The statements that created the tables of format 1. */
extern const char format_1_tables[];

/* Maps each table's name to its statement, for the CREATE TABLE statements of a script. */
GHashTable *tables_of_script(const char *script);

/* `old_script` created the file's tables, in format `version`. `parts` ends with NULL. */
bool upgrade_store(struct store *store, int version, const char *old_script,
                   const struct schema_part *const *parts, GError **error);
