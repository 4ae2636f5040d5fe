#include "analyzer/cli/sections.h"

struct table *cli_begin_section(const struct invocation *call, uint64_t glimpse)
{
    bool short_text =
        glimpse && call->style.format == OUTPUT_TEXT && call->style.limit != TABLE_UNLIMITED;
    return table_new(short_text ? MIN(glimpse, call->style.limit) : call->style.limit);
}

void cli_end_section(struct invocation *call, const char *name, const char *title,
                     struct table *rows)
{
    g_autoptr(Table) owned = rows;
    enum output_format format = call->style.format;

    for (guint i = 0; i < owned->warnings->len; i++) {
        const struct table_warning *warning =
            &g_array_index(owned->warnings, struct table_warning, i);
        output_warn(call->output, warning->incomplete, warning->text);
    }
    if (!owned->columns || format == OUTPUT_CSV || (format == OUTPUT_TEXT && owned->row_count == 0))
        return;

    /* A glimpse names the command that has the rest, and so needs no line to say that it is cut. */
    struct table *out = cli_table(call, name, title);
    bool glimpse = owned->limit < out->limit;
    table_set_columns(out, owned->columns, owned->column_count);
    for (size_t row = 0; row < owned->row_count; row++)
        table_add_row(out, table_depth(owned, row), table_row(owned, row), owned->column_count);
    if (glimpse)
        return;
    out->cut |= owned->cut;
    table_set_total(out, owned->total_count);
    for (guint i = 0; i < owned->notes->len; i++)
        table_note(out, "%s", (const char *)owned->notes->pdata[i]);
}

bool cli_add_section(struct invocation *call, const struct period *period,
                     const struct section *section, uint64_t glimpse, GError **error)
{
    if (call->style.format == OUTPUT_CSV || !period_has(period, section->capability))
        return true;
    g_autoptr(Table) rows = cli_begin_section(call, glimpse);
    if (!section->fill(period, rows, error))
        return false;
    cli_end_section(call, section->name, section->title, g_steal_pointer(&rows));
    return true;
}
