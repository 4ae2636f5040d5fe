#include "viewer/output/csv.h"

#include <string.h>

#include "table/format.h"

/* A sign or an @ before nothing but digits, as in a V8 object's id, computes nothing. */
static bool starts_formula(const char *text)
{
    text += strspn(text, " ");
    return *text == '=' ||
           (*text && strchr("+-@", *text) && text[1 + strspn(text + 1, "0123456789.")]);
}

static void append_text(GString *out, const char *text)
{
    /* Spreadsheets in many locales also split at semicolons. */
    bool quoted = !*text || strpbrk(text, ",;\"");
    if (quoted)
        g_string_append_c(out, '"');
    if (starts_formula(text))
        g_string_append_c(out, '\'');
    if (strchr(text, '"')) {
        g_autoptr(GString) doubled = g_string_new(text);
        g_string_replace(doubled, "\"", "\"\"", 0);
        format_append_visible(out, doubled->str);
    } else {
        format_append_visible(out, text);
    }
    if (quoted)
        g_string_append_c(out, '"');
}

static void append_cell(GString *out, enum column_kind kind, struct cell cell)
{
    if (cell.kind == CELL_NULL)
        return;
    if (cell.kind == CELL_TEXT)
        append_text(out, cell.text);
    else if (kind == COLUMN_ID)
        g_string_append(out, format_cell(kind, cell).text);
    else if (kind == COLUMN_FLAG)
        g_string_append(out, cell_number(cell) != 0 ? "true" : "false");
    else
        format_append_exact(out, cell);
}

void csv_append_rows(GString *out, const struct table *table, bool first)
{
    bool tree = table_is_tree(table);
    for (size_t i = 0; first && i < table->column_count; i++) {
        append_text(out, table->columns[i].name);
        g_string_append(out, i + 1 < table->column_count ? "," : tree ? ",depth\n" : "\n");
    }
    for (size_t row = 0; row < table->row_count; row++) {
        for (size_t i = 0; i < table->column_count; i++) {
            if (i > 0)
                g_string_append_c(out, ',');
            append_cell(out, table->columns[i].kind, table_row(table, row)[i]);
        }
        if (tree)
            format_append_exact(g_string_append_c(out, ','), cell_integer(table_depth(table, row)));
        g_string_append_c(out, '\n');
    }
}
