#include <errno.h>
#include <signal.h>

#include "analyzer/cli/raw_option.h"
#include "analyzer/cli/report_html.h"
#include "analyzer/present/explorer.h"

static char *port_text;

static const GOptionEntry options[] = {
    { "port", 0, 0, G_OPTION_ARG_FILENAME, &port_text,
      "The port to listen on (default: any free one)", "N" },
    RAW_OPTION,
    { 0 },
};

static bool serve(uint16_t port, GBytes *html, struct explorer *explorer, GError **error)
{
    /* Blocked before the server's thread starts, so that they all come here. */
    sigset_t endings;
    sigemptyset(&endings);
    sigaddset(&endings, SIGINT);
    sigaddset(&endings, SIGTERM);
    pthread_sigmask(SIG_BLOCK, &endings, NULL);

    struct web_server *server = web_server_start(port, html, explorer_answer, explorer, error);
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
    g_autoptr(Heap) heap = NULL;
    g_autoptr(GBytes) html = cli_report_html(call, true, &heap, error);
    if (!html || !cli_check_reads(call, error))
        return false;
    struct explorer *explorer = explorer_new(heap);
    bool ok = serve((uint16_t)port, html, explorer, error);
    explorer_free(explorer);
    return ok;
}

const struct command command_view = {
    .name = "view",
    .usage = "FILE",
    .summary = "Explore a recording or a dump in a browser",
    .details =
        "Serves the report, with drill-down over the whole heap, on this machine's loopback\n"
        "address. From another machine, use `ssh -L 8080:127.0.0.1:8080` and --port 8080.",
    .example = "gcscope view app.hprof",
    .takes = TAKES_PROCESS | TAKES_TIME,
    .min_arguments = 1,
    .max_arguments = 1,
    .options = options,
    .run = run,
};
