/* A copy of the process, in which a snapshot is written while the program goes on. */
#pragma once

#include <signal.h>
#include <stdbool.h>
#include <sys/types.h>

/* Whether memory would last even if the program went on to write every page that it has. */
bool clone_has_room(void);

/* As fork, but the program's fork handlers do not run, no SIGCHLD is raised, and its wait() does
 * not see the clone. There, `fd` is the only open file, and the signals in `blocked` are. */
pid_t clone_start(int fd, const sigset_t *blocked);

__attribute__((noreturn)) void clone_exit(int error);

/* Gives the errno value with which the clone exited, or ECANCELED if it was killed. */
int clone_wait(pid_t clone);
