/* Lays out the paths of one row, which are its cells of the kind COLUMN_STEPS, as text. */
#pragma once

#include "table/table.h"

/* The least width of the headings, so that a paragraph's prose can line up with its steps. */
#define STEPS_HEADING_WIDTH 9

/* The steps of all the row's paths line up. Names are shortened to fit `width`, unless that is 0.
 */
void steps_append(GString *out, const struct table *table, size_t row, size_t indent, size_t width);
