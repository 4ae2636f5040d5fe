#include "viewer/output/csv.h"

#include <string.h>

#include "table/format.h"
#include "viewer/output/rows.h"

/* A sign or an @ before nothing but digits, as in a V8 object's id, computes nothing. */
static bool starts_formula(const char *text)
{
    text += strspn(text, " ");
    return *text == '=' ||
           (*text && strchr("+-@", *text) && text[1 + strspn(text + 1, "0123456789.")]);
}

static void append_text(GString *out, const char *text)
{
    /* Most texts are ids and plain names. */
    size_t plain = 0;
    while (g_ascii_isalnum(text[plain]))
        plain++;
    if (plain > 0 && !text[plain]) {
        g_string_append_len(out, text, (gssize)plain);
        return;
    }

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

void csv_append_rows(GString *out, const struct table *table, bool first)
{
    bool tree = table_is_tree(table);
    for (size_t i = 0; first && i < table->column_count; i++) {
        append_text(out, table->columns[i].name);
        g_string_append(out, i + 1 < table->column_count ? "," : tree ? ",depth\n" : "\n");
    }

    g_autofree const char **before = g_new(const char *, table->column_count + 1);
    for (size_t i = 0; i <= table->column_count; i++)
        before[i] = i ? "," : "";
    rows_append(out, table,
                &(struct row_syntax){ .before = before,
                                      .after = "\n",
                                      .null = "",
                                      .id_quote = "",
                                      .append_text = append_text });
}
