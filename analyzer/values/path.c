#include "analyzer/values/path.h"

#include "analyzer/values/entries.h"

struct path_step {
    const char *name; /* interned; NULL for an index */
    uint64_t index;
    bool is_length;
};

struct value_path {
    GArray *steps;
    struct value_path *otherwise;
};

/* Reads the step at `*text` and moves past it. */
static bool parse_step(const char **text, bool is_first, struct path_step *step)
{
    bool is_index = **text == '[';
    if (!is_index && !is_first && **text != '.')
        return false;
    const char *start = *text + (is_index || !is_first);
    size_t size = strcspn(start, ".[]|");
    g_autofree char *word = g_strndup(start, size);
    *text = start + size;
    if (!is_index) {
        step->name = g_intern_string(word);
        step->is_length = g_str_equal(word, "length");
        return size > 0;
    }
    return *(*text)++ == ']' &&
           g_ascii_string_to_unsigned(word, 10, 0, UINT64_MAX, &step->index, NULL);
}

struct value_path *value_path_parse(const char *text, GError **error)
{
    g_autoptr(ValuePath) first = NULL;
    const char *at = text;
    for (struct value_path **place = &first;; place = &(*place)->otherwise, at++) {
        struct value_path *path = *place = g_new0(struct value_path, 1);
        path->steps = g_array_new(false, false, sizeof(struct path_step));
        while (*at && *at != '|') {
            struct path_step step = { 0 };
            if (!parse_step(&at, path->steps->len == 0, &step)) {
                FAIL(error, "\"%s\" is not a path such as customer.name or lines[0].price", text);
                return NULL;
            }
            g_array_append_val(path->steps, step);
        }
        if (!*at)
            return g_steal_pointer(&first);
    }
}

void value_path_free(struct value_path *path)
{
    while (path) {
        struct value_path *next = path->otherwise;
        g_array_unref(path->steps);
        g_free(path);
        path = next;
    }
}

static bool take_first(void *value, struct value_entry *entry)
{
    *(struct value *)value = entry->value;
    return false;
}

/* Besides its fields, an array or a collection has elements and a length. */
static struct value step_into_contents(struct values *values, struct value *from,
                                       const struct path_step *step)
{
    struct value found = { .kind = VALUE_ABSENT };
    struct value_collection collection;
    bool is_array = from->type->has_elements;
    if (!is_array && !value_as_collection(values, *from, &collection))
        return found;
    if (step->name)
        return (struct value){ .kind = VALUE_UNSIGNED,
                               .integer =
                                   (int64_t)(is_array ? value_length(values, from)
                                                      : collection_size(values, &collection)) };
    if (is_array)
        return value_element(values, from, step->index);
    collection_walk(values, &collection, step->index, take_first, &found);
    return found;
}

static struct value take_step(struct values *values, struct value *from,
                              const struct path_step *step)
{
    if (!value_locate(values, from))
        return (struct value){ .kind = from->kind <= VALUE_NULL ? from->kind : VALUE_ABSENT };
    if (!step->name)
        return step_into_contents(values, from, step);
    struct value field = value_field(values, from, step->name);
    return field.kind == VALUE_ABSENT && step->is_length ? step_into_contents(values, from, step)
                                                         : field;
}

struct value value_follow(struct values *values, struct value *from, const struct value_path *path)
{
    for (;; path = path->otherwise) {
        const struct path_step *steps = (const void *)path->steps->data;
        /* The first step is taken from the caller's value, which so stays located. */
        struct value value = path->steps->len ? take_step(values, from, steps) : *from;
        for (unsigned i = 1; i < path->steps->len; i++)
            value = take_step(values, &value, &steps[i]);
        if (value.kind != VALUE_ABSENT || !path->otherwise)
            return value;
    }
}
