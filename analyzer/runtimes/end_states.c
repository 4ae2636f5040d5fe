#include "analyzer/runtimes/end_states.h"

#include "analyzer/runtimes/runtime.h"

const struct end_state_words end_states = {
    .over = PATTERNS("closed", "disposed", "destroyed", "terminated", "finished", "completed",
                     "complete", "done", "ended", "stopped", "cancelled", "canceled", "aborted",
                     "expired", "disconnected", "released", "deleted", "removed", "shutdown",
                     "dead", "evicted", "failed", "succeeded", "settled", "unsubscribed",
                     "detached", "unmounted", "unloaded", "invalidated", "revoked", "exited",
                     "committed", "acknowledged", "retired", "killed"),
    .going = PATTERNS("connected", "open", "active", "alive", "running", "attached", "mounted",
                      "subscribed"),
    .fields = PATTERNS("*state", "*status", "*phase", "*stage", "lifecycle"),
    .cells = PATTERNS("java.util.concurrent.atomic.AtomicBoolean",
                      "java.util.concurrent.atomic.AtomicReference"),
    /* Disposing of a cache entry is what puts it into the cache. */
    .misleading = PATTERNS("Microsoft.Extensions.Caching.Memory.CacheEntry"),
};
