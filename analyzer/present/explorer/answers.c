/* The answers that are no lists: the findings, what a selector picks, its paths, and a query. */
#include "analyzer/analysis/heap/inspect.h"
#include "analyzer/analysis/heap/objects.h"
#include "analyzer/analysis/heap/path_words.h"
#include "analyzer/analysis/heap/why.h"
#include "analyzer/analysis/sql.h"
#include "analyzer/present/explorer/question.h"
#include "analyzer/present/explorer/rows.h"
#include "analyzer/present/pictures.h"
#include "analyzer/rules/doctor.h"
#include "analyzer/store/heap/raw_paths.h"
#include "analyzer/store/shared.h"
#include "analyzer/values/classes.h"
#include "table/format.h"

#define CHARACTERS_OF_SUBJECT 1900

struct finding_links {
    const struct diagnosis *diagnosis;
    struct heap *heap;
};

/* The objects of a finding are those on the route of its example. */
static void link_finding(void *context, const struct table *from, size_t row, struct cell *cells)
{
    const struct finding_links *links = context;
    const GArray *findings = links->diagnosis->findings;
    for (guint i = 0; i < findings->len; i++) {
        const struct finding *finding = &g_array_index(findings, struct finding, i);
        uint64_t id;
        if (!g_str_equal(finding->rule->id, table_get(from, row, "rule").text) ||
            !finding->holding || !finding->holding->example ||
            !heap_parse_id(finding->holding->example, &id))
            continue;
        uint32_t node = heap_find_id(links->heap, id);
        if (node >= links->heap->reachable_end)
            continue;
        cells[from->column_count] = cell_text(finding->holding->example);
        cells[from->column_count + 1] = cell_integer(heap_route_of(links->heap, node));
    }
}

/* As `gcscope doctor` with the files up to this snapshot's. Within one recording, the doctor finds
 * the earlier snapshots by itself. */
static struct table *make_findings(const struct question *question, GError **error)
{
    static const struct column links[] = {
        { .name = "example_id", .kind = COLUMN_ID, .data_only = true },
        { .name = "route", .kind = COLUMN_NUMBER, .data_only = true },
    };
    g_autoptr(GPtrArray) earlier = g_ptr_array_new();
    for (guint i = 0; question->snapshots->pdata[i] != question->snapshot; i++) {
        struct explored *other = question->snapshots->pdata[i];
        if (other->scope.store != question->snapshot->scope.store)
            g_ptr_array_add(earlier, &other->scope);
    }
    g_ptr_array_add(earlier, NULL);

    g_autoptr(Table) table = table_new(TABLE_UNLIMITED);
    g_autoptr(Diagnosis) diagnosis = diagnosis_make(
        &question->snapshot->scope,
        earlier->len > 1 ? (const struct scope *const *)earlier->pdata : NULL, table, error);
    if (!diagnosis)
        return NULL;
    diagnosis_table(diagnosis, DIAGNOSIS_TO_READ, table);
    diagnosis_note_rest(diagnosis, table);
    return rows_amended(table, links, G_N_ELEMENTS(links), link_finding,
                        &(struct finding_links){ diagnosis, question->heap });
}

bool answer_findings(struct question *question, GError **error)
{
    struct explored *snapshot = question->snapshot;
    if (!snapshot->findings && !(snapshot->findings = make_findings(question, error)))
        return false;
    answer_add_rows(question->page, snapshot->findings);
    return true;
}

static void add_type_number(struct question *question, uint32_t type)
{
    g_autofree char *number = g_strdup_printf("%u", question->heap->families[type]);
    page_add_text(question->page, "type", number);
}

static bool describe_object(struct question *question, uint32_t node, GError **error)
{
    struct heap *heap = question->heap;
    struct values *values = explored_values(question->snapshot);
    struct value_style style = { .text_limit = CHARACTERS_OF_SUBJECT, .for_people = true };
    g_autoptr(GString) buffer = g_string_new(NULL);
    struct cell value = value_cell(values, value_of_node(values, node), &style, buffer);
    if (value.kind == CELL_INTEGER || value.kind == CELL_REAL) {
        format_append_exact(g_string_truncate(buffer, 0), value);
        value = cell_text(buffer->str);
    }
    /* An object whose value cannot be read still has its size and its references. */
    if (value.kind == CELL_TEXT && values_check(values, NULL))
        page_add_text(question->page, "value", value.text);
    page_add_text(question->page, "kind", "object");
    page_add_text(question->page, "name", heap_title(heap, node));
    page_add_text(question->page, "id", heap_id_text(heap, node).text);
    add_type_number(question, heap_type_of(heap, node));

    g_autoptr(Table) facts = table_new(1);
    bool ok = heap_nodes_table(heap, &node, 1, NULL, facts, error);
    answer_add_rows(question->page, facts);
    return ok;
}

static bool describe_route(struct question *question)
{
    static const struct column column = COLUMN_HELD_BY_STEPS;
    struct heap *heap = question->heap;
    struct heap_route route = heap_route(heap, question->terms.route);
    g_autoptr(HeapPath) path = heap_path_of_route(heap, question->terms.route);
    g_autofree char *steps = heap_held_by_lines(heap, path);
    g_autofree char *facts = g_strdup_printf(
        "%s on this path, taking %s and retaining %s",
        format_counted((int64_t)heap_weighted_count(heap, route.type, route.amount.count), "object")
            .text,
        format_bytes((int64_t)route.amount.bytes).text,
        format_bytes((int64_t)route.retained_bytes).text);
    g_autoptr(Table) table = table_new(1);
    table_set_columns(table, &column, 1);
    TABLE_ADD(table, cell_text(steps));
    answer_add_rows(question->page, table);
    page_add_text(question->page, "kind", "path");
    page_add_text(question->page, "name", heap->types[route.type].name);
    page_add_text(question->page, "facts", facts);
    add_type_number(question, route.type);
    return true;
}

static bool describe_types(struct question *question, const struct heap_selection *selection)
{
    const struct heap *heap = question->heap;
    uint32_t family = HEAP_NONE;
    uint64_t retained_bytes = 0;
    bool is_one = true;
    for (uint32_t type = 0; type < heap->type_count; type++) {
        if (!selection->has_type[type])
            continue;
        is_one &= family == HEAP_NONE || family == heap->families[type];
        family = heap->families[type];
        retained_bytes += heap->totals[type].retained_bytes;
    }
    /* Objects of different types may retain each other, so their sizes cannot be added up. */
    g_autofree char *facts = g_strdup_printf(
        "%s alive, taking %s%s%s", format_count((int64_t)selection->live.count).text,
        format_bytes((int64_t)selection->live.bytes).text, is_one ? " and retaining " : "",
        is_one ? format_bytes((int64_t)retained_bytes).text : "");
    page_add_text(question->page, "kind", is_one ? "type" : "types");
    page_add_text(question->page, "name",
                  is_one ? heap->types[family].name : question->terms.selector);
    page_add_text(question->page, "facts", facts);
    return true;
}

/* Where a class is no object, no selection finds it, but `inspect` shows its static variables. */
static bool describe_class(struct question *question)
{
    const char *selector = question->terms.selector;
    if (!selector || !g_str_has_prefix(selector, CLASS_PREFIX))
        return false;
    g_autoptr(GArray) classes =
        values_classes(explored_values(question->snapshot), selector + strlen(CLASS_PREFIX));
    if (classes->len == 0)
        return false;
    page_add_text(question->page, "kind", "class");
    page_add_text(question->page, "name", selector);
    return true;
}

bool answer_subject(struct question *question, GError **error)
{
    if (question->terms.route != HEAP_NONE)
        return describe_route(question);
    g_autoptr(GError) failure = NULL;
    g_autoptr(HeapSelection) selection = question_select(question, &failure);
    if (!selection)
        return describe_class(question) || FAIL(error, "%s", failure->message);

    /* A search for "class Main" means the one object of that title. */
    bool is_single =
        selection->node != HEAP_NONE || (question->terms.selector && selection->live.count == 1 &&
                                         g_str_has_prefix(question->terms.selector, CLASS_PREFIX));
    uint32_t node = is_single ? heap_inspected_node(question->heap, selection) : HEAP_NONE;
    return node == HEAP_NONE ? describe_types(question, selection)
                             : describe_object(question, node, error);
}

/* Lists are kept between questions, so the heap is left folding its paths as it was. */
static bool with_chosen_folding(answerer *answer, struct question *question, GError **error)
{
    bool was_raw = heap_has_raw_paths(question->heap);
    heap_set_raw_paths(question->heap, was_raw || question->terms.is_raw);
    bool ok = answer(question, error);
    heap_set_raw_paths(question->heap, was_raw);
    return ok;
}

/* The limit counts steps. It is raised until the first path is whole, however long that is. */
static bool list_steps(struct question *question, GError **error)
{
    g_autoptr(HeapSelection) selection = question_select(question, error);
    for (uint64_t limit = question->terms.limit; selection; limit *= 4) {
        g_autoptr(Table) steps = table_new(limit);
        if (!heap_why_table(question->heap, selection, steps, error))
            return false;
        if (!steps->cut) {
            answer_add_rows(question->page, steps);
            return true;
        }
    }
    return false;
}

bool answer_why(struct question *question, GError **error)
{
    return with_chosen_folding(list_steps, question, error);
}

static bool draw_paths(struct question *question, GError **error)
{
    g_autoptr(HeapSelection) selection = question_select(question, error);
    if (!selection)
        return false;
    const struct question_terms *terms = &question->terms;
    const char *name =
        terms->type == HEAP_NONE ? terms->selector : question->heap->types[terms->type].name;
    struct picture_request request = { question->heap, selection, name ? name : "",
                                       PICTURE_DEFAULT_BOXES, true };
    g_autoptr(Picture) picture = picture_of_paths(&request);
    g_clear_pointer(&picture->title, g_free);
    return page_add_picture(question->page, "paths", picture, error);
}

bool answer_picture(struct question *question, GError **error)
{
    return with_chosen_folding(draw_paths, question, error);
}

static int has_client_left(void *request)
{
    return http_client_has_left(request);
}

/* Each query gets a connection of its own, so that none can change how later answers are made.
 * The selector is the query's text. */
bool answer_sql(struct question *question, GError **error)
{
    g_autoptr(Store) store = store_open_again(question->heap->store);
    if (!store)
        return FAIL(error, "cannot open %s for a query", question->heap->store->name);
    struct sql_request request = { .text = question->terms.selector,
                                   .dump_path = question->snapshot->dump_path,
                                   .offset = question->terms.offset,
                                   .is_abandoned = has_client_left,
                                   .context = (void *)question->request };
    g_autoptr(Table) rows = table_new(request.text ? question->terms.limit : TABLE_UNLIMITED);
    store->origin = question->heap->store->origin; /* lent, for field() to read from */
    bool ok = sql_table(store, &request, rows, error);
    store->origin = NULL;
    if (ok)
        answer_add_rows(question->page, rows);
    return ok;
}
