/* What a trace says of its process as a whole: its name, its runtime and the collector's settings.
 */
#pragma once

#include "analyzer/import/nettrace/events.h"
#include "analyzer/store/timeline/writer.h"

/* For the kinds from CLR_RUNTIME_START on. */
bool clr_process_read(struct store *store, int64_t process, struct timeline *timeline,
                      const struct clr_event *event, GError **error);

/* The file that a command runs, as "app.dll" for "dotnet app.dll". A new string, or NULL. */
char *clr_program_name(char **arguments);
