/* Finds the JVMs among a launched command and its descendants.
 *
 * Nothing that a JVM reads from its environment is silent, so it cannot be made to call in. A
 * thread looks at the processes instead: often while they are new, and then less and less. */
#pragma once

#include "tracer/jvm/target.h"

/* `found` is called on the scout's thread, and takes over the target. */
struct jvm_scout *jvm_scout_start(pid_t command, void (*found)(struct jvm_target *, void *context),
                                  void *context);

/* After this, `found` is not called any more. */
void jvm_scout_stop(struct jvm_scout *scout);
