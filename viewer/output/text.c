#include "viewer/output/text.h"

#include <string.h>

#include "table/format.h"
#include "viewer/output/steps.h"

#define GAP 2
#define WIDEST_NAME 300   /* without a terminal; only a generated name is longer */
#define WIDEST_PADDING 80 /* one long name must not push every other row's numbers away */
#define NARROWEST_NAME 24
#define DEEPEST_INDENT 24
#define PROSE_WIDTH 100

#define BOLD "\033[1m"
#define DIM "\033[2m"

struct text_column {
    char *heading;
    size_t stand_in; /* the column that is shown in this one's place, which is usually itself */
    size_t width, widest_name;
    bool empty, shown, names; /* names are aligned left and may be shortened */
};

struct text_layout {
    const struct table *table;
    struct output_style style;
    struct text_column columns[];
};

static bool stands_under_row(const struct column *column)
{
    return column->kind == COLUMN_PROSE || column->kind == COLUMN_STEPS;
}

static size_t indent_of(const struct table *table, size_t row, size_t column)
{
    bool tree = table->columns[column].kind == COLUMN_TREE;
    return tree ? 2 * MIN(table_depth(table, row), DEEPEST_INDENT) : 0;
}

static char *cell_shown(const struct table *table, size_t row, size_t column, size_t widest_name)
{
    struct cell cell = table_row(table, row)[column];
    if (cell.kind != CELL_TEXT)
        return g_strdup(format_cell(table->columns[column].kind, cell).text);

    size_t indent = indent_of(table, row, column);
    g_autofree char *name =
        format_name(cell.text, MAX(widest_name, indent + NARROWEST_NAME / 2) - indent);
    return indent ? g_strdup_printf("%*s%s", (int)indent, "", name) : g_steal_pointer(&name);
}

static struct text_column measure(const struct table *table, size_t column)
{
    enum column_kind kind = table->columns[column].kind;
    g_autofree char *heading = format_heading(&table->columns[column]);
    struct text_column result = {
        .heading = format_visible(heading, WIDEST_PADDING),
        .widest_name = WIDEST_NAME,
        .empty = true,
        .names = kind == COLUMN_TEXT || kind == COLUMN_TREE,
    };
    result.width = format_width(result.heading);
    for (size_t row = 0; row < table->row_count; row++) {
        g_autofree char *text = cell_shown(table, row, column, WIDEST_NAME);
        enum cell_kind held = table_row(table, row)[column].kind;
        result.width = MAX(result.width, format_width(text));
        result.empty &= held == CELL_NULL;
        result.names |= kind == COLUMN_NUMBER && held == CELL_TEXT;
    }
    return result;
}

/* Takes one column at a time from the widest name until the rows fit. */
static void fit_terminal(struct text_layout *layout)
{
    for (;;) {
        size_t total = 0;
        struct text_column *widest = NULL;
        for (size_t i = 0; i < layout->table->column_count; i++) {
            struct text_column *column = &layout->columns[i];
            total += column->shown ? column->width + GAP : 0;
            if (column->shown && column->names && (!widest || column->width > widest->width))
                widest = column;
        }
        if (total <= layout->style.width + GAP || !widest || widest->width <= NARROWEST_NAME)
            return;
        widest->widest_name = --widest->width;
    }
}

struct text_layout *text_layout_new(const struct table *table, const struct output_style *style,
                                    bool more)
{
    struct text_layout *layout =
        g_malloc(sizeof *layout + table->column_count * sizeof layout->columns[0]);
    layout->table = table;
    layout->style = *style;

    bool any_value = false;
    for (size_t i = 0; i < table->column_count; i++) {
        layout->columns[i] = measure(table, i);
        layout->columns[i].stand_in = i;
        any_value |= !layout->columns[i].empty;
    }
    for (size_t i = 0; i < table->column_count; i++) {
        struct text_column *column = &layout->columns[i];
        if (table->columns[i].replaces) {
            column->stand_in = (size_t)table_find_column(table, table->columns[i].replaces);
            layout->columns[column->stand_in].stand_in = i;
        }
        column->empty &= any_value && !more;
        column->shown = !column->empty && !table->columns[i].data_only &&
                        !stands_under_row(&table->columns[i]) && !table_has_headlines(table);
        if (!style->width)
            column->width = MIN(column->width, WIDEST_PADDING);
    }
    if (style->width)
        fit_terminal(layout);
    return layout;
}

void text_layout_free(struct text_layout *layout)
{
    for (size_t i = 0; i < layout->table->column_count; i++)
        g_free(layout->columns[i].heading);
    g_free(layout);
}

static void append_spaces(GString *out, size_t count)
{
    g_string_set_size(out, out->len + count);
    memset(out->str + out->len - count, ' ', count);
}

static void append_aligned(GString *out, const struct text_column *column, const char *text)
{
    size_t width = format_width(text), padding = MAX(column->width, width) - width;
    append_spaces(out, column->names ? 0 : padding);
    g_string_append(out, text);
    append_spaces(out, (column->names ? padding : 0) + GAP);
}

static void begin_line(GString *out, const struct text_layout *layout, const char *look)
{
    if (look && layout->style.colour)
        g_string_append(out, look);
}

static void end_line(GString *out, const struct text_layout *layout, const char *look)
{
    while (out->len > 0 && out->str[out->len - 1] == ' ')
        g_string_truncate(out, out->len - 1);
    g_string_append(out, look && layout->style.colour ? "\033[0m\n" : "\n");
}

/* Only a terminal gets lines broken: elsewhere a sentence stays whole, for grep. */
static void append_words(GString *out, const struct text_layout *layout, size_t indent,
                         const char *text)
{
    size_t limit = layout->style.width ? MIN(layout->style.width, PROSE_WIDTH) : SIZE_MAX;
    size_t used = indent;
    g_auto(GStrv) words = g_strsplit(text, " ", -1);
    for (char **word = words; *word; word++) {
        g_autofree char *visible = format_visible(*word, WIDEST_NAME);
        size_t width = format_width(visible);
        if (used > indent && used + width > limit) {
            end_line(out, layout, NULL);
            append_spaces(out, used = indent);
        }
        g_string_append_c(g_string_append(out, visible), ' ');
        used += width + 1;
    }
}

static void append_wrapped(GString *out, const struct text_layout *layout, size_t indent,
                           const char *look, const char *text)
{
    begin_line(out, layout, look);
    append_spaces(out, indent);
    append_words(out, layout, indent, text);
    end_line(out, layout, look);
}

static bool shows_columns(const struct text_layout *layout)
{
    for (size_t i = 0; i < layout->table->column_count; i++)
        if (layout->columns[i].shown)
            return true;
    return false;
}

void text_append_head(GString *out, const struct text_layout *layout, const char *title)
{
    if (title)
        append_wrapped(out, layout, 0, BOLD, title);
    if (layout->table->row_count == 0 || !shows_columns(layout))
        return;
    begin_line(out, layout, DIM);
    for (size_t place = 0; place < layout->table->column_count; place++) {
        const struct text_column *column = &layout->columns[layout->columns[place].stand_in];
        if (column->shown)
            append_aligned(out, column, column->heading);
    }
    end_line(out, layout, DIM);
}

static void append_prose(GString *out, const struct text_layout *layout, size_t row, size_t indent,
                         bool with_headings)
{
    const struct table *table = layout->table;
    for (size_t place = 0; place < table->column_count; place++) {
        size_t i = layout->columns[place].stand_in;
        struct cell cell = table_row(table, row)[i];
        const char *heading = layout->columns[i].heading;
        if (table->columns[i].kind != COLUMN_PROSE || table->columns[i].data_only ||
            cell.kind != CELL_TEXT || !*cell.text || (*heading != '\0') != with_headings)
            continue;
        g_autofree char *text = g_strconcat(heading, *heading ? ": " : "", cell.text, NULL);
        append_wrapped(out, layout, indent, NULL, text);
    }
}

/* Prose without a heading says what the row is about, so it comes before the paths. */
static void append_under_row(GString *out, const struct text_layout *layout, size_t row)
{
    size_t indent = shows_columns(layout) ? 4 : 0;
    append_prose(out, layout, row, indent, false);
    steps_append(out, layout->table, row, indent, layout->style.width);
    append_prose(out, layout, row, indent, true);
}

/* One line of a paragraph. A name or a command is never broken, so that it can be copied. */
static void append_headed(GString *out, const struct text_layout *layout, size_t column,
                          const char *text)
{
    const char *heading = layout->columns[column].heading;
    size_t width = MAX(format_width(heading), STEPS_HEADING_WIDTH);
    append_spaces(out, GAP);
    g_string_append(out, heading);
    append_spaces(out, width - format_width(heading) + GAP);
    if (layout->table->columns[column].kind == COLUMN_PROSE)
        append_words(out, layout, GAP + width + GAP, text);
    else
        format_append_visible(out, text);
    end_line(out, layout, NULL);
}

/* The headline comes first, then the steps, and then the other texts in the columns' order. */
static void append_paragraph(GString *out, const struct text_layout *layout, size_t row)
{
    const struct table *table = layout->table;
    const struct cell *cells = table_row(table, row);
    for (size_t i = 0; i < table->column_count; i++) {
        if (table->columns[i].is_headline && cells[i].kind == CELL_TEXT)
            append_wrapped(out, layout, 0, BOLD, cells[i].text);
    }
    g_string_append_c(out, '\n');
    size_t length = out->len;
    steps_append(out, table, row, GAP, layout->style.width);
    if (out->len > length)
        g_string_append_c(out, '\n');
    for (size_t i = 0; i < table->column_count; i++) {
        const struct column *column = &table->columns[i];
        if (!column->data_only && !column->is_headline && column->kind != COLUMN_STEPS &&
            cells[i].kind == CELL_TEXT && *cells[i].text)
            append_headed(out, layout, i, cells[i].text);
    }
    if (row + 1 < table->row_count || table->notes->len > 0)
        g_string_append_c(out, '\n');
}

void text_append_rows(GString *out, const struct text_layout *layout)
{
    const struct table *table = layout->table;
    for (size_t row = 0; row < table->row_count; row++) {
        if (table_has_headlines(table)) {
            append_paragraph(out, layout, row);
            continue;
        }
        for (size_t place = 0; place < table->column_count; place++) {
            size_t i = layout->columns[place].stand_in;
            if (!layout->columns[i].shown)
                continue;
            g_autofree char *text = cell_shown(table, row, i, layout->columns[i].widest_name);
            append_aligned(out, &layout->columns[i], text);
        }
        if (shows_columns(layout))
            end_line(out, layout, NULL);
        append_under_row(out, layout, row);
    }
}

static void append_unrecorded(GString *out, const struct text_layout *layout)
{
    g_autoptr(GString) line = g_string_new(NULL);
    for (size_t i = 0; i < layout->table->column_count; i++) {
        const struct column *column = &layout->table->columns[i];
        if (layout->columns[i].empty && !column->data_only && !layout->columns[i].names &&
            !stands_under_row(column) && column->kind != COLUMN_ID)
            g_string_append_printf(line, "%s%s",
                                   line->len ? ", " : "Not recorded: ", layout->columns[i].heading);
    }
    if (line->len)
        append_wrapped(out, layout, 0, DIM, g_string_append_c(line, '.')->str);
}

void text_append_foot(GString *out, const struct text_layout *layout)
{
    const struct table *table = layout->table;
    if (table->cut) {
        g_autofree char *line = g_strdup_printf(
            "Showing the first %s%s%s rows; --limit 0 shows them all.",
            format_count((int64_t)table->added_count).text, table->total_count ? " of " : "",
            table->total_count ? format_count((int64_t)table->total_count).text : "");
        append_wrapped(out, layout, 0, DIM, line);
    } else if (table->added_count == 0 && table->notes->len == 0) {
        append_wrapped(out, layout, 0, DIM, "No rows.");
    }
    append_unrecorded(out, layout);
    for (guint i = 0; i < table->notes->len; i++)
        append_wrapped(out, layout, 0, NULL, table->notes->pdata[i]);
}
