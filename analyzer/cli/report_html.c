#include "analyzer/cli/report_html.h"

#include "analyzer/present/report_page.h"

GBytes *cli_report_html(struct invocation *call, const char *baseline, bool served,
                        struct heap **heap, GError **error)
{
    const struct scope *scope = cli_open(call, call->arguments[call->argument_count - 1], error);
    g_autoptr(Table) remarks = table_new(0);
    if (!scope || !report_open_heap(scope, remarks, heap, error))
        return NULL;
    const struct scope *earlier = baseline ? cli_open(call, baseline, error) : NULL;
    if (baseline && !earlier)
        return NULL;
    g_autoptr(Page) page = report_page(scope, earlier, *heap, served, error);
    if (!page)
        return NULL;

    /* The terminal and the page both get every warning. */
    output_take_warnings(call->output, remarks);
    output_take_warnings(call->output, page_remarks(page));
    table_take_warnings(page_remarks(page), output_warnings(call->output));
    return page_html(page, served);
}
