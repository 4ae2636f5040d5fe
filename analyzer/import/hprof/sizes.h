/* Objects' sizes in the JVM, which an HPROF file does not record.
 *
 * They depend on the size of headers and references. Ids are addresses, so of the layouts that
 * HotSpot has, the right one is that under which most objects end just where the next begins.
 * The hprof agent of JDK 8 and before numbered its objects instead. For its dumps, the layout is
 * read from the offsets that the class library keeps in static fields. */
#pragma once

#include "analyzer/import/hprof/classes.h"

/* Until then, the builder's `sizes` hold the length of each array and stack chunk, and its `slots`
 * no slot size. */
void java_set_sizes(const struct java_classes *classes);
