/* A command's command line. */
#pragma once

#include "analyzer/cli/command.h"

/* Fills `call` from the words after the program's name, the command's name being the first. */
bool options_parse(const struct command *command, char **words, struct invocation *call,
                   GError **error);

/* Its own options, the shared ones that it takes, --help and an empty entry. Free it. */
GOptionEntry *options_of(const struct command *command);
