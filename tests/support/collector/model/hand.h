/* What one thread, or one fiber, has at hand. */
#pragma once

#include "tests/support/collector/model/shadow.h"

enum { HAND_SIZE = 6 };

/* The objects that a thread holds, each by an address anywhere from its start to just past its end.
 * They are on its stack, so nothing else keeps them alive or in place. */
struct hand {
    struct {
        volatile uintptr_t address, offset;
        struct shadow *shadow;
    } held[HAND_SIZE];
};

/* Puts an object in a random place of the hand. A pair with no shadow is left out. */
void hand_hold(struct hand *hand, struct pair pair);

/* Both check the object. A place that is empty gives a pair with no shadow. */
struct pair hand_at(const struct hand *hand, size_t place);
struct pair hand_any(const struct hand *hand);

void hand_check(const struct hand *hand);
