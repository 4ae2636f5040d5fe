/* What is inside one object, as a tree of fields, elements and entries with their values. */
#pragma once

#include "analyzer/analysis/heap/select.h"
#include "analyzer/values/members.h"
#include "analyzer/values/show.h"

struct inspect_request {
    struct member_request members; /* of the object itself; those below it start at their first */
    unsigned depth;                /* levels to show, from 1 */
    struct value_style style;
};

/* The one object that a selection stands for: the live one that retains most, or else a dead one,
 * or else the class itself. It is HEAP_NONE if there is none. */
uint32_t heap_inspected_node(struct heap *heap, const struct heap_selection *selection);

/* A line that says what the object is. Free it. */
char *heap_inspect_title(struct values *values, uint32_t node, const struct value_style *style);

/* The request's limit counts the object's own members, so the table should have none. */
bool heap_inspect_table(struct values *values, uint32_t node, const struct inspect_request *request,
                        struct table *out, GError **error);

/* The same columns, with one row for each of the members that the caller has picked. */
bool heap_inspect_members_table(struct values *values, struct member_page page,
                                const struct value_style *style, struct table *out, GError **error);

/* The same for the static variables of the classes from values_classes. */
bool heap_inspect_classes_table(struct values *values, GArray *classes,
                                const struct inspect_request *request, struct table *out,
                                GError **error);

/* The same columns, with one row for the object itself. */
bool heap_inspect_object_table(struct values *values, uint32_t node,
                               const struct value_style *style, struct table *out, GError **error);
