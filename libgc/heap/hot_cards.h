/* Cards that are written often. The barrier calls the library for a line until the line's count of
 * calls runs out. Then the whole card is dirty, and stores to it are as cheap as those to gen0
 * until the next collection reads it. A sort or a tree rotation thus pays for a card once, while
 * scattered stores cost a collection only their own slots. */
#pragma once

#include "libgc/heap/heap.h"

/* In a pause, or by the barrier in a critical section. Not for a line that the marker watches. */
void hot_cards_add(size_t line);

/* Whether the slot's card may have been hot since it was last cooled. Its count cannot tell: a
 * thread that read the count earlier may have written it back over the zero. */
bool hot_cards_were_hot(uintptr_t slot);

/* A slot that a card gives is an address plus one of these. */
enum remembered_tag {
    REMEMBERED_PLAIN,
    REMEMBERED_TAGGED,    /* it has been seen to hold a reference in this pause */
    REMEMBERED_INTRICATE, /* an interior pointer or a traced value: only its type can read it */
    REMEMBERED_TAG_MASK = WORD_BYTES - 1,
};

/* In a pause, while heap.live is whole, before a collection of `oldest`: turns the hot cards'
 * barriers back on. Their slots that point to `oldest` or younger go to `slots`, and others that
 * point to younger objects go to the card table. A gen2 collection needs neither. */
void hot_cards_cool(enum generation oldest, struct words *slots);
