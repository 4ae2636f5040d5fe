/* The agent's life: it joins gcscope, takes its orders, and leaves without a trace. loader.js loads
 * it, and passes the object of settings and functions that is called `setup` here. */
#include "tracer/node/agent/agent.h"

#include <dlfcn.h>
#include <fcntl.h>
#include <poll.h>
#include <pthread.h>
#include <signal.h>
#include <string.h>
#include <sys/socket.h>
#include <sys/syscall.h>
#include <sys/un.h>
#include <unistd.h>

#include "tracer/node/message.h"

#define SAMPLES_EVERY_MS 500
#define SAMPLES_LEAST_AGE_NS 100000000

static struct {
    napi_env env;
    void *isolate, *environment;
    int64_t v8_release;
    void *setup; /* a reference */
    int socket;
    pthread_t thread;
    bool is_active, is_worker, takes_samples;
    atomic_bool is_ending, awaits_samples;
} agent;

static int64_t number_in(napi_value object, const char *name)
{
    napi_value value;
    int64_t number = 0;

    if (napi_get_named_property(agent.env, object, name, &value) == 0)
        napi_get_value_int64(agent.env, value, &number);
    return number;
}

static void text_in(napi_value object, const char *name, char *text, size_t room)
{
    napi_value value;
    if (napi_get_named_property(agent.env, object, name, &value) == 0)
        napi_get_value_string_utf8(agent.env, value, text, room, NULL);
}

/* Calls one of the functions of `setup`. No exception may reach the interrupted program. */
static bool call_loader(const char *name, int number, napi_value *result)
{
    napi_value setup, function, argument;
    struct v8_script_permit permit;

    v8_permit_scripts(&permit, agent.isolate);
    bool has_returned = napi_get_reference_value(agent.env, agent.setup, &setup) == 0 &&
                        napi_get_named_property(agent.env, setup, name, &function) == 0 &&
                        napi_create_int32(agent.env, number, &argument) == 0 &&
                        napi_call_function(agent.env, setup, function, 1, &argument, result) == 0;
    if (!has_returned)
        napi_get_and_clear_last_exception(agent.env, result);
    v8_end_permit(&permit);
    return has_returned;
}

/* ---- Work for the heap's own thread ---- */

struct task {
    void (*run)(void);
};

static void run_task(void *task)
{
    void *scope;
    if (agent.is_active && napi_open_handle_scope(agent.env, &scope) == 0) {
        ((const struct task *)task)->run();
        napi_close_handle_scope(agent.env, scope);
    }
}

static void record_samples(void)
{
    samples_record(agent.env, true);
    agent.awaits_samples = false;
}

static void ask_for_samples(void)
{
    static struct task task = { record_samples };
    if (agent.takes_samples && !agent.awaits_samples) {
        agent.awaits_samples = true;
        node_interrupt(agent.environment, run_task, &task);
    }
}

/* A program that runs out of heap dies after a few full collections, and its samples with it. */
static void after_full_collection(void)
{
    if (samples_age_ns() > SAMPLES_LEAST_AGE_NS)
        ask_for_samples();
}

/* The file never has a name, so it goes when both sides have closed it. */
static int open_snapshot_file(void)
{
    const char *const folders[] = { "/var/tmp", "/tmp", ".", "/dev/shm" };
    int fd = -1;

    for (size_t i = 0; fd < 0 && i < sizeof folders / sizeof *folders; i++)
        fd = open(folders[i], O_TMPFILE | O_RDWR | O_CLOEXEC, 0600);
    return fd;
}

/* For a snapshot, V8 before release 12 counts each function's line from the start of its script,
 * which takes half a minute with TypeScript loaded. An eager profiler indexes the scripts' lines as
 * it is made. It is never started, so it sends no signal. */
static void index_lines(void)
{
    if (agent.v8_release < 12 && v8_new_cpu_profiler && v8_dispose_cpu_profiler)
        v8_dispose_cpu_profiler(
            v8_new_cpu_profiler(agent.isolate, V8_STANDARD_NAMING, V8_EAGER_LOGGING));
}

static void send_snapshot(bool is_at_exit)
{
    struct node_snapshot_notice notice = { .is_at_exit = is_at_exit,
                                           .problem = "it has no folder that it can write to" };
    int64_t start_ns = clock_ns(CLOCK_MONOTONIC);
    int fd = open_snapshot_file();
    napi_value problem;

    if (fd >= 0) {
        samples_record(agent.env, true);
        collections_set_for_snapshot(true);
        index_lines();
        if (!call_loader("writeSnapshot", fd, &problem) ||
            napi_get_value_string_utf8(agent.env, problem, notice.problem, sizeof notice.problem,
                                       NULL) != 0)
            strcpy(notice.problem, "it was shutting down"); // NOLINT(*insecureAPI.strcpy): it fits
        collections_set_for_snapshot(false);
        notice.pause_ns = clock_ns(CLOCK_MONOTONIC) - start_ns;
        record_begin();
        record_end(NODE_SNAPSHOT_PAUSE, start_ns, start_ns + notice.pause_ns);
    }
    message_send(agent.socket, &notice, sizeof notice, *notice.problem ? -1 : fd);
    if (fd >= 0)
        close(fd);
}

static void take_snapshot(void)
{
    send_snapshot(false);
}

static void stop(void)
{
    agent.is_ending = true;
    shutdown(agent.socket, SHUT_RD);
    pthread_join(agent.thread, NULL);
    samples_record(agent.env, false);
    collections_stop(agent.isolate);
    napi_delete_reference(agent.env, agent.setup);
    records_close();
    close(agent.socket);
    agent.is_active = false;
}

static void on_environment_end(void *unused __attribute__((unused)))
{
    run_task(&(struct task){ stop });
}

/* Node unloads a worker's addons when the worker ends, but never those of the main thread. The last
 * dlclose must come after this library's code has returned, so Node is asked to make that call. */
static void unload(void)
{
    Dl_info self;
    void *library = dladdr(&agent, &self) ? dlopen(self.dli_fname, RTLD_LAZY | RTLD_NOLOAD) : NULL;

    if (library && dlclose(library) == 0)
        node_interrupt(agent.environment, (void (*)(void *))(void (*)(void))dlclose, library);
}

static void leave(void)
{
    napi_value ignored;

    call_loader("leave", 0, &ignored);
    napi_remove_env_cleanup_hook(agent.env, on_environment_end, NULL);
    stop();
    if (!agent.is_worker)
        unload();
}

/* ---- The agent's own thread ---- */

static void *await_orders(void *unused)
{
    static struct task snapshot_task = { take_snapshot }, leave_task = { leave };

    for (char order;;) {
        struct pollfd socket = { .fd = agent.socket, .events = POLLIN };
        int ready = poll(&socket, 1, agent.takes_samples ? SAMPLES_EVERY_MS : -1);
        if (ready <= 0)
            ask_for_samples();
        else if (read(agent.socket, &order, 1) == 1)
            node_interrupt(agent.environment, run_task, &snapshot_task);
        else
            break;
    }
    if (!agent.is_ending)
        node_interrupt(agent.environment, run_task, &leave_task);
    return unused;
}

/* The thread takes none of the program's signals. */
static bool start_thread(void)
{
    sigset_t all, before;

    sigfillset(&all);
    pthread_sigmask(SIG_SETMASK, &all, &before);
    bool started = pthread_create(&agent.thread, NULL, await_orders, NULL) == 0;
    pthread_sigmask(SIG_SETMASK, &before, NULL);
    return started;
}

/* ---- What loader.js calls ---- */

/* A name that starts with @ is an abstract one. */
static bool connect_to_gcscope(napi_value setup)
{
    struct sockaddr_un address = { .sun_family = AF_UNIX };

    text_in(setup, "socket", address.sun_path, sizeof address.sun_path);
    if (address.sun_path[0] == '@')
        address.sun_path[0] = '\0';
    agent.socket = socket(AF_UNIX, SOCK_SEQPACKET | SOCK_CLOEXEC | SOCK_NONBLOCK, 0);
    return connect(agent.socket, (struct sockaddr *)&address, sizeof address) == 0;
}

static bool greet(napi_value setup, int ring)
{
    struct v8_heap_statistics heap = { 0 };
    int64_t interval_bytes = number_in(setup, "sampleInterval");

    agent.v8_release = number_in(setup, "v8Release");
    v8_heap_statistics(agent.isolate, &heap);
    struct node_greeting greeting = {
        .monotonic_ns = clock_ns(CLOCK_MONOTONIC),
        .unix_ns = clock_ns(CLOCK_REALTIME),
        .thread = agent.is_worker ? syscall(SYS_gettid) : 0,
        .sampling = samples_start(agent.isolate, agent.v8_release, interval_bytes),
        .heap_bytes = (int64_t)heap.used,
        .old_limit_bytes = number_in(setup, "oldLimit"),
        .semi_space_bytes = number_in(setup, "semiSpace"),
    };
    /* V8 tells only the sum of this limit and the young generation's, which is three semi-spaces.
     */
    if (!greeting.old_limit_bytes)
        greeting.old_limit_bytes = (int64_t)heap.limit - 3 * greeting.semi_space_bytes;
    text_in(setup, "name", greeting.name, sizeof greeting.name);
    text_in(setup, "version", greeting.version, sizeof greeting.version);
    agent.takes_samples = interval_bytes > 0 && greeting.sampling == NODE_SAMPLING_AS_ASKED;
    return message_send(agent.socket, &greeting, sizeof greeting, ring);
}

/* Returns the problem, or NULL. */
static const char *join(napi_value setup)
{
    if (!node_environment_of || !node_interrupt || !v8_current_isolate || !v8_current_context ||
        !v8_add_prologue || !v8_add_epilogue || !v8_remove_prologue || !v8_remove_epilogue ||
        !v8_heap_statistics || !v8_space_statistics || !v8_permit_scripts || !v8_end_permit)
        return "this build of Node lacks functions that gcscope needs; Node 18 and later have them";
    agent.isolate = v8_current_isolate();
    agent.environment = node_environment_of(v8_current_context(agent.isolate));
    agent.is_worker = number_in(setup, "worker") != 0;

    int ring = records_open();
    bool has_joined = connect_to_gcscope(setup) && agent.environment && ring >= 0 &&
                      greet(setup, ring) && start_thread();
    close(ring);
    if (!has_joined) {
        samples_record(agent.env, false);
        records_close();
        close(agent.socket);
        return "it could not connect to gcscope";
    }
    napi_create_reference(agent.env, setup, 1, &agent.setup);
    napi_add_env_cleanup_hook(agent.env, on_environment_end, NULL);
    collections_start(agent.isolate, after_full_collection);
    agent.is_active = true;
    return NULL;
}

static napi_value start(napi_env env, void *call)
{
    napi_value setup = NULL;

    agent.env = env;
    napi_get_cb_info(env, call, &(size_t){ 1 }, &setup, NULL, NULL);
    const char *problem = join(setup);
    if (problem)
        napi_throw_error(env, NULL, problem);
    return NULL;
}

/* process.exit runs no cleanup hook, so loader.js calls this on the event "exit". */
static napi_value before_exit(napi_env env, void *call __attribute__((unused)))
{
    napi_value setup;

    if (!agent.is_active || napi_get_reference_value(env, agent.setup, &setup) != 0)
        return NULL;
    samples_record(env, true);
    if (number_in(setup, "snapshotAtExit"))
        send_snapshot(true);
    return NULL;
}

__attribute__((visibility("default"))) napi_value napi_register_module_v1(napi_env env,
                                                                          napi_value exports);

napi_value napi_register_module_v1(napi_env env, napi_value exports)
{
    napi_value function;

    if (napi_create_function(env, NULL, 0, start, NULL, &function) == 0)
        napi_set_named_property(env, exports, "start", function);
    if (napi_create_function(env, NULL, 0, before_exit, NULL, &function) == 0)
        napi_set_named_property(env, exports, "beforeExit", function);
    return exports;
}
