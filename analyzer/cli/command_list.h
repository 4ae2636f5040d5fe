/* Every command, in the order of their names. */
#pragma once

#include "analyzer/cli/command.h"

extern const struct command *const command_list[]; /* ends with NULL */

/* NULL if there is none of that name. */
const struct command *command_named(const char *name);
