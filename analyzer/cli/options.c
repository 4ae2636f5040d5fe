#include "analyzer/cli/options.h"

#include <string.h>
#include <unistd.h>

#include "analyzer/cli/terminal.h"
#include "analyzer/import/core/installation.h"
#include "analyzer/import/import.h"
#include "libgc/events/quantity.h"

#define SCREENFUL_ROWS 30

static struct {
    char *format, *limit, *process, *from, *to, *output, *runtime;
    gboolean force, values, help;
} given;

static const struct {
    unsigned taken_by;
    GOptionEntry entry;
} shared_options[] = {
    { TAKES_OUTPUT,
      { "output", 'o', 0, G_OPTION_ARG_FILENAME, &given.output, "The file to write", "FILE" } },
    { TAKES_OUTPUT,
      { "force", 0, 0, G_OPTION_ARG_NONE, &given.force, "Overwrite a recording, dump or trace",
        NULL } },
    { TAKES_TABLE,
      { "format", 0, 0, G_OPTION_ARG_FILENAME, &given.format, "How to write tables (default: text)",
        "text|json|csv" } },
    { TAKES_TABLE,
      { "limit", 0, 0, G_OPTION_ARG_FILENAME, &given.limit,
        "Rows to show, or 0 for all (default: " G_STRINGIFY(SCREENFUL_ROWS) " of text, else all)",
        "N" } },
    { TAKES_PROCESS,
      { "process", 0, 0, G_OPTION_ARG_FILENAME, &given.process,
        "One of a recording's processes, by pid, name or #number", "PROCESS" } },
    { TAKES_TIME,
      { "from", 0, 0, G_OPTION_ARG_FILENAME, &given.from,
        "Leave out what came before this time, such as 1.5s", "TIME" } },
    { TAKES_TIME,
      { "to", 0, 0, G_OPTION_ARG_FILENAME, &given.to, "Leave out what came after this time",
        "TIME" } },
    { TAKES_VALUES,
      { "values", 0, 0, G_OPTION_ARG_NONE, &given.values,
        "Keep objects' contents, which may hold secrets", NULL } },
    { TAKES_PROCESS | TAKES_VALUES,
      { "runtime", 0, 0, G_OPTION_ARG_FILENAME, &given.runtime,
        "The .NET that a core dump ran on, if it is not installed", "DIR" } },
};

bool cli_parse_bytes(const char *option, const char *text, uint64_t *bytes, GError **error)
{
    return !text || quantity_parse_bytes(text, bytes) ||
           FAIL(error, "%s takes a size such as 4096, 512M or 1.5G, not \"%s\"", option, text);
}

bool cli_parse_duration(const char *option, const char *text, uint64_t *ns, GError **error)
{
    return !text || quantity_parse_duration(text, ns) ||
           FAIL(error, "%s takes a time with its unit, such as 250us, 5ms or 1.5s, not \"%s\"",
                option, text);
}

bool cli_parse_choice(const char *option, const char *text, const char *const *choices, int *choice,
                      GError **error)
{
    if (!text)
        return true;
    g_autoptr(GString) list = g_string_new(NULL);
    for (int i = 0; choices[i]; i++) {
        if (g_ascii_strcasecmp(text, choices[i]) == 0) {
            *choice = i;
            return true;
        }
        g_string_append_printf(list, "%s%s", !i ? "" : choices[i + 1] ? ", " : " or ", choices[i]);
    }
    return FAIL(error, "%s takes %s, not \"%s\"", option, list->str, text);
}

GOptionEntry *options_of(const struct command *command)
{
    const GOptionEntry help = { "help", 'h', 0, G_OPTION_ARG_NONE, &given.help, "Show this", NULL };
    GArray *entries = g_array_new(true, true, sizeof(GOptionEntry));

    for (const GOptionEntry *entry = command->options; entry && entry->long_name; entry++)
        g_array_append_val(entries, *entry);
    for (size_t i = 0; i < G_N_ELEMENTS(shared_options); i++)
        if (command->takes & shared_options[i].taken_by)
            g_array_append_val(entries, shared_options[i].entry);
    g_array_append_val(entries, help);
    return (GOptionEntry *)(void *)g_array_free(entries, false);
}

static GOptionContext *new_context(const struct command *command)
{
    g_autofree GOptionEntry *entries = options_of(command);
    GOptionContext *context = g_option_context_new(NULL);

    g_option_context_add_main_entries(context, entries, NULL);
    g_option_context_set_help_enabled(context, false);
    g_option_context_set_strict_posix(context, command->takes & TAKES_PROGRAM);
    g_set_prgname("gcscope");
    return context;
}

static bool read_style(struct output_style *style, GError **error)
{
    int format = OUTPUT_TEXT;
    if (!cli_parse_choice("--format", given.format, (const char *[]){ "text", "json", "csv", NULL },
                          &format, error))
        return false;
    guint64 limit = format == OUTPUT_TEXT ? SCREENFUL_ROWS : 0;
    if (given.limit && !g_ascii_string_to_unsigned(given.limit, 10, 0, INT64_MAX, &limit, NULL))
        return FAIL(error, "--limit takes a number of rows, or 0 for all, not \"%s\"", given.limit);

    *style = (struct output_style){
        .format = format,
        .limit = limit ? limit : TABLE_UNLIMITED,
        .width = terminal_width(STDOUT_FILENO),
        .colour = terminal_takes_colour(STDOUT_FILENO),
    };
    return true;
}

static bool read_times(struct invocation *call, GError **error)
{
    uint64_t from = 0, to = INT64_MAX;
    if (!cli_parse_duration("--from", given.from, &from, error) ||
        !cli_parse_duration("--to", given.to, &to, error))
        return false;
    call->from_ns = (int64_t)from;
    call->to_ns = (int64_t)to;
    return from <= to || FAIL(error, "--from %s is after --to %s", given.from, given.to);
}

/* GLib leaves "--" in place if a word with a dash follows it. */
static void take_arguments(char **words, bool program_follows, struct invocation *call)
{
    bool separated = false;
    call->arguments = g_new0(char *, g_strv_length(words));
    for (char **word = words + 1; *word; word++) {
        if (!separated && strcmp(*word, "--") == 0 && !(program_follows && word > words + 1))
            separated = true;
        else
            call->arguments[call->argument_count++] = g_strdup(*word);
    }
}

/* A command about a timeline takes all the files of a rotated log as its one FILE. */
static void join_log_parts(const struct command *command, struct invocation *call)
{
    bool takes_log = (command->takes & TAKES_TIME) || strcmp(command->name, "sql") == 0 ||
                     strcmp(command->name, "import") == 0;
    int count =
        takes_log && call->argument_count > 1 ? (int)import_count_parts(call->arguments) : 0;
    if (count < 2)
        return;

    call->log_parts = g_new0(char *, count + 1);
    memcpy(call->log_parts, call->arguments, count * sizeof(char *));
    call->arguments[0] = g_strdup(call->arguments[0]);
    call->argument_count -= count - 1;
    memmove(call->arguments + 1, call->arguments + count, call->argument_count * sizeof(char *));
}

bool options_parse(const struct command *command, char **words, struct invocation *call,
                   GError **error)
{
    g_autoptr(GOptionContext) context = new_context(command);
    g_auto(GStrv) rest = g_strdupv(words);
    g_autoptr(GError) problem = NULL;
    if (!g_option_context_parse_strv(context, &rest, &problem))
        return FAIL(error, "%s; see gcscope %s --help", problem->message, command->name);
    call->wants_help = given.help;
    if (call->wants_help)
        return true;

    take_arguments(rest, command->takes & TAKES_PROGRAM, call);
    join_log_parts(command, call);
    if (call->argument_count < command->min_arguments ||
        call->argument_count > command->max_arguments)
        return FAIL(error, "too %s arguments; usage: gcscope %s %s",
                    call->argument_count < command->min_arguments ? "few" : "many", command->name,
                    command->usage);

    call->output_path = given.output;
    call->force = given.force;
    call->keep_values = given.values;
    call->process = given.process;
    clr_installation_choose(given.runtime);
    return read_style(&call->style, error) && read_times(call, error);
}
