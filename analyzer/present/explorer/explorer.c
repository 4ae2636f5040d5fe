#include "analyzer/present/explorer/explorer.h"

#include "analyzer/analysis/heap/loaders.h"
#include "analyzer/analysis/heap/thread_memory.h"
#include "analyzer/analysis/heap/types.h"
#include "analyzer/analysis/heap/waste.h"
#include "analyzer/base/progress.h"
#include "analyzer/present/explorer/lists.h"

#define USUAL_SORT "retained_bytes"
#define USUAL_ROWS 50
#define MOST_ROWS 2000      /* in one answer */
#define MANY_OBJECTS 500000 /* a type with more is ranked before the first click */

struct explorer {
    GPtrArray *snapshots; /* of struct explored * */
    unsigned first_shown;
};

static bool answer_status(struct question *question G_GNUC_UNUSED, GError **error G_GNUC_UNUSED)
{
    return true;
}

static const struct {
    const char *name;
    answerer *answer;
    source_maker *list;
} kinds[] = {
    { "status", .answer = answer_status },   { "findings", .answer = answer_findings },
    { "subject", .answer = answer_subject }, { "why", .answer = answer_why },
    { "picture", .answer = answer_picture }, { "sql", .answer = answer_sql },
    { "types", .list = list_types },         { "objects", .list = list_objects },
    { "members", .list = list_members },     { "incoming", .list = list_incoming },
    { "outgoing", .list = list_outgoing },   { "dominated", .list = list_dominated },
    { "threads", .list = list_threads },     { "pending", .list = list_pending },
    { "loaders", .list = list_loaders },     { "duplicates", .list = list_duplicates },
    { "waste", .list = list_waste },         { "growth", .list = list_growth },
};

static bool answer(struct question *question, GError **error)
{
    for (size_t i = 0; i < G_N_ELEMENTS(kinds); i++) {
        if (g_str_equal(kinds[i].name, question->name))
            return (kinds[i].list ? answer_list(question, kinds[i].list, error)
                                  : kinds[i].answer(question, error)) &&
                   heap_check(question->heap, error);
    }
    return FAIL(error, "there is no such page");
}

static struct question new_question(const struct explorer *explorer, const char *name,
                                    unsigned snapshot, struct page *page)
{
    struct explored *shown = explorer->snapshots->pdata[snapshot];
    return (struct question){
        .name = name,
        .terms = { .type = HEAP_NONE,
                   .route = HEAP_NONE,
                   .since = HEAP_NONE,
                   .chain = HEAP_NONE,
                   .limit = USUAL_ROWS },
        .snapshots = explorer->snapshots,
        .snapshot = shown,
        .heap = shown->heap,
        .page = page,
    };
}

static const char *read_text(const struct http_request *request, const char *name)
{
    const char *text = http_parameter(request, name);
    return text && *text ? text : NULL;
}

/* Leaves the number as it is if the request has none. */
static bool read_number(const struct http_request *request, const char *name, uint64_t end,
                        uint32_t *number, GError **error)
{
    const char *text = read_text(request, name);
    guint64 value;
    if (!text)
        return true;
    if (!g_ascii_string_to_unsigned(text, 10, 0, UINT32_MAX, &value, NULL) || value >= end)
        return FAIL(error, "%s has to be a number below %" G_GUINT64_FORMAT, name, end);
    *number = value;
    return true;
}

static bool read_terms(const struct http_request *request, struct question *question,
                       GError **error)
{
    struct question_terms *terms = &question->terms;
    const struct heap *heap = question->heap;
    question->request = request;
    terms->selector = read_text(request, "select");
    terms->inside = read_text(request, "inside");
    terms->by_path = g_strcmp0(read_text(request, "by"), "path") == 0;
    terms->wants_links = read_text(request, "links");
    terms->is_raw = read_text(request, "raw");
    terms->filter = read_text(request, "filter");
    terms->sort = read_text(request, "sort");
    terms->is_descending = terms->sort && *terms->sort == '-';
    if (terms->is_descending)
        terms->sort++;
    if (!read_number(request, "type", heap->type_count, &terms->type, error) ||
        !read_number(request, "route", heap->route_count, &terms->route, error) ||
        !read_number(request, "chain", heap->route_count, &terms->chain, error) ||
        !read_number(request, "since", question->snapshots->len, &terms->since, error) ||
        !read_number(request, "offset", UINT32_MAX + UINT64_C(1), &terms->offset, error) ||
        !read_number(request, "limit", MOST_ROWS + 1, &terms->limit, error))
        return false;
    terms->limit = MAX(terms->limit, 1);
    if (terms->since == HEAP_NONE)
        return true;
    question->earlier = question->snapshots->pdata[terms->since];
    return explored_check(question->earlier, error);
}

/* Every answer names its snapshots, and says what is wrong with their files. */
static void add_context(struct page *page, const struct explored *snapshot, const char *name,
                        const char *alerts_name)
{
    g_autofree char *description = explored_describe(snapshot);
    g_autoptr(Table) alerts = explored_alerts(snapshot);
    page_add_text(page, name, description);
    page_add_table(page, alerts_name, alerts);
}

GBytes *explorer_answer(const char *name, const struct http_request *request, void *context,
                        GError **error)
{
    const struct explorer *explorer = context;
    if (!explorer) {
        FAIL(error, "this file has no heap snapshot");
        return NULL;
    }
    uint32_t shown = explorer->first_shown;
    if (!read_number(request, "snapshot", explorer->snapshots->len, &shown, error))
        return NULL;

    g_autoptr(Page) page = page_new();
    struct question question = new_question(explorer, name, shown, page);
    bool ok = explored_check(question.snapshot, error) && read_terms(request, &question, error) &&
              answer(&question, error);
    explored_forget_failure(question.snapshot);
    /* A file that changed meanwhile explains a failure, and spoils a success. */
    if (!explored_check(question.snapshot, error) || !ok)
        return NULL;
    add_context(page, question.snapshot, "snapshot", "alerts");
    if (question.earlier)
        add_context(page, question.earlier, "earlier", "earlier_alerts");
    return page_json(page);
}

/* Asks a question only so that its answer is kept. A failure shows when the user asks the same. */
static void prepare(const struct explorer *explorer, const char *name, uint32_t type,
                    const char *sort)
{
    g_autoptr(Page) page = page_new();
    struct question question = new_question(explorer, name, explorer->first_shown, page);
    question.terms.type = type;
    question.terms.sort = sort;
    question.terms.is_descending = true;
    answer(&question, NULL);
}

struct explorer *explorer_new(const GPtrArray *scopes, const char *dump_path, struct table *remarks,
                              GError **error)
{
    struct explorer explorer = { 0 };
    explorer.snapshots =
        explored_open_all(scopes, dump_path, &explorer.first_shown, remarks, error);
    if (!explorer.snapshots)
        return NULL;

    progress_begin("Preparing the explorer", 0);
    struct explored *shown = explorer.snapshots->pdata[explorer.first_shown];
    explored_values(shown);
    prepare(&explorer, "findings", HEAP_NONE, NULL);
    prepare(&explorer, "dominated", HEAP_NONE, USUAL_SORT);
    g_autoptr(GArray) sums = heap_type_sums(shown->heap, NULL, TYPES_BY_COUNT);
    for (guint i = 0; i < sums->len; i++) {
        const struct heap_type_sum *sum = &g_array_index(sums, struct heap_type_sum, i);
        uint32_t type = shown->heap->families[sum->type];
        if (sum->count < MANY_OBJECTS)
            break;
        /* These two orders are not kept, but the columns that they unpack stay in memory. */
        if (i == 0) {
            prepare(&explorer, "objects", type, "id");
            prepare(&explorer, "objects", type, "references_in");
        }
        prepare(&explorer, "objects", type, USUAL_SORT);
    }
    explored_forget_failure(shown);
    progress_end();
    return g_memdup2(&explorer, sizeof explorer);
}

void explorer_free(struct explorer *explorer)
{
    g_ptr_array_unref(explorer->snapshots);
    g_free(explorer);
}

static bool has_threads(struct heap *heap)
{
    g_autoptr(GArray) groups = heap_thread_groups(heap, NULL);
    return groups->len > 0;
}

/* The names of the views that no snapshot has anything for, with spaces between. */
static char *empty_views(const GPtrArray *snapshots)
{
    bool threads = false, loaders = false, waste = false;
    for (guint i = 0; i < snapshots->len; i++) {
        struct heap *heap = ((struct explored *)snapshots->pdata[i])->heap;
        threads = threads || has_threads(heap);
        loaders = loaders || heap_check_has_loaders(heap, NULL);
        waste = waste || heap_can_tell_waste(heap);
    }
    return g_strconcat(snapshots->len > 1 ? "" : "growth ", threads ? "" : "threads ",
                       loaders ? "" : "loaders ", waste ? "" : "waste ", NULL);
}

GBytes *explorer_html(const struct explorer *explorer)
{
    static const struct column columns[] = {
        { .name = "name", .kind = COLUMN_TEXT },
        { .name = "description", .kind = COLUMN_PROSE },
        { .name = "is_first_shown", .kind = COLUMN_FLAG },
        { .name = "keeps_ids", .kind = COLUMN_FLAG },
        { .name = "sql_id", .kind = COLUMN_NUMBER },
    };
    g_autoptr(Table) table = table_new(TABLE_UNLIMITED);
    table_set_columns(table, columns, G_N_ELEMENTS(columns));
    for (guint i = 0; i < explorer->snapshots->len; i++) {
        const struct explored *snapshot = explorer->snapshots->pdata[i];
        g_autofree char *name = explored_name(snapshot);
        g_autofree char *description = explored_describe(snapshot);
        TABLE_ADD(
            table, cell_text(name), cell_text(description),
            cell_integer(i == explorer->first_shown), cell_integer(explored_keeps_ids(snapshot)),
            explored_is_alone_in_file(snapshot) ? cell_null() : cell_integer(snapshot->heap->id));
    }
    g_autoptr(Page) page = page_new();
    g_autofree char *empty = empty_views(explorer->snapshots);
    page_add_text(page, "empty_views", empty);
    page_add_table(page, "snapshots", table);
    return page_explorer_html(page);
}
