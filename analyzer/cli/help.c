#include "analyzer/cli/help.h"

#include <string.h>

#include "analyzer/cli/command_list.h"
#include "analyzer/cli/options.h"

enum { LINE_COLUMNS = 80, DESCRIPTION_COLUMN = 26 };

/* Goes on from `column`, and indents the further lines that the text needs. */
static void write_filled(FILE *out, const char *text, int column, int indent)
{
    for (bool first = true; *(text += strspn(text, " \n")); first = false) {
        int length = (int)strcspn(text, " \n");
        int gap = first ? indent - column : 1;
        if (first ? column > 0 && gap < 2 : column + gap + length > LINE_COLUMNS) {
            fputc('\n', out);
            column = 0;
            gap = indent;
        }
        column += fprintf(out, "%*s%.*s", gap, "", length, text);
        text += length;
    }
    fputc('\n', out);
}

static char *spell_option(const GOptionEntry *option)
{
    const char short_form[] = { '-', option->short_name, ',', ' ', '\0' };
    return g_strconcat(option->short_name ? short_form : "", "--", option->long_name,
                       option->arg_description ? " " : NULL, option->arg_description, NULL);
}

static GStrv split(const char *text, const char *separator)
{
    g_autofree char *trimmed = g_strchomp(g_strdup(text ? text : ""));
    return g_strsplit(trimmed, separator, -1);
}

/* A paragraph with indented lines keeps them as they are. */
static bool is_laid_out(const char *paragraph)
{
    return strstr(paragraph, "\n ");
}

void help_write_overview(FILE *out)
{
    fputs("Usage: gcscope COMMAND [OPTIONS] [ARGUMENTS]\n\n", out);
    write_filled(out,
                 "Shows why a garbage-collected program pauses, what allocates, and what keeps "
                 "memory alive. It records programs on libgcscope, Boehm's collector, .NET, Java "
                 "and Node. FILE is such a recording, or a heap dump, trace or GC log. Start with "
                 "`record`, or with `doctor` if you have a file.",
                 0, 0);
    fputc('\n', out);
    for (const struct command *const *command = command_list; *command; command++)
        write_filled(out, (*command)->summary, fprintf(out, "  %s", (*command)->name), 15);
    fputs("\n`gcscope COMMAND --help` gives a command's options and an example.\n"
          "`man gcscope` has them all, and `gcscope --version` gives the release.\n",
          out);
}

void help_write_command(FILE *out, const struct command *command)
{
    g_auto(GStrv) paragraphs = split(command->details, "\n\n");
    g_auto(GStrv) examples = split(command->example, "\n");
    g_autofree GOptionEntry *options = options_of(command);

    fprintf(out, "Usage: gcscope %s [OPTIONS] %s\n\n%s.\n", command->name, command->usage,
            command->summary);
    for (char **paragraph = paragraphs; *paragraph; paragraph++) {
        fputc('\n', out);
        if (is_laid_out(*paragraph))
            fprintf(out, "%s\n", *paragraph);
        else
            write_filled(out, *paragraph, 0, 0);
    }
    fputs("\nOptions:\n", out);
    for (const GOptionEntry *option = options; option->long_name; option++) {
        g_autofree char *spelling = spell_option(option);
        write_filled(out, option->description, fprintf(out, "  %s", spelling), DESCRIPTION_COLUMN);
    }
    fputs("\nExample:\n", out);
    for (char **example = examples; *example; example++)
        fprintf(out, "  %s\n", *example);
}

/* One line of text after a macro's. What is typed at a shell must not be typeset. */
static void write_roff(FILE *out, const char *macro, const char *text)
{
    static const char *const escapes[][2] = {
        { "\\", "\\e" },  { "-", "\\-" },   { "'", "\\(aq" }, { "`", "\\(ga" },
        { "^", "\\(ha" }, { "~", "\\(ti" }, { "\n", " " },
    };
    g_autoptr(GString) escaped = g_string_new(text);

    for (size_t i = 0; i < G_N_ELEMENTS(escapes); i++)
        g_string_replace(escaped, escapes[i][0], escapes[i][1], 0);
    fprintf(out, "%s\\&%s\n", macro, escaped->str);
}

static void write_roff_lines(FILE *out, const char *text)
{
    g_auto(GStrv) lines = split(text, "\n");

    fputs(".EX\n", out);
    for (char **line = lines; *line; line++)
        write_roff(out, "", *line);
    fputs(".EE\n", out);
}

static void write_manual_section(FILE *out, const struct command *command)
{
    g_autofree char *usage = g_strjoin(" ", "gcscope", command->name, command->usage, NULL);
    g_autofree char *summary = g_strconcat(command->summary, ".", NULL);
    g_auto(GStrv) paragraphs = split(command->details, "\n\n");
    g_autofree GOptionEntry *options = options_of(command);

    write_roff(out, ".SS ", usage);
    write_roff(out, "", summary);
    for (char **paragraph = paragraphs; *paragraph; paragraph++) {
        fputs(".PP\n", out);
        if (is_laid_out(*paragraph))
            write_roff_lines(out, *paragraph);
        else
            write_roff(out, "", *paragraph);
    }
    /* The last is --help, which the page describes once. */
    for (const GOptionEntry *option = options; option[1].long_name; option++) {
        g_autofree char *spelling = spell_option(option);
        write_roff(out, ".TP\n.B ", spelling);
        write_roff(out, "", option->description);
    }
    fputs(".PP\nExample:\n.RS 4\n", out);
    write_roff_lines(out, command->example);
    fputs(".RE\n", out);
}

void help_write_manual(FILE *out)
{
    for (const struct command *const *command = command_list; *command; command++)
        write_manual_section(out, *command);
}
