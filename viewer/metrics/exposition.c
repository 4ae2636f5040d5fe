#include "viewer/metrics/exposition.h"

#include <stdbool.h>
#include <string.h>

#include "table/format.h"

struct exposition exposition_begin(void)
{
    return (struct exposition){ .open_metrics = g_string_new(NULL),
                                .prometheus = g_string_new(NULL) };
}

static const char *total_suffix(const struct exposition *out)
{
    return out->type == METRIC_COUNTER ? "_total" : "";
}

void exposition_family(struct exposition *out, const char *name, enum metric_type type,
                       const char *help)
{
    static const char *const types[] = { "counter", "gauge", "histogram" };

    out->family = name;
    out->type = type;
    g_string_append_printf(out->prometheus, "# HELP %s%s %s\n# TYPE %s%s %s\n", name,
                           total_suffix(out), help, name, total_suffix(out), types[type]);
    g_string_append_printf(out->open_metrics, "# TYPE %s %s\n# HELP %s %s\n", name, types[type],
                           name, help);
    if (g_str_has_suffix(name, "_bytes") || g_str_has_suffix(name, "_seconds"))
        g_string_append_printf(out->open_metrics, "# UNIT %s %s\n", name, strrchr(name, '_') + 1);
}

void exposition_sample(struct exposition *out, const char *suffix, const char *labels, double value)
{
    char number[G_ASCII_DTOSTR_BUF_SIZE];
    g_autofree char *line =
        g_strdup_printf("%s%s%s{%s} %s\n", out->family, suffix, total_suffix(out), labels,
                        g_ascii_formatd(number, sizeof number, "%.16g", value));
    g_string_append(out->open_metrics, line);
    g_string_append(out->prometheus, line);
}

void exposition_add_label(GString *labels, const char *name, const char *value)
{
    g_autoptr(GString) text = g_string_new(NULL);

    format_append_visible(text, value);
    g_string_replace(text, "\\", "\\\\", 0);
    g_string_replace(text, "\"", "\\\"", 0);
    g_string_append_printf(labels, "%s%s=\"%s\"", labels->len ? "," : "", name, text->str);
}

void exposition_end(struct exposition *out)
{
    g_string_append(out->open_metrics, "# EOF\n");
    g_string_append(out->prometheus, "# EOF\n");
}

void exposition_clear(struct exposition *out)
{
    g_string_free(out->open_metrics, true);
    g_string_free(out->prometheus, true);
}
