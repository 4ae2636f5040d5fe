/* The layout of a path under its row. */
#include <setjmp.h>
#include <stdarg.h>
#include <stddef.h>
#include <stdint.h>

#include <cmocka.h>

#include "viewer/output/steps.h"

static void assert_layout(size_t width, const char *expected)
{
    static const struct column columns[] = {
        { .name = "held", .kind = COLUMN_STEPS, .heading = "Held by" },
        { .name = "weight", .kind = COLUMN_STEPS, .heading = "Weight in" },
    };
    g_autoptr(Table) table = table_new(1);
    g_autoptr(GString) text = g_string_new(NULL);
    table_set_columns(table, columns, G_N_ELEMENTS(columns));
    TABLE_ADD(table, cell_text("static timers\tList\t\n[]\tTimer\t"),
              cell_text("callback\tFunction\tserver/routes/orders.js:12:5"));
    steps_append(text, table, 0, 2, width);
    assert_string_equal(text->str, expected);
}

static void the_paths_of_a_row_line_up(void **state G_GNUC_UNUSED)
{
    assert_layout(0, "  Held by    static timers  List\n"
                     "             []             Timer\n"
                     "  Weight in  callback       Function  server/routes/orders.js:12:5\n");
}

static void a_place_that_does_not_fit_goes_under_its_step(void **state G_GNUC_UNUSED)
{
    assert_layout(50, "  Held by    static timers  List\n"
                      "             []             Timer\n"
                      "  Weight in  callback       Function\n"
                      "               at server/routes/orders.js:12:5\n");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(the_paths_of_a_row_line_up),
        cmocka_unit_test(a_place_that_does_not_fit_goes_under_its_step),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
