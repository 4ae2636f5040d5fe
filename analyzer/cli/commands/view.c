#include <errno.h>
#include <signal.h>

#include "analyzer/cli/raw_option.h"
#include "analyzer/cli/report_html.h"
#include "analyzer/present/explorer/explorer.h"
#include "analyzer/present/report_page.h"

static char *port_text, *dump_path;

static const GOptionEntry options[] = {
    { "port", 0, 0, G_OPTION_ARG_FILENAME, &port_text,
      "The port to listen on (default: any free one)", "N" },
    DUMP_OPTION(dump_path),
    RAW_OPTION,
    { 0 },
};

static bool serve(uint16_t port, struct web_documents documents, struct explorer *explorer,
                  GError **error)
{
    /* Blocked before the server's thread starts, so that they all come here. */
    sigset_t endings;
    sigemptyset(&endings);
    sigaddset(&endings, SIGINT);
    sigaddset(&endings, SIGTERM);
    pthread_sigmask(SIG_BLOCK, &endings, NULL);

    struct web_server *server = web_server_start(port, documents, explorer_answer, explorer, error);
    if (!server)
        return false;
    cli_say("open this address in a browser; Ctrl-C ends the server");
    /* Nobody could reach a server whose address was not written. */
    if (puts(web_server_address(server)) >= 0 && fflush(stdout) == 0)
        sigwait(&endings, &(int){ 0 });
    int cause = errno;
    /* Stopping waits for the answer that is under way, but a second Ctrl-C does not. */
    pthread_sigmask(SIG_UNBLOCK, &endings, NULL);
    web_server_stop(server);
    return !ferror(stdout) || FAIL(error, "cannot write the address: %s", g_strerror(cause));
}

static bool run(struct invocation *call, GError **error)
{
    guint64 port = 0;
    if (port_text && !g_ascii_string_to_unsigned(port_text, 10, 0, UINT16_MAX, &port, NULL))
        return FAIL(error, "--port takes a number up to %d", UINT16_MAX);
    const struct scope *last = NULL;
    for (int i = 0; i < call->argument_count; i++) {
        if (!(last = cli_open(call, call->arguments[i], error)))
            return false;
    }
    /* Files without a heap have nothing to explore, so their report is all that is served. */
    bool explores = report_has_heap(last);
    if (!explores && call->argument_count > 2)
        return FAIL(error, "%s has no heap snapshot, and only two runs can be compared",
                    last->store->name);
    const struct scope *baseline = call->argument_count > 1 ? call->scopes->pdata[0] : NULL;
    g_autoptr(GBytes) report = cli_report_html(call, last, baseline, true, error);
    if (!report)
        return false;

    g_autoptr(Table) remarks = table_new(0);
    g_autoptr(Explorer) explorer =
        explores ? explorer_new(call->scopes, dump_path, remarks, error) : NULL;
    if ((explores && !explorer) || !cli_check_reads(call, error))
        return false;
    output_take_warnings(call->output, remarks);
    g_autoptr(GBytes) front = explorer ? explorer_html(explorer) : g_bytes_ref(report);
    return serve((uint16_t)port, (struct web_documents){ front, report }, explorer, error);
}

const struct command command_view = {
    .name = "view",
    .usage = "[EARLIER...] FILE",
    .summary = "Explore a recording or a dump in a browser",
    .details =
        "Serves the explorer and the report on this machine's loopback address. From another\n"
        "machine, use `ssh -L 8080:127.0.0.1:8080` and --port 8080.\n"
        "EARLIER dumps of the same program, oldest first, show what grew.\n"
        "The report compares FILE with the first of them. GC logs are read as one rotated log.",
    .example = "gcscope view app.hprof\ngcscope view monday.hprof tuesday.hprof",
    .takes = TAKES_PROCESS | TAKES_TIME,
    .min_arguments = 1,
    .max_arguments = ANY_NUMBER,
    .options = options,
    .run = run,
};
