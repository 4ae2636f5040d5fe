#include <setjmp.h>
#include <stdarg.h>
#include <stddef.h>
#include <stdint.h>
#include <string.h>

#include <cmocka.h>

#include "tests/support/unit/hostile.h"
#include "viewer/graph/label.h"
#include "viewer/graph/render.h"

static void collect_text(GMarkupParseContext *context, const char *text, gsize length, void *found,
                         GError **error G_GNUC_UNUSED)
{
    if (g_str_equal(g_markup_parse_context_get_element(context), "text"))
        g_ptr_array_add(found, g_strndup(text, length));
}

static void collect_tooltips(GMarkupParseContext *context G_GNUC_UNUSED,
                             const char *element G_GNUC_UNUSED, const char **names,
                             const char **values, void *found, GError **error G_GNUC_UNUSED)
{
    for (; *names; names++, values++)
        if (g_str_equal(*names, "xlink:title"))
            g_ptr_array_add(found, g_strdup(*values));
}

/* Every text and tooltip of the picture, as an XML parser reads them from its SVG. */
static GPtrArray *texts_of(const struct picture *picture)
{
    static const GMarkupParser parser = { .start_element = collect_tooltips, .text = collect_text };
    GPtrArray *found = g_ptr_array_new_with_free_func(g_free);
    g_autoptr(GBytes) svg = picture_render(picture, "svg", NULL);
    assert_non_null(svg);
    g_autoptr(GMarkupParseContext) context = g_markup_parse_context_new(&parser, 0, found, NULL);
    assert_true(g_markup_parse_context_parse(context, g_bytes_get_data(svg, NULL),
                                             (gssize)g_bytes_get_size(svg), NULL));
    assert_true(g_markup_parse_context_end_parse(context, NULL));
    return found;
}

static unsigned count_of(const GPtrArray *texts, const char *wanted)
{
    unsigned count = 0;
    for (guint i = 0; i < texts->len; i++)
        count += g_str_equal(texts->pdata[i], wanted);
    return count;
}

static void names_read_as_they_are_in_every_place(void **state G_GNUC_UNUSED)
{
    for (size_t i = 0; i < G_N_ELEMENTS(hostile_names); i++) {
        const char *name = hostile_names[i].given;
        g_autoptr(Picture) picture = picture_new();
        picture->title = g_strdup(name);
        picture_note(picture, "%s", name);
        picture_add_box(picture, (struct box){ .name = name, .figure = name, .remark = name });
        picture_add_box(picture, (struct box){ .name = "" });
        picture_add_arrow(picture, (struct arrow){ .to = 1, .label = name });

        g_autoptr(GPtrArray) texts = texts_of(picture);
        bool fits_arrow = g_utf8_strlen(hostile_names[i].shown, -1) <= 28;
        assert_int_equal(count_of(texts, hostile_names[i].shown), 8 + fits_arrow);
    }
}

static void long_names_lose_their_namespaces_first(void **state G_GNUC_UNUSED)
{
    static const char *const cases[][2] = {
        { "java.lang.Object[]", "java.lang.Object[]" },
        { "static com.example.shop.Orders.pending", "static Orders.pending" },
        { "System.Collections.Generic.Dictionary<System.String,Shop.Order>",
          "Dictionary<String,Order>" },
        { "a_very_long_name_that_has_no_namespace", "a_very_long_na…as_no_namespace" },
    };
    for (size_t i = 0; i < G_N_ELEMENTS(cases); i++) {
        g_autofree char *name = label_shorten(cases[i][0], 30);
        assert_string_equal(name, cases[i][1]);
    }
}

static void a_huge_name_leaves_the_picture_small(void **state G_GNUC_UNUSED)
{
    g_autofree char *name = g_strnfill(65536, '<');
    g_autoptr(Picture) picture = picture_new();
    picture_add_box(picture, (struct box){ .name = name, .count = 2000 });
    g_autoptr(GBytes) svg = picture_render(picture, "svg", NULL);
    assert_in_range(g_bytes_get_size(svg), 500, 8000);
}

static void marks_without_width_stay_within_what_graphviz_reads(void **state G_GNUC_UNUSED)
{
    g_autoptr(GString) name = g_string_new("e");
    while (name->len < 65536)
        g_string_append(name, "\u0301");
    g_autoptr(Picture) picture = picture_new();
    picture_add_box(picture, (struct box){ .name = name->str });
    g_autoptr(GBytes) dot = picture_render(picture, "dot", NULL);
    assert_in_range(g_bytes_get_size(dot), 500, 16000);
}

static void the_legend_has_only_what_is_drawn(void **state G_GNUC_UNUSED)
{
    g_autoptr(Picture) picture = picture_new();
    picture_add_box(picture, (struct box){ .name = "Cache", .shade = SHADE_OLD, .space = "grove" });
    picture_add_box(picture, (struct box){ .name = "Widget", .count = 2000 });
    picture_add_arrow(picture, (struct arrow){ .to = 1, .style = ARROW_PINNED });
    g_autoptr(GPtrArray) texts = texts_of(picture);
    assert_int_equal(count_of(texts, "Widget ×2,000"), 1);
    assert_int_equal(count_of(texts, "grove\u2003\u2003"), 1);
    assert_int_equal(count_of(texts, "pins\u2003\u2003thickness: retained size"), 1);
    assert_int_equal(count_of(texts, "██\u00a0") + count_of(texts, "██ "), 1);
}

static void the_legend_names_each_space_once(void **state G_GNUC_UNUSED)
{
    g_autoptr(Picture) picture = picture_new();
    static const char *const young[] = { "eden", "<b>&", "eden" };
    for (size_t i = 0; i < G_N_ELEMENTS(young); i++)
        picture_add_box(picture,
                        (struct box){ .name = "A", .shade = SHADE_YOUNG, .space = young[i] });
    picture_add_box(picture, (struct box){ .name = "B", .shade = SHADE_LARGE, .space = "loh" });
    g_autoptr(GPtrArray) texts = texts_of(picture);
    assert_int_equal(count_of(texts, "eden, <b>&\u2003\u2003"), 1);
    assert_int_equal(count_of(texts, "loh (large objects)\u2003\u2003thickness: retained size"), 1);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(names_read_as_they_are_in_every_place),
        cmocka_unit_test(long_names_lose_their_namespaces_first),
        cmocka_unit_test(a_huge_name_leaves_the_picture_small),
        cmocka_unit_test(marks_without_width_stay_within_what_graphviz_reads),
        cmocka_unit_test(the_legend_has_only_what_is_drawn),
        cmocka_unit_test(the_legend_names_each_space_once),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
