#include "analyzer/analysis/timeline/sentences.h"

#include <string.h>

#include "table/format.h"

/* Returns whether the column has a value. */
static bool append_figure(GString *out, const char *name, const struct table *figures)
{
    int column = table_find_column(figures, name + (*name == '#' || *name == '?'));
    g_assert(column >= 0);
    struct cell cell = table_row(figures, 0)[column];
    enum column_kind kind = figures->columns[column].kind;

    if (*name != '#' && kind == COLUMN_NUMBER)
        kind = COLUMN_COUNT;
    if (*name != '?' && cell.kind != CELL_NULL)
        g_string_append(out, cell.kind == CELL_TEXT ? cell.text : format_cell(kind, cell).text);
    return cell.kind != CELL_NULL;
}

char *sentence_from(const char *pattern, const struct table *figures)
{
    GString *out = g_string_new(NULL);
    size_t part_start = 0;
    bool whole = true, part = true, *known = &whole;

    for (const char *at = pattern; *at; at++) {
        if (*at == '{') {
            g_autofree char *name = g_strndup(at + 1, strcspn(at + 1, "}"));
            *known &= append_figure(out, name, figures);
            at += strlen(name) + 1;
        } else if (*at == '[') {
            part_start = out->len;
            part = true;
            known = &part;
        } else if (*at == ']') {
            g_string_truncate(out, part ? out->len : part_start);
            known = &whole;
        } else {
            g_string_append_c(out, *at);
        }
    }
    return g_string_free(out, !whole);
}
