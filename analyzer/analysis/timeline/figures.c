#include "analyzer/analysis/timeline/figures.h"

struct figures figures_new(void)
{
    return (struct figures){ g_array_new(false, false, sizeof(struct column)),
                             g_array_new(false, false, sizeof(struct cell)),
                             g_string_chunk_new(1024) };
}

void figures_put(struct figures *figures, const char *name, enum column_kind kind, struct cell cell)
{
    struct column column = { .name = g_string_chunk_insert(figures->texts, name), .kind = kind };
    if (cell.kind == CELL_TEXT)
        cell.text = g_string_chunk_insert(figures->texts, cell.text);
    g_array_append_val(figures->columns, column);
    g_array_append_val(figures->cells, cell);
}

void figures_put_row(struct figures *figures, const struct table *from, bool known)
{
    for (size_t i = 0; i < from->column_count; i++)
        figures_put(figures, from->columns[i].name, from->columns[i].kind,
                    known && from->row_count ? table_row(from, 0)[i] : cell_null());
}

void figures_finish(struct figures *figures, struct table *out)
{
    table_set_columns(out, (void *)figures->columns->data, figures->columns->len);
    table_add_row(out, 0, (void *)figures->cells->data, figures->cells->len);
    g_array_unref(figures->columns);
    g_array_unref(figures->cells);
    g_string_chunk_free(figures->texts);
}
