/* A command's command line, and its --help. */
#pragma once

#include "analyzer/cli/command.h"

/* Fills `call` from the words after the program's name, the command's name being the first. */
bool options_parse(const struct command *command, char **words, struct invocation *call,
                   GError **error);

/* Free it. */
char *options_help(const struct command *command);
