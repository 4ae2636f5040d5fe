#include <string.h>
#include <sys/wait.h>

#include "analyzer/cli/recording.h"
#include "analyzer/cli/sudden_ends.h"
#include "analyzer/live/metrics.h"
#include "viewer/metrics/endpoint.h"

enum { RECORDER_FAILED = 125, LEAST_MAX_BYTES = 256 << 10, METRICS_EVERY_NS = 200000000 };

static struct {
    char *pid, *allocations, *interval, *events, *max_size, *duration, *metrics;
    char **snapshots;
    gboolean kernel;
} given;

#define KEYWORD_NAME(constant, value, name) name,
#define KEYWORD_VALUE(constant, value, name) constant,
#define KEYWORD_BIT(constant, value, name) | (value)
#define ALL_KEYWORDS (0 EVENT_KEYWORDS(KEYWORD_BIT))

static const GOptionEntry options[] = {
    { "pid", 'p', 0, G_OPTION_ARG_FILENAME, &given.pid,
      "Record a running process, until it ends or you press Ctrl-C", "PID" },
    { "allocations", 0, 0, G_OPTION_ARG_FILENAME, &given.allocations,
      "Which to record (default: sampled); all is exact and slows the program", "off|sampled|all" },
    { "sample-interval", 0, 0, G_OPTION_ARG_FILENAME, &given.interval,
      "Mean bytes between allocation samples (96K, or up to 384K)", "SIZE" },
    { "events", 0, 0, G_OPTION_ARG_FILENAME, &given.events,
      "Only these of gc, segment, allocation, lifetime, finalizer, blame, thread, marker",
      "KEYWORDS[:LEVEL]" },
    { "snapshot", 0, 0, G_OPTION_ARG_FILENAME_ARRAY, &given.snapshots,
      "When to capture the heap, such as every=10s; may be repeated", "exit|oom|every=TIME" },
    { "kernel", 0, 0, G_OPTION_ARG_NONE, &given.kernel,
      "Add the kernel's view of each pause; also records Python and Ruby", NULL },
    { "duration", 0, 0, G_OPTION_ARG_FILENAME, &given.duration, "Stop recording after this long",
      "TIME" },
    { "max-size", 0, 0, G_OPTION_ARG_FILENAME, &given.max_size,
      "Keep the file to this size, by dropping its oldest events", "SIZE" },
    { "metrics", 0, 0, G_OPTION_ARG_FILENAME, &given.metrics,
      "Serve OpenMetrics at this address; without -o, no file is written", "HOST:PORT" },
    { 0 },
};

static bool parse_keyword(const char *word, uint32_t *keywords, GError **error)
{
    static const char *const names[] = { EVENT_KEYWORDS(KEYWORD_NAME) "all", NULL };
    static const uint32_t values[] = { EVENT_KEYWORDS(KEYWORD_VALUE) ALL_KEYWORDS };
    char *end;
    uint64_t mask = g_ascii_strtoull(word, &end, 0);
    int choice;

    if (mask && !*end && !(mask & ~(uint64_t)ALL_KEYWORDS)) {
        *keywords |= (uint32_t)mask;
        return true;
    }
    if (!cli_parse_choice("--events", word, names, &choice, error))
        return false;
    *keywords |= values[choice];
    return true;
}

static bool parse_events(const char *text, struct record_options *wanted, GError **error)
{
    static const char *const levels[] = { "info", "verbose", "4", "5", NULL };
    if (!text)
        return true;
    g_auto(GStrv) halves = g_strsplit(*text ? text : " ", ":", 2);
    g_auto(GStrv) words = g_strsplit_set(*halves[0] ? halves[0] : "all", ",+", -1);
    int level = 0;

    wanted->keywords = 0;
    for (char **word = words; *word; word++) {
        if (!parse_keyword(g_strstrip(*word), &wanted->keywords, error))
            return false;
    }
    if (!cli_parse_choice("the level of --events", halves[1], levels, &level, error))
        return false;
    wanted->level = LEVEL_INFO + level % 2;
    /* Lifetimes are those of sampled allocations, and --allocations asks for them by itself. */
    if (wanted->keywords & KEYWORD_LIFETIME || given.allocations || given.interval)
        wanted->keywords |= KEYWORD_ALLOCATION;
    if (!(wanted->keywords & KEYWORD_ALLOCATION))
        wanted->allocations = ALLOCATIONS_OFF;
    return true;
}

static bool parse_moment(const char *word, struct record_options *wanted, GError **error)
{
    if (g_ascii_strcasecmp(word, "exit") == 0)
        return wanted->snapshot_at_exit = true;
    if (g_ascii_strcasecmp(word, "oom") == 0)
        return wanted->snapshot_at_oom = true;
    if (g_ascii_strncasecmp(word, "every=", strlen("every=")) != 0)
        return FAIL(error, "--snapshot takes exit, oom or every=TIME, not \"%s\"", word);
    return cli_parse_duration("--snapshot every=", word + strlen("every="),
                              &wanted->snapshot_every_ns, error) &&
           (wanted->snapshot_every_ns > 0 || FAIL(error, "--snapshot every= needs a time above 0"));
}

static bool parse_snapshots(struct record_options *wanted, GError **error)
{
    g_autofree char *list = given.snapshots ? g_strjoinv(",", given.snapshots) : g_strdup("");
    g_auto(GStrv) words = g_strsplit(list, ",", -1);

    for (char **word = words; *word; word++) {
        if (!parse_moment(g_strstrip(*word), wanted, error))
            return false;
    }
    return true;
}

static bool parse_options(struct record_options *wanted, GError **error)
{
    static const char *const modes[] = { "off", "sampled", "all", NULL };
    int mode = ALLOCATIONS_SAMPLED;

    if (!cli_parse_choice("--allocations", given.allocations, modes, &mode, error))
        return false;
    *wanted = (struct record_options){
        .allocations = mode, .keywords = ALL_KEYWORDS, .level = LEVEL_INFO, .kernel = given.kernel
    };
    if (!parse_events(given.events, wanted, error) || !parse_snapshots(wanted, error) ||
        !cli_parse_bytes("--sample-interval", given.interval, &wanted->sample_interval_bytes,
                         error) ||
        !cli_parse_bytes("--max-size", given.max_size, &wanted->max_bytes, error) ||
        !cli_parse_duration("--duration", given.duration, &wanted->duration_ns, error))
        return false;

    if (given.interval && mode != ALLOCATIONS_SAMPLED)
        return FAIL(error, "--sample-interval goes only with sampled allocations");
    if (given.interval &&
        (wanted->sample_interval_bytes < 1024 || wanted->sample_interval_bytes > 1 << 30))
        return FAIL(error,
                    "--sample-interval takes 1K to 1G; --allocations all records every object");
    if (given.max_size && wanted->max_bytes < LEAST_MAX_BYTES)
        return FAIL(error, "--max-size needs at least 256K");
    return !given.duration || wanted->duration_ns > 0 ||
           FAIL(error, "--duration needs a time above 0");
}

static bool record_command(struct invocation *call, struct record_request *request, GError **error)
{
    struct record_outcome outcome;
    g_autoptr(GError) failure = NULL;

    request->command = call->arguments;
    if (!cli_record(call, request, &outcome, &failure)) {
        if (!outcome.child) {
            g_propagate_error(error, g_steal_pointer(&failure));
            return false;
        }
        cli_say("%s", failure->message);
    }
    recorder_await_child(&outcome);
    call->status = failure                            ? RECORDER_FAILED
                   : WIFSIGNALED(outcome.wait_status) ? 128 + WTERMSIG(outcome.wait_status)
                                                      : WEXITSTATUS(outcome.wait_status);
    return true;
}

static bool publish_metrics(struct recorder *recorder, void *endpoint, bool *stop G_GNUC_UNUSED,
                            GError **error G_GNUC_UNUSED)
{
    static int64_t next_ns;
    if (recorder_now_ns(recorder) >= next_ns) {
        next_ns = recorder_now_ns(recorder) + METRICS_EVERY_NS;
        endpoint_publish(endpoint, metrics_describe(recorder));
    }
    return true;
}

static bool start_metrics(const struct invocation *call, struct record_request *request,
                          GError **error)
{
    if (!given.metrics)
        return true;
    if (!call->output_path) {
        if (given.snapshots || given.kernel || given.max_size || given.allocations ||
            given.interval || given.events)
            return FAIL(error, "without -o, --metrics records nothing else; add -o FILE, or leave "
                               "out the options that choose what is recorded");
        request->options.keywords = KEYWORD_GC;
        request->options.allocations = ALLOCATIONS_OFF;
    }
    if (!(request->watch_context = endpoint_start(given.metrics, error)))
        return false;
    request->watch = publish_metrics;
    cli_say("serving %s", endpoint_url(request->watch_context));
    return true;
}

static bool run(struct invocation *call, GError **error)
{
    struct record_request request = { .follows_exec = true };
    struct record_outcome outcome = { 0 };

    if (!given.pid == !call->argument_count)
        return FAIL(error, "record takes either -- COMMAND or -p PID");
    if (call->keep_values && !given.snapshots)
        return FAIL(error, "--values goes only with --snapshot");
    if (given.pid)
        sudden_ends_prepare(EXIT_ERROR);
    bool ok = parse_options(&request.options, error) &&
              (!given.pid || cli_parse_pid(given.pid, &request.pid, error)) &&
              start_metrics(call, &request, error) &&
              (given.pid ? cli_record(call, &request, &outcome, error)
                         : record_command(call, &request, error));
    g_clear_pointer(&request.watch_context, endpoint_stop);

    /* With no command whose status to pass on, the usual ones apply. */
    if (!ok && given.pid)
        call->status = EXIT_ERROR;
    return ok;
}

const struct command command_record = {
    .name = "record",
    .usage = "[-o FILE] (-- COMMAND... | -p PID)",
    .summary = "Record a program's collections, pauses and allocations",
    .details = "A command keeps its own streams and exit status; 125 means that the recording\n"
               "failed. The processes that it starts are recorded too.",
    .example = "gcscope record -o run.gcs --snapshot exit -- ./server --port 8080\n"
               "gcscope record -p 4711 --duration 30s\n"
               "gcscope record -p 4711 --metrics 127.0.0.1:9464\n"
               "sudo gcscope record --kernel -- java -jar app.jar",
    .takes = TAKES_OUTPUT | TAKES_VALUES | TAKES_PROGRAM,
    .max_arguments = ANY_NUMBER,
    .options = options,
    .error_status = RECORDER_FAILED,
    .run = run,
};
