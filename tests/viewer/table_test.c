#include <setjmp.h>
#include <stdarg.h>
#include <stddef.h>
#include <stdint.h>
#include <string.h>

#include <cmocka.h>

#include "table/format.h"
#include "tests/support/unit/hostile.h"
#include "viewer/output/output.h"

static char *render(struct output_style style, void (*fill)(struct output *output))
{
    char *text;
    size_t size;
    FILE *stream = open_memstream(&text, &size);
    style.limit = style.limit ? style.limit : TABLE_UNLIMITED;
    struct output *output = output_new(stream, &style);
    fill(output);
    output_finish(output);
    output_free(output);
    fclose(stream);
    return text;
}

static void assert_renders(struct output_style style, void (*fill)(struct output *output),
                           const char *expected)
{
    g_autofree char *text = render(style, fill);
    assert_string_equal(text, expected);
}

static void fill_tree(struct output *output)
{
    static const struct column columns[] = {
        { .name = "id", .kind = COLUMN_ID },
        { .name = "retained_bytes", .kind = COLUMN_BYTES },
        { .name = "cpu_ms", .kind = COLUMN_MS },
        { .name = "pinned", .kind = COLUMN_FLAG, .data_only = true },
        { .name = "type", .kind = COLUMN_TREE },
    };
    struct table *table = output_table(output, "tree", NULL);
    table_set_columns(table, columns, G_N_ELEMENTS(columns));
    TABLE_ADD(table, cell_integer(255), cell_integer(1536), cell_null(), cell_integer(1),
              cell_text("Cache<A,\"B\">"));
    TABLE_ADD_AT_DEPTH(table, 1, cell_text("@7"), cell_null(), cell_null(), cell_integer(0),
                       cell_text("=型"));
    table_set_total(table, 2);
    table_warn(table, true, "cut short");
}

static void one_table_in_each_format(void **state G_GNUC_UNUSED)
{
    assert_renders((struct output_style){ .format = OUTPUT_TEXT }, fill_tree,
                   "  id  retained  type\n"
                   "0xff    1.5 KB  Cache<A,\"B\">\n"
                   "  @7         -    =型\n"
                   "Not recorded: cpu.\n");
    assert_renders((struct output_style){ .format = OUTPUT_CSV }, fill_tree,
                   "id,retained_bytes,cpu_ms,pinned,type,depth\n"
                   "0xff,1536,,true,\"Cache<A,\"\"B\"\">\",0\n"
                   "@7,,,false,'=型,1\n");
    assert_renders(
        (struct output_style){ .format = OUTPUT_JSON, .limit = 1 }, fill_tree,
        "{\"complete\": false, \"warnings\": [\"cut short\"], \"notes\": [], \"rows\": [\n"
        "{\"id\": \"0xff\", \"retained_bytes\": 1536, \"cpu_ms\": null, \"pinned\": true, "
        "\"type\": \"Cache<A,\\\"B\\\">\", \"depth\": 0}\n]}\n");
}

static void text_says_that_it_was_cut(void **state G_GNUC_UNUSED)
{
    g_autofree char *text = render((struct output_style){ .limit = 1 }, fill_tree);
    assert_non_null(strstr(text, "Showing the first 1 of 2 rows"));
}

static void fill_long_names(struct output *output)
{
    static const struct column columns[] = { { .name = "name", .kind = COLUMN_TEXT },
                                             { .name = "count", .kind = COLUMN_COUNT },
                                             { .name = "advice", .kind = COLUMN_PROSE } };
    g_autofree char *name = g_strnfill(65536, 'x');
    struct table *table = output_table(output, "names", "Names");
    table_set_columns(table, columns, G_N_ELEMENTS(columns));
    TABLE_ADD(table, cell_text(name), cell_integer(1234567),
              cell_text("Keep one buffer and use it again, rather than many."));
}

static void text_fits_the_terminal(void **state G_GNUC_UNUSED)
{
    assert_renders((struct output_style){ .width = 40 }, fill_long_names,
                   "Names\n"
                   "name                               count\n"
                   "xxxxxxxxxxxxxx…xxxxxxxxxxxxxx  1,234,567\n"
                   "    advice: Keep one buffer and use it\n"
                   "    again, rather than many.\n");
}

static void fill_many_rows(struct output *output)
{
    struct table *table = output_table(output, "numbers", NULL);
    table_set_columns(table, &(struct column){ .name = "n", .kind = COLUMN_NUMBER }, 1);
    for (int i = 0; i < 10000; i++)
        assert_true(TABLE_ADD(table, cell_integer(i)) && table->row_count <= 4096);
    table_warn(table, true, "late");
    output_table(output, "second", NULL);
}

static void rows_stream_and_a_late_warning_still_counts(void **state G_GNUC_UNUSED)
{
    g_autoptr(GString) expected = g_string_new("{\"rows\": [");
    for (int i = 0; i < 10000; i++)
        g_string_append_printf(expected, "%s\n{\"n\": %d}", i ? "," : "", i);
    g_string_append(expected, "\n],\n\"second\": [], \"complete\": false, "
                              "\"warnings\": [\"late\"], \"notes\": []}\n");
    assert_renders((struct output_style){ .format = OUTPUT_JSON }, fill_many_rows, expected->str);
}

static void values_read_as_people_write_them(void **state G_GNUC_UNUSED)
{
    const struct {
        enum column_kind kind;
        struct cell cell;
        const char *text;
    } cases[] = {
        { COLUMN_COUNT, cell_integer(INT64_MIN), "-9,223,372,036,854,775,808" },
        { COLUMN_COUNT_DELTA, cell_integer(1000), "+1,000" },
        { COLUMN_BYTES, cell_integer(1023), "1023 B" },
        { COLUMN_BYTES, cell_integer(1048575), "1.0 MB" },
        { COLUMN_BYTES_DELTA, cell_integer(-2048), "-2.0 KB" },
        { COLUMN_MS, cell_from_ns(310400), "310 us" },
        { COLUMN_MS, cell_from_ns(999900), "1.00 ms" },
        { COLUMN_MS, cell_integer(1200), "1.20 s" },
        { COLUMN_SHARE, cell_real(0.0001), "<0.1%" },
        { COLUMN_SHARE, cell_real(__builtin_nan("")), "-" },
    };
    for (size_t i = 0; i < G_N_ELEMENTS(cases); i++)
        assert_string_equal(format_cell(cases[i].kind, cases[i].cell).text, cases[i].text);
}

static void exact_numbers_agree_with_printf(void **state G_GNUC_UNUSED)
{
    g_autoptr(GRand) random = g_rand_new_with_seed(1);
    for (int i = 0; i < 5000; i++) {
        double value = g_rand_int_range(random, -G_MAXINT, G_MAXINT) / (i % 2 ? 1e6 : i + 1.0);
        g_autoptr(GString) text = g_string_new(NULL);
        g_autofree char *expected = g_strdup_printf("%.15g", value);
        format_append_exact(text, cell_real(value));
        assert_string_equal(text->str, expected);

        double tiny = value / g_rand_double_range(random, 1, 1e20);
        g_autofree char *rounded = g_strdup_printf("%.15g", tiny);
        format_append_exact(g_string_truncate(text, 0), cell_real(tiny));
        assert_true(g_ascii_strtod(text->str, NULL) == g_ascii_strtod(rounded, NULL));
    }
}

static void hostile_names_are_spelled_out(void **state G_GNUC_UNUSED)
{
    for (size_t i = 0; i < G_N_ELEMENTS(hostile_names); i++) {
        g_autofree char *shown = format_visible(hostile_names[i].given, SIZE_MAX);
        assert_string_equal(shown, hostile_names[i].shown);
    }
    for (size_t width = 3; width < 12; width++) {
        g_autofree char *shown = format_visible("型型型a型型型型", width);
        assert_in_range(format_width(shown), width - 2, width);
    }
}

static void long_names_lose_their_namespaces_before_their_middle(void **state G_GNUC_UNUSED)
{
    static const char *const cases[][2] = {
        { "java.util.HashMap$Node[]", "java.util.HashMap$Node[]" },
        { "Shop.Billing.Internal.Invoice.Print", "…Invoice.Print" },
        { "System.Collections.Generic.Dictionary<System.String,Shop.Order>",
          "…Dictionary<…String,…Order>" },
        { "make_a_very_long_name at table.c:12", "make_a_very_lo…e at table.c:12" },
    };
    for (size_t i = 0; i < G_N_ELEMENTS(cases); i++) {
        g_autofree char *name = format_name(cases[i][0], 30);
        assert_string_equal(name, cases[i][1]);
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(long_names_lose_their_namespaces_before_their_middle),
        cmocka_unit_test(one_table_in_each_format),
        cmocka_unit_test(text_says_that_it_was_cut),
        cmocka_unit_test(text_fits_the_terminal),
        cmocka_unit_test(rows_stream_and_a_late_warning_still_counts),
        cmocka_unit_test(values_read_as_people_write_them),
        cmocka_unit_test(exact_numbers_agree_with_printf),
        cmocka_unit_test(hostile_names_are_spelled_out),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
