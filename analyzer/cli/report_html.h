/* What `report -o` writes and `view` serves. */
#pragma once

#include "analyzer/cli/command.h"
#include "analyzer/store/heap/heap.h"

/* The page of the command's FILE, compared with the file `baseline` unless that is NULL. `*heap`
 * becomes its snapshot, if it has one; close it. */
GBytes *cli_report_html(struct invocation *call, const char *baseline, bool served,
                        struct heap **heap, GError **error);
