/* The inspector's list: an object's fields, elements or entries, with their values. */
#include "analyzer/analysis/heap/inspect.h"
#include "analyzer/analysis/heap/objects.h"
#include "analyzer/base/order.h"
#include "analyzer/present/explorer/lists.h"
#include "analyzer/present/explorer/rows.h"
#include "analyzer/values/classes.h"

#define MANY_REFERENCES 10000
#define WALK_BATCH 262144
/* If reaching one member takes longer than this, the collection has to be walked from its start. */
#define SLOW_SEEK_MICROSECONDS 500

struct member_list {
    struct values *values;
    struct value owner;
    bool is_raw;
    struct member_page page; /* the members whose rows are being made */
};

static struct member_page read_members(const struct member_list *list, uint64_t first,
                                       uint64_t most)
{
    struct member_request request = { .offset = first, .limit = most, .is_raw = list->is_raw };
    return value_members(list->values, list->owner, &request);
}

static struct value_member *member_at(const struct member_page *page, size_t row)
{
    return &g_array_index(page->members, struct value_member, row);
}

/* Without values, an object that refers to nothing has no members to show. */
static bool is_bare_leaf(struct values *values, const struct value *value)
{
    uint32_t node = values_lack(values) ? value_node(values, value) : HEAP_NONE;
    return node != HEAP_NONE &&
           heap_count_references(values_heap(values), node, REFERENCES_OUT) == 0;
}

static void amend_member(void *state, const struct table *from, size_t row, struct cell *cells)
{
    const struct member_list *list = state;
    struct value_member *member = member_at(&list->page, row);
    struct value inner = value_unwrapped(list->values, member->value);
    static const char *const kinds[] = { "field", "element", "entry" };
    cells += from->column_count;
    cells[0] = cell_integer((int64_t)member->index);
    cells[1] = cell_text(kinds[member->kind]);
    cells[2] = cell_integer(value_locate(list->values, &inner) && !inner.type->has_text &&
                            !is_bare_leaf(list->values, &inner));
}

/* Takes the page over. */
static struct table *make_rows(struct member_list *list, struct member_page page, GError **error)
{
    static const struct column more[] = {
        { .name = "position", .kind = COLUMN_NUMBER, .data_only = true },
        { .name = "member", .kind = COLUMN_TEXT, .data_only = true },
        { .name = "opens", .kind = COLUMN_FLAG, .data_only = true },
    };
    g_autoptr(GArray) members G_GNUC_UNUSED = page.members;
    g_autoptr(Table) table = table_new(TABLE_UNLIMITED);
    struct value_style style = EXPLORER_STYLE;
    style.is_raw = list->is_raw;
    if (values_lack(list->values))
        table_note(table, "%s Only references are shown.", values_lack(list->values));
    list->page = page;
    return heap_inspect_members_table(list->values, page, &style, table, error)
               ? rows_amended(table, more, G_N_ELEMENTS(more), amend_member, list)
               : NULL;
}

static struct table *read_on(void *state, uint32_t first, size_t most, uint32_t *positions,
                             GError **error)
{
    struct member_page page = read_members(state, first, most);
    for (guint i = 0; i < page.members->len; i++)
        positions[i] = member_at(&page, i)->index;
    return make_rows(state, page, error);
}

static int compare_positions(const void *a, const void *b, void *positions)
{
    const uint32_t *all = positions;
    return COMPARE_ASCENDING(all[*(const uint32_t *)a], all[*(const uint32_t *)b]);
}

/* Gives the member at each position. One that is a gap in a sparse array has VALUE_ABSENT. */
static struct member_page gather(const struct member_list *list, const uint32_t *positions,
                                 size_t count)
{
    g_autoptr(GArray) sorted = g_array_new(false, false, sizeof(uint32_t));
    for (uint32_t i = 0; i < count; i++)
        g_array_append_val(sorted, i);
    g_array_sort_with_data(sorted, compare_positions, (void *)positions);
    const uint32_t *order = (const uint32_t *)sorted->data;
    uint32_t last = count ? positions[order[count - 1]] : 0;

    int64_t start = g_get_monotonic_time();
    struct member_page all = read_members(list, last, 1);
    bool seeks_slowly = g_get_monotonic_time() - start > SLOW_SEEK_MICROSECONDS;
    bool are_close = count && (last - positions[order[0]]) / 16 < count;
    g_array_set_size(all.members, count);
    for (size_t i = 0; i < count; i++)
        *member_at(&all, i) = (struct value_member){ .value.kind = VALUE_ABSENT };

    for (size_t next = 0; next < count;) {
        uint32_t first = positions[order[next]];
        uint64_t most = seeks_slowly || are_close ? MIN(last - first + UINT64_C(1), WALK_BATCH) : 1;
        struct member_page batch = read_members(list, first, most);
        guint at = 0;
        for (; next < count && positions[order[next]] - first < most; next++) {
            uint32_t wanted = positions[order[next]];
            while (at < batch.members->len && member_at(&batch, at)->index < wanted)
                at++;
            if (at < batch.members->len && member_at(&batch, at)->index == wanted)
                *member_at(&all, order[next]) = *member_at(&batch, at);
        }
        g_array_unref(batch.members);
    }
    return all;
}

static struct table *pick_members(void *state, const uint32_t *positions, size_t count,
                                  GError **error)
{
    struct member_page page = gather(state, positions, count);
    for (guint i = page.members->len; i-- > 0;) {
        if (member_at(&page, i)->value.kind == VALUE_ABSENT)
            g_array_remove_index(page.members, i);
    }
    return make_rows(state, page, error);
}

static bool member_keys(void *state, const char *column, const uint32_t *positions, size_t count,
                        uint64_t *keys)
{
    const struct member_list *list = state;
    struct heap *heap = values_heap(list->values);
    bool of_keys = g_str_equal(column, "key_retained_bytes");
    if (!of_keys && !g_str_equal(column, "retained_bytes"))
        return false;
    struct member_page page = gather(list, positions, count);
    for (size_t i = 0; i < count; i++) {
        const struct value_member *member = member_at(&page, i);
        uint32_t node = value_node(list->values, of_keys ? &member->key : &member->value);
        keys[i] = node < heap->reachable_end ? heap_retained_bytes(heap, node) : 0;
    }
    g_array_unref(page.members);
    return true;
}

/* A struct has no id, so it is reached from its object by the position of each member on the way.
 */
static bool go_inside(struct member_list *list, const char *way, GError **error)
{
    g_auto(GStrv) steps = g_strsplit(way ? way : "", "/", -1);
    for (char **step = steps; *step; step++) {
        guint64 position;
        if (!g_ascii_string_to_unsigned(*step, 10, 0, UINT32_MAX, &position, NULL))
            return FAIL(error, "inside takes positions, with slashes between");
        struct member_page page = read_members(list, position, 1);
        g_autoptr(GArray) members = page.members;
        if (members->len == 0)
            return values_check(list->values, error) && FAIL(error, "there is no such member");
        list->owner = member_at(&page, 0)->value;
    }
    return true;
}

/* Of several classes that match, each is shown with its variables under it. */
static bool list_classes(struct values *values, GArray *classes, struct row_source *source,
                         GError **error)
{
    struct inspect_request request = { .members.limit = TABLE_UNLIMITED,
                                       .depth = 2,
                                       .style = EXPLORER_STYLE };
    g_autoptr(Table) table = table_new(TABLE_UNLIMITED);
    if (!heap_inspect_classes_table(values, classes, &request, table, error))
        return false;
    source_of_table(source, rows_with_depths(table));
    return true;
}

bool list_members(struct question *question, struct row_source *source, GError **error)
{
    const char *selector = question->terms.selector;
    struct member_list list = { .values = explored_values(question->snapshot),
                                .is_raw = question->terms.is_raw };
    g_autoptr(GArray) classes = selector && g_str_has_prefix(selector, CLASS_PREFIX)
                                    ? values_classes(list.values, selector + strlen(CLASS_PREFIX))
                                    : NULL;
    if (classes && classes->len > 1)
        return list_classes(list.values, classes, source, error);
    if (classes && classes->len == 1) {
        list.owner = g_array_index(classes, struct value_field, 0).value;
    } else {
        uint32_t node = question_node(question, error);
        if (node == HEAP_NONE)
            return false;
        /* Without values, the members are the references, and all of them would be read for each
         * page. The list of references reads only those that it shows. */
        if (values_lack(list.values) &&
            heap_count_references(question->heap, node, REFERENCES_OUT) > MANY_REFERENCES)
            return list_outgoing(question, source, error);
        list.owner = value_of_node(list.values, node);
    }
    if (!go_inside(&list, question->terms.inside, error))
        return false;

    struct member_page first = read_members(&list, 0, 1);
    g_array_unref(first.members);
    if (!values_check(list.values, error))
        return false;
    /* A sparse array may claim billions of elements, and there is no room for a key for each. */
    bool is_vast = first.total > question->heap->node_count;
    *source = (struct row_source){ .count = MIN(first.total, UINT32_MAX),
                                   .state = g_memdup2(&list, sizeof list),
                                   .free_state = g_free,
                                   .pick = pick_members,
                                   .read_on = read_on,
                                   .keys = is_vast ? NULL : member_keys };
    return true;
}
