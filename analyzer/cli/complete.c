#include "analyzer/cli/complete.h"

#include <string.h>

#include "analyzer/cli/command_list.h"
#include "analyzer/cli/options.h"

static void offer_commands(FILE *out, const char *typed)
{
    fputs("words\n", out);
    if (*typed == '-')
        fputs("--help\tList the commands\n--version\tShow the release\n", out);
    else
        for (const struct command *const *command = command_list; *command; command++)
            fprintf(out, "%s\t%s\n", (*command)->name, (*command)->summary);
}

static void offer_options(FILE *out, const GOptionEntry *options)
{
    fputs("words\n", out);
    for (; options->long_name; options++)
        fprintf(out, "--%s\t%s\n", options->long_name, options->description);
}

/* A placeholder is FILE, PID, or alternatives, of which those in small letters are typed as is. */
static void offer_values(FILE *out, const char *placeholder)
{
    g_auto(GStrv) choices = g_strsplit(placeholder, "|", -1);

    if (g_str_has_prefix(placeholder, "FILE")) {
        fputs("files\n", out);
    } else if (strcmp(placeholder, "PID") == 0) {
        fputs("pids\n", out);
    } else {
        fputs("words\n", out);
        for (char **choice = choices; *choice; choice++)
            if (g_ascii_islower(**choice))
                fprintf(out, "%.*s\t\n", (int)strcspn(*choice, G_CSET_A_2_Z), *choice);
    }
}

/* The placeholder of the option that `word` names, as -o, --output or --output=x; else NULL. */
static const char *placeholder_of(const GOptionEntry *options, const char *word)
{
    g_autofree char *name = g_strndup(word + 1, strcspn(word + 1, "="));

    for (; options->long_name; options++)
        if (*name == '-' ? strcmp(name + 1, options->long_name) == 0
                         : *name && *name == options->short_name && !name[1])
            return options->arg_description;
    return NULL;
}

static bool argument_is_file(const struct command *command, unsigned position)
{
    g_auto(GStrv) names = g_strsplit(command->usage, " ", -1);
    return position == 0 || g_str_has_prefix(command->usage, "FILE...") ||
           (position < g_strv_length(names) && strstr(names[position], "FILE"));
}

static void complete_command(FILE *out, const struct command *command, char **words)
{
    g_autofree GOptionEntry *options = options_of(command);
    const char *awaited = NULL; /* the placeholder of an option that lacks its value */
    bool options_ended = false;
    int arguments = 0;

    for (int at = 1; words[at]; at++) {
        const char *word = words[at];
        bool is_last = !words[at + 1], is_option = !awaited && !options_ended && *word == '-';
        bool has_value = is_option && strchr(word, '=');
        const char *placeholder = is_option ? placeholder_of(options, word) : awaited;

        if (!is_option && !awaited && command->takes & TAKES_PROGRAM) {
            fprintf(out, "program %d\n", at + 1);
            return;
        }
        if (!is_last) {
            options_ended |= is_option && strcmp(word, "--") == 0;
            arguments += !awaited && (!is_option || !word[1]);
            awaited = is_option && !has_value ? placeholder : NULL;
        } else if (awaited || has_value) {
            offer_values(out, placeholder ? placeholder : "");
        } else if (is_option || arguments >= command->max_arguments) {
            offer_options(out, options);
        } else {
            offer_values(out, argument_is_file(command, arguments) ? "FILE" : "");
        }
    }
}

void complete_write(FILE *out, char **words)
{
    guint count = g_strv_length(words);

    if (count < 2 || (count == 2 && strcmp(words[0], "help") == 0))
        offer_commands(out, count == 1 ? words[0] : "");
    else if (command_named(words[0]))
        complete_command(out, command_named(words[0]), words);
    else
        fputs("words\n", out);
}
