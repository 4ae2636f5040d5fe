/* A collection that runs from start to end in one pause. */
#pragma once

#include "libgc/collect/collection.h"

void collect_blocking(struct request request);
