/* Allocates where taking a sample's stack is delicate: see the functions that main chooses from. */
#include <gcscope/gc.h>
#include <link.h>
#include <pthread.h>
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
    if (strcmp(arguments[1], "loader") == 0)
        allocate_under_the_loaders_lock();
    else
        measure_stack_with_a_frame_walker();
    return 0;
}
