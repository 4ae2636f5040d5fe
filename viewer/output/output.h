/* Writes a command's answer, one or more tables and their warnings, as text, JSON or CSV.
 * Rows leave in batches, so memory does not grow with their number. */
#pragma once

#include <stdio.h>

#include "table/table.h"

enum output_format { OUTPUT_TEXT, OUTPUT_JSON, OUTPUT_CSV };

struct output_style {
    enum output_format format;
    uint64_t limit; /* rows of each table */
    size_t width;   /* of the terminal; 0 if there is none */
    bool colour;
};

struct output;

struct output *output_new(FILE *stream, const struct output_style *style);
void output_free(struct output *output);

/* Ends the previous table, which is freed, and starts the next. In JSON the first table is
 * "rows" and each later one stands under its `name`. Text shows the `title`, if there is one. */
struct table *output_table(struct output *output, const char *name, const char *title);

/* A repeated warning is kept once. */
void output_warn(struct output *output, bool incomplete, const char *text);

/* For a table that is not one of the output's own. */
void output_take_warnings(struct output *output, const struct table *table);

/* Writes what is left. Errors of the stream are the caller's to check. */
void output_finish(struct output *output);

/* Of struct table_warning; those of the tables are included once the output is finished. */
const GArray *output_warnings(const struct output *output);
bool output_is_complete(const struct output *output);
