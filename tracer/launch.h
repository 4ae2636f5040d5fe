/* Starts a command as a child that shares this process's streams. The child waits at a gate, so
 * that it can be watched from its first instruction. */
#pragma once

#include <sys/types.h>

#include "tracer/error.h"

struct launch {
    pid_t pid;
    int gate;
    const char *command;
};

/* The command's file, as a shell would find it. */
char *launch_find(const char *command, GError **error);

bool launch_begin(struct launch *launch, const char *path, char **arguments, char **environment,
                  GError **error);

/* Either of these follows. If the command cannot be run, the child is gone. */
bool launch_release(struct launch *launch, GError **error);
void launch_cancel(struct launch *launch);
