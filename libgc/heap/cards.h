/* The card table: which slots of older objects may point to younger ones.
 *
 * A card is a line. It has a bit for each of its slots, so a collection visits exactly the slots
 * that were written and never has to find the objects around them. Above that are a bit for each
 * card and a byte for each segment, kept apart for targets in gen0 and in gen1: a gen0 collection
 * takes no longer for old data that nobody touches.
 *
 * A slot's bit says nothing of its form, so it is used only for plain references. A reference in
 * any other form makes its card dirty as a whole, and the collection then reads the card's objects.
 */
#pragma once

#include "libgc/heap/references.h"

bool cards_init(void);

/* Safe from several threads at once. `target` is GEN0 or GEN1. */
void cards_remember(uintptr_t slot, enum generation target);
void cards_prefetch(uintptr_t slot);

/* Forgets the slots that may point to `oldest` or younger, and appends them to `slots` unless that
 * is NULL. Neighbours that point to older objects may come with them. A card that is dirty as a
 * whole covers its slots already, so they are left out. */
void cards_take(enum generation oldest, struct words *slots);

/* A card can also be dirty as a whole: see hot_cards.h. Taking gives the lines in order,
 * with those that point only to gen1 if that is to be collected. */
void cards_mark_whole(size_t line);
bool cards_is_whole(size_t line);
size_t cards_whole_count(void); /* roughly */
void cards_take_whole(enum generation oldest, struct words *lines);

/* For a reference in any form that points to gen1, from the field at this address. */
void cards_remember_whole(uintptr_t field);

static inline void cards_remember_gen1(uintptr_t field, unsigned form)
{
    if (form == FORM_PLAIN)
        cards_remember(field, GEN1);
    else
        cards_remember_whole(field);
}

bool cards_cover(struct reference reference, enum generation target);

/* Gives back the table's pages for an empty segment. */
void cards_discard(size_t segment);
