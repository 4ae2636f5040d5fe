/* What a command is, and what the program does for it. The build finds each
 * analyzer/cli/commands/NAME.c, which defines `const struct command command_NAME`. */
#pragma once

#include "analyzer/store/catalog.h"
#include "viewer/output/output.h"

enum exit_status { EXIT_FINE, EXIT_OVER_BUDGET, EXIT_ERROR, EXIT_INCOMPLETE };

/* The shared options that a command takes. */
enum {
    TAKES_TABLE = 1 << 0,   /* --format, --limit */
    TAKES_PROCESS = 1 << 1, /* --process */
    TAKES_TIME = 1 << 2,    /* --from, --to */
    TAKES_OUTPUT = 1 << 3,  /* -o, --force */
    TAKES_VALUES = 1 << 4,  /* --values: keep objects' contents when importing */
    TAKES_PROGRAM = 1 << 5, /* options end at the first argument, which starts another program */
};

/* For a command that reads values from the dump. */
#define DUMP_OPTION(path)                                                                       \
    {                                                                                           \
        "dump", 0, 0, G_OPTION_ARG_FILENAME, &(path), "Where a recording's dump is now", "FILE" \
    }

#define ANY_NUMBER G_MAXINT

struct invocation {
    char **arguments; /* after the command's name, without options; ends with NULL */
    int argument_count;
    char **log_parts;  /* the files of one log, for which the first argument stands; or NULL */
    char *output_path; /* -o, or NULL */
    gboolean force, keep_values, wants_help;
    struct output_style style;
    struct output *output;
    /* A command may set this, as to EXIT_OVER_BUDGET or to its child's status. If it stays
     * negative, the status is EXIT_FINE or EXIT_INCOMPLETE. If the command fails, it is
     * EXIT_ERROR, or what the command set. */
    int status;

    int64_t from_ns, to_ns;
    char *process, *draft_path;
    GPtrArray *scopes;
};

struct command {
    const char *name;
    const char *usage;   /* "FILE SELECTOR" */
    const char *summary; /* one line, as in "Show what keeps objects alive" */
    const char *details; /* more for --help; may be NULL */
    const char *example; /* whole command lines */
    unsigned takes;
    int min_arguments, max_arguments;
    /* Its own options; may be NULL. Take text as G_OPTION_ARG_FILENAME, which leaves the bytes
     * alone in every locale. Shells complete a value whose placeholder is FILE, PID or "a|b|c". */
    const GOptionEntry *options;
    int error_status; /* for its failures, usage included, if not EXIT_ERROR */
    bool (*run)(struct invocation *call, GError **error);
};

/* Opens FILE or FILE@N, importing it if need be, applies --process, --from and --to, and passes on
 * its warnings. The scope lasts until the command ends, and shows the file as it was at one
 * moment. */
struct scope *cli_open(struct invocation *call, const char *argument, GError **error);

/* Fails if reading any of the opened files has gone wrong; see store_check_reads. */
bool cli_check_reads(const struct invocation *call, GError **error);

/* The next table of the answer; see output_table. */
struct table *cli_table(struct invocation *call, const char *name, const char *title);

/* An option's value as people type it; an error names the option. NULL text leaves the value. */
bool cli_parse_bytes(const char *option, const char *text, uint64_t *bytes, GError **error);
bool cli_parse_duration(const char *option, const char *text, uint64_t *ns, GError **error);
/* Gives the position of `text` among `choices`, which end with NULL. */
bool cli_parse_choice(const char *option, const char *text, const char *const *choices, int *choice,
                      GError **error);

/* Fails if the name of -o ends like that of a well-known format other than the one to be written,
 * whose `endings` are given as ".html .htm". `what` is as "an HTML page". */
bool cli_check_output_name(const struct invocation *call, const char *what, const char *endings,
                           GError **error);

/* Writes a picture, page or export to -o, or to stdout for "-". It replaces an older one, but
 * without --force never a recording, dump or trace. */
bool cli_write_output(struct invocation *call, const void *data, size_t size, GError **error);
/* The same in steps, for what is written as a stream. */
FILE *cli_begin_output(struct invocation *call, GError **error);
bool cli_end_output(const struct invocation *call, FILE *file, GError **error);
/* After the command: if it went well, what it wrote takes its name. */
bool cli_settle_output(struct invocation *call, bool ok, GError **error);

/* Prints "gcscope: ..." on stderr at once, made harmless, for commands that run for long. */
void cli_say(const char *format, ...) G_GNUC_PRINTF(1, 2);
