/* Lays out the paths of one row, which are its cells of the kind COLUMN_STEPS, as text. */
#pragma once

#include "table/table.h"

/* The steps of all the row's paths line up. Names are shortened to fit `width`, unless that is 0.
 */
void steps_append(GString *out, const struct table *table, size_t row, size_t indent, size_t width);
