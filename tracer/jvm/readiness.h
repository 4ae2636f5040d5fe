/* Whether a JVM may be sent the attach signal.
 *
 * A JVM opens its attach socket when it gets SIGQUIT and finds a trigger file. But that signal
 * kills a JVM that is still starting or was told to leave signals alone, and makes one whose attach
 * mechanism is off print a thread dump. So it is sent only on evidence that neither will happen. */
#pragma once

#include "tracer/jvm/target.h"

enum jvm_readiness { JVM_READY, JVM_STARTING, JVM_STOPPED, JVM_CLOSED };

/* `counters` may be NULL. For JVM_CLOSED, `why` gets the reason. */
enum jvm_readiness jvm_readiness(const struct jvm_target *target, struct jvm_counters *counters,
                                 GError **why);

/* Whether the JVM's options turn its attach mechanism off. */
bool jvm_forbids_attach(const struct jvm_target *target, const struct jvm_counters *counters);

/* The feature release in a version such as "17.0.15" or "1.8.0_472"; 0 for NULL. */
int jvm_release_of(const char *version);
