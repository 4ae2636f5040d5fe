/* What is inside a value, a page at a time: a collection's entries, an array's elements, or else
 * its fields. */
#pragma once

#include "analyzer/values/values.h"

enum member_kind { MEMBER_FIELD, MEMBER_ELEMENT, MEMBER_ENTRY };

struct value_member {
    enum member_kind kind;
    const char *name; /* of a field; NULL if it is not recorded */
    bool is_static;
    uint64_t index;   /* its position among the members, which for an element is its index */
    struct value key; /* of an entry */
    struct value value;
    uint64_t retained_bytes; /* by the key and the value; set only if the page is by size */
};

struct member_request {
    uint64_t offset, limit;
    bool largest_first;
    bool is_raw; /* a collection gives its fields, and internal fields are included */
};

struct member_page {
    GArray *members; /* of struct value_member; the caller frees it */
    enum member_kind kind;
    uint64_t total;
    bool has_unknown_layout; /* it has the name of a collection, so its fields stand in */
};

struct member_page value_members(struct values *values, struct value value,
                                 const struct member_request *request);
