#include "analyzer/present/explorer/lists.h"

#include "analyzer/base/window.h"
#include "analyzer/present/explorer/rows.h"
#include "analyzer/present/explorer/scan.h"

#define SCAN_MICROSECONDS 100000 /* at each question */
/* A snapshot's latest lists are kept within these bounds. A row takes up to 16 bytes. */
#define MOST_KEPT_LISTS 200
#define MOST_KEPT_ROWS 40000000
/* Two tabs, or two views in one, may show one list in different orders. */
#define MOST_SCANS 2
#define OWN_ORDER "position"

struct kept_list {
    char *subject;
    struct row_source source;
    GQueue scans; /* of struct list_scan, the latest first */
};

static void free_list(void *pointer)
{
    struct kept_list *list = pointer;
    g_queue_clear_full(&list->scans, (GDestroyNotify)scan_free);
    list->source.free_state(list->source.state);
    g_free(list->subject);
    g_free(list);
}

void lists_forget(GQueue *lists)
{
    g_queue_clear_full(lists, free_list);
}

static void drop_oldest(GQueue *lists)
{
    uint64_t rows = 0;
    guint kept = 0;
    for (GList *at = lists->head; at && kept < MOST_KEPT_LISTS; at = at->next, kept++) {
        const struct kept_list *list = at->data;
        rows += list->source.read_on && !list->scans.length ? 0 : list->source.count;
        if (kept > 0 && rows > MOST_KEPT_ROWS)
            break;
    }
    while (lists->length > kept)
        free_list(g_queue_pop_tail(lists));
}

static void *move_to_front(GQueue *queue, GList *link)
{
    g_queue_unlink(queue, link);
    g_queue_push_head_link(queue, link);
    return link->data;
}

static struct kept_list *find_list(struct question *question, source_maker *make, GError **error)
{
    const struct question_terms *terms = &question->terms;
    GQueue *lists = &question->snapshot->lists;
    g_autofree char *subject = g_strdup_printf(
        "%s %u %u %u %u %d%d%d %s\n%s", question->name, terms->type, terms->route, terms->since,
        terms->chain, terms->by_path, terms->wants_links, terms->is_raw,
        terms->inside ? terms->inside : "", terms->selector ? terms->selector : "");
    for (GList *at = lists->head; at; at = at->next) {
        if (g_str_equal(((struct kept_list *)at->data)->subject, subject))
            return move_to_front(lists, at);
    }

    struct kept_list list = { 0 };
    if (!make(question, &list.source, error))
        return NULL;
    list.subject = g_steal_pointer(&subject);
    g_queue_push_head(lists, g_memdup2(&list, sizeof list));
    drop_oldest(lists);
    return lists->head->data;
}

static struct list_scan *find_scan(struct kept_list *list, const char *filter, const char *sort)
{
    for (GList *at = list->scans.head; at; at = at->next) {
        const struct list_scan *scan = at->data;
        if (g_strcmp0(scan->filter, filter) == 0 && g_strcmp0(scan->sort, sort) == 0)
            return move_to_front(&list->scans, at);
    }
    if (list->scans.length == MOST_SCANS)
        scan_free(g_queue_pop_tail(&list->scans));
    g_queue_push_head(&list->scans, scan_new(&list->source, filter, sort));
    return list->scans.head->data;
}

static void add_number(struct page *page, const char *name, double number)
{
    char text[G_ASCII_DTOSTR_BUF_SIZE];
    page_add_text(page, name, g_ascii_dtostr(text, sizeof text, number));
}

/* `scan` is NULL for the list's own order. An offset past the end gives the last rows. */
static bool add_window(struct question *question, const struct row_source *source,
                       const struct list_scan *scan, GError **error)
{
    const struct question_terms *terms = &question->terms;
    uint32_t total = scan ? scan->count : source->count;
    uint32_t offset = terms->offset < total ? terms->offset : total - MIN(total, terms->limit);
    uint32_t count = MIN(terms->limit, total - offset), next = offset + count;
    g_autofree uint32_t *positions = g_new(uint32_t, count + 1);
    g_autoptr(Table) rows = NULL;

    if (!scan && source->read_on && !terms->is_descending && count > 0) {
        rows = source->read_on(source->state, offset, count, positions, error);
        next = rows && rows->row_count == count ? positions[count - 1] + 1 : total;
    } else {
        for (uint32_t i = 0; i < count; i++)
            positions[i] = terms->is_descending ? total - 1 - offset - i : offset + i;
        if (scan && scan->keys)
            window_of_sorted(scan->keys, total, terms->is_descending, offset, count, positions);
        for (uint32_t i = 0; scan && scan->positions && i < count; i++)
            positions[i] = g_array_index(scan->positions, uint32_t, positions[i]);
        rows = source->pick(source->state, positions, count, error);
    }
    if (!rows)
        return false;
    answer_add_rows(question->page, rows);
    add_number(question->page, "total", total);
    add_number(question->page, "offset", offset);
    add_number(question->page, "next", next);
    return true;
}

bool answer_list(struct question *question, source_maker *make, GError **error)
{
    int64_t deadline = question->request ? g_get_monotonic_time() + SCAN_MICROSECONDS : INT64_MAX;
    const char *filter = question->terms.filter;
    const char *sort = g_strcmp0(question->terms.sort, OWN_ORDER) ? question->terms.sort : NULL;
    struct kept_list *list = find_list(question, make, error);
    if (!list)
        return false;
    if (!filter && !sort && !list->source.has_strays)
        return add_window(question, &list->source, NULL, error);

    struct list_scan *scan = find_scan(list, filter, sort);
    if (!scan_advance(scan, &list->source, deadline, error)) {
        scan_free(g_queue_pop_head(&list->scans));
        return false;
    }
    if (scan->next == list->source.count)
        return add_window(question, &list->source, scan, error);
    add_number(question->page, "progress", (double)scan->next / list->source.count);
    return true;
}

static struct table *pick_from_table(void *state, const uint32_t *positions, size_t count,
                                     GError **error G_GNUC_UNUSED)
{
    const struct table *all = state;
    struct table *rows = rows_none(all);
    for (size_t i = 0; i < count; i++)
        table_add_row(rows, 0, table_row(all, positions[i]), all->column_count);
    return rows;
}

void source_of_table(struct row_source *source, struct table *table)
{
    *source = (struct row_source){ .count = table->row_count,
                                   .state = table,
                                   .free_state = (GDestroyNotify)table_free,
                                   .pick = pick_from_table };
}
