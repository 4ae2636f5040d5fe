#include "viewer/output/json.h"

#include "table/format.h"
#include "viewer/output/rows.h"

/* Not json-c, which passes on C1 controls and bytes that are not UTF-8. The latter are spelled as
 * in text output, so that different names stay different. */
void json_append_string(GString *out, const char *text)
{
    g_string_append_c(out, '"');
    for (;;) {
        const char *start = text;
        while (*text >= ' ' && *text <= '~' && *text != '"' && *text != '\\')
            text++;
        g_string_append_len(out, start, text - start);
        if (!*text)
            break;

        gunichar c = g_utf8_get_char_validated(text, -1);
        if (!g_unichar_validate(c)) {
            g_string_append_printf(out, "\\\\x%02x", (unsigned char)*text++);
            continue;
        }
        if (c == '"' || c == '\\')
            g_string_append_c(out, '\\');
        if (format_is_control(c))
            g_string_append_printf(out, "\\u%04x", c);
        else
            g_string_append_unichar(out, c);
        text = g_utf8_next_char(text);
    }
    g_string_append_c(out, '"');
}

void json_append_cell(GString *out, enum column_kind kind, struct cell cell)
{
    if (cell.kind == CELL_NULL)
        g_string_append(out, "null");
    else if (cell.kind == CELL_TEXT)
        json_append_string(out, cell.text);
    else if (kind == COLUMN_ID)
        json_append_string(out, format_cell(kind, cell).text);
    else if (kind == COLUMN_FLAG)
        g_string_append(out, cell_number(cell) != 0 ? "true" : "false");
    else
        format_append_exact(out, cell);
}

void json_append_rows(GString *out, const struct table *table, bool first)
{
    g_autoptr(GPtrArray) keys = g_ptr_array_new_with_free_func(g_free);
    for (size_t i = 0; i < table->column_count; i++) {
        GString *key = g_string_new(i ? ", " : ",\n{");
        json_append_string(key, table->columns[i].name);
        g_ptr_array_add(keys, g_string_free(g_string_append(key, ": "), false));
    }
    g_ptr_array_add(keys, g_strdup(", \"depth\": "));

    size_t start = out->len;
    rows_append(out, table,
                &(struct row_syntax){ .before = (const char *const *)keys->pdata,
                                      .after = "}",
                                      .null = "null",
                                      .id_quote = "\"",
                                      .append_text = json_append_string });
    if (first && out->len > start)
        g_string_erase(out, (gssize)start, 1); /* the comma */
}
