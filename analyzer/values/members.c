#include "analyzer/values/members.h"

#include "analyzer/base/order.h"
#include "analyzer/values/entries.h"

#define MEMBERS_BETWEEN_SORTS 4096

struct paging {
    struct values *values;
    const struct member_request *request;
    struct member_page page;
    uint64_t next_index;
    uint64_t least_bytes; /* a member that retains less cannot get on a page by size */
};

static uint64_t retained_by(struct values *values, const struct value *value)
{
    struct heap *heap = values_heap(values);
    uint32_t node = value_node(values, value);
    return node < heap->reachable_end ? heap_retained_bytes(heap, node) : 0;
}

static int compare_sizes(const void *a, const void *b)
{
    const struct value_member *first = a, *second = b;
    return first->retained_bytes != second->retained_bytes
               ? COMPARE_ASCENDING(second->retained_bytes, first->retained_bytes)
               : COMPARE_ASCENDING(first->index, second->index);
}

static uint64_t end_of_page(const struct member_request *request)
{
    return request->offset + MIN(request->limit, UINT64_MAX - request->offset);
}

static void keep_largest(struct paging *paging)
{
    GArray *members = paging->page.members;
    g_array_sort(members, compare_sizes);
    if (members->len <= end_of_page(paging->request))
        return;
    g_array_set_size(members, end_of_page(paging->request));
    paging->least_bytes =
        g_array_index(members, struct value_member, members->len - 1).retained_bytes + 1;
}

/* Returns whether more are wanted. */
static bool offer(struct paging *paging, struct value_member member)
{
    GArray *members = paging->page.members;
    member.kind = paging->page.kind;
    member.index = paging->next_index++;
    if (member.value.kind == VALUE_ABSENT)
        return true;
    if (!paging->request->largest_first) {
        g_array_append_val(members, member);
        return members->len < paging->request->limit;
    }
    member.retained_bytes =
        retained_by(paging->values, &member.key) + retained_by(paging->values, &member.value);
    if (member.retained_bytes >= paging->least_bytes)
        g_array_append_val(members, member);
    if (members->len > MEMBERS_BETWEEN_SORTS &&
        (members->len - MEMBERS_BETWEEN_SORTS) / 2 > end_of_page(paging->request))
        keep_largest(paging);
    return true;
}

static bool offer_entry(void *context, struct value_entry *entry)
{
    return offer(context, (struct value_member){ .key = entry->key, .value = entry->value });
}

static void begin(struct paging *paging, enum member_kind kind)
{
    g_array_set_size(paging->page.members, 0);
    paging->page.kind = kind;
    paging->least_bytes = 0;
    paging->next_index = paging->request->largest_first ? 0 : paging->request->offset;
}

static bool page_collection(struct paging *paging, struct value value)
{
    struct value_collection collection;
    if (!value_as_collection(paging->values, value, &collection))
        return false;
    begin(paging, collection.form == COLLECTION_MAP ? MEMBER_ENTRY : MEMBER_ELEMENT);
    paging->page.has_unknown_layout =
        !collection_walk(paging->values, &collection, paging->next_index, offer_entry, paging);
    paging->page.total = collection_size(paging->values, &collection);
    return !paging->page.has_unknown_layout;
}

static void page_array(struct paging *paging, struct value *array)
{
    begin(paging, MEMBER_ELEMENT);
    paging->page.total = value_length(paging->values, array);
    for (bool more = true; more && paging->next_index < paging->page.total;) {
        paging->next_index = value_next_index(paging->values, array, paging->next_index);
        more = offer(paging, (struct value_member){ .value = value_element(paging->values, array,
                                                                           paging->next_index) }) &&
               values_check(paging->values, NULL);
    }
}

static void page_fields(struct paging *paging, struct value *owner)
{
    begin(paging, MEMBER_FIELD);
    paging->page.total = 0;
    g_autoptr(GArray) fields =
        (paging->request->is_raw ? value_raw_fields : value_fields)(paging->values, owner);
    bool more = true;
    for (unsigned i = 0; i < fields->len; i++) {
        const struct value_field *field = &g_array_index(fields, struct value_field, i);
        if (field->is_internal && !paging->request->is_raw)
            continue;
        if (paging->page.total++ >= paging->next_index && more)
            more = offer(paging, (struct value_member){ .name = field->name,
                                                        .is_static = field->is_static,
                                                        .value = field->value });
    }
}

struct member_page value_members(struct values *values, struct value value,
                                 const struct member_request *request)
{
    struct paging paging = {
        .values = values,
        .request = request,
        .page.members = g_array_new(false, false, sizeof(struct value_member)),
    };
    if (!value_locate(values, &value))
        return paging.page;
    if (request->is_raw || !page_collection(&paging, value)) {
        if (value.type->has_elements && !(request->is_raw && values_have_raw_fields(values)))
            page_array(&paging, &value);
        else
            page_fields(&paging, &value);
    }
    if (request->largest_first) {
        keep_largest(&paging);
        g_array_remove_range(paging.page.members, 0,
                             MIN(request->offset, paging.page.members->len));
    }
    return paging.page;
}
