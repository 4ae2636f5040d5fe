/* A snapshot's size is known only once it is stored. For a file with a limit, it is therefore
 * stored in memory first, and copied over when there is room. */
#pragma once

#include "analyzer/store/store.h"

struct staging {
    struct store *store; /* takes the recording's next snapshot, as the recording would */
    int64_t process;
    int64_t empty_bytes; /* what any recording takes before it holds anything */
};

/* To be cleared, also after a failure. */
bool staging_begin(struct staging *staging, struct store *recording, int64_t process,
                   GError **error);
void staging_clear(struct staging *staging);

/* About what the snapshot will add to the recording. */
int64_t staging_bytes(const struct staging *staging);
bool staging_copy(const struct staging *staging, struct store *recording, GError **error);
