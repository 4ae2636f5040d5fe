#include "analyzer/import/core/text.h"

#define SYMBOL_FOR_NUL 0x2400

char *clr_text_at(const struct core *core, struct clr_reader *reader, uint64_t address,
                  uint32_t most)
{
    uint64_t type = clr_type_in_header(core_word(core, address));
    return clr_text_of(core, clr_reader_class(reader, type), address, most);
}

char *clr_text_of(const struct core *core, const struct clr_class *class, uint64_t address,
                  uint32_t most)
{
    if (!class || class->element_bytes < 1 || class->element_bytes > 2)
        return NULL;

    uint32_t length = MIN((uint32_t)core_word(core, address + CLR_LENGTH_OFFSET), most);
    uint64_t first =
        address + (class->is_string ? CLR_CHARACTERS_OFFSET : class->base_bytes - CLR_WORD_BYTES);
    g_autofree gunichar2 *units = g_new0(gunichar2, length + 1);
    for (uint64_t i = 0; i < length; i++) {
        core_copy(core, first + i * class->element_bytes, &units[i], class->element_bytes);
        units[i] = units[i] ? units[i] : SYMBOL_FOR_NUL;
    }
    long unused; /* lets it leave out a pair that was cut in two */
    return g_utf16_to_utf8(units, length, &unused, NULL, NULL);
}
