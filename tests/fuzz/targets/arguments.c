/* A command line, as it is completed and as it is parsed, with the option values of `record`. */
#include "analyzer/cli/command_list.h"
#include "analyzer/cli/complete.h"
#include "analyzer/cli/options.h"
#include "tests/fuzz/target.h"

static void check_completion(char **words)
{
    g_autofree char *text = NULL;
    FILE *out = open_memstream(&text, &(size_t){ 0 });
    complete_write(out, words);
    fclose(out);

    if (g_str_has_prefix(text, "program "))
        g_assert_cmpuint(g_ascii_strtoull(strchr(text, ' '), NULL, 10), <=, g_strv_length(words));
    else
        g_assert_true(g_str_has_prefix(text, "words\n") || g_str_equal(text, "files\n") ||
                      g_str_equal(text, "pids\n"));
}

/* Options are static variables, since a program parses only once. */
static void reset_options(const GOptionEntry *option, bool are_owned)
{
    for (; option->long_name; option++) {
        bool is_list = option->arg == G_OPTION_ARG_FILENAME_ARRAY;
        if (!is_list && option->arg != G_OPTION_ARG_FILENAME) {
            g_assert_true(option->arg == G_OPTION_ARG_NONE || option->arg == G_OPTION_ARG_INT);
            *(int *)option->arg_data = 0;
            continue;
        }
        void *held = g_steal_pointer((void **)option->arg_data);
        if (are_owned && is_list)
            g_strfreev(held);
        else if (are_owned)
            g_free(held);
    }
}

/* It reads the pid after its other values, so one that is none keeps it from recording. */
static bool check_record_values(const struct command *record)
{
    const GOptionEntry *pid = record->options;
    g_assert_cmpstr(pid->long_name, ==, "pid");
    g_free(*(char **)pid->arg_data);
    *(char **)pid->arg_data = g_strdup("none");

    g_autoptr(GError) error = NULL;
    g_assert_true(!record->run(&(struct invocation){ 0 }, &error) && error);
    return g_str_has_prefix(error->message, "-p takes");
}

static bool parse(const struct command *command, char **words)
{
    g_autofree GOptionEntry *options = options_of(command);
    struct invocation call = { 0 };
    GError *error = NULL;

    reset_options(options, false);
    bool ok = fuzz_check_outcome(options_parse(command, words, &call, &error), &error);
    if (ok && !call.wants_help) {
        g_assert_cmpint(g_strv_length(call.arguments), ==, call.argument_count);
        g_assert_true(call.from_ns >= 0 && call.from_ns <= call.to_ns && call.style.limit > 0);
    }
    if (ok && g_str_equal(command->name, "record"))
        ok = check_record_values(command);
    g_strfreev(call.arguments);
    reset_options(options, true);
    return ok;
}

static bool run(const uint8_t *data, size_t size)
{
    g_auto(GStrv) words = fuzz_split(data, size);
    const struct command *command = command_named(words[0]);

    check_completion(words);
    return command && parse(command, words);
}

static void add_seeds(GPtrArray *seeds)
{
    static const char *const lines[] = {
        "record --events gc+lifetime,0x4:verbose --sample-interval=96K -- server -p 80",
        "record --snapshot every=1.5s,oom --snapshot exit --allocations all -p 1",
        "record --max-size 1G --duration=30s --kernel --metrics 9464 -o run.gcs --force",
        "pauses run.gcs --from 1s --to=2min --limit 0 --format json --process #1",
        "diff --by path -- old.gcs -new.gcs",
        "check --max-count Item=3 --max-count=Owner=1 run.gcs",
        "view --port 8080 -h",
    };
    for (size_t i = 0; i < G_N_ELEMENTS(lines); i++) {
        g_autofree char *words = g_strdup(lines[i]);
        fuzz_add_seed(seeds, g_strdelimit(words, " ", '\0'), strlen(lines[i]));
    }
}

FUZZ_TARGET(arguments, .add_seeds = add_seeds, .run = run, .quick_rounds = 2000)
