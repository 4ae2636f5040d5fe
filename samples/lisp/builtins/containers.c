/* The values that can change: vectors, hash tables and boxes. */
#include "builtins.h"

#include "../table.h"

BUILTIN_FUNCTION(vector_of)
{
    struct vector *vector = new_vector(count);
    gcs_copy(vector->items, arguments, value_type, count);
    return vector;
}

BUILTIN_FUNCTION(make_vector)
{
    size_t length = expect_size(arguments[0], INTEGER_MAX);
    struct vector *vector = new_vector(length);
    for (size_t i = 0; i < length; i++)
        GCS_STORE_VALUE(vector->items[i], count > 1 ? arguments[1] : FALSE);
    return vector;
}

static int64_t length_of(value vector)
{
    return (int64_t)gcs_length(expect(vector, VECTOR));
}

static value *item_at(value vector, value index)
{
    return &((struct vector *)vector)->items[expect_size(index, length_of(vector) - 1)];
}

BUILTIN_FUNCTION(vector_length)
{
    return from_integer(length_of(arguments[0]));
}

BUILTIN_FUNCTION(vector_ref)
{
    return *item_at(arguments[0], arguments[1]);
}

BUILTIN_FUNCTION(vector_set)
{
    GCS_STORE_VALUE(*item_at(arguments[0], arguments[1]), arguments[2]);
    return NOTHING;
}

/* (vector-copy! to at from [start [end]]); the two may overlap. */
BUILTIN_FUNCTION(vector_copy)
{
    struct vector *to = arguments[0], *from = arguments[2];
    size_t at = expect_size(arguments[1], length_of(to)), end = length_of(from);
    if (count > 4)
        end = expect_size(arguments[4], (int64_t)end);
    size_t start = count > 3 ? expect_size(arguments[3], (int64_t)end) : 0;
    if (end - start > gcs_length(to) - at)
        fail("%zu items do not fit at %zu in a vector of %zu", end - start, at, gcs_length(to));
    gcs_copy(to->items + at, from->items + start, value_type, end - start);
    return NOTHING;
}

BUILTIN_FUNCTION(vector_to_list)
{
    size_t length = length_of(arguments[0]);
    return list_of(((struct vector *)arguments[0])->items, length);
}

BUILTIN_FUNCTION(make_table)
{
    return new_table();
}

BUILTIN_FUNCTION(table_ref)
{
    value found = table_get(expect(arguments[0], TABLE), arguments[1]);
    return found ? found : count > 2 ? arguments[2] : FALSE;
}

BUILTIN_FUNCTION(table_put)
{
    table_set(expect(arguments[0], TABLE), arguments[1], arguments[2]);
    return NOTHING;
}

BUILTIN_FUNCTION(table_delete)
{
    table_remove(expect(arguments[0], TABLE), arguments[1]);
    return NOTHING;
}

BUILTIN_FUNCTION(table_count)
{
    const struct table *table = expect(arguments[0], TABLE);
    return from_integer((int64_t)table->count);
}

BUILTIN_FUNCTION(table_to_list)
{
    const struct table *table = expect(arguments[0], TABLE);
    value list = NIL;
    for (size_t i = table->used; i-- > 0;)
        if (table->entries[i].key)
            list = cons(cons(table->entries[i].key, table->entries[i].content), list);
    return list;
}

BUILTIN_FUNCTION(make_box)
{
    return new_box(arguments[0]);
}

BUILTIN_FUNCTION(unbox)
{
    const struct box *box = expect(arguments[0], BOX);
    return box->content;
}

/* (box-swap! box old new) stores only if the box still holds `old`, and says whether it did. */
BUILTIN_FUNCTION(box_swap)
{
    struct box *box = expect(arguments[0], BOX);
    return from_bool(gcs_compare_and_swap_value(&box->content, (uintptr_t)arguments[1],
                                                (uintptr_t)arguments[2]));
}

const struct builtin container_builtins[] = {
    { BUILTIN, "vector", vector_of, 0, ANY },
    { BUILTIN, "make-vector", make_vector, 1, 2 },
    { BUILTIN, "vector-length", vector_length, 1, 1 },
    { BUILTIN, "vector-ref", vector_ref, 2, 2 },
    { BUILTIN, "vector-set!", vector_set, 3, 3 },
    { BUILTIN, "vector-copy!", vector_copy, 3, 5 },
    { BUILTIN, "vector->list", vector_to_list, 1, 1 },
    { BUILTIN, "make-table", make_table, 0, 0 },
    { BUILTIN, "table-ref", table_ref, 2, 3 },
    { BUILTIN, "table-set!", table_put, 3, 3 },
    { BUILTIN, "table-remove!", table_delete, 2, 2 },
    { BUILTIN, "table-count", table_count, 1, 1 },
    { BUILTIN, "table->list", table_to_list, 1, 1 },
    { BUILTIN, "box", make_box, 1, 1 },
    { BUILTIN, "unbox", unbox, 1, 1 },
    { BUILTIN, "box-swap!", box_swap, 3, 3 },
    { 0 },
};
