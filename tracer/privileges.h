/* Who this process is, and what it may do. */
#pragma once

#include "tracer/error.h"

/* `capability` is from linux/capability.h. */
bool privileges_have(int capability);

/* Under sudo, becomes the user who ran it, but keeps root's capabilities. Files that are made from
 * now on are that user's, and a launched command runs as that user with no capability, since exec
 * drops them. Does nothing otherwise. To be called before there is a second thread. */
bool privileges_become_sudo_user(GError **error);

/* Undoes that in a forked child that will run gcscope itself, which needs the capabilities too. */
void privileges_return_to_root(void);
