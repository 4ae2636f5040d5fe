#include "analyzer/present/explorer.h"

#include <string.h>

#include "analyzer/analysis/heap/cells.h"
#include "analyzer/analysis/heap/dominators.h"
#include "analyzer/analysis/heap/objects.h"
#include "analyzer/analysis/heap/places.h"
#include "analyzer/analysis/heap/types.h"
#include "analyzer/present/pictures.h"
#include "analyzer/store/heap/summaries.h"
#include "table/format.h"
#include "viewer/web/page.h"

#define FIRST_ROWS 50
#define MOST_ROWS 50000
#define MANY_OBJECTS 500000

struct question {
    struct heap *heap;
    const char *text;
    struct heap_selection *selection; /* from `id` or `type`, or NULL */
    const char *selector;
    struct table *table; /* sent under the question's name */
    struct page *page;
};

/* Without regard to case, in any script. */
static bool contains(const char *name, const char *text)
{
    if (g_str_is_ascii(text) || !g_utf8_validate(text, -1, NULL))
        return strcasestr(name, text);
    g_autofree char *valid = g_utf8_make_valid(name, -1);
    g_autofree char *folded_name = g_utf8_casefold(valid, -1);
    g_autofree char *folded_text = g_utf8_casefold(text, -1);
    return strstr(folded_name, folded_text);
}

static bool answer_types(struct question *question, GError **error G_GNUC_UNUSED)
{
    static const struct column columns[] = {
        { .name = "name", .kind = COLUMN_TEXT, .heading = "type" },
        { .name = "count", .kind = COLUMN_COUNT },
        { .name = "bytes", .kind = COLUMN_BYTES },
        { .name = "retained_bytes", .kind = COLUMN_BYTES },
        { .name = "number", .kind = COLUMN_NUMBER, .data_only = true },
    };
    table_set_columns(question->table, columns, G_N_ELEMENTS(columns));
    g_autoptr(GArray) sums = heap_type_sums(question->heap, NULL, TYPES_BY_RETAINED);
    for (guint i = 0; i < sums->len; i++) {
        const struct heap_type_sum *sum = &g_array_index(sums, struct heap_type_sum, i);
        const char *name = question->heap->types[sum->type].name;
        if ((!question->text || contains(name, question->text)) &&
            !TABLE_ADD(question->table, cell_text(name), cell_integer(sum->count),
                       cell_integer(sum->bytes), cell_integer(sum->retained_bytes),
                       cell_integer(sum->type)))
            break;
    }
    return true;
}

static bool answer_type(struct question *question, GError **error G_GNUC_UNUSED)
{
    g_autoptr(GArray) sums = heap_type_sums(question->heap, question->selection, TYPES_BY_BYTES);
    struct heap_type_sum sum =
        sums->len ? g_array_index(sums, struct heap_type_sum, 0) : (struct heap_type_sum){ 0 };
    g_autofree char *facts = g_strdup_printf(
        "%s alive, taking %s and retaining %s", format_count((int64_t)sum.count).text,
        format_bytes((int64_t)sum.bytes).text, format_bytes((int64_t)sum.retained_bytes).text);
    page_add_text(question->page, "name", question->selector);
    page_add_text(question->page, "facts", facts);
    return true;
}

static bool answer_objects(struct question *question, GError **error)
{
    return heap_objects_table(question->heap, question->selection, NULL, question->table, error);
}

static bool answer_object(struct question *question, GError **error)
{
    struct heap *heap = question->heap;
    uint32_t node = question->selection->node;
    g_autofree char *type = g_strdup_printf("%u", heap_type_of(heap, node));
    page_add_text(question->page, "name", heap_title(heap, node));
    page_add_text(question->page, "type", type);
    return answer_objects(question, error);
}

static bool answer_outgoing(struct question *question, GError **error)
{
    return heap_references_table(question->heap, question->selection->node, REFERENCES_OUT,
                                 question->table, error);
}

static bool answer_incoming(struct question *question, GError **error)
{
    return heap_references_table(question->heap, question->selection->node, REFERENCES_IN,
                                 question->table, error);
}

static bool answer_dominated(struct question *question, GError **error G_GNUC_UNUSED)
{
    static const struct column columns[] = {
        { .name = "id", .kind = COLUMN_ID },
        { .name = "type", .kind = COLUMN_TEXT },
        { .name = "retained_bytes", .kind = COLUMN_BYTES },
        { .name = "share", .kind = COLUMN_SHARE },
        { .name = "owns", .kind = COLUMN_FLAG },
        COLUMN_DEFINED_AT,
    };
    struct heap *heap = question->heap;
    uint32_t owner = question->selection ? question->selection->node : HEAP_ROOT;
    /* One more than fits tells that there are more; counting them all would take longer. */
    g_autoptr(GArray) nodes = heap_dominated(heap, owner, question->table->limit + 1, NULL);
    table_set_columns(question->table, columns, G_N_ELEMENTS(columns));
    for (guint i = 0; i < nodes->len; i++) {
        uint32_t node = g_array_index(nodes, uint32_t, i);
        uint64_t bytes = heap_retained_bytes(heap, node);
        g_autofree char *place = heap_function_place(heap, node);
        TABLE_ADD(question->table, cell_text(heap_id_text(heap, node).text),
                  cell_text(heap_title(heap, node)), cell_integer(bytes),
                  cell_heap_share(heap, bytes),
                  cell_integer(heap_retained_end(heap, node) > node + 1), cell_text(place));
    }
    return true;
}

static bool answer_paths(struct question *question, GError **error)
{
    struct picture_request request = { question->heap, question->selection, question->selector,
                                       PICTURE_DEFAULT_BOXES, true };
    g_autoptr(Picture) picture = picture_of_paths(&request);
    g_clear_pointer(&picture->title, g_free);
    return page_add_picture(question->page, "paths", picture, error);
}

enum { ABOUT_NOTHING = 1, ABOUT_TYPE = 2, ABOUT_OBJECT = 4 };

static const struct {
    const char *name;
    unsigned about;
    bool (*answer)(struct question *question, GError **error);
} questions[] = {
    { "types", ABOUT_NOTHING, answer_types },
    { "type", ABOUT_TYPE, answer_type },
    { "objects", ABOUT_TYPE, answer_objects },
    { "object", ABOUT_OBJECT, answer_object },
    { "outgoing", ABOUT_OBJECT, answer_outgoing },
    { "incoming", ABOUT_OBJECT, answer_incoming },
    { "dominated", ABOUT_NOTHING | ABOUT_OBJECT, answer_dominated },
    { "paths", ABOUT_TYPE | ABOUT_OBJECT, answer_paths },
};

static bool select_subject(struct question *question, unsigned allowed, GError **error)
{
    if (question->selector &&
        !(question->selection = heap_select(question->heap, question->selector, error)))
        return false;
    unsigned about = !question->selection                     ? ABOUT_NOTHING
                     : question->selection->node == HEAP_NONE ? ABOUT_TYPE
                                                              : ABOUT_OBJECT;
    return about & allowed ||
           FAIL(error, "that is not %s", allowed & ABOUT_OBJECT ? "an object's id" : "a type");
}

static GBytes *answer(const char *name, struct question question, uint64_t rows, GError **error)
{
    size_t chosen = 0;
    while (chosen < G_N_ELEMENTS(questions) && strcmp(questions[chosen].name, name) != 0)
        chosen++;
    if (chosen == G_N_ELEMENTS(questions)) {
        FAIL(error, "there is no such page");
        return NULL;
    }

    g_autoptr(Table) table = question.table = table_new(rows);
    g_autoptr(Page) page = question.page = page_new();
    bool ok = select_subject(&question, questions[chosen].about, error) &&
              questions[chosen].answer(&question, error) && heap_check(question.heap, error);
    heap_selection_free(question.selection);
    page_add_table(page, name, table);
    return ok ? page_json(page) : NULL;
}

struct explorer {
    struct heap *heap;
    /* From a type's name to the first rows of its objects, if they are too many to rank within a
     * click. Ranking all such types costs one pass over the heap. */
    GHashTable *ranked;
};

struct explorer *explorer_new(struct heap *heap)
{
    struct explorer *explorer = g_new(struct explorer, 1);
    explorer->heap = heap;
    explorer->ranked =
        g_hash_table_new_full(g_str_hash, g_str_equal, NULL, (GDestroyNotify)g_bytes_unref);
    g_autoptr(GArray) sums = heap ? heap_type_sums(heap, NULL, TYPES_BY_COUNT) : NULL;
    for (guint i = 0; sums && i < sums->len; i++) {
        const struct heap_type_sum *sum = &g_array_index(sums, struct heap_type_sum, i);
        if (sum->count < MANY_OBJECTS)
            break;
        const char *name = heap->types[sum->type].name;
        GBytes *rows = answer("objects", (struct question){ .heap = heap, .selector = name },
                              FIRST_ROWS, NULL);
        g_hash_table_insert(explorer->ranked, (char *)name, rows);
    }
    return explorer;
}

void explorer_free(struct explorer *explorer)
{
    g_hash_table_unref(explorer->ranked);
    g_free(explorer);
}

static bool check_unchanged(const struct heap *heap, GError **error)
{
    if (heap_is_still_stored(heap))
        return true;
    g_clear_error(error);
    return FAIL(error,
                "%s has changed, and no longer holds this snapshot; start gcscope view again",
                heap->store->name);
}

GBytes *explorer_answer(const char *name, const struct http_request *request, void *context,
                        GError **error)
{
    const struct explorer *explorer = context;
    struct question question = { .heap = explorer->heap, .text = http_parameter(request, "text") };
    if (!question.heap) {
        FAIL(error, "this file has no heap snapshot");
        return NULL;
    }

    const char *id = http_parameter(request, "id"), *type = http_parameter(request, "type");
    const char *limit = http_parameter(request, "limit");
    guint64 rows = limit ? g_ascii_strtoull(limit, NULL, 10) : FIRST_ROWS, number;
    if (id && *id)
        question.selector = id;
    else if (type && g_ascii_string_to_unsigned(type, 10, 0, G_MAXUINT32, &number, NULL) &&
             number < question.heap->type_count)
        question.selector = question.heap->types[number].name;

    GBytes *ranked = question.selector && !limit && strcmp(name, "objects") == 0
                         ? g_hash_table_lookup(explorer->ranked, question.selector)
                         : NULL;
    g_autoptr(GBytes) json =
        ranked ? g_bytes_ref(ranked) : answer(name, question, CLAMP(rows, 1, MOST_ROWS), error);
    return check_unchanged(question.heap, error) ? g_steal_pointer(&json) : NULL;
}
