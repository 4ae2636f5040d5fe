#include "analyzer/analysis/heap/inspect.h"
#include "analyzer/cli/heap_question.h"
#include "analyzer/values/classes.h"
#include "table/format.h"

#define MAX_DEPTH 100

static int depth = 1, length;
static gint64 offset;
static gboolean raw, largest;
static char *dump_path;

static const GOptionEntry options[] = {
    { "depth", 0, 0, G_OPTION_ARG_INT, &depth, "Show N levels (default: 1)", "N" },
    { "offset", 0, 0, G_OPTION_ARG_INT64, &offset, "Skip the first N elements or entries", "N" },
    { "largest", 0, 0, G_OPTION_ARG_NONE, &largest, "Put those that retain most first", NULL },
    { "raw", 0, 0, G_OPTION_ARG_NONE, &raw, "Show a collection's own fields", NULL },
    { "length", 0, 0, G_OPTION_ARG_INT, &length,
      "Characters of each string (default: 60 in text, else 1000)", "N" },
    DUMP_OPTION(dump_path),
    { 0 },
};

static bool read_request(const struct invocation *call, struct inspect_request *request,
                         GError **error)
{
    if (depth < 1 || depth > MAX_DEPTH)
        return FAIL(error, "--depth is %d, but must be from 1 to %d", depth, MAX_DEPTH);
    if (offset < 0 || length < 0)
        return FAIL(error, "%s cannot be negative", offset < 0 ? "--offset" : "--length");
    bool for_people = call->style.format == OUTPUT_TEXT;
    int usual_length = for_people ? CHARACTERS_FOR_PEOPLE : CHARACTERS_AS_DATA;
    *request = (struct inspect_request){
        .members = { offset, call->style.limit, largest, raw },
        .depth = depth,
        .style = { length ? length : usual_length, for_people, .is_raw = raw },
    };
    return true;
}

/* Where a class is no object, no selection finds it. `failure` is the selection's error. */
static bool inspect_classes(struct invocation *call, struct heap *heap, struct table *notes,
                            const struct inspect_request *request, const GError *failure,
                            GError **error)
{
    const char *name = call->arguments[1] + strlen(CLASS_PREFIX);
    g_autoptr(Values) values = values_open(heap, dump_path, error);
    if (!values)
        return false;
    g_autoptr(GArray) classes = values_classes(values, name);
    if (!values_check(values, error))
        return false;
    if (classes->len == 0)
        return FAIL(error, "%s", failure->message);

    g_autofree char *title = g_strconcat(
        "The static variables of ",
        classes->len == 1 ? g_array_index(classes, struct value_field, 0).name : name, NULL);
    struct table *out = cli_table(call, "rows", request->style.for_people ? title : NULL);
    out->limit = TABLE_UNLIMITED;
    output_take_warnings(call->output, notes);
    return heap_inspect_classes_table(values, classes, request, out, error);
}

static bool run(struct invocation *call, GError **error)
{
    struct inspect_request request;
    const struct scope *scope =
        read_request(call, &request, error) ? cli_open(call, call->arguments[0], error) : NULL;
    g_autoptr(Table) notes = table_new(0);
    g_autoptr(Heap) heap = scope ? heap_open(scope, notes, error) : NULL;
    if (!heap)
        return false;
    g_autoptr(GError) failure = NULL;
    g_autoptr(HeapSelection) selection = heap_select(heap, call->arguments[1], &failure);
    if (!selection && g_str_has_prefix(call->arguments[1], CLASS_PREFIX))
        return inspect_classes(call, heap, notes, &request, failure, error);
    if (!selection) {
        g_propagate_error(error, g_steal_pointer(&failure));
        return false;
    }
    uint32_t node = heap_inspected_node(heap, selection);
    if (node == HEAP_NONE)
        return heap_check(heap, error) &&
               FAIL(error, "the heap has no object of the type %s", call->arguments[1]);
    g_autoptr(Values) values = values_open(heap, dump_path, error);
    if (!values)
        return false;

    g_autofree char *title =
        request.style.for_people ? heap_inspect_title(values, node, &request.style) : NULL;
    if (!values_check(values, error))
        return false;
    struct table *out = cli_table(call, "rows", title);
    out->limit = TABLE_UNLIMITED;
    output_take_warnings(call->output, notes);
    for (unsigned i = 0; i < notes->notes->len; i++)
        table_note(out, "%s", (const char *)notes->notes->pdata[i]);
    if (selection->node == HEAP_NONE && selection->live.count > 1)
        table_note(out, "This is the largest of %s that match. `gcscope objects` lists them all.",
                   format_counted((int64_t)selection->live.count, "object").text);
    return heap_inspect_table(values, node, &request, out, error) &&
           (call->style.format != OUTPUT_JSON ||
            heap_inspect_object_table(values, node, &request.style, cli_table(call, "object", NULL),
                                      error));
}

const struct command command_inspect = {
    .name = "inspect",
    .usage = "FILE SELECTOR",
    .summary = "Show an object's fields, elements or entries, with their values",
    .details = "The values are read from the dump, and may hold secrets. A collection is shown as "
               "what it holds. " SELECTOR_HELP
               " Of several objects, it takes the one that retains most. 'class NAME' gives a "
               "class's static variables.",
    .example = "gcscope inspect app.hprof SessionCache --depth 2\n"
               "gcscope inspect app.hprof java.util.HashMap --largest",
    .takes = TAKES_TABLE | TAKES_PROCESS,
    .min_arguments = 2,
    .max_arguments = 2,
    .options = options,
    .run = run,
};
