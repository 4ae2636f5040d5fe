/* Brings the agent into a Node process that is running already, through its inspector.
 *
 * The inspector is needed only to load the agent. If it has to be opened for that, it is closed
 * again at once. A process of its own does this work: it can enter the target's network, and it
 * closes the inspector even if gcscope is killed, or has given up on a target that answers late. */
#pragma once

#include <sys/types.h>

#include "tracer/node/script.h"

/* Set to "inspector", it vouches that the program has no handler of its own for SIGUSR1. */
#define NODE_SIGNAL_VARIABLE "GCSCOPE_NODE_SIGUSR1"

/* Returns the socket on which the agent has called, or -1. It stops waiting if `gives_up` says so.
 */
int node_attach(pid_t pid, const struct node_request *request, bool (*gives_up)(void),
                GError **error);

/* Whether one of these arguments, or of the words in NODE_OPTIONS, turns on Node's permission
 * model. That forbids addons and the inspector. */
bool node_has_permission_model(char **arguments, char **environment);
