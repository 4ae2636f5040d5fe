/* Answers that are made of several tables. */
#pragma once

#include "analyzer/analysis/timeline/period.h"
#include "analyzer/cli/command.h"

struct report_section {
    const char *name, *title;
    const char *capability;
    bool (*fill)(const struct period *period, struct table *out, GError **error);
};

/* A table for a section's rows. With `glimpse` not 0, text shows only so many. */
struct table *cli_begin_section(const struct invocation *call, uint64_t glimpse);

/* Fills it, unless the period lacks the section's data or the format has no room for it. */
bool cli_fill_section(const struct invocation *call, const struct period *period,
                      const struct report_section *section, struct table *rows, GError **error);

/* Writes it out. CSV has only an answer's main table, and text leaves out what is empty. */
void cli_end_section(struct invocation *call, const char *name, const char *title,
                     const struct table *rows);

/* All three steps, for several sections side by side. */
bool cli_add_sections(struct invocation *call, const struct period *period,
                      const struct report_section *sections, size_t count, GError **error);

/* Writes out an answer's main table, whole. */
void cli_add_table(struct invocation *call, const char *name, const struct table *rows);
