/* How a frame leads to its caller's, from the unwind tables that compilers emit. */
#pragma once

#include <stdint.h>

enum rule_kind {
    RULE_UNLEARNED,
    RULE_FROM_SP, /* the caller's stack pointer is this frame's, plus `words` */
    RULE_FROM_BP, /* it is the frame pointer, plus `words` */
    RULE_OUTERMOST,
    RULE_OTHER, /* a signal frame, or a realigned one */
};

enum { SAVED_BITS = 14, FRAME_BITS = 20 }; /* larger frames are RULE_OTHER */

/* One word, so that it is read and written at once. */
union rule {
    struct {
        uint64_t kind : 8, unloadable : 8;
        /* Words below the caller's stack pointer; 0 if the frame pointer is left alone. */
        uint64_t saved_bp : SAVED_BITS, saved_return : SAVED_BITS;
        uint64_t words : FRAME_BITS;
    };
    uint64_t bits;
};

/* Leaves `unloadable` to the caller. Code without tables counts as outermost. */
union rule stack_rule_at(uintptr_t return_address);
