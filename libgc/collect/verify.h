/* GCS_VERIFY: checks the whole heap before and after each collection, and stops the program with
 * the name of what is wrong. */
#pragma once

#include "libgc/collect/collection.h"

void verify_before(struct collection *gc);
void verify_after(struct collection *gc);
