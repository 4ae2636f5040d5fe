/* HotSpot's attach socket, through which jcmd works too. Each request takes a connection.
 *
 * These calls wait for as long as the JVM lives, so only the attendant makes them. The caller must
 * run as the JVM's user. */
#pragma once

#include "tracer/jvm/target.h"

/* Has the JVM open its socket, unless it has already. `temporary` is its /tmp. `gives_up` is asked
 * while the JVM starts. `*has_asked` is set if the signal was sent. */
bool jvm_attach(const struct jvm_target *target, int temporary, bool (*gives_up)(void),
                bool *has_asked, GError **error);

/* Returns the JVM's answer as a new string. The arguments may be NULL. */
char *jvm_request(const struct jvm_target *target, const char *operation, const char *first,
                  const char *second, GError **error);

/* The same for a diagnostic command, as jcmd takes it. */
char *jvm_command(const struct jvm_target *target, GError **error, const char *format, ...)
    G_GNUC_PRINTF(3, 4);

/* The name of the socket in /tmp, as a new string. */
char *jvm_socket_name(const struct jvm_target *target);
