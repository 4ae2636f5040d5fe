/* Text that a JVM wrote, but that has no collection in it. */
#pragma once

#include <stddef.h>
#include <stdint.h>

#define MORE_LOG_ADVICE "give the whole log with its rotated files, or log with -Xlog:gc*,safepoint"

/* Why there is nothing to read, as a new string; or NULL if the text is not known to be a JVM's. */
char *gc_log_explain_excerpt(const uint8_t *data, size_t size);
