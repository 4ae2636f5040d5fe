#include "analyzer/present/explorer/rows.h"

#include <string.h>

#include "table/format.h"

static struct table *start_copy(const struct table *from, const struct column *more,
                                size_t more_count)
{
    g_autoptr(GArray) columns = g_array_new(false, false, sizeof(struct column));
    g_array_append_vals(columns, from->columns, from->column_count);
    g_array_append_vals(columns, more, more_count);
    struct table *copy = table_new(TABLE_UNLIMITED);
    table_set_columns(copy, (const struct column *)columns->data, columns->len);
    for (guint i = 0; i < from->notes->len; i++)
        table_note(copy, "%s", (const char *)from->notes->pdata[i]);
    table_take_warnings(copy, from->warnings);
    return copy;
}

struct table *rows_none(const struct table *from)
{
    return start_copy(from, NULL, 0);
}

struct table *rows_amended(const struct table *from, const struct column *more, size_t more_count,
                           row_amender *amend, void *context)
{
    struct table *copy = start_copy(from, more, more_count);
    g_autofree struct cell *cells = g_new(struct cell, copy->column_count);
    for (size_t row = 0; row < from->row_count; row++) {
        for (size_t i = 0; i < copy->column_count; i++)
            cells[i] = i < from->column_count ? table_row(from, row)[i] : cell_null();
        amend(context, from, row, cells);
        table_add_row(copy, 0, cells, copy->column_count);
    }
    return copy;
}

static void add_depth(void *context G_GNUC_UNUSED, const struct table *from, size_t row,
                      struct cell *cells)
{
    cells[from->column_count] = cell_integer(table_depth(from, row));
}

struct table *rows_with_depths(const struct table *from)
{
    static const struct column depth = { .name = "depth",
                                         .kind = COLUMN_NUMBER,
                                         .data_only = true };
    return rows_amended(from, &depth, 1, add_depth, NULL);
}

bool text_contains(const char *text, const char *part)
{
    if (!text)
        return false;
    if (g_str_is_ascii(part) || !g_utf8_validate(part, -1, NULL))
        return strcasestr(text, part);
    g_autofree char *valid = g_utf8_make_valid(text, -1);
    g_autofree char *folded_text = g_utf8_casefold(valid, -1);
    g_autofree char *folded_part = g_utf8_casefold(part, -1);
    return strstr(folded_text, folded_part);
}

bool row_contains(const struct table *table, size_t row, const char *part)
{
    for (size_t i = 0; i < table->column_count; i++) {
        struct cell cell = table_row(table, row)[i];
        if (table->columns[i].data_only || cell.kind == CELL_NULL)
            continue;
        if (cell.kind == CELL_TEXT
                ? text_contains(cell.text, part)
                : text_contains(format_cell(table->columns[i].kind, cell).text, part))
            return true;
    }
    return false;
}
