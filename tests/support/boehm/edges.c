/* The less usual things that a program on stock Boehm does: edges NAME. */
#define GC_THREADS
#include <fcntl.h>
#include <gc/gc.h>
#include <gc/gc_typed.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/wait.h>
#include <time.h>
#include <unistd.h>

enum { ROUNDS = 1000 };

void *volatile kept;

/* Each call must be counted once, although Boehm serves it by calling other wrapped functions. */
static void call_each_allocator(void)
{
    GC_descr layout = GC_make_descriptor(&(GC_word){ 1 }, 1);
    void *aligned;

    for (int i = 0; i < ROUNDS; i++) {
        kept = GC_malloc(5000);
        kept = GC_malloc_atomic(24);
        kept = GC_realloc(NULL, 40);
        kept = GC_realloc(kept, 400);
        kept = GC_strdup("text");
        kept = GC_malloc_ignore_off_page(64);
        kept = GC_malloc_explicitly_typed(32, layout);
        kept = GC_debug_malloc(48, GC_EXTRAS);
        kept = GC_posix_memalign(&aligned, 64, 100) == 0 ? aligned : NULL;
        GC_free(GC_malloc_uncollectable(16));
    }
}

static void free_by_hand(void)
{
    for (int i = 0; i < 100 * ROUNDS; i++)
        GC_free(GC_malloc(1000));
}

static void run_out_of_memory(void)
{
    GC_set_max_heap_size(16 << 20);
    GC_set_warn_proc(GC_ignore_warn_proc);
    for (void **block; (block = GC_malloc(10000));) {
        *block = kept;
        kept = block;
    }
    puts("out of memory");
}

static void announce_finalizer(void *object, void *data)
{
    (void)object, (void)data;
    fclose(fopen("finalized", "w"));
}

/* A snapshot may neither cut the sleep short nor run a finalizer. */
static void sleep_with_garbage(void)
{
    struct timespec nap = { .tv_nsec = 600000000 };

    for (int i = 0; i < 100; i++)
        GC_register_finalizer(GC_malloc(16), announce_finalizer, NULL, NULL, NULL);
    printf("nanosleep gave %d after %lu collections\n", nanosleep(&nap, NULL),
           (unsigned long)GC_get_gc_no());
}

static void *outlive_main(void *unused)
{
    usleep(50000);
    kept = GC_malloc(16);
    puts("last thread");
    return unused;
}

static void leave_main_first(void)
{
    pthread_t thread;

    pthread_create(&thread, NULL, outlive_main, NULL);
    pthread_exit(NULL);
}

static void *wait_for_ever(void *unused)
{
    while (pause() < 0) {
    }
    return unused;
}

static pthread_t start_idle_thread(void)
{
    pthread_t thread;

    pthread_create(&thread, NULL, wait_for_ever, NULL);
    return thread;
}

static void exit_on_signal(int number)
{
    (void)number;
    exit(3); /* NOLINT: it is not safe, but many programs do it */
}

/* The fault comes in the C library, which Boehm has called with its lock held. */
static void exit_inside_boehm(void)
{
    void **unreadable = mmap(NULL, 1, PROT_NONE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);

    start_idle_thread();
    signal(SIGSEGV, exit_on_signal);
    GC_call_with_alloc_lock((GC_fn_type)(void (*)(void))puts, unreadable);
}

static void exit_while_joining(void)
{
    pthread_t thread = start_idle_thread();

    signal(SIGALRM, exit_on_signal);
    ualarm(20000, 0);
    pthread_join(thread, NULL);
}

/* No snapshot can begin meanwhile, so one that was asked for is still waiting afterwards. */
static void keep_snapshot_waiting(void)
{
    sigset_t all;

    kept = GC_malloc(16);
    sigfillset(&all);
    sigprocmask(SIG_BLOCK, &all, NULL);
    usleep(400000);
}

static void reuse_descriptors(void)
{
    keep_snapshot_waiting();
    closefrom(3);
    for (int i = 0; i < 8; i++)
        open("own", O_WRONLY | O_CREAT, 0600);
    kept = GC_malloc(16);
    usleep(100000);
}

static void fork_unhandled(void)
{
    int status = 0;

    start_idle_thread();
    GC_disable();
    if (fork() == 0) {
        free_by_hand();
        return;
    }
    wait(&status);
    printf("the child's status is %d\n", status);
}

int main(int count, char **arguments)
{
    static const struct {
        const char *name;
        void (*run)(void);
    } edges[] = { { "allocators", call_each_allocator }, { "free", free_by_hand },
                  { "oom", run_out_of_memory },          { "sleep", sleep_with_garbage },
                  { "leave", leave_main_first },         { "interrupted", exit_inside_boehm },
                  { "joining", exit_while_joining },     { "deaf", keep_snapshot_waiting },
                  { "daemon", reuse_descriptors },       { "unhandled", fork_unhandled } };

    GC_set_markers_count(1); /* its own markers would outlive the last thread */
    if (count == 2 && strcmp(arguments[1], "unhandled") == 0)
        GC_set_handle_fork(0);
    GC_INIT();
    for (size_t i = 0; count == 2 && i < sizeof edges / sizeof *edges; i++) {
        if (strcmp(arguments[1], edges[i].name) == 0) {
            edges[i].run();
            return 0;
        }
    }
    return 2;
}
