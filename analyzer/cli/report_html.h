/* What `report -o` writes and `view` serves. */
#pragma once

#include "analyzer/cli/command.h"

/* The page of `scope`, compared with `baseline` unless that is NULL. */
GBytes *cli_report_html(struct invocation *call, const struct scope *scope,
                        const struct scope *baseline, bool served, GError **error);
