/* What the timelines of older recordings get in place of the tables and columns that they lack. */
#pragma once

#include "analyzer/store/schema.h"

extern const struct upgrade timeline_upgrades[];

/* Adds the SQL functions that the upgrades call. */
bool timeline_add_upgrade_functions(struct store *store, GError **error);
