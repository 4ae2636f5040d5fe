/* Gets the observer into the programs that a recorder launches. */
#pragma once

#include <sys/types.h>

void boehm_preload(char ***environment);

/* Why a program that uses Boehm was not recorded, as a new text that follows its name; or NULL if
 * it does not use Boehm. `program` is its file, and `pid` is 0 if the recorder launched it. */
char *boehm_explain_silence(const char *program, pid_t pid);
