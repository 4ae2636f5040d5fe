#include "analyzer/cli/report_html.h"

#include "analyzer/present/report_page.h"

GBytes *cli_report_html(struct invocation *call, const struct scope *scope,
                        const struct scope *baseline, bool served, GError **error)
{
    g_autoptr(Table) remarks = table_new(0);
    g_autoptr(Heap) heap = NULL;
    if (!report_open_heap(scope, remarks, &heap, error))
        return NULL;
    g_autoptr(Page) page = report_page(scope, baseline, heap, served, error);
    if (!page)
        return NULL;

    /* The terminal and the page both get every warning. */
    output_take_warnings(call->output, remarks);
    output_take_warnings(call->output, page_remarks(page));
    table_take_warnings(page_remarks(page), output_warnings(call->output));
    return page_html(page, served);
}
