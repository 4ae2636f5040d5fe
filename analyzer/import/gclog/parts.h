/* Recognises GC logs, and puts rotated ones in order. */
#pragma once

#include "analyzer/import/input.h"

/* Whether some line of the text is certainly a JVM's, about its collector. */
bool gc_log_recognise(const uint8_t *data, size_t size);

/* Lists the chain of files, oldest first, as struct input. File names play no part, since the JVM
 * uses its numbers in a circle, and other tools rename the files. Copies are left out. */
GPtrArray *gc_log_order_parts(const struct input *first);
