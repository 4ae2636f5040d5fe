/* The .NET objects whose meaning takes more than following fields: strings and their builders,
 * delegates, the rings inside concurrent collections, and classes' static variables. */
#pragma once

#include "analyzer/import/core/shapes.h"

/* As a value reader's `text`. */
uint64_t clr_append_text(struct clr_contents *contents, const struct value *owner, uint64_t limit,
                         GString *text);

/* Appends the struct value_field that are worked out for an object, if it has any. */
void clr_add_presented_fields(struct clr_contents *contents, const struct value *owner,
                              GArray *fields);

/* For a value of SHAPE_ITEMS. */
uint64_t clr_item_count(struct clr_contents *contents, const struct value *items);
struct value clr_item(struct clr_contents *contents, const struct value *items, uint64_t index);

/* Appends a struct value_field for each class with static variables that `name` may mean. */
void clr_add_classes(struct clr_contents *contents, const char *name, GArray *classes);
