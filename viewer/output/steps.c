#include "viewer/output/steps.h"

#include "table/format.h"

#define GAP 2
#define WIDEST_PART 300   /* without a terminal; only a generated name is longer */
#define WIDEST_PADDING 60 /* one long name must not push the other lines' places away */
#define NARROWEST_PART 24

enum part { HEADING, WAY, OBJECTS, PLACE, PART_COUNT };

/* Returns the parts of each line, of which only a path's first has a heading. NULL if the row has
 * no path. */
static GPtrArray *split_paths(const struct table *table, size_t row)
{
    GPtrArray *lines = NULL;
    for (size_t i = 0; i < table->column_count; i++) {
        struct cell cell = table_row(table, row)[i];
        const struct column *column = &table->columns[i];
        if (column->kind != COLUMN_STEPS || column->data_only || cell.kind != CELL_TEXT)
            continue;
        lines = lines ? lines : g_ptr_array_new_with_free_func((GDestroyNotify)g_strfreev);
        g_autofree char *heading = format_heading(column);
        g_auto(GStrv) steps = g_strsplit(cell.text, "\n", -1);
        for (char **step = steps; *step; step++) {
            g_autofree char *line = g_strjoin("\t", step == steps ? heading : "", *step, NULL);
            g_ptr_array_add(lines, g_strsplit(line, "\t", PART_COUNT));
        }
    }
    return lines;
}

static bool fits(const size_t *widths, size_t room)
{
    size_t total = 0;
    for (enum part part = 0; part < PART_COUNT; part++)
        total += widths[part] ? widths[part] + GAP : 0;
    return total <= room + GAP;
}

/* A place is of use only whole, so it gives up its column and goes under its step. After that, the
 * wider of the way and the objects loses one column at a time. */
static void fit(size_t *widths, size_t room)
{
    if (!fits(widths, room))
        widths[PLACE] = 0;
    while (!fits(widths, room) && MAX(widths[WAY], widths[OBJECTS]) > NARROWEST_PART)
        widths[widths[WAY] > widths[OBJECTS] ? WAY : OBJECTS]--;
}

static void append_line(GString *out, char **parts, const size_t *widths, size_t indent)
{
    size_t padding = indent;
    for (enum part part = 0; parts[part]; part++) {
        bool goes_under = widths[part] == 0;
        g_autofree char *text = format_name(parts[part], goes_under ? WIDEST_PART : widths[part]);
        size_t used = format_width(text);
        if (used > 0 && goes_under)
            g_string_append_printf(out, "\n%*sat %s", (int)(indent + widths[HEADING] + GAP + GAP),
                                   "", text);
        else if (used > 0)
            g_string_append_printf(out, "%*s%s", (int)padding, "", text);
        padding = (used ? 0 : padding) + MAX(MIN(widths[part], WIDEST_PADDING), used) - used + GAP;
    }
    g_string_append_c(out, '\n');
}

void steps_append(GString *out, const struct table *table, size_t row, size_t indent, size_t width)
{
    g_autoptr(GPtrArray) lines = split_paths(table, row);
    if (!lines)
        return;
    size_t widths[PART_COUNT] = { [HEADING] =
                                      table_has_headlines(table) ? STEPS_HEADING_WIDTH : 0 };
    for (guint i = 0; i < lines->len; i++) {
        char **parts = lines->pdata[i];
        for (enum part part = 0; parts[part]; part++) {
            g_autofree char *visible = format_visible(parts[part], WIDEST_PART);
            widths[part] = MAX(widths[part], format_width(visible));
        }
    }
    if (width)
        fit(widths, MAX(width, indent) - indent);

    for (guint i = 0; i < lines->len; i++)
        append_line(out, lines->pdata[i], widths, indent);
}
