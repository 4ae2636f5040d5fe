/* The JavaScript that brings gcscope's agent into a Node process. See protocol.h. */
#pragma once

#include <stdint.h>

#include "tracer/error.h"

struct node_request {
    uint64_t sample_interval_bytes; /* 0 for no samples */
    bool snapshot_at_exit;
};

/* The variable from which the preloaded script takes its request. */
#define NODE_REQUEST_VARIABLE "GCSCOPE_NODE"

/* The value for that variable. */
char *node_request_text(const struct node_request *request, const char *socket, bool is_preloaded);

/* A module for `node --require`. It does nothing unless gcscope listens, and never throws. */
char *node_preload_script(void);

/* An expression for the inspector, with its `require`. It throws if the agent cannot start. */
char *node_attach_expression(const struct node_request *request, const char *socket);
