/* A runtime opens each connection to a port with a cookie, by which it is known again. */
#pragma once

#include "tracer/dotnet/runtime.h"

/* Of struct dotnet_runtime, in order of arrival. It owns them and their connections. */
GPtrArray *greeting_new_runtimes(void);

/* Gives a new connection to its runtime, which is added if need be; closes any other's. */
void greeting_take(GPtrArray *runtimes, struct dotnet_port *port, int connection);

void greeting_drop_closed(GPtrArray *runtimes);
