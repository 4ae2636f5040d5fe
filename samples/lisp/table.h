/* Hash tables that remember the order of insertion, so that no output depends on a hash. */
#pragma once

#include "value.h"

struct entry {
    value key, content; /* both NULL once removed */
};

struct table {
    enum tag tag;
    struct entry *entries;
    uint32_t *index; /* twice `capacity` slots: 0, or an entry's position plus 1 */
    size_t count, used, capacity;
};

void tables_start(void);
struct table *new_table(void);

value table_get(const struct table *table, value key); /* NULL if absent */
void table_set(struct table *table, value key, value content);
void table_remove(struct table *table, value key);
