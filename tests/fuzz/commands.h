/* Runs gcscope's commands inside this process, on a recording that has rows in every table. */
#pragma once

#include "analyzer/cli/command.h"
#include "analyzer/store/heap/heap.h"

/* A copy of that recording in memory, which the caller may change. */
struct store *commands_copy_recording(void);

/* The heap of one such copy, which lasts. */
struct heap *commands_heap(void);

/* Makes it the file that commands read, and frees it. */
void commands_use_recording(struct store *copy);

/* `words` are the command's name and then, without FILE, its arguments and its own options, as
 * "--by=site". The output is thrown away. */
bool commands_run(const char *const *words, enum output_format format, GError **error);
