#include "analyzer/import/import.h"
#include "analyzer/values/path.h"
#include "analyzer/values/state.h"

#define NO_VALUES "This source records objects and their references, but no values."

struct alias {
    const struct value_type *declaring;
    const struct value_path *path; /* NULL if the type stands for itself */
};

static bool open_reader(struct values *values, const char *dump_path, GError **error)
{
    struct heap_file file = heap_source_file(values->heap);
    if (!heap_check(values->heap, error))
        return false;
    if (file.bytes == 0)
        return FAIL_WITH(error, ERROR_NOT_RECORDED, NO_VALUES);
    values->dump = dump_open(&file, values->heap->store->origin, dump_path, error);
    if (!values->dump)
        return false;
    values->reader = import_value_reader(values->dump);
    if (!values->reader)
        return FAIL_WITH(error, ERROR_NOT_RECORDED, NO_VALUES);
    values->state = values->reader->open(values->heap, values->dump, error);
    return values->state;
}

static struct values *new_values(struct heap *heap)
{
    struct values *values = g_new0(struct values, 1);
    values->heap = heap;
    values->paths = g_hash_table_new_full(NULL, NULL, NULL, (GDestroyNotify)value_path_free);
    values->aliases = g_hash_table_new_full(NULL, NULL, NULL, g_free);
    values->plans = g_hash_table_new_full(NULL, NULL, NULL, (GDestroyNotify)g_array_unref);
    return values;
}

struct values *values_open_references(struct heap *heap, const char *lack, GError **error)
{
    struct values *values = new_values(heap);
    values->lack = g_strdup(lack);
    values->reader = &references_reader;
    values->state = references_reader.open(heap, NULL, error);
    return values;
}

struct values *values_open(struct heap *heap, const char *dump_path, GError **error)
{
    g_autoptr(Values) values = new_values(heap);
    g_autoptr(GError) failure = NULL;
    if (open_reader(values, dump_path, &failure))
        return g_steal_pointer(&values);
    if (g_error_matches(failure, GCSCOPE_ERROR, ERROR_NOT_RECORDED))
        return values_open_references(heap, failure->message, error);
    g_propagate_error(error, g_steal_pointer(&failure));
    return NULL;
}

void values_close(struct values *values)
{
    if (!values)
        return;
    if (values->state)
        values->reader->close(values->state);
    dump_close(values->dump);
    g_hash_table_unref(values->paths);
    g_hash_table_unref(values->aliases);
    g_hash_table_unref(values->plans);
    g_clear_error(&values->error);
    g_free(values->lack);
    g_free(values);
}

bool values_check(struct values *values, GError **error)
{
    if (!heap_check(values->heap, error) || (values->dump && !dump_check(values->dump, error)))
        return false;
    if (values->error)
        g_propagate_error(error, g_error_copy(values->error));
    return !values->error;
}

bool values_dump_has_changed(const struct values *values)
{
    return values->dump && !dump_check_unchanged(values->dump, NULL);
}

bool values_check_dump(struct values *values, GError **error)
{
    return (!values->dump || dump_check_unchanged(values->dump, error)) &&
           values_check(values, error);
}

struct heap *values_heap(const struct values *values)
{
    return values->heap;
}

const char *values_lack(const struct values *values)
{
    return values->lack;
}

void values_note_gaps(const struct values *values, struct table *out)
{
    g_autoptr(GPtrArray) sentences = g_ptr_array_new();
    if (values->reader->explain)
        values->reader->explain(values->state, sentences);
    for (unsigned i = 0; i < sentences->len; i++)
        table_note(out, "%s", (const char *)sentences->pdata[i]);
}

const struct value_path *values_path(struct values *values, const char *text)
{
    struct value_path *path = g_hash_table_lookup(values->paths, text);
    if (!path) {
        path = value_path_parse(text ? text : "", NULL);
        g_assert(path);
        g_hash_table_insert(values->paths, (void *)text, path);
    }
    return path;
}

struct value value_of_node(struct values *values, uint32_t node)
{
    return (struct value){ .kind = VALUE_OBJECT, .id = heap_id(values->heap, node) };
}

uint32_t value_node(struct values *values, const struct value *value)
{
    return value->kind == VALUE_OBJECT ? heap_find_id(values->heap, value->id) : HEAP_NONE;
}

bool value_locate(struct values *values, struct value *value)
{
    if (value->kind == VALUE_OBJECT && !value->type &&
        !values->reader->locate(values->state, value))
        *value = (struct value){ .kind = VALUE_UNKNOWN };
    return value->kind == VALUE_OBJECT || value->kind == VALUE_STRUCT;
}

GArray *value_fields(struct values *values, struct value *owner)
{
    GArray *fields = g_array_new(false, false, sizeof(struct value_field));
    if (value_locate(values, owner))
        values->reader->fields(values->state, owner, fields);
    return fields;
}

bool values_have_raw_fields(const struct values *values)
{
    return values->reader->raw_fields;
}

GArray *value_raw_fields(struct values *values, struct value *owner)
{
    if (!values->reader->raw_fields || !value_locate(values, owner))
        return value_fields(values, owner);
    GArray *fields = g_array_new(false, false, sizeof(struct value_field));
    values->reader->raw_fields(values->state, owner, fields);
    return fields;
}

struct value value_field(struct values *values, struct value *owner, const char *name)
{
    if (values->reader->field && value_locate(values, owner))
        return values->reader->field(values->state, owner, name);
    g_autoptr(GArray) fields = value_fields(values, owner);
    for (unsigned i = 0; i < fields->len; i++)
        if (g_strcmp0(g_array_index(fields, struct value_field, i).name, name) == 0)
            return g_array_index(fields, struct value_field, i).value;
    return (struct value){ .kind = VALUE_ABSENT };
}

bool value_is_array(struct values *values, struct value *value)
{
    return value_locate(values, value) && value->type->has_elements;
}

uint64_t value_length(struct values *values, struct value *array)
{
    return value_is_array(values, array) ? values->reader->length(values->state, array) : 0;
}

struct value value_element(struct values *values, struct value *array, uint64_t index)
{
    return index < value_length(values, array)
               ? values->reader->element(values->state, array, index)
               : (struct value){ .kind = VALUE_ABSENT };
}

uint64_t value_next_index(struct values *values, const struct value *array, uint64_t index)
{
    return values->reader->next_index ? values->reader->next_index(values->state, array, index)
                                      : index;
}

bool value_summary(struct values *values, const struct value *value, uint64_t limit, GString *text)
{
    return values->reader->summarise &&
           values->reader->summarise(values->state, value, limit, text);
}

bool value_text(struct values *values, struct value *value, uint64_t limit, GString *text,
                bool *is_cut)
{
    if (!value_locate(values, value) || !value->type->has_text)
        return false;
    uint64_t length = values->reader->text(values->state, value, limit, text);
    if (is_cut)
        *is_cut = length > limit;
    return length != TEXT_UNKNOWN;
}

static struct alias find_alias(struct values *values, const struct value_type *type)
{
    for (; type; type = type->base)
        for (const struct value_alias *at = values->heap->runtime->aliases; at && at->types; at++)
            if (names_match(at->types, type->name))
                return (struct alias){ type, values_path(values, at->path) };
    return (struct alias){ 0 };
}

struct value value_unwrapped(struct values *values, struct value value)
{
    if (!value_locate(values, &value) || value.type->has_text)
        return value;
    struct alias *alias = g_hash_table_lookup(values->aliases, value.type);
    if (!alias) {
        alias = g_new(struct alias, 1);
        *alias = find_alias(values, value.type);
        g_hash_table_insert(values->aliases, (void *)value.type, alias);
    }
    if (!alias->path)
        return value;
    struct value as_declared = value;
    as_declared.type = alias->declaring;
    struct value inner = value_follow(values, &as_declared, alias->path);
    return inner.kind == VALUE_ABSENT ? value : inner;
}
