#include "analyzer/import/cesu8.h"

#include <glib.h>
#include <stdbool.h>

char *cesu8_to_utf8(const uint8_t *bytes, size_t size)
{
    GString *text = g_string_sized_new(size);
    for (size_t i = 0; i < size; i++) {
        const uint8_t *at = bytes + i;
        if (size - i >= 6 && at[0] == 0xed && at[1] >> 4 == 0xa && at[3] == 0xed &&
            at[4] >> 4 == 0xb) {
            gunichar high = (at[1] & 0xf) << 6 | (at[2] & 0x3f);
            gunichar low = (at[4] & 0xf) << 6 | (at[5] & 0x3f);
            g_string_append_unichar(text, 0x10000 + (high << 10 | low));
            i += 5;
        } else {
            g_string_append_c(text, (char)*at);
        }
    }
    return g_string_free(text, false);
}
