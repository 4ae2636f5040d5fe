/* The process in which the runtime's reader runs, and what its parent can ask it. */
#pragma once

#include <signal.h>

#include "analyzer/import/core/installation.h"

enum clr_question_kind {
    ASK_CLASS,
    ASK_PROCESS,
    ASK_STATICS,
    ASK_MISSING_FILES,
    ASK_CONSTANTS,
    ASK_METHOD
};

struct clr_question {
    uint64_t kind, address;
};

/* The child dies of one of these signals if a single call into the library takes too long. */
#define CHILD_SPUN SIGPROF
#define CHILD_STALLED SIGALRM

/* Call it right after fork. It first sends a text, which is NULL if the library has started and
 * else says why not. Then it answers questions until the socket is closed. */
G_NORETURN void clr_child_serve(int socket, const struct core *core,
                                const struct clr_installation *installation);
