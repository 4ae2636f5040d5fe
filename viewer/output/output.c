#include "viewer/output/output.h"

#include "viewer/output/backlog.h"
#include "viewer/output/csv.h"
#include "viewer/output/json.h"
#include "viewer/output/text.h"

struct output {
    FILE *stream;
    struct output_style style;
    GString *pending;
    struct table *remarks; /* holds every warning, and for JSON every note */
    unsigned tables_written;
    bool streamed; /* some bytes have left, so JSON's status has to follow the rows */

    struct table *table;
    char *name, *title;
    bool begun; /* the table's head is written */
    struct text_layout *layout;
    struct backlog *backlog; /* once a table of JSON or CSV has had several batches */
};

struct output *output_new(FILE *stream, const struct output_style *style)
{
    struct output *output = g_new(struct output, 1);
    *output = (struct output){
        .stream = stream,
        .style = *style,
        .pending = g_string_new(NULL),
        .remarks = table_new(0),
    };
    return output;
}

static void drop_table(struct output *output)
{
    g_clear_pointer(&output->backlog, backlog_finish);
    g_clear_pointer(&output->layout, text_layout_free);
    g_clear_pointer(&output->table, table_free);
    g_clear_pointer(&output->name, g_free);
    g_clear_pointer(&output->title, g_free);
    output->begun = false;
}

void output_free(struct output *output)
{
    drop_table(output);
    table_free(output->remarks);
    g_string_free(output->pending, true);
    g_free(output);
}

void output_warn(struct output *output, bool incomplete, const char *text)
{
    table_warn(output->remarks, incomplete, "%s", text);
}

void output_take_warnings(struct output *output, const struct table *table)
{
    table_take_warnings(output->remarks, table->warnings);
}

const GArray *output_warnings(const struct output *output)
{
    return output->remarks->warnings;
}

bool output_is_complete(const struct output *output)
{
    for (guint i = 0; i < output->remarks->warnings->len; i++)
        if (g_array_index(output->remarks->warnings, struct table_warning, i).incomplete)
            return false;
    return true;
}

static void append_head(struct output *output, bool more)
{
    GString *out = output->pending;
    if (output->style.format == OUTPUT_JSON) {
        g_string_append(out, output->tables_written ? ",\n" : "");
        json_append_string(out, output->tables_written ? output->name : "rows");
        g_string_append(out, ": [");
        return;
    }
    g_string_append(out, output->tables_written ? "\n" : "");
    if (output->style.format == OUTPUT_TEXT) {
        output->layout = text_layout_new(output->table, &output->style, more);
        text_append_head(out, output->layout, output->title);
    }
}

static void append_batch(struct output *output, bool more)
{
    bool first = !output->begun;
    if (first)
        append_head(output, more);
    output->begun = true;

    if (output->style.format == OUTPUT_JSON)
        json_append_rows(output->pending, output->table, first);
    else if (output->style.format == OUTPUT_CSV)
        csv_append_rows(output->pending, output->table, first);
    else
        text_append_rows(output->pending, output->layout);
}

static bool write_pending(struct output *output)
{
    size_t size = output->pending->len;
    bool written = fwrite(output->pending->str, 1, size, output->stream) == size;
    g_string_truncate(output->pending, 0);
    output->streamed = true;
    return written;
}

static bool drain_table(struct table *table, void *context)
{
    struct output *output = context;
    if (output->begun && output->style.format != OUTPUT_TEXT) {
        if (!output->backlog)
            output->backlog = backlog_new(
                table, output->style.format == OUTPUT_JSON ? json_append_rows : csv_append_rows,
                output->stream);
        return backlog_take(output->backlog, table);
    }
    if (output->style.format == OUTPUT_JSON && !output->streamed)
        g_string_prepend_c(output->pending, '{');
    append_batch(output, true);
    return write_pending(output);
}

static void end_table(struct output *output)
{
    const struct table *table = output->table;
    if (!table)
        return;

    g_clear_pointer(&output->backlog, backlog_finish);
    append_batch(output, false);
    if (output->style.format == OUTPUT_JSON)
        g_string_append(output->pending, table->added_count ? "\n]" : "]");
    else if (output->style.format == OUTPUT_TEXT)
        text_append_foot(output->pending, output->layout);

    for (guint i = 0; i < table->notes->len; i++)
        table_note(output->remarks, "%s", (const char *)table->notes->pdata[i]);
    output_take_warnings(output, table);
    output->tables_written++;
    drop_table(output);
}

struct table *output_table(struct output *output, const char *name, const char *title)
{
    end_table(output);
    output->table = table_new(output->style.limit);
    output->table->drain = drain_table;
    output->table->drain_context = output;
    output->name = g_strdup(name);
    output->title = g_strdup(title);
    return output->table;
}

static void enclose_json(struct output *output)
{
    const struct table *remarks = output->remarks;
    g_autoptr(GString) status = g_string_new(NULL);
    g_string_printf(status, "\"complete\": %s, \"warnings\": [",
                    output_is_complete(output) ? "true" : "false");
    for (guint i = 0; i < remarks->warnings->len; i++)
        json_append_string(g_string_append(status, i ? ", " : ""),
                           g_array_index(remarks->warnings, struct table_warning, i).text);
    g_string_append(status, "], \"notes\": [");
    for (guint i = 0; i < remarks->notes->len; i++)
        json_append_string(g_string_append(status, i ? ", " : ""), remarks->notes->pdata[i]);

    if (output->streamed) {
        g_string_append_printf(output->pending, ", %s]}\n", status->str);
    } else {
        g_string_append(g_string_prepend_c(status, '{'), "], ");
        g_string_append(g_string_prepend(output->pending, status->str), "}\n");
    }
}

void output_finish(struct output *output)
{
    end_table(output);
    if (output->style.format == OUTPUT_JSON && output->tables_written)
        enclose_json(output);
    write_pending(output);
}
