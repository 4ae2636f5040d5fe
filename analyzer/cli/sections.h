/* Answers that are made of several tables. */
#pragma once

#include "analyzer/analysis/timeline/period.h"
#include "analyzer/cli/command.h"

struct section {
    const char *name, *title;
    const char *capability;
    bool (*fill)(const struct period *period, struct table *out, GError **error);
};

/* Adds a section to the answer. One that was not recorded is left out, and from text an empty one
 * is too. A CSV file has room for one table, and so gets no section. Unless `glimpse` is 0, text
 * shows no more than that many rows. */
bool cli_add_section(struct invocation *call, const struct period *period,
                     const struct section *section, uint64_t glimpse, GError **error);

/* The same in two steps, for tables from elsewhere: fill the first, and the second frees it. */
struct table *cli_begin_section(const struct invocation *call, uint64_t glimpse);
void cli_end_section(struct invocation *call, const char *name, const char *title,
                     struct table *rows);
