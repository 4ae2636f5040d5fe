/* The socket on which the agents of a launched command call, and the environment that sends them.
 */
#pragma once

#include "tracer/node/script.h"

struct node_port {
    int listener;
    char *path;
};

/* Every Node that is started with this environment loads the agent before its program. */
struct node_port *node_port_open(const struct node_request *request, char ***environment,
                                 GError **error);
void node_port_close(struct node_port *port);

/* A socket for agents that does not block, or -1. A name that starts with @ is an abstract one. */
int node_listen(const char *name, GError **error);
