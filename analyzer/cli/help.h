/* --help and the man page, both written from the tables of commands and options. */
#pragma once

#include "analyzer/cli/command.h"

void help_write_overview(FILE *out);
void help_write_command(FILE *out, const struct command *command);

/* The part of packaging/gcscope.1.in that describes the commands, in man(7) macros. */
void help_write_manual(FILE *out);
