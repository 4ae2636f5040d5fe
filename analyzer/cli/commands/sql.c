#include "analyzer/analysis/sql.h"
#include "analyzer/cli/command.h"
#include "analyzer/import/import.h"

static char *dump_path;

static const GOptionEntry options[] = { DUMP_OPTION(dump_path), { 0 } };

static bool run(struct invocation *call, GError **error)
{
    import_want_every_row();
    const struct scope *scope = cli_open(call, call->arguments[0], error);
    if (!scope)
        return false;
    if (scope->snapshot)
        return FAIL(error, "sql sees every snapshot: pick one in the query, not with @");

    struct table *out = cli_table(call, "rows", NULL);
    if (call->argument_count == 1)
        out->limit = TABLE_UNLIMITED;
    struct sql_request request = { .text = call->arguments[1], .dump_path = dump_path };
    return sql_table(scope->store, &request, out, error);
}

const struct command command_sql = {
    .name = "sql",
    .usage = "FILE [QUERY]",
    .summary = "Ask anything else, in SQLite's SQL",
    .details = "Without a query, lists the tables and their columns. A query cannot change FILE. "
               "field(id, 'customer.name') reads an object's value from the dump.",
    .example = "gcscope sql app.gcs 'SELECT pid, name, runtime FROM processes'",
    .takes = TAKES_TABLE | TAKES_VALUES,
    .min_arguments = 1,
    .max_arguments = 2,
    .options = options,
    .run = run,
};
