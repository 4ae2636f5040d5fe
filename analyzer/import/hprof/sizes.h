/* Objects' sizes in the JVM, which an HPROF file does not record.
 *
 * They depend on the size of headers and references. Ids are addresses, so of the layouts that
 * HotSpot has, the right one is that under which most objects end just where the next begins. */
#pragma once

#include "analyzer/import/hprof/classes.h"

/* Until then, the builder's `sizes` hold each array's length, and its `slots` no slot size. */
void java_set_sizes(const struct java_classes *classes);
