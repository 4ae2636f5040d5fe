/* Finds the copy of .NET on this machine that is the same build as the one in a core.
 *
 * A library in that folder is going to be run, so the folder is one that the user named or
 * installed. The paths in a core are a stranger's data, and are never used for this. Only for
 * a live process whose build is not installed is it the process's own folder, and the library is
 * then run as confinement.h describes. */
#pragma once

#include "analyzer/import/core/memory.h"

#define CLR_LIBRARY "libcoreclr.so"
#define CLR_READER_LIBRARY "libmscordaccore.so"

struct clr_installation {
    char *folder;
    char *version;         /* as "10.0.12", or NULL if the core does not tell */
    uint64_t base_address; /* of the runtime's library, in the core */
    bool is_untrusted;     /* the folder is the process's own */
};

/* Makes all later searches look only in this folder, which is from --runtime and is not copied.
 * With NULL, they look among the installed runtimes. */
void clr_installation_choose(const char *folder);

/* Clear the result also after a failure. */
bool clr_installation_find(const struct core *core, struct clr_installation *found, GError **error);
void clr_installation_clear(struct clr_installation *installation);
bool clr_installation_exists(const struct core *core);
