#include "analyzer/analysis/heap/suggest.h"

#include "analyzer/analysis/heap/ranking.h"

#define MAX_SUGGESTIONS 3
#define COMPARED_BYTES 64

/* The fewest edits that turn `text`, which is in lower case, into some part of `name`. */
static unsigned distance_within(const char *text, size_t length, const char *name)
{
    unsigned row[COMPARED_BYTES + 1], best = length;
    for (size_t i = 0; i <= length; i++)
        row[i] = i;
    for (; *name; name++) {
        char letter = g_ascii_tolower(*name);
        unsigned diagonal = 0;
        for (size_t i = 1; i <= length; i++) {
            unsigned replaced = diagonal + (text[i - 1] != letter);
            diagonal = row[i];
            row[i] = MIN(replaced, MIN(row[i], row[i - 1]) + 1);
        }
        best = MIN(best, row[length]);
    }
    return best;
}

char *heap_suggest_types(const struct heap *heap, const char *text)
{
    g_autofree char *lower = g_ascii_strdown(text, -1);
    size_t whole = strlen(lower), length = MIN(whole, COMPARED_BYTES);
    g_autofree bool *offered = g_new0(bool, heap->type_count);
    struct ranking ranking = ranking_new(MAX_SUGGESTIONS);
    for (uint32_t type = 0; type < heap->type_count; type++) {
        const char *name = heap->types[type].name;
        if (heap->types[type].kind == KIND_GROUP || heap->totals[type].live.count == 0 ||
            offered[heap->families[type]])
            continue;
        offered[heap->families[type]] = true;
        uint64_t distance = distance_within(lower + whole - length, length, name);
        /* Of equally near names, the shortest has least besides what was typed. */
        if (distance <= (length + 1) / 3)
            ranking_offer(&ranking, type, INT64_MAX - (distance << 32) - strlen(name));
    }

    g_autoptr(GArray) types = ranking_finish(&ranking, NULL);
    GString *list = g_string_new(NULL);
    for (unsigned i = 0; i < types->len; i++)
        g_string_append_printf(list, "%s%s",
                               i == 0               ? ""
                               : i + 1 < types->len ? ", "
                                                    : " or ",
                               heap->types[g_array_index(types, uint32_t, i)].name);
    return g_string_free(list, types->len == 0);
}
