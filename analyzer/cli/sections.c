#include "analyzer/cli/sections.h"

#include "analyzer/analysis/together.h"

struct table *cli_begin_section(const struct invocation *call, uint64_t glimpse)
{
    bool short_text =
        glimpse && call->style.format == OUTPUT_TEXT && call->style.limit != TABLE_UNLIMITED;
    return table_new(short_text ? MIN(glimpse, call->style.limit) : call->style.limit);
}

static struct table *copy_rows(struct invocation *call, const char *name, const char *title,
                               const struct table *rows)
{
    struct table *out = cli_table(call, name, title);
    table_set_columns(out, rows->columns, rows->column_count);
    for (size_t row = 0; row < rows->row_count; row++)
        table_add_row(out, table_depth(rows, row), table_row(rows, row), rows->column_count);
    return out;
}

static void copy_remarks(struct table *out, const struct table *rows)
{
    out->cut |= rows->cut;
    table_set_total(out, rows->total_count);
    for (guint i = 0; i < rows->notes->len; i++)
        table_note(out, "%s", (const char *)rows->notes->pdata[i]);
}

void cli_add_table(struct invocation *call, const char *name, const struct table *rows)
{
    output_take_warnings(call->output, rows);
    copy_remarks(copy_rows(call, name, NULL, rows), rows);
}

void cli_end_section(struct invocation *call, const char *name, const char *title,
                     const struct table *rows)
{
    enum output_format format = call->style.format;
    output_take_warnings(call->output, rows);
    if (!rows->columns || format == OUTPUT_CSV || (format == OUTPUT_TEXT && rows->row_count == 0))
        return;

    /* A glimpse names the command that has the rest, and so needs no line to say that it is cut. */
    struct table *out = copy_rows(call, name, title, rows);
    if (rows->limit >= out->limit)
        copy_remarks(out, rows);
}

bool cli_fill_section(const struct invocation *call, const struct period *period,
                      const struct report_section *section, struct table *rows, GError **error)
{
    return call->style.format == OUTPUT_CSV || !period_has(period, section->capability) ||
           section->fill(period, rows, error);
}

struct filling {
    const struct invocation *call;
    const struct period *period;
    const struct report_section *sections;
    GPtrArray *tables;
};

static bool fill_one(size_t index, const struct scope *scope, void *context, GError **error)
{
    const struct filling *filling = context;
    struct period period = *filling->period;
    period.store = scope->store;
    return cli_fill_section(filling->call, &period, &filling->sections[index],
                            filling->tables->pdata[index], error);
}

bool cli_add_sections(struct invocation *call, const struct period *period,
                      const struct report_section *sections, size_t count, GError **error)
{
    g_autoptr(GPtrArray) tables = g_ptr_array_new_with_free_func((GDestroyNotify)table_free);
    while (tables->len < count)
        g_ptr_array_add(tables, cli_begin_section(call, 0));
    if (!ask_together(&(struct scope){ .store = period->store }, count, fill_one,
                      &(struct filling){ call, period, sections, tables }, error))
        return false;
    for (size_t i = 0; i < count; i++)
        cli_end_section(call, sections[i].name, sections[i].title, tables->pdata[i]);
    return true;
}
