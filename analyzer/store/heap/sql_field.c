#include "analyzer/store/heap/sql_field.h"

#include "analyzer/store/heap/heap.h"
#include "analyzer/store/query.h"

struct field_function {
    field_reader *read;
    void *context;
    int64_t snapshot_count, only_snapshot;
};

static bool read_question(const struct field_function *function, int count,
                          sqlite3_value **arguments, struct field_question *question,
                          GError **error)
{
    if (count < 2 || count > 3)
        return FAIL(error, "field takes an id and a path, as in field(id, 'customer.name')");
    if (count == 2 && function->snapshot_count > 1)
        return FAIL(error, "this file has several snapshots, in which an id may mean different "
                           "objects; write field(id, 'path', snapshot)");
    question->snapshot = count == 3 ? sqlite3_value_int64(arguments[2]) : function->only_snapshot;
    question->path = (const char *)sqlite3_value_text(arguments[1]);
    if (sqlite3_value_type(arguments[0]) == SQLITE_INTEGER) {
        question->id = sqlite3_value_int64(arguments[0]);
        return true;
    }
    const char *id = (const char *)sqlite3_value_text(arguments[0]);
    return (id && heap_parse_id(id, &question->id)) ||
           FAIL(error, "the first argument of field must be an object's id");
}

static void call_field(sqlite3_context *result, int count, sqlite3_value **arguments)
{
    for (int i = 0; i < count; i++)
        if (sqlite3_value_type(arguments[i]) == SQLITE_NULL)
            return;
    const struct field_function *function = sqlite3_user_data(result);
    struct field_question question;
    struct cell answer;
    g_autoptr(GError) error = NULL;
    if (!read_question(function, count, arguments, &question, &error) ||
        !function->read(function->context, &question, &answer, &error))
        sqlite3_result_error(result, error->message, -1);
    else if (answer.kind == CELL_INTEGER)
        sqlite3_result_int64(result, answer.integer);
    else if (answer.kind == CELL_REAL)
        sqlite3_result_double(result, answer.real);
    else if (answer.kind == CELL_TEXT)
        sqlite3_result_text(result, answer.text, -1, SQLITE_TRANSIENT);
}

bool heap_add_field_function(struct store *store, field_reader *read, void *context, GError **error)
{
    struct field_function function = { .read = read, .context = context };
    if (!store_integer(store, "SELECT count(*) FROM snapshots", NO_PARAMS, &function.snapshot_count,
                       error) ||
        !store_integer(store, "SELECT min(id) FROM snapshots", NO_PARAMS, &function.only_snapshot,
                       error))
        return false;
    return sqlite3_create_function_v2(store->db, "field", -1,
                                      SQLITE_UTF8 | SQLITE_DETERMINISTIC | SQLITE_DIRECTONLY,
                                      g_memdup2(&function, sizeof function), call_field, NULL, NULL,
                                      g_free) == SQLITE_OK ||
           store_fail(store, error);
}
