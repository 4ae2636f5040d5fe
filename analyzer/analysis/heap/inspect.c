#include "analyzer/analysis/heap/inspect.h"

#include "table/format.h"

/* For people, a value below the first level shows no more members than this. */
#define NESTED_MEMBERS 10
#define MOST_CANDIDATES 32

struct inspection {
    struct values *values;
    const struct inspect_request *request;
    struct table *out;
    GHashTable *opened; /* the ids of the objects whose members have been listed */
    GString *name, *text;
    bool has_unknown_layout, has_repeats, has_nested_cuts;
};

/* What the columns say of a key or a value. */
struct described {
    struct cell type, retained;
    struct formatted id; /* empty if it is no object */
};

static struct described describe(struct values *values, struct value *value)
{
    struct heap *heap = values_heap(values);
    uint32_t node = value_node(values, value);
    uint64_t id = value->id;
    value_locate(values, value);
    if (node == HEAP_NONE)
        return (struct described){ .type = cell_text(value->type ? value->type->name : NULL) };
    return (struct described){
        cell_text(heap_title(heap, node)),
        node < heap->reachable_end ? cell_integer(heap_retained_bytes(heap, node)) : cell_null(),
        format_id(id, heap->info.decimal_ids),
    };
}

static struct cell id_cell(const struct described *described)
{
    return cell_text(described->id.text[0] ? described->id.text : NULL);
}

/* People see a column of sizes only if some row has an object to put there. */
static void set_columns(struct table *out, const GArray *members)
{
    bool has_objects = false, has_keys = false;
    for (unsigned i = 0; i < members->len; i++) {
        const struct value_member *member = &g_array_index(members, struct value_member, i);
        has_objects |= member->value.kind == VALUE_OBJECT || member->value.kind == VALUE_STRUCT;
        has_keys |= member->key.kind == VALUE_OBJECT;
    }
    const struct column columns[] = {
        { .name = "name", .kind = COLUMN_TREE },
        { .name = "type", .kind = COLUMN_TEXT },
        { .name = "value", .kind = COLUMN_TEXT },
        { .name = "id", .kind = COLUMN_ID },
        { .name = "retained_bytes", .kind = COLUMN_BYTES, .data_only = !has_objects },
        { .name = "key_type", .kind = COLUMN_TEXT, .data_only = true },
        { .name = "key_id", .kind = COLUMN_ID, .data_only = true },
        { "key_retained_bytes", COLUMN_BYTES, "key retains", .data_only = !has_keys },
        { .name = "static", .kind = COLUMN_FLAG, .data_only = true },
    };
    table_set_columns(out, columns, G_N_ELEMENTS(columns));
}

/* A key is its plain value if it has one, and else its type and id. */
static const char *name_of_key(struct inspection *inspection, struct value key,
                               const struct described *described)
{
    GString *name = inspection->name;
    struct cell cell = value_cell_or_id(inspection->values, key, &inspection->request->style, name);
    if (cell.kind == CELL_NULL)
        return key.kind == VALUE_NULL ? "null" : key.kind == VALUE_STRUCT ? key.type->name : NULL;
    if (cell.kind != CELL_TEXT) {
        format_append_exact(g_string_truncate(name, 0), cell);
        return name->str;
    }
    if (g_str_equal(cell.text, described->id.text)) {
        g_string_printf(name, "%s %s", described->type.text, described->id.text);
        return name->str;
    }
    return cell.text;
}

static bool add_row(struct inspection *inspection, struct value_member *member, unsigned level)
{
    struct described key = describe(inspection->values, &member->key);
    struct described value = describe(inspection->values, &member->value);
    const char *name = member->name;
    if (member->kind == MEMBER_ENTRY) {
        name = name_of_key(inspection, member->key, &key);
    } else if (member->kind == MEMBER_ELEMENT) {
        g_string_printf(inspection->name, "[%" PRIu64 "]", member->index);
        name = inspection->name->str;
    }
    if (!name && inspection->request->style.for_people)
        name = "(unnamed)";
    struct cell cell = value_cell(inspection->values, member->value, &inspection->request->style,
                                  inspection->text);
    return values_check(inspection->values, NULL) &&
           TABLE_ADD_AT_DEPTH(inspection->out, level, cell_text(name), value.type, cell,
                              id_cell(&value), value.retained, key.type, id_cell(&key),
                              key.retained, cell_integer(member->is_static));
}

/* A string or a box says all in its own row. */
static bool has_more_inside(struct inspection *inspection, struct value *value)
{
    if (!value_locate(inspection->values, value))
        return false;
    if (inspection->request->members.is_raw)
        return true;
    struct value inner = value_unwrapped(inspection->values, *value);
    return value_locate(inspection->values, &inner) && !inner.type->has_text &&
           !inner.type->has_bytes;
}

static bool add_members(struct inspection *inspection, const struct member_page *page,
                        unsigned level);

static bool add_inside(struct inspection *inspection, struct value *value, unsigned level)
{
    const struct inspect_request *request = inspection->request;
    if (level >= request->depth || !has_more_inside(inspection, value))
        return true;
    if (value->kind == VALUE_OBJECT &&
        !g_hash_table_add(inspection->opened, GSIZE_TO_POINTER(value->id)))
        return inspection->has_repeats = true;
    struct member_request first = request->members;
    first.offset = 0;
    struct member_page page = value_members(inspection->values, *value, &first);
    if (request->style.for_people && page.kind != MEMBER_FIELD && first.limit != TABLE_UNLIMITED)
        g_array_set_size(page.members, MIN(page.members->len, NESTED_MEMBERS));
    inspection->has_nested_cuts |= page.members->len < page.total;
    bool more = add_members(inspection, &page, level);
    g_array_unref(page.members);
    return more;
}

static bool add_members(struct inspection *inspection, const struct member_page *page,
                        unsigned level)
{
    inspection->has_unknown_layout |= page->has_unknown_layout;
    for (unsigned i = 0; i < page->members->len; i++) {
        struct value_member *member = &g_array_index(page->members, struct value_member, i);
        if (!add_row(inspection, member, level))
            return false;
        struct value_member key = { .name = "(key)", .value = member->key };
        if (level + 1 < inspection->request->depth && has_more_inside(inspection, &key.value) &&
            !(add_row(inspection, &key, level + 1) &&
              add_inside(inspection, &key.value, level + 2)))
            return false;
        if (!add_inside(inspection, &member->value, level + 1))
            return false;
    }
    return true;
}

static void note_page(const struct member_page *page, const struct member_request *request,
                      struct table *out)
{
    static const char *const nouns[] = { "fields", "elements", "entries" };
    uint64_t shown = page->members->len, end = request->offset + shown;
    if (shown > 0 && !request->largest_first)
        end = g_array_index(page->members, struct value_member, shown - 1).index + 1;
    if (shown == 0 && request->offset > 0)
        table_note(out, "--offset is past the last of its %s %s.",
                   format_count((int64_t)page->total).text, nouns[page->kind]);
    else if (shown == request->limit && end < page->total)
        table_note(out, "These are %s of %s %s. For the next, add --offset %" PRIu64 ".",
                   format_count((int64_t)shown).text, format_count((int64_t)page->total).text,
                   nouns[page->kind], end);
}

static void note_gaps(const struct inspection *inspection)
{
    struct table *out = inspection->out;
    if (inspection->has_unknown_layout)
        table_note(out, "A collection whose layout gcscope does not know is shown by its fields.");
    if (inspection->has_repeats)
        table_note(out, "An object that appears more than once is opened only the first time.");
    if (inspection->has_nested_cuts)
        table_note(out, "Some of the inner objects have more. Inspect one by its id to see all.");
    values_note_gaps(inspection->values, out);
}

/* Takes the page over. */
static bool fill_table(struct values *values, uint32_t node, const struct inspect_request *request,
                       struct member_page page, struct table *out, GError **error)
{
    g_autoptr(GArray) members = page.members;
    g_autoptr(GHashTable) opened = g_hash_table_new(NULL, NULL);
    g_autoptr(GString) name = g_string_new(NULL);
    g_autoptr(GString) text = g_string_new(NULL);
    struct inspection inspection = { .values = values,
                                     .request = request,
                                     .out = out,
                                     .opened = opened,
                                     .name = name,
                                     .text = text };
    g_hash_table_add(opened, GSIZE_TO_POINTER(value_of_node(values, node).id));
    set_columns(out, members);
    add_members(&inspection, &page, 0);
    note_gaps(&inspection);
    return values_check_dump(values, error);
}

static struct member_page page_of_one(const char *name, struct value value)
{
    struct value_member member = { .name = name, .value = value };
    GArray *members = g_array_new(false, false, sizeof member);
    return (struct member_page){ .members = g_array_append_val(members, member), .total = 1 };
}

bool heap_inspect_table(struct values *values, uint32_t node, const struct inspect_request *request,
                        struct table *out, GError **error)
{
    struct value object = value_of_node(values, node);
    if (!value_locate(values, &object) ||
        (object.type->has_text && !object.type->has_elements && !request->members.is_raw))
        return fill_table(values, node, request, page_of_one("value", object), out, error);
    struct member_page page = value_members(values, object, &request->members);
    note_page(&page, &request->members, out);
    if (values_lack(values))
        table_note(out, "%s Only references are shown.", values_lack(values));
    return fill_table(values, node, request, page, out, error);
}

bool heap_inspect_members_table(struct values *values, struct member_page page,
                                const struct value_style *style, struct table *out, GError **error)
{
    g_array_ref(page.members);
    return fill_table(values, HEAP_ROOT, &(struct inspect_request){ .style = *style }, page, out,
                      error);
}

bool heap_inspect_classes_table(struct values *values, GArray *classes,
                                const struct inspect_request *request, struct table *out,
                                GError **error)
{
    const struct value_field *all = (const struct value_field *)classes->data;
    if (classes->len == 1) {
        struct member_page page = value_members(values, all->value, &request->members);
        note_page(&page, &request->members, out);
        return fill_table(values, HEAP_ROOT, request, page, out, error);
    }
    struct member_page page = page_of_one(all->name, all->value);
    for (guint i = 1; i < classes->len; i++) {
        struct value_member member = { .name = all[i].name, .value = all[i].value };
        g_array_append_val(page.members, member);
    }
    if (request->depth == 1)
        table_note(out, "Several classes match. Name one, or add --depth 2.");
    return fill_table(values, HEAP_ROOT, request, page, out, error);
}

bool heap_inspect_object_table(struct values *values, uint32_t node,
                               const struct value_style *style, struct table *out, GError **error)
{
    return fill_table(values, node, &(struct inspect_request){ .style = *style },
                      page_of_one(NULL, value_of_node(values, node)), out, error);
}

char *heap_inspect_title(struct values *values, uint32_t node, const struct value_style *style)
{
    struct heap *heap = values_heap(values);
    g_autoptr(GString) buffer = g_string_new(NULL);
    GString *title = g_string_new(NULL);
    g_string_printf(title, "%s %s", heap_title(heap, node), heap_id_text(heap, node).text);
    struct value_style brief = *style;
    brief.text_limit = MIN(brief.text_limit, 40);
    struct cell cell = value_cell(values, value_of_node(values, node), &brief, buffer);
    if (cell.kind == CELL_TEXT)
        g_string_append_printf(title, ": %s", cell.text);
    if (node < heap->reachable_end)
        g_string_append_printf(title, ", retaining %s",
                               format_bytes((int64_t)heap_retained_bytes(heap, node)).text);
    else
        g_string_append(title, ", unreachable");
    return g_string_free(title, false);
}

/* Nearly all references to a prototype say that it is one, so the first few are enough. */
static bool is_prototype(struct heap *heap, uint32_t node)
{
    struct heap_range incoming = heap_edges_to(heap, node);
    for (uint32_t at = incoming.first; at < incoming.end && at - incoming.first < MOST_CANDIDATES;
         at++) {
        const char *name =
            heap_label(heap, heap_edge_label(heap, heap_incoming_edge(heap, at)))->name;
        if (name && names_match(heap->runtime->names.prototype_fields, name))
            return true;
    }
    return false;
}

uint32_t heap_inspected_node(struct heap *heap, const struct heap_selection *selection)
{
    if (selection->node != HEAP_NONE)
        return selection->node;
    g_autoptr(GArray) largest =
        heap_selection_largest(heap, selection, false, MOST_CANDIDATES, NULL);
    for (unsigned i = 0; i < largest->len; i++)
        if (!is_prototype(heap, g_array_index(largest, uint32_t, i)))
            return g_array_index(largest, uint32_t, i);
    if (largest->len > 0)
        return g_array_index(largest, uint32_t, 0);
    for (uint32_t type = 0; type < heap->type_count; type++)
        if (selection->has_type[type] && heap->totals[type].unreachable.count > 0)
            return heap_instance(heap, heap->totals[type].first_instance);
    for (uint32_t type = 0; type < heap->type_count; type++)
        if (selection->has_type[type] && heap_type_class(heap, type) != HEAP_NONE)
            return heap_type_class(heap, type);
    return HEAP_NONE;
}
