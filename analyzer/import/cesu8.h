/* Java and .NET write each half of a surrogate pair as if it were a character (CESU-8). */
#pragma once

#include <stddef.h>
#include <stdint.h>

/* A new string in which such pairs are UTF-8. Other bytes stay as they are. */
char *cesu8_to_utf8(const uint8_t *bytes, size_t size);
