/* How an x86-64 frame leads to its caller's, from the unwind tables that compilers emit. */
#pragma once

#include <stdint.h>

enum rule_kind {
    RULE_UNLEARNED,
    RULE_FROM_SP, /* the caller's stack pointer is this frame's, plus `words` */
    RULE_FROM_BP, /* it is the frame pointer, plus `words` */
    RULE_OUTERMOST,
    RULE_OTHER, /* a signal frame, or a realigned one */
};

/* One word, so that it is read and written at once. */
union rule {
    struct {
        uint64_t kind : 8, unloadable : 8;
        uint64_t saved_bp : 16; /* words below the caller's stack pointer; 0 if rbp is left alone */
        uint64_t words : 32;
    };
    uint64_t bits;
};

/* Leaves `unloadable` to the caller. Code without tables counts as outermost. */
union rule stack_rule_at(uintptr_t return_address);
