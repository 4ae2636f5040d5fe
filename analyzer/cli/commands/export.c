#include <unistd.h>

#include "analyzer/cli/command.h"
#include "analyzer/export/folded.h"
#include "analyzer/export/perfetto.h"
#include "analyzer/export/pprof.h"
#include "analyzer/store/processes.h"

enum { AS_PPROF, AS_FOLDED, AS_PERFETTO };
static const char *const formats[] = { "pprof", "folded", "perfetto", NULL };
static const struct {
    const char *what, *endings;
} outputs[] = {
    [AS_PPROF] = { "a pprof profile", ".pb.gz .gz .pb .pprof" },
    [AS_FOLDED] = { "folded stacks", ".folded .txt" },
    [AS_PERFETTO] = { "a trace in JSON", ".json" },
};
enum { OF_ALLOCATIONS, OF_RETAINED };
static const char *const subjects[] = { "allocations", "retained", NULL };

static char *format_name, *subject_name;

static const GOptionEntry options[] = {
    { "as", 0, 0, G_OPTION_ARG_FILENAME, &format_name, "The format to write",
      "pprof|folded|perfetto" },
    { "of", 0, 0, G_OPTION_ARG_FILENAME, &subject_name,
      "What a profile shows (default: allocations, if they were recorded)",
      "allocations|retained" },
    { 0 },
};

static struct call_tree *load_allocations(const struct scope *scope, bool lines,
                                          struct table *remarks, struct pprof_heading *heading,
                                          GError **error)
{
    struct period period;
    struct process_entry process;
    if (!period_open(scope, CAPABILITY_ALLOCATIONS, remarks, &period, error) ||
        !processes_get(period.store, period.process, &process, error))
        return NULL;
    int64_t unix_ns = process.info.start_unix_ns;
    if (unix_ns)
        add_to_total(&unix_ns, period.from_ns);
    *heading = (struct pprof_heading){ "alloc_objects", "alloc_space", unix_ns,
                                       period.to_ns - period.from_ns };
    return call_tree_of_allocations(&period, lines, error);
}

static struct call_tree *load_retained(const struct scope *scope, struct table *remarks,
                                       struct pprof_heading *heading, GError **error)
{
    g_autoptr(Heap) heap = heap_open(scope, remarks, error);
    if (!heap)
        return NULL;
    *heading = (struct pprof_heading){ "inuse_objects", "inuse_space", heap->info.unix_ns, 0 };
    return call_tree_of_heap(heap, error);
}

static bool write_profile(struct invocation *call, const struct scope *scope, int format,
                          struct table *remarks, GError **error)
{
    bool only_heap =
        !catalog_has_capability(scope->store, scope->process, CAPABILITY_ALLOCATIONS) &&
        catalog_has_capability(scope->store, scope->process, CAPABILITY_HEAP);
    int subject = only_heap || scope->snapshot ? OF_RETAINED : OF_ALLOCATIONS;
    if (!cli_parse_choice("--of", subject_name, subjects, &subject, error))
        return false;

    struct pprof_heading heading;
    g_autoptr(CallTree) tree =
        subject == OF_RETAINED
            ? load_retained(scope, remarks, &heading, error)
            : load_allocations(scope, format == AS_PPROF, remarks, &heading, error);
    FILE *stream = tree ? cli_begin_output(call, error) : NULL;
    if (!stream)
        return false;
    if (format == AS_PPROF)
        export_pprof(tree, &heading, stream);
    else
        export_folded(tree, stream);
    return cli_end_output(call, stream, error);
}

static bool write_trace(struct invocation *call, const struct scope *scope, struct table *remarks,
                        GError **error)
{
    struct period period;
    if (!period_open(scope, CAPABILITY_COLLECTIONS, remarks, &period, error))
        return false;
    FILE *stream = cli_begin_output(call, error);
    if (!stream)
        return false;
    bool ok = export_perfetto(&period, stream, error);
    return cli_end_output(call, stream, ok ? error : NULL) && ok;
}

static bool run(struct invocation *call, GError **error)
{
    int format;
    if (!format_name)
        return FAIL(error, "export needs --as pprof, --as folded or --as perfetto");
    if (!cli_parse_choice("--as", format_name, formats, &format, error) ||
        !cli_check_output_name(call, outputs[format].what, outputs[format].endings, error))
        return false;
    if (format == AS_PERFETTO && subject_name)
        return FAIL(error, "--of is for pprof and folded; perfetto always shows the timeline");
    if (format == AS_PPROF && !call->output_path && isatty(STDOUT_FILENO))
        return FAIL(error, "a pprof profile is binary: name a file with -o");

    const struct scope *scope = cli_open(call, call->arguments[0], error);
    g_autoptr(Table) remarks = table_new(0);
    bool ok = scope && (format == AS_PERFETTO ? write_trace(call, scope, remarks, error)
                                              : write_profile(call, scope, format, remarks, error));
    output_take_warnings(call->output, remarks);
    return ok;
}

const struct command command_export = {
    .name = "export",
    .usage = "FILE --as pprof|folded|perfetto [-o FILE]",
    .summary = "Write allocations, retained sizes or the timeline for other tools",
    .details =
        "pprof and folded give bytes by allocating stack or, with --of retained, by owner in\n"
        "the dominator tree. perfetto gives the timeline. Without -o they go to stdout.",
    .example = "gcscope export run.gcs --as pprof -o allocations.pb.gz\n"
               "gcscope export run.gcs --as perfetto -o timeline.json",
    .takes = TAKES_OUTPUT | TAKES_PROCESS | TAKES_TIME,
    .min_arguments = 1,
    .max_arguments = 1,
    .options = options,
    .run = run,
};
