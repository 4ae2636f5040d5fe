#include "tests/support/collector/model/detours.h"

#include "tests/support/collector/isolate.h"

#include <dlfcn.h>
#include <limits.h>
#include <poll.h>
#include <sched.h>
#include <setjmp.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/mman.h>
#include <sys/wait.h>
#include <ucontext.h>
#include <unistd.h>

#define NOINLINE __attribute__((noinline))
#define REQUIRE(condition) ((condition) ? (void)0 : give_up(#condition))
#define SIGNAL_STACK_DISARMS (1u << 31)

enum { STACK_BYTES = 256 * 1024, SIGNAL_STACK_BYTES = 64 * 1024 };

struct detour {
    struct hand *hand;
    detour_steps *steps;
    uint64_t seed;
    _Atomic bool is_waiting;
    unsigned destructor_rounds;
    sigjmp_buf jump;
    void (*throw_now)(void);
    ucontext_t outside, *inside;
};

static _Thread_local struct detour *current;
static _Thread_local void *thread_root;
static _Thread_local struct shadow *thread_root_shadow;
static pthread_key_t key;

/* Threads allocate under it, and a fork waits for it. */
static pthread_mutex_t guarded = PTHREAD_MUTEX_INITIALIZER;

static _Noreturn void give_up(const char *condition)
{
    fprintf(stderr, "model: a detour failed: %s\n", condition);
    abort();
}

static void work(void *argument)
{
    const struct detour *detour = argument;

    detour->steps(detour->hand);
    hand_check(detour->hand);
}

static void work_in_destructor(void *argument)
{
    struct detour *detour = argument;

    work(detour);
    if (thread_root_shadow)
        shadow_identify(thread_root, thread_root_shadow);
    if (--detour->destructor_rounds > 0)
        pthread_setspecific(key, detour);
}

/* The thread borrows its parent's hand, and leaves a thread-local root behind. */
static void begin_thread(struct detour *detour)
{
    current = detour;
    model_seed(detour->seed);
    REQUIRE(gcs_thread_attach() == 0 && gcs_add_root(&thread_root, "thread_root") == 0);
    struct pair kept = hand_any(detour->hand);
    thread_root = kept.object;
    thread_root_shadow = kept.shadow;
    detour->destructor_rounds = 1 + model_random(IS_SANITIZED ? 2 : PTHREAD_DESTRUCTOR_ITERATIONS);
    pthread_setspecific(key, detour);
}

static void *wait_for_ever(void *argument)
{
    ((struct detour *)argument)->is_waiting = true;
    for (;;)
        poll(NULL, 0, 1000);
    return NULL;
}

static void *be_cancelled(void *detour)
{
    begin_thread(detour);
    pthread_cleanup_push(work, detour);
    if (model_random(2))
        gcs_blocking(wait_for_ever, detour);
    wait_for_ever(detour);
    pthread_cleanup_pop(false);
    return NULL;
}

static void cancel_a_thread(struct detour *detour)
{
    pthread_t thread;

    REQUIRE(pthread_create(&thread, NULL, be_cancelled, detour) == 0);
    while (!detour->is_waiting)
        sched_yield();
    work(detour);
    pthread_cancel(thread);
    pthread_join(thread, NULL);
}

static void *exit_midway(void *detour)
{
    begin_thread(detour);
    pthread_cleanup_push(work, detour);
    pthread_exit(NULL);
    pthread_cleanup_pop(false);
}

/* Its stack is small, and is unmapped as soon as it has ended. */
static void end_a_thread(struct detour *detour)
{
    void *stack =
        mmap(NULL, STACK_BYTES, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    pthread_attr_t attributes;
    pthread_t thread;

    pthread_attr_init(&attributes);
    pthread_attr_setstack(&attributes, stack, STACK_BYTES);
    REQUIRE(pthread_create(&thread, &attributes, exit_midway, detour) == 0);
    pthread_join(thread, NULL);
    pthread_attr_destroy(&attributes);
    munmap(stack, STACK_BYTES);
}

static void lock_guarded(void)
{
    pthread_mutex_lock(&guarded);
}

static void unlock_guarded(void)
{
    pthread_mutex_unlock(&guarded);
}

/* In the child, other threads' locks may be held and their changes half made. So it takes no steps,
 * and runs no finalizer to its end, but collects and checks its hand. */
static void fork_and_collect(struct detour *detour)
{
    int status;

    /* A fork can leave AddressSanitizer's allocator locked. */
    if (IS_SANITIZED)
        return;
    pid_t child = fork();
    if (child == 0) {
        alarm(60);
        for (int generation = 0; generation <= 2; generation++) {
            gcs_collect(generation);
            for (int i = 0; i < 100; i++)
                gcs_new_refs(50);
            hand_check(detour->hand);
        }
        _exit(0);
    }
    REQUIRE(child > 0 && waitpid(child, &status, 0) == child && status == 0);
}

static void linger_in_handler(int number)
{
    for (int i = 0; i < 5; i++)
        sched_yield();
    if (number == SIGUSR2)
        siglongjmp(current->jump, 1);
}

/* The signal stack lies in malloc's memory or on the thread's own stack, and may disarm itself.
 * AddressSanitizer cannot follow a jump from either of the last two. */
static void take_a_signal(struct detour *detour)
{
    char nearby[SIGNAL_STACK_BYTES], *far = malloc(SIGNAL_STACK_BYTES);
    stack_t before,
        stack = { .ss_sp = model_random(2) && !IS_SANITIZED ? nearby : far,
                  .ss_size = SIGNAL_STACK_BYTES,
                  .ss_flags = model_random(2) && !IS_SANITIZED ? (int)SIGNAL_STACK_DISARMS : 0 };

    /* An emulator may not know the flag. */
    sigaltstack(NULL, &before);
    sigaltstack(&stack, NULL);
    if (sigsetjmp(detour->jump, true) == 0)
        raise(model_random(2) ? SIGUSR1 : SIGUSR2);
    sigaltstack(&before, NULL);
    free(far);
}

static void swap_out(void *context)
{
    swapcontext(context, &current->outside);
}

static void swap_in(void *context)
{
    swapcontext(&current->outside, context);
}

static void switch_either_way(void (*swap)(void *), ucontext_t *context)
{
    if (model_random(2))
        gcs_switch_stack(swap, context);
    else
        swap(context);
}

static NOINLINE void work_and_yield(void)
{
    struct hand own = { 0 };
    ucontext_t here;

    hand_hold(&own, hand_any(current->hand));
    current->steps(&own);
    current->inside = &here;
    switch_either_way(swap_out, &here);
    hand_check(&own);
}

/* Each fiber goes to another depth, and ends by returning or by switching away for good. */
static void be_a_fiber(void)
{
    static _Thread_local ucontext_t abandoned;

    gcs_keep_alive(__builtin_alloca(model_random(STACK_BYTES / 4)));
    work_and_yield();
    if (model_random(2))
        gcs_switch_stack(swap_out, &abandoned);
}

static void run_fibers_on_one_stack(struct detour *detour)
{
    /* AddressSanitizer does not support swapcontext. */
    if (IS_SANITIZED)
        return;
    void *memory = malloc(STACK_BYTES);
    gcs_stack *stack = gcs_add_stack(memory, STACK_BYTES);

    for (volatile int fiber = 0; fiber < 3; fiber++) {
        ucontext_t start;
        getcontext(&start);
        start.uc_stack = (stack_t){ .ss_sp = memory, .ss_size = STACK_BYTES };
        start.uc_link = &detour->outside;
        makecontext(&start, be_a_fiber, 0);
        switch_either_way(swap_in, &start);
        work(detour);
        switch_either_way(swap_in, detour->inside);
    }
    gcs_remove_stack(stack);
    free(memory);
}

/* Each level has a hand of its own. `at_bottom` may never return. */
static NOINLINE void descend(struct detour *detour, unsigned levels, void (*at_bottom)(void))
{
    struct hand own = { 0 };

    hand_hold(&own, hand_any(detour->hand));
    if (levels > 0) {
        descend(detour, levels - 1, at_bottom);
    } else {
        work(detour);
        if (at_bottom)
            at_bottom();
    }
    hand_check(&own);
}

static void recurse_deeply(struct detour *detour)
{
    descend(detour, model_random(3000), NULL);
}

static void jump_out(void)
{
    siglongjmp(current->jump, 1);
}

static void jump_over_frames(struct detour *detour)
{
    if (sigsetjmp(detour->jump, false) == 0)
        descend(detour, model_random(20), jump_out);
}

static void *throw_while_blocking(void *unused)
{
    current->throw_now();
    return unused;
}

static void throw_either_way(void)
{
    if (model_random(2))
        gcs_blocking(throw_while_blocking, NULL);
    current->throw_now();
}

static void descend_and_throw(void *detour)
{
    descend(detour, model_random(20), throw_either_way);
}

/* A fork in the middle of dlopen would leave the loader locked in the child. */
static void *load_plugin(void)
{
    lock_guarded();
    void *plugin = dlopen(MODEL_PLUGIN, RTLD_NOW);
    REQUIRE(plugin);
    return plugin;
}

static void unload_plugin(void *plugin)
{
    dlclose(plugin);
    unlock_guarded();
}

static void throw_over_frames(struct detour *detour)
{
    /* AddressSanitizer cannot intercept a C++ runtime that is loaded later. */
    if (IS_SANITIZED)
        return;
    void *plugin = load_plugin();
    bool (*catch_all)(void (*)(void *), void *) = dlsym(plugin, "plugin_catch");

    detour->throw_now = dlsym(plugin, "plugin_throw");
    REQUIRE(catch_all(descend_and_throw, detour));
    unload_plugin(plugin);
}

static void keep_a_root_in_a_plugin(struct detour *detour)
{
    void *plugin = load_plugin(), **root = dlsym(plugin, "plugin_root");
    struct pair kept = hand_any(detour->hand);
    struct shadow *shadow = kept.shadow;

    REQUIRE(gcs_add_root(root, "plugin_root") == 0);
    *root = kept.object;
    work(detour);
    if (shadow)
        shadow_identify(*root, shadow);
    *root = NULL;
    REQUIRE(gcs_remove_root(root) == 0);
    unload_plugin(plugin);
}

void detours_start(void)
{
    struct sigaction action = { .sa_handler = linger_in_handler, .sa_flags = SA_ONSTACK };

    REQUIRE(pthread_atfork(lock_guarded, unlock_guarded, unlock_guarded) == 0);
    REQUIRE(pthread_key_create(&key, work_in_destructor) == 0);
    REQUIRE(sigaction(SIGUSR1, &action, NULL) == 0 && sigaction(SIGUSR2, &action, NULL) == 0);
}

void detour_take(struct hand *hand, detour_steps *steps)
{
    static void (*const kinds[])(struct detour *) = {
        cancel_a_thread,         end_a_thread,   fork_and_collect, take_a_signal,
        run_fibers_on_one_stack, recurse_deeply, jump_over_frames, throw_over_frames,
        keep_a_root_in_a_plugin,
    };
    _Static_assert(sizeof kinds / sizeof *kinds == DETOUR_KINDS, "see detours.h");

    /* They do not nest. */
    if (current)
        return;
    struct detour detour = { .hand = hand, .steps = steps, .seed = model_random(UINT64_MAX) };
    current = &detour;
    kinds[model_counts.detours++ % DETOUR_KINDS](&detour);
    current = NULL;
    hand_check(hand);
}
