#include "analyzer/present/explorer/question.h"

struct heap_selection *question_select(const struct question *question, GError **error)
{
    const struct question_terms *terms = &question->terms;
    struct heap *heap = question->heap;
    uint32_t type = terms->route == HEAP_NONE ? terms->type : heap_route_type(heap, terms->route);
    const char *selector = type == HEAP_NONE ? terms->selector : heap->types[type].name;
    if (selector)
        return heap_select(heap, selector, error);
    FAIL(error, "give a type or an object's id");
    return NULL;
}

uint32_t question_node(const struct question *question, GError **error)
{
    g_autoptr(HeapSelection) selection = question_select(question, error);
    if (selection && selection->node == HEAP_NONE)
        FAIL(error, "that is not an object's id");
    return selection ? selection->node : HEAP_NONE;
}

void answer_add_rows(struct page *page, const struct table *rows)
{
    g_autoptr(Table) notes = table_new(TABLE_UNLIMITED);
    table_set_columns(notes, &(struct column){ .name = "text", .kind = COLUMN_PROSE }, 1);
    for (guint i = 0; i < rows->notes->len; i++)
        TABLE_ADD(notes, cell_text(rows->notes->pdata[i]));
    page_add_table(page, "rows", rows);
    page_add_table(page, "notes", notes);
}
