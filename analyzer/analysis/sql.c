#include "analyzer/analysis/sql.h"

#include "analyzer/store/heap/sql_field.h"
#include "analyzer/store/user_query.h"
#include "analyzer/values/lookup.h"

/* A query sees so much of each string, which keeps it within SQLite's own limit. */
#define CHARACTERS_IN_QUERIES 100000000

static bool read_field(void *lookup, const struct field_question *question, struct cell *answer,
                       GError **error)
{
    return field_lookup_read(lookup, question->snapshot, question->id, question->path, answer,
                             error);
}

/* A query compares and groups whole strings, so they are cut only here, on their way out. */
static bool fill_rows(struct user_query *query, uint64_t offset, const struct field_lookup *lookup,
                      struct table *out, GError **error)
{
    g_autofree struct cell *cells = g_new(struct cell, out->column_count);
    g_autoptr(GPtrArray) cut_texts = g_ptr_array_new_with_free_func(g_free);
    bool ok = true;
    for (bool more = true; more && user_query_next(query, &ok, error);) {
        if (offset > 0) {
            offset--;
            continue;
        }
        for (size_t i = 0; i < out->column_count; i++) {
            cells[i] = user_query_cell(query, i);
            cells[i].is_exact = field_lookup_was_used(lookup);
            char *cut = cells[i].kind == CELL_TEXT && field_lookup_was_used(lookup)
                            ? value_text_cut(cells[i].text, CHARACTERS_AS_DATA)
                            : NULL;
            if (cut) {
                g_ptr_array_add(cut_texts, cut);
                cells[i].text = cut;
            }
        }
        more = table_add_row(out, 0, cells, out->column_count);
        if (cut_texts->len > 0)
            g_ptr_array_set_size(cut_texts, 0);
    }
    return ok;
}

bool sql_table(struct store *store, const struct sql_request *request, struct table *out,
               GError **error)
{
    if (!user_query_allow(store, error))
        return false;
    if (!request->text)
        return user_query_list_tables(store, out, error);

    g_autoptr(FieldLookup) lookup = field_lookup_new(
        store, request->dump_path,
        &(struct value_style){ .text_limit = CHARACTERS_IN_QUERIES, .has_numeric_flags = true });
    if (!heap_add_field_function(store, read_field, lookup, error))
        return false;
    g_autoptr(UserQuery) query = user_query_open(store, request->text, out, error);
    if (!query)
        return false;
    user_query_watch(query, request->is_abandoned, request->context);
    return fill_rows(query, request->offset, lookup, out, error) &&
           field_lookup_finish(lookup, out, error);
}
