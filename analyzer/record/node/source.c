/* Programs that run on Node. An agent inside each reports to this source: see
 * tracer/node/protocol.h. */
#include <poll.h>
#include <signal.h>
#include <sys/socket.h>

#include "analyzer/record/node/heap.h"
#include "analyzer/record/state.h"
#include "tracer/node/attach.h"
#include "tracer/node/port.h"
#include "tracer/node/signal_use.h"

#define SECOND_NS INT64_C(1000000000)
#define LEAVING_PATIENCE_NS SECOND_NS
#define START_UP_NS (SECOND_NS / 2)

enum { LOOKS_FOR_NODE = 40, WAIT_SLICE_MS = 10 };

struct node_source {
    struct recorder *recorder;
    GPtrArray *heaps;

    struct node_port *port; /* NULL after attaching */
    pid_t launched;
    /* A Node whose agent never calls is looked for, to say why. */
    unsigned looks;
    bool saw_node, had_call;
};

static struct node_source *new_source(struct recorder *recorder)
{
    struct node_source *source = g_new0(struct node_source, 1);

    source->recorder = recorder;
    source->heaps = g_ptr_array_new_with_free_func((GDestroyNotify)node_heap_free);
    return source;
}

static bool check_options(const struct record_options *options, GError **error)
{
    if (options->snapshot_at_oom)
        return FAIL(error, "gcscope cannot take a snapshot as Node runs out of memory; start Node "
                           "with --heapsnapshot-near-heap-limit=1, which writes one");
    if (options->allocations == ALLOCATIONS_ALL)
        return FAIL(error, "Node can only sample its allocations, so it cannot serve --allocations "
                           "all; a smaller --sample-interval gives more samples");
    if (options->snapshot_route == SNAPSHOT_BY_COPY)
        return FAIL(error, "--by copy is for .NET, and this is Node");
    return true;
}

static bool accept_calls(struct node_source *source, GError **error)
{
    for (int socket; (socket = accept4(source->port->listener, NULL, NULL, SOCK_CLOEXEC)) >= 0;) {
        g_ptr_array_add(source->heaps, node_heap_new(source->recorder, socket));
        source->had_call = true;
        if (!check_options(source->recorder->options, error))
            return false;
    }
    if (!source->had_call && !source->saw_node && source->looks++ < LOOKS_FOR_NODE)
        source->saw_node = node_runs_in(source->launched);
    return true;
}

/* An agent that was asked to leave closes its link too, while its process runs on. */
static bool poll_heaps(struct node_source *source, bool are_leaving, GError **error)
{
    for (guint i = 0; i < source->heaps->len;) {
        struct node_heap *heap = source->heaps->pdata[i];
        if (!node_heap_poll(heap, error))
            return false;
        if (!heap->link->is_closed) {
            i++;
            continue;
        }
        if (heap->process && !are_leaving &&
            !recorder_end_process(source->recorder, heap->process, error))
            return false;
        g_ptr_array_remove_index(source->heaps, i);
    }
    return true;
}

static bool poll_source(void *state, GError **error)
{
    struct node_source *source = state;
    return (!source->port || accept_calls(source, error)) && poll_heaps(source, false, error);
}

static bool take_snapshots(void *state, GError **error)
{
    struct node_source *source = state;

    for (guint i = 0; i < source->heaps->len; i++) {
        if (!node_heap_ask_for_snapshot(source->heaps->pdata[i], error))
            return false;
    }
    return true;
}

/* An agent whose thread is blocked in a call leaves later, and only its last samples are lost. */
static bool see_agents_off(struct node_source *source, GError **error)
{
    int64_t deadline_ns = recorder_now_ns(source->recorder) + LEAVING_PATIENCE_NS;

    for (guint i = 0; i < source->heaps->len; i++)
        node_link_ask_to_leave(((struct node_heap *)source->heaps->pdata[i])->link);
    while (source->heaps->len > 0 && recorder_now_ns(source->recorder) < deadline_ns) {
        const struct node_heap *first = source->heaps->pdata[0];
        poll(&(struct pollfd){ .fd = first->link->socket, .events = POLLIN }, 1, WAIT_SLICE_MS);
        if (!poll_heaps(source, true, error))
            return false;
    }
    return true;
}

static bool explain_silence(const struct node_source *source, GError **error)
{
    return !source->saw_node || source->recorder->state->processes->len > 0 ||
           FAIL(error,
                "nothing was recorded: gcscope's agent did not start in Node. It needs Node 18 "
                "or later, NODE_OPTIONS as gcscope sets it, and addons allowed. Of a command "
                "such as `npm start`, only the Node programs that it starts are recorded");
}

static bool stop(void *state, bool keep, GError **error)
{
    struct node_source *source = state;
    bool ok = !keep || (poll_source(source, error) && see_agents_off(source, error) &&
                        explain_silence(source, error));

    g_ptr_array_unref(source->heaps);
    g_clear_pointer(&source->port, node_port_close);
    g_free(source);
    return ok;
}

static bool is_called_node(const char *program)
{
    return g_regex_match_simple("(^|/)node(js)?$", program, G_REGEX_RAW, 0);
}

/* A command that is no Node program must not fail on Node's account. */
static void *prepare(struct recorder *recorder, char ***environment, GError **error)
{
    char **command = recorder->state->request->command;
    struct node_request request = node_request_of(recorder->options);
    g_autoptr(GError) failure = NULL;

    /* NODE_OPTIONS needs a script that stays, which another runtime's program can do without. */
    if (recorder->state->is_program_owned)
        return NULL;
    if (is_called_node(command[0]) && !check_options(recorder->options, error))
        return NULL;
    /* Such a Node would refuse to start, if it were told to read a script of ours. */
    if (node_has_permission_model(command, *environment)) {
        if (is_called_node(command[0]) && !recorder->options->kernel)
            FAIL(error,
                 "Node's permission model keeps gcscope out; --kernel can record its pauses");
        return NULL;
    }
    struct node_port *port = node_port_open(&request, environment, &failure);
    if (!port) {
        g_autofree char *text = g_strdup_printf("Node cannot be recorded: %s", failure->message);
        recorder->state->request->say(text);
        return NULL;
    }
    struct node_source *source = new_source(recorder);
    source->port = port;
    recorder_serve_runtime(recorder, "v8");
    return source;
}

static bool launched(void *state, pid_t pid, GError **error G_GNUC_UNUSED)
{
    ((struct node_source *)state)->launched = pid;
    return true;
}

static bool was_interrupted(void)
{
    return interrupts_seen().count > 0;
}

static void *attach(struct recorder *recorder, pid_t pid, GError **error)
{
    struct node_request request = node_request_of(recorder->options);
    g_autoptr(GError) failure = NULL;

    if (!node_runs_in(pid) || !check_options(recorder->options, error))
        return NULL;
    /* A program that has a use for SIGUSR1 gets the time to say so. */
    g_usleep(CLAMP(START_UP_NS - procfs_age_ns(pid), 0, START_UP_NS) / 1000);
    int socket = node_attach(pid, &request, was_interrupted, &failure);
    if (socket < 0) {
        g_autofree char *text =
            g_strdup_printf("cannot attach to Node in process %d: %s", pid, failure->message);
        if (!recorder->options->kernel || was_interrupted())
            FAIL(error, "%s", text);
        else
            catalog_warn(recorder->store, 0, false, error,
                         "only the kernel's view of the pauses was recorded; %s", text);
        return NULL;
    }
    recorder_serve_runtime(recorder, "v8");
    struct node_source *source = new_source(recorder);
    g_ptr_array_add(source->heaps, node_heap_new(recorder, socket));
    if (poll_source(source, error))
        return source;
    stop(source, false, NULL);
    return NULL;
}

static const struct live_source node_source = {
    .runtime = "Node",
    .prepare = prepare,
    .launched = launched,
    .attach = attach,
    .poll = poll_source,
    .snapshot = take_snapshots,
    .stop = stop,
};
LIVE_SOURCE(node_source);
