/* GCS_VERIFY: checks the whole heap before and after each collection, and stops the program with
 * the name of what is wrong. */
#pragma once

#include "libgc/collect/collection.h"

void verify_before(struct running_collection *gc);
void verify_after(struct running_collection *gc);

/* In the child of a fork, which may have caught another thread between placing an object and
 * counting it. The next check takes gen0's size from its objects. */
void verify_note_fork(void);
