/* Unified logging, which JDK 9 and later write for -Xlog:gc.
 *
 * A line is any number of decorators in square brackets, and then a message. Users choose the
 * decorators, so the level and the tags may be missing. A message is known by its words alone. */
#pragma once

#include "analyzer/import/gclog/reader.h"

struct unified_line {
    struct text decorators, message;
    int64_t number; /* from "GC(12)", which is not part of the message; or UNRECORDED */
};

/* ---- decorators.c ---- */

/* Divides a text that starts with its decorators, if it has any. Those are padded, so they are most
 * often as wide as on the line before: `likely_width` is that, or 0. */
struct unified_line unified_split(struct text text, size_t likely_width);

/* `pid` is set only if the decorators tell it from a thread's id. */
struct log_time unified_time(struct text decorators, int64_t *pid);

/* As run_place. False if no run can be opened. */
bool unified_place(struct log_reader *reader, const struct unified_line *line, int64_t *ns);

/* ---- unified.c ---- */

/* Whether the line is one of a unified GC log. The program's own output may come first. */
bool unified_read(struct log_reader *reader, struct text text);

/* ---- unified_notices.c: the lines that belong to no collection ---- */

bool unified_read_notice(struct log_reader *reader, const struct unified_line *line);

/* The collector that a JVM names in its first lines, if this is that message. */
enum jvm_collector unified_banner(struct text message);

/* ---- unified_details.c: sizes and phases ---- */

void unified_read_detail(struct log_reader *reader, struct log_collection *gc, struct text text);
