/* The text in a .NET string or array. */
#pragma once

#include "analyzer/import/core/reader.h"

/* Up to `most` characters of the string, char[] or byte[] at an address, as a new string. It is
 * NULL for any other object. */
char *clr_text_at(const struct core *core, struct clr_reader *reader, uint64_t address,
                  uint32_t most);

/* The same, for an object whose class is at hand. */
char *clr_text_of(const struct core *core, const struct clr_class *class, uint64_t address,
                  uint32_t most);
