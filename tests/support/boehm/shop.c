/* A program on stock Boehm whose heap is known.
 *
 *     shop [wait] [threads] [fork] [batches]
 *
 * It keeps 5,000 sessions, each with a 1,000-byte buffer, and drops 200,000 requests. With `wait`
 * it prints "ready" and reads a line. At the end it prints what Boehm itself counts. */
#define GC_THREADS
#include <gc/gc.h>
#include <gc/gc_mark.h>
#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/wait.h>
#include <unistd.h>

enum { SESSIONS = 5000, REQUESTS = 200000, BUFFER_BYTES = 1000, WORKERS = 2 };

struct session {
    long id;
    struct session *next;
    char *buffer;
};

struct request {
    long words[15];
};

struct shop {
    long opened;
    struct session *sessions;
};

struct shop the_shop;
static _Thread_local struct request *volatile latest_request;
static int own_events, own_starts;

__attribute__((noinline)) static char *checked_malloc(size_t bytes)
{
    char *memory = GC_MALLOC(bytes);
    if (!memory)
        abort();
    return memory;
}

/* One wrapper is known by its name, and this one by its types. */
__attribute__((noinline)) static void *obtain(size_t bytes)
{
    return checked_malloc(bytes);
}

__attribute__((noinline)) static void open_session(void)
{
    struct session *session = obtain(sizeof *session);
    *session =
        (struct session){ ++the_shop.opened, the_shop.sessions, GC_MALLOC_ATOMIC(BUFFER_BYTES) };
    the_shop.sessions = session;
}

__attribute__((noinline)) static void *serve(void *unused)
{
    for (int i = 0; i < REQUESTS; i++)
        latest_request = obtain(sizeof(struct request));
    return unused;
}

__attribute__((noinline)) static void deal_batches(void)
{
    for (int dealt = 0; dealt < REQUESTS;) {
        for (void *object = GC_malloc_many(sizeof(struct request)), *next; object; object = next) {
            next = GC_NEXT(object);
            GC_NEXT(object) = NULL;
            dealt++;
        }
    }
}

static void serve_on_threads(void)
{
    pthread_t threads[WORKERS];

    for (int i = 0; i < WORKERS; i++)
        pthread_create(&threads[i], NULL, serve, NULL);
    for (int i = 0; i < WORKERS; i++)
        pthread_join(threads[i], NULL);
}

static void serve_in_child(void)
{
    if (fork() == 0) {
        serve(NULL);
        _exit(0);
    }
    wait(NULL);
}

static void count_event(GC_EventType event)
{
    own_events += event == GC_EVENT_MARK_END;
}

static void count_start(void)
{
    own_starts++;
}

static void count_marked(void *object, size_t bytes, void *totals)
{
    (void)object;
    ((size_t *)totals)[0]++;
    ((size_t *)totals)[1] += bytes;
}

static void *count_all_marked(void *totals)
{
    GC_enumerate_reachable_objects_inner(count_marked, totals);
    return NULL;
}

static bool has_option(char **arguments, const char *option)
{
    while (*arguments && strcmp(*arguments, option) != 0)
        arguments++;
    return *arguments;
}

int main(int count, char **arguments)
{
    size_t marked[2] = { 0 };

    (void)count;
    GC_set_handle_fork(1);
    GC_set_on_collection_event(count_event);
    GC_set_start_callback(count_start);
    GC_INIT();
    for (int i = 0; i < SESSIONS; i++)
        open_session();
    serve(NULL);
    if (has_option(arguments, "batches"))
        deal_batches();
    if (has_option(arguments, "threads"))
        serve_on_threads();
    if (has_option(arguments, "fork"))
        serve_in_child();

    struct session *guest = obtain(sizeof *guest);
    if (has_option(arguments, "wait")) {
        puts("ready");
        fflush(stdout);
        getchar();
    }
    GC_gcollect();
    GC_call_with_alloc_lock(count_all_marked, marked);
    printf("collections %lu events %d starts %d objects %zu bytes %zu allocated %zu guest %ld\n",
           (unsigned long)GC_get_gc_no(), own_events, own_starts, marked[0], marked[1],
           GC_get_total_bytes(), guest->id);
    return 3;
}
