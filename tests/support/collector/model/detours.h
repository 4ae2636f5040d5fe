/* What POSIX and the C library let a thread do in the middle of its work: be cancelled, exit, fork,
 * take signals, switch stacks, recurse deeply, jump, throw and unload libraries. Each detour takes
 * ordinary steps in its unusual place, and checks that what was at hand has survived. */
#pragma once

#include "tests/support/collector/model/hand.h"

enum { DETOUR_KINDS = 9 };

typedef void detour_steps(struct hand *hand);

/* Before gcs_init, as a program's own fork handlers and keys may be. */
void detours_start(void);

/* The kinds take turns. The caller holds no lock. */
void detour_take(struct hand *hand, detour_steps *steps);
