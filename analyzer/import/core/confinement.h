/* Shuts this process in, so that it can run a library that came from a live process's own files.
 *
 * Such a process may be in a container, and be trusted less than gcscope is, whoever its user is.
 * Afterwards this process is not root, and can only compute, manage its memory, and use the
 * descriptors that it has. It cannot open a file or socket, start a program or signal another. */
#pragma once

#include "analyzer/base/error.h"

/* Returns what dlopen does. It closes descriptor 0. */
void *load_confined(const char *path, GError **error);
