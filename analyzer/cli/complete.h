/* What may come next on a command line, for the scripts in packaging/completion. */
#pragma once

#include <stdio.h>

/* `words` follow the program's name, and the last is the one being typed. The first line written is
 * one of:
 *
 *     words      each further line is a candidate, a tab and its description
 *     files
 *     pids
 *     program N  another program's command line starts at words[N - 1]
 *
 * The shell picks the candidates that match. */
void complete_write(FILE *out, char **words);
