/* A socket that the .NET runtimes of a launched command connect to. Each then waits, before any
 * managed code, until it is told to resume.
 *
 * The variable that says so is inherited, and a runtime that finds nobody at the port waits for
 * ever. So a keeper process stands by. If the recorder goes away while some process still has the
 * variable, the keeper resumes whatever starts, until the last such process has ended. */
#pragma once

#include "tracer/dotnet/runtime.h"

/* Adds the port to `environment`. Call it while the process has one thread. */
struct dotnet_port *dotnet_port_open(char ***environment, GError **error);

/* Frees its runtimes too. */
void dotnet_port_close(struct dotnet_port *port);

/* Takes in the connections that are there, after waiting at most `wait_ms` for the first. */
void dotnet_port_accept(struct dotnet_port *port, int wait_ms);

/* A runtime that has not been given before, or NULL. It belongs to the port. */
struct dotnet_runtime *dotnet_port_next_arrival(struct dotnet_port *port);

/* Lets it run, if it is still there. */
void dotnet_resume(struct dotnet_runtime *runtime);
