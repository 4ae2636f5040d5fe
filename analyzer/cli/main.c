/* Finds the command, runs it, and turns the outcome into messages and an exit status. */
#include <errno.h>
#include <locale.h>
#include <string.h>
#include <unistd.h>

#include "analyzer/cli/command_list.h"
#include "analyzer/cli/complete.h"
#include "analyzer/cli/help.h"
#include "analyzer/cli/options.h"
#include "analyzer/cli/sudden_ends.h"
#include "analyzer/cli/terminal.h"
#include "tracer/jvm/attendant.h"
#include "version.h"

static void close_scope(void *scope)
{
    store_close(((struct scope *)scope)->store);
    g_free(scope);
}

/* A reader that has had enough, as head does, is no error. */
static bool flush_results(GError **error)
{
    return (fflush(stdout) == 0 && !ferror(stdout)) || errno == EPIPE ||
           FAIL(error, "cannot write the output: %s", g_strerror(errno));
}

/* A failed read is the real cause of whatever else went wrong after it. */
static bool answer(const struct command *command, struct invocation *call, GError **error)
{
    g_autoptr(GError) failure = NULL;
    bool ok = command->run(call, &failure);

    if (!cli_check_reads(call, error)) {
        if (call->status == EXIT_OVER_BUDGET)
            call->status = -1;
        return false;
    }
    if (!ok)
        g_propagate_error(error, g_steal_pointer(&failure));
    return ok;
}

static bool run(const struct command *command, struct invocation *call, GError **error)
{
    call->output = output_new(stdout, &call->style);
    terminal_start_progress();
    bool ok = cli_settle_output(call, answer(command, call, error), error);
    terminal_stop_progress();
    if (ok) {
        output_finish(call->output);
        ok = flush_results(error);
    }

    const GArray *warnings = output_warnings(call->output);
    for (guint i = 0; i < warnings->len; i++)
        cli_say("warning: %s", g_array_index(warnings, struct table_warning, i).text);
    if (ok && call->status < 0)
        call->status = output_is_complete(call->output) ? EXIT_FINE : EXIT_INCOMPLETE;
    output_free(call->output);
    return ok;
}

static bool show_help(const struct command *command, struct invocation *call, GError **error)
{
    help_write_command(stdout, command);
    call->status = EXIT_FINE;
    return flush_results(error);
}

static int invoke(const struct command *command, char **words)
{
    struct invocation call = { .status = -1,
                               .scopes = g_ptr_array_new_with_free_func(close_scope) };
    g_autoptr(GError) error = NULL;
    int error_status = command->error_status ? command->error_status : EXIT_ERROR;
    sudden_ends_prepare(error_status);

    if (!options_parse(command, words, &call, &error) ||
        !(call.wants_help ? show_help : run)(command, &call, &error)) {
        cli_say("%s", error->message);
        if (call.status <= 0)
            call.status = error_status;
    }
    g_ptr_array_unref(call.scopes);
    g_strfreev(call.arguments);
    g_strfreev(call.log_parts);
    return call.status;
}

static bool asks_for_help(const char *word)
{
    return g_strv_contains((const char *[]){ "--help", "-h", "help", NULL }, word);
}

/* Returns false if the words are not about the program itself. */
static bool describe_program(char **words)
{
    if (g_strv_contains((const char *[]){ "--version", "-V", "version", NULL }, words[0]))
        puts("gcscope " GCSCOPE_VERSION);
    else if (asks_for_help(words[0]) && !words[1])
        help_write_overview(stdout);
    else if (strcmp(words[0], "--manual") == 0)
        help_write_manual(stdout);
    else if (strcmp(words[0], "--complete") == 0)
        complete_write(stdout, words + 1);
    else
        return false;
    return true;
}

int main(int argc, char **argv)
{
    /* Only the character set: numbers and messages are the same everywhere. */
    setlocale(LC_CTYPE, "");
    if (argc < 2) {
        help_write_overview(stderr);
        return EXIT_ERROR;
    }
    if (strcmp(argv[1], JVM_ATTENDANT_OPTION) == 0)
        return jvm_attendant_main(argv + 2);
    if (describe_program(argv + 1)) {
        g_autoptr(GError) error = NULL;
        if (flush_results(&error))
            return EXIT_FINE;
        cli_say("%s", error->message);
        return EXIT_ERROR;
    }

    char **words = asks_for_help(argv[1]) ? (char *[]){ argv[2], "--help", NULL } : argv + 1;
    const struct command *command = command_named(words[0]);
    if (command)
        return invoke(command, words);
    cli_say("\"%s\" is not a command; gcscope --help lists them", words[0]);
    return EXIT_ERROR;
}
