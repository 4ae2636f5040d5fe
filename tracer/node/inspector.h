/* As much of a client for Node's inspector as it takes to evaluate an expression. */
#pragma once

#include "tracer/node/listeners.h"

/* Opens a session, and returns its socket. -1 if that listener is no inspector, or hides its id. */
int inspector_connect(const struct listener *listener, pid_t pid);

/* Waits until the main thread has evaluated the expression, which may call `require`. Fails with
 * the message of what it throws, or if the session ends first. */
bool inspector_evaluate(int session, const char *expression, GError **error);
