/* Uses the heap where locks or stack are short: see the functions that main chooses from. */
#include <dlfcn.h>
#include <gcscope/gc.h>
#include <link.h>
#include <pthread.h>
#include <signal.h>
#include <stdbool.h>
#include <stdio.h>
#include <string.h>
#include <sys/wait.h>
#include <ucontext.h>
#include <unistd.h>

enum { STACK_BYTES = 64 * 1024, PAINT = 0xa5 };

static void *allocate_on_new_thread(void *unused)
{
    usleep(20000);
    gcs_thread_attach();
    gcs_keep_alive(gcs_new_bytes(8));
    return unused;
}

static void *fork_on_new_thread(void *unused)
{
    usleep(40000);
    if (fork() == 0)
        _exit(0);
    wait(NULL);
    return unused;
}

static int allocate_for_library(struct dl_phdr_info *library, size_t size, void *unused)
{
    (void)library, (void)size, (void)unused;
    usleep(100000);
    gcs_keep_alive(gcs_new_bytes(100000));
    return 1;
}

/* One thread allocates while it holds the loader's lock, another waits for that lock to take a
 * stack, and a third forks. */
static void allocate_under_the_loaders_lock(void)
{
    pthread_t allocator, forker;

    pthread_create(&allocator, NULL, allocate_on_new_thread, NULL);
    pthread_create(&forker, NULL, fork_on_new_thread, NULL);
    dl_iterate_phdr(allocate_for_library, NULL);
    pthread_join(allocator, NULL);
    pthread_join(forker, NULL);
}

static _Atomic bool is_listing, is_done;

static void *load_library(void *unused)
{
    (void)unused;
    while (!is_listing)
        usleep(1000);
    return dlopen("libresolv.so.2", RTLD_NOW);
}

static void finalize(void *object)
{
    (void)object;
    is_done = true;
}

static int want_every_thread(struct dl_phdr_info *library, size_t size, void *finalizable)
{
    (void)library, (void)size;
    is_listing = true;
    usleep(200000);
    for (int i = 0; i < 100; i++)
        gcs_keep_alive(gcs_new(finalizable));
    gcs_collect_full(GCS_COLLECT_BACKGROUND);
    gcs_collect(2);
    return 1;
}

/* No thread can be created until the listing ends, since dlopen is waiting for that. */
static bool collect_first_while_a_library_loads(void)
{
    const gcs_type_spec spec = { .name = "file", .object_size = 8, .finalizer = finalize };
    const gcs_type *finalizable = gcs_define_type_from(&spec);
    pthread_t loader;
    void *library;

    pthread_create(&loader, NULL, load_library, NULL);
    dl_iterate_phdr(want_every_thread, (void *)finalizable);
    pthread_join(loader, &library);
    gcs_wait_for_finalizers();
    return library && is_done;
}

static int wait_until_done(struct dl_phdr_info *library, size_t size, void *unused)
{
    (void)library, (void)size, (void)unused;
    for (is_listing = true; !is_done;)
        usleep(1000);
    return 1;
}

static void *list_until_done(void *unused)
{
    dl_iterate_phdr(wait_until_done, NULL);
    return unused;
}

/* The child finds the loader's lock taken for good. */
static bool allocate_in_a_child_forked_during_a_listing(void)
{
    pthread_t lister;
    int status = -1;

    pthread_create(&lister, NULL, list_until_done, NULL);
    while (!is_listing)
        usleep(1000);
    if (fork() == 0) {
        alarm(10);
        for (int i = 0; i < 100; i++)
            gcs_keep_alive(gcs_new_bytes(100000));
        _exit(0);
    }
    is_done = true;
    pthread_join(lister, NULL);
    wait(&status);
    printf("child's status: %d\n", status);
    return status == 0;
}

enum { FORKS = 50, FORK_INTERVAL_US = 300 };

static volatile sig_atomic_t forks;

static void fork_from_handler(int number)
{
    (void)number;
    if (fork() == 0)
        _exit(0);
    wait(NULL);
    forks++;
}

/* A recorded span's name is looked up under a lock. */
static void mark_spans_while_a_handler_forks(void)
{
    signal(SIGALRM, fork_from_handler);
    for (int armed = -1; forks < FORKS;) {
        gcs_span_begin("request");
        gcs_span_end();
        if (armed < forks) {
            armed = forks;
            ualarm(FORK_INTERVAL_US, 0);
        }
    }
    signal(SIGALRM, SIG_IGN);
}

static size_t walk_frames(gcs_frame *frames, size_t capacity)
{
    (void)capacity;
    frames[0] = (gcs_frame){ "script", "script.txt", 1 };
    return 1;
}

static void allocate_and_collect(void)
{
    gcs_keep_alive(gcs_new_bytes(8));
    gcs_collect(2);
}

/* Prints how much of a fiber's stack the library's calls use. */
static void measure_stack_with_a_frame_walker(void)
{
    static unsigned char stack[STACK_BYTES];
    ucontext_t home, fiber;
    size_t untouched = 0;

    memset(stack, PAINT, sizeof stack);
    gcs_set_frame_walker(walk_frames);
    gcs_add_stack(stack, sizeof stack);
    getcontext(&fiber);
    fiber.uc_stack = (stack_t){ .ss_sp = stack, .ss_size = sizeof stack };
    fiber.uc_link = &home;
    makecontext(&fiber, allocate_and_collect, 0);
    swapcontext(&home, &fiber);
    while (stack[untouched] == PAINT)
        untouched++;
    printf("%zu\n", sizeof stack - untouched);
}

int main(int count, char **arguments)
{
    if (count != 2 || gcs_init(NULL) != 0)
        return 2;
    if (strcmp(arguments[1], "dlopen") == 0)
        return !collect_first_while_a_library_loads();
    if (strcmp(arguments[1], "child") == 0)
        return !allocate_in_a_child_forked_during_a_listing();
    if (strcmp(arguments[1], "loader") == 0)
        allocate_under_the_loaders_lock();
    else if (strcmp(arguments[1], "handler") == 0)
        mark_spans_while_a_handler_forks();
    else
        measure_stack_with_a_frame_walker();
    return 0;
}
