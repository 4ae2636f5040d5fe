#include "analyzer/values/lookup.h"

#include "analyzer/values/path.h"

/* A query may compute its paths, so there may be very many. */
#define MOST_WARNINGS 10

struct named_path {
    char *text;
    struct value_path *path;
    GString *answer;
    bool was_found;
};

struct field_lookup {
    struct store *store;
    const char *dump_path;
    struct value_style style;
    GHashTable *snapshots; /* from snapshots.id to struct values */
    GHashTable *paths;     /* from its text to struct named_path */
    struct values *last_values;
    struct named_path *last_path;
};

static void close_snapshot(void *values)
{
    struct heap *heap = values_heap(values);
    values_close(values);
    heap_close(heap);
}

static void free_path(void *pointer)
{
    struct named_path *named = pointer;
    g_free(named->text);
    value_path_free(named->path);
    g_string_free(named->answer, true);
    g_free(named);
}

struct field_lookup *field_lookup_new(struct store *store, const char *dump_path,
                                      const struct value_style *style)
{
    struct field_lookup lookup = {
        .store = store,
        .dump_path = dump_path,
        .style = *style,
        .snapshots = g_hash_table_new_full(NULL, NULL, NULL, close_snapshot),
        .paths = g_hash_table_new_full(g_str_hash, g_str_equal, NULL, free_path),
    };
    return g_memdup2(&lookup, sizeof lookup);
}

void field_lookup_free(struct field_lookup *lookup)
{
    if (!lookup)
        return;
    g_hash_table_unref(lookup->snapshots);
    g_hash_table_unref(lookup->paths);
    g_free(lookup);
}

static struct values *open_snapshot(struct field_lookup *lookup, int64_t snapshot, GError **error)
{
    struct values *values = g_hash_table_lookup(lookup->snapshots, GSIZE_TO_POINTER(snapshot));
    if (values)
        return values;
    struct heap *heap = heap_open_by_id(lookup->store, snapshot, error);
    if (!heap)
        return NULL;
    values = values_open(heap, NULL, lookup->dump_path ? NULL : error);
    if (!values && lookup->dump_path)
        values = values_open(heap, lookup->dump_path, error);
    if (values)
        g_hash_table_insert(lookup->snapshots, GSIZE_TO_POINTER(snapshot), values);
    else
        heap_close(heap);
    return values;
}

static struct named_path *parse_path(struct field_lookup *lookup, const char *text, GError **error)
{
    struct named_path *named = g_hash_table_lookup(lookup->paths, text);
    struct value_path *path = named ? NULL : value_path_parse(text, error);
    if (path) {
        named = g_new(struct named_path, 1);
        *named = (struct named_path){ g_strdup(text), path, g_string_new(NULL), false };
        g_hash_table_insert(lookup->paths, named->text, named);
    }
    return named;
}

bool field_lookup_read(struct field_lookup *lookup, int64_t snapshot, uint64_t id, const char *path,
                       struct cell *answer, GError **error)
{
    struct values *values = lookup->last_values;
    struct named_path *named = lookup->last_path;
    if (!named || strcmp(named->text, path) != 0)
        named = lookup->last_path = parse_path(lookup, path, error);
    if (named && (!values || values_heap(values)->id != snapshot))
        values = lookup->last_values = open_snapshot(lookup, snapshot, error);
    if (!named || !values)
        return false;

    struct value object = { .kind = VALUE_OBJECT, .id = id };
    struct value value = value_follow(values, &object, named->path);
    named->was_found |= value.kind != VALUE_ABSENT;
    *answer = value_cell_or_id(values, value, &lookup->style, named->answer);
    return values_check(values, error);
}

bool field_lookup_was_used(const struct field_lookup *lookup)
{
    return lookup->last_values;
}

bool field_lookup_finish(struct field_lookup *lookup, struct table *out, GError **error)
{
    GHashTableIter each;
    void *item;
    for (g_hash_table_iter_init(&each, lookup->snapshots);
         g_hash_table_iter_next(&each, NULL, &item);) {
        if (!values_check_dump(item, error))
            return false;
        values_note_gaps(item, out);
        if (values_lack(item))
            table_warn(out, false, "%s Only references can be followed.", values_lack(item));
    }
    int warnings = 0;
    for (g_hash_table_iter_init(&each, lookup->paths);
         g_hash_table_iter_next(&each, NULL, &item);) {
        const struct named_path *named = item;
        if (!named->was_found && warnings++ < MOST_WARNINGS)
            table_warn(out, false,
                       "none of these objects has the field \"%s\"; `gcscope inspect` lists an "
                       "object's fields",
                       named->text);
    }
    return true;
}
