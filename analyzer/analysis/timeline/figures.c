#include "analyzer/analysis/timeline/figures.h"

struct figures figures_new(void)
{
    return (struct figures){ g_array_new(false, false, sizeof(struct column)),
                             g_array_new(false, false, sizeof(struct cell)),
                             g_string_chunk_new(1024), false };
}

void figures_put(struct figures *figures, const char *name, enum column_kind kind, struct cell cell)
{
    struct column column = { .name = g_string_chunk_insert(figures->texts, name), .kind = kind };
    if (figures->unknown)
        cell = cell_null();
    if (cell.kind == CELL_TEXT)
        cell.text = g_string_chunk_insert(figures->texts, cell.text);
    g_array_append_val(figures->columns, column);
    g_array_append_val(figures->cells, cell);
}

void figures_put_text(struct figures *figures, const char *name, const char *text)
{
    figures_put(figures, name, COLUMN_TEXT, cell_text(text));
}

void figures_put_number(struct figures *figures, const char *name, double number)
{
    figures_put(figures, name, COLUMN_NUMBER, cell_whole(number));
}

void figures_put_bytes(struct figures *figures, const char *name, double bytes)
{
    figures_put(figures, name, COLUMN_BYTES, cell_whole(bytes));
}

void figures_put_time(struct figures *figures, const char *name, double ns)
{
    figures_put(figures, name, COLUMN_MS, cell_real(ns / 1e6));
}

void figures_put_share(struct figures *figures, const char *name, double share)
{
    figures_put(figures, name, COLUMN_SHARE, cell_real(share));
}

void figures_put_row(struct figures *figures, const struct table *from)
{
    for (size_t i = 0; i < from->column_count; i++)
        figures_put(figures, from->columns[i].name, from->columns[i].kind, table_row(from, 0)[i]);
}

void figures_finish(struct figures *figures, struct table *out)
{
    table_set_columns(out, (void *)figures->columns->data, figures->columns->len);
    if (figures->cells->len > 0)
        table_add_row(out, 0, (void *)figures->cells->data, figures->cells->len);
    g_array_unref(figures->columns);
    g_array_unref(figures->cells);
    g_string_chunk_free(figures->texts);
}
