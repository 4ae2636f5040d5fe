#include "viewer/web/page.h"

#include <string.h>

#include "table/format.h"
#include "viewer/graph/render.h"
#include "viewer/output/json.h"

/* With the callers' bounds on rows, these bound the size of a page. */
#define WIDEST_NAME 300
#define WIDEST_PROSE 2000

/* Declares a string that holds a file which build.mk has put together. */
#define EMBED(name, file)                                              \
    __asm__(".pushsection .rodata\n" #name ": .incbin \"" BUNDLES file \
            "\"\n.byte 0\n.popsection");                               \
    extern const char(name)[] __attribute__((visibility("hidden")))

EMBED(report_style, "report.css");
EMBED(report_script, "report.js");
EMBED(explorer_style, "explorer.css");
EMBED(explorer_script, "explorer.js");

struct page {
    GString *texts, *tables, *pictures, *pages; /* the members of four JSON objects */
    struct table *remarks;
};

struct page *page_new(void)
{
    struct page *page = g_new(struct page, 1);
    *page = (struct page){ g_string_new(NULL), g_string_new(NULL), g_string_new(NULL),
                           g_string_new(NULL), table_new(0) };
    return page;
}

void page_free(struct page *page)
{
    if (!page)
        return;
    g_string_free(page->texts, true);
    g_string_free(page->tables, true);
    g_string_free(page->pictures, true);
    g_string_free(page->pages, true);
    table_free(page->remarks);
    g_free(page);
}

struct table *page_remarks(struct page *page)
{
    return page->remarks;
}

static GString *begin_member(GString *members, const char *name)
{
    json_append_string(g_string_append(members, members->len ? ",\n" : ""), name);
    return g_string_append_c(members, ':');
}

static GString *begin_element(GString *out, size_t position)
{
    return position ? g_string_append_c(out, ',') : out;
}

static void append_text(GString *out, const char *text, size_t width)
{
    g_autofree char *visible = format_visible(text, width);
    json_append_string(out, visible);
}

void page_add_text(struct page *page, const char *name, const char *text)
{
    append_text(begin_member(page->texts, name), text, WIDEST_PROSE);
}

static void append_columns(GString *out, const struct table *table)
{
    static const char *const kinds[] = {
        [COLUMN_TEXT] = "text",   [COLUMN_TREE] = "text",         [COLUMN_PROSE] = "prose",
        [COLUMN_ID] = "id",       [COLUMN_NUMBER] = "number",     [COLUMN_COUNT] = "count",
        [COLUMN_BYTES] = "bytes", [COLUMN_COUNT_DELTA] = "count", [COLUMN_BYTES_DELTA] = "bytes",
        [COLUMN_MS] = "ms",       [COLUMN_TIME_MS] = "time",      [COLUMN_SHARE] = "share",
        [COLUMN_FLAG] = "flag",   [COLUMN_STEPS] = "steps",
    };
    for (size_t i = 0; i < table->column_count; i++) {
        const struct column *column = &table->columns[i];
        g_autofree char *heading = format_heading(column);
        json_append_string(g_string_append(begin_element(out, i), "{\"name\":"), column->name);
        json_append_string(g_string_append(out, ",\"heading\":"), heading);
        g_string_append_printf(out, ",\"kind\":\"%s\",\"hidden\":%s}", kinds[column->kind],
                               column->data_only ? "true" : "false");
    }
}

/* As an array of lines, each an array of its parts. */
static void append_steps(GString *out, const char *text)
{
    g_auto(GStrv) lines = g_strsplit(text, "\n", -1);
    g_string_append_c(out, '[');
    for (size_t line = 0; lines[line]; line++) {
        g_auto(GStrv) parts = g_strsplit(lines[line], "\t", -1);
        g_string_append_c(begin_element(out, line), '[');
        for (size_t part = 0; parts[part]; part++)
            append_text(begin_element(out, part), parts[part], WIDEST_NAME);
        g_string_append_c(out, ']');
    }
    g_string_append_c(out, ']');
}

static void append_row(GString *out, const struct table *table, size_t row)
{
    g_string_append_c(out, '[');
    for (size_t i = 0; i < table->column_count; i++) {
        struct cell cell = table_row(table, row)[i];
        enum column_kind kind = table->columns[i].kind;
        if (cell.kind == CELL_TEXT && kind == COLUMN_STEPS)
            append_steps(begin_element(out, i), cell.text);
        else if (cell.kind == CELL_TEXT)
            append_text(begin_element(out, i), cell.text,
                        kind == COLUMN_PROSE ? WIDEST_PROSE : WIDEST_NAME);
        else
            json_append_cell(begin_element(out, i), kind, cell);
    }
    g_string_append_c(out, ']');
}

void page_add_table(struct page *page, const char *name, const struct table *table)
{
    table_take_warnings(page->remarks, table->warnings);
    if (table->row_count == 0)
        return;

    GString *out = begin_member(page->tables, name);
    append_columns(g_string_append(out, "{\"columns\":["), table);
    g_string_append(out, "],\"cells\":[");
    for (size_t row = 0; row < table->row_count; row++)
        append_row(begin_element(out, row), table, row);
    g_string_append(out, "],\"notes\":[");
    for (guint i = 0; i < table->notes->len; i++)
        append_text(begin_element(out, i), table->notes->pdata[i], WIDEST_PROSE);
    g_string_append_printf(out, "],\"cut\":%s,\"total\":%" G_GUINT64_FORMAT "}",
                           table->cut ? "true" : "false", table->total_count);
}

bool page_add_picture(struct page *page, const char *name, const struct picture *picture,
                      GError **error)
{
    g_autoptr(GBytes) svg = picture_render(picture, "svg", error);
    if (!svg)
        return false;
    g_autofree char *text = g_strndup(g_bytes_get_data(svg, NULL), g_bytes_get_size(svg));
    const char *element = strstr(text, "<svg");
    json_append_string(begin_member(page->pictures, name), element ? element : "");
    return true;
}

static void append_members(GString *members, const GString *more)
{
    g_string_append(g_string_append(members, members->len && more->len ? ",\n" : ""), more->str);
}

void page_add_all(struct page *page, const struct page *part)
{
    append_members(page->texts, part->texts);
    append_members(page->tables, part->tables);
    append_members(page->pictures, part->pictures);
    append_members(page->pages, part->pages);
    table_take_warnings(page->remarks, part->remarks->warnings);
}

static GString *data_of(const struct page *page)
{
    const GArray *warnings = page->remarks->warnings;
    GString *out = g_string_new("{\"warnings\":[");
    for (guint i = 0; i < warnings->len; i++)
        append_text(begin_element(out, i), g_array_index(warnings, struct table_warning, i).text,
                    WIDEST_PROSE);
    g_string_append_printf(
        out, "],\"texts\":{%s},\"tables\":{%s},\"pictures\":{%s},\"pages\":{%s}}", page->texts->str,
        page->tables->str, page->pictures->str, page->pages->str);
    return out;
}

void page_add_page(struct page *page, const char *name, const struct page *inner)
{
    g_autoptr(GString) data = data_of(inner);
    g_string_append(begin_member(page->pages, name), data->str);
    table_take_warnings(page->remarks, inner->remarks->warnings);
}

GBytes *page_json(const struct page *page)
{
    return g_string_free_to_bytes(data_of(page));
}

static char *digest_of(const char *text)
{
    g_autoptr(GChecksum) sum = g_checksum_new(G_CHECKSUM_SHA256);
    guint8 digest[32];
    gsize size = sizeof digest;
    g_checksum_update(sum, (const guchar *)text, -1);
    g_checksum_get_digest(sum, digest, &size);
    return g_base64_encode(digest, size);
}

static GBytes *document(const struct page *page, const char *style, const char *script, bool served)
{
    /* Without a "<", no name can end the element that holds the data. */
    g_autoptr(GString) data = data_of(page);
    g_auto(GStrv) pieces = g_strsplit(data->str, "<", -1);
    g_autofree char *inert = g_strjoinv("\\u003c", pieces);
    g_autofree char *style_digest = digest_of(style), *script_digest = digest_of(script);

    char *html = g_strdup_printf(
        "<!DOCTYPE html>\n<html lang=\"en\"%s><head><meta charset=\"utf-8\">\n"
        "<meta http-equiv=\"Content-Security-Policy\" content=\"default-src 'none'; img-src data:;"
        " base-uri 'none'; form-action 'none'; style-src 'sha256-%s'; script-src 'sha256-%s'%s\">\n"
        "<meta name=\"viewport\" content=\"width=device-width, initial-scale=1\">\n"
        "<link rel=\"icon\" href=\"data:,\"><title>gcscope</title>\n<style>%s</style></head>\n"
        "<body><noscript>This page is drawn by the script inside it.</noscript>\n"
        "<script type=\"application/json\" id=\"data\">%s</script>\n"
        "<script>%s</script></body></html>\n",
        served ? " data-served" : "", style_digest, script_digest,
        served ? "; connect-src 'self'" : "", style, inert, script);
    return g_bytes_new_take(html, strlen(html));
}

GBytes *page_html(const struct page *page, bool served)
{
    return document(page, report_style, report_script, served);
}

GBytes *page_explorer_html(const struct page *page)
{
    return document(page, explorer_style, explorer_script, true);
}
