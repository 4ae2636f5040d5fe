/* Programs on the real collector, for the recorder to watch. The first argument picks one. */
#include <dlfcn.h>
#include <gcscope/gc.h>
#include <pthread.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/wait.h>
#include <unistd.h>

#define OUTLINED __attribute__((noinline))

struct node {
    struct node *next;
    void *latest;
    long value;
};

static const gcs_type *node_type, *file_type;
static struct node *kept;
static void *volatile sink;
static char **arguments;

static const gcs_type *plain_type(const char *name, size_t size)
{
    return gcs_define_type(name, size, NULL, 0);
}

static inline __attribute__((always_inline)) struct node *inlined_maker(void)
{
    return gcs_new(node_type); /* site: inlined_maker */
}

OUTLINED static void make_garbage(long count)
{
    for (long i = 0; i < count; i++)
        sink = inlined_maker(); /* site: make_garbage */
}

OUTLINED static void keep(long count)
{
    for (long i = 0; i < count; i++) {
        struct node *node = gcs_new(node_type);
        GCS_STORE(node->next, kept);
        kept = node;
    }
}

OUTLINED static void keep_for_a_while(long count)
{
    void **held = gcs_new_refs((size_t)count);
    for (long i = 0; i < count; i++)
        GCS_STORE(held[i], gcs_new(node_type));
    gcs_collect(0);
    gcs_collect(1);
    memset((void *)held, 0, (size_t)count * sizeof *held);
}

static void lifetimes(long count)
{
    make_garbage(count * 4);
    keep(count);
    keep_for_a_while(count);
    gcs_collect(2);
}

/* A strict period, which a sampler with a fixed interval would fall in step with. */
static void mix(long rounds)
{
    const gcs_type *small = plain_type("Small", 24), *medium = plain_type("Medium", 1016);
    const gcs_type *large = plain_type("Large", 131064);

    for (long round = 0; round < rounds; round++) {
        for (int i = 0; i < 4096; i++)
            sink = gcs_new(small);
        for (int i = 0; i < 256; i++)
            sink = gcs_new(medium);
        sink = gcs_new(large);
    }
}

/* Every node has a stack of its own. */
OUTLINED static void branch(long depth)
{
    sink = gcs_new_bytes(1016);
    if (depth > 0) {
        branch(depth - 1);
        branch(depth - 1);
    }
    sink = NULL;
}

static void announce(const char *word)
{
    puts(word);
    fflush(stdout);
}

static void serve(long pause_us)
{
    keep(1000);
    announce("ready");
    for (;;) {
        if (pause_us == 0)
            pause();
        make_garbage(20000);
        keep(10);
        gcs_collect(0);
        usleep((useconds_t)pause_us);
    }
}

/* References in no order, so that a snapshot stays large when it is packed. With a further
 * argument, the program stays. */
static void tangle(long count)
{
    void **nodes = gcs_new_refs((size_t)count);
    long made = 0;

    keep(count);
    for (struct node *node = kept; node; node = node->next) {
        GCS_STORE(nodes[made], node);
        GCS_STORE(node->latest, nodes[random() % ++made]);
    }
    memset((void *)nodes, 0, (size_t)count * sizeof *nodes);
    announce("ready");
    while (arguments[3])
        pause();
}

static void start_again(int signal)
{
    (void)signal;
    execv(arguments[0], arguments);
}

static void exec_on_signal(long pause_us)
{
    sigaction(SIGUSR1, &(struct sigaction){ .sa_handler = start_again, .sa_flags = SA_NODEFER },
              NULL);
    serve(pause_us);
}

static void die(long collections)
{
    for (long i = 0; i < collections; i++)
        gcs_collect(0);
    gcs_marker("last words");
    raise(SIGKILL);
}

static void *work_briefly(void *barrier)
{
    gcs_thread_attach();
    gcs_marker("worker");
    pthread_barrier_wait(barrier);
    make_garbage(10);
    return NULL;
}

static void threads(long count)
{
    pthread_t *ids = calloc((size_t)count, sizeof *ids);
    pthread_barrier_t barrier;

    pthread_barrier_init(&barrier, NULL, (unsigned)count);
    for (long i = 0; i < count; i++)
        pthread_create(&ids[i], NULL, work_briefly, &barrier);
    for (long i = 0; i < count; i++)
        pthread_join(ids[i], NULL);
    free(ids);
}

/* A child that only runs another program, one that works as a daemon does, and then an exec. */
static void family(long count)
{
    make_garbage(count);
    if (fork() == 0)
        _exit(execlp("true", "true", NULL));
    if (fork() == 0) {
        closefrom(3);
        make_garbage(count * 2);
        _exit(7);
    }
    while (wait(NULL) > 0)
        continue;
    execl(arguments[0], arguments[0], "garbage", "3", NULL);
}

/* Each is unloaded before the next comes, which as a rule puts them at the same address. */
static void plugins(long count)
{
    for (char **path = arguments + 3; *path; path++) {
        void *library = dlopen(*path, RTLD_NOW);
        void (*run)(void (*)(long), long) = library ? dlsym(library, "plugin_run") : NULL;
        if (!run)
            exit(3);
        run(make_garbage, count);
        dlclose(library);
    }
}

static void exhaust(long attempts)
{
    for (long failed = 0; failed < attempts;) {
        struct node *node = gcs_new(node_type);
        if (node)
            GCS_STORE(node->next, kept);
        kept = node ? node : kept;
        failed += !node;
    }
    kept = NULL;
}

static void close_file(void *file)
{
    (void)file;
}

OUTLINED static void pin_buffers(long count)
{
    for (long i = 0; i < count; i++) {
        gcs_handle_new(gcs_new_bytes(64), GCS_HANDLE_PINNED);
        make_garbage(2000);
    }
}

OUTLINED static void flush_caches(void)
{
    gcs_collect(0);
    sink = NULL;
}

OUTLINED static void open_files(long count)
{
    for (long i = 0; i < count; i++) {
        sink = gcs_new(file_type);
        if (i % 4)
            gcs_suppress_finalizer(sink);
    }
    sink = NULL;
}

static void misbehave(long count)
{
    keep(count);
    gcs_collect(1);
    gcs_collect(1);
    pin_buffers(20);
    open_files(400);
    for (int round = 0; round < 3; round++) {
        gcs_span_begin("request");
        for (struct node *node = kept; node; node = node->next)
            GCS_STORE(node->latest, gcs_new_bytes(8));
        flush_caches();
        gcs_span_end();
    }
    gcs_collect(2);
    gcs_wait_for_finalizers();
}

/* Every kind of event, without a break or an end, on a heap that does not grow. */
static void endure(long count)
{
    for (;;) {
        gcs_span_begin("round");
        lifetimes(count);
        kept = NULL;
        open_files(400);
        branch(6);
        threads(4);
        make_garbage(count * 10);
        gcs_span_end();
    }
}

static void *outlive_main(void *unused)
{
    usleep(20000);
    announce("last thread");
    return unused;
}

static void leave_main(long unused)
{
    pthread_t thread;
    pthread_create(&thread, NULL, outlive_main, (void *)unused);
    pthread_exit(NULL);
}

static size_t walk_script(gcs_frame *frames, size_t capacity)
{
    (void)capacity;
    frames[0] = (gcs_frame){ "cons", "list.scm", 12 };
    frames[1] = (gcs_frame){ "toplevel", NULL, 0 };
    return 2;
}

static void script(long count)
{
    gcs_set_frame_walker(walk_script);
    make_garbage(count);
}

int main(int argc, char **argv)
{
    static const struct {
        const char *name;
        void (*run)(long number);
    } programs[] = {
        { "garbage", make_garbage },
        { "lifetimes", lifetimes },
        { "mix", mix },
        { "serve", serve },
        { "tangle", tangle },
        { "exec-on-signal", exec_on_signal },
        { "die", die },
        { "threads", threads },
        { "family", family },
        { "plugins", plugins },
        { "exhaust", exhaust },
        { "misbehave", misbehave },
        { "leave-main", leave_main },
        { "script", script },
        { "branch", branch },
        { "endure", endure },
    };
    const gcs_field fields[] = { GCS_FIELD(struct node, next), GCS_FIELD(struct node, latest) };

    if (argc < 3 || gcs_init(NULL) != 0)
        return 2;
    arguments = argv;
    node_type = gcs_define_type("Node", sizeof(struct node), fields, 2);
    file_type = gcs_define_type_from(&(gcs_type_spec){
        .size = sizeof(gcs_type_spec), .name = "File", .object_size = 8, .finalizer = close_file });
    gcs_add_root((void *)&kept, "kept");
    for (size_t i = 0; i < sizeof programs / sizeof *programs; i++) {
        if (strcmp(programs[i].name, argv[1]) == 0) {
            programs[i].run(atol(argv[2]));
            return 0;
        }
    }
    return 2;
}
