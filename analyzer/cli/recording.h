/* What the commands that read a live process share. */
#pragma once

#include "analyzer/cli/command.h"
#include "analyzer/record/recorder.h"

bool cli_parse_pid(const char *text, pid_t *pid, GError **error);

/* Fills in the request's file from -o and --force, records, and says what was written. A request
 * that is watched gets a file only with -o. */
bool cli_record(struct invocation *call, struct record_request *request,
                struct record_outcome *outcome, GError **error);
