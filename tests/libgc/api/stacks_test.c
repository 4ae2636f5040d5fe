/* Stacks that are reused, left in unusual ways, or grow past their first limit. */
#undef _FORTIFY_SOURCE /* which refuses a longjmp to another stack */
#include "tests/support/collector/fixture.h"

#include <poll.h>
#include <sys/resource.h>
#include <ucontext.h>

#define NOINLINE __attribute__((noinline))

enum { STACK_BYTES = 256 * KB };

static char *stack;
static ucontext_t *outside, *inside, abandoned;
static void (*be_away)(void);
static _Atomic int stage;

static void swap_out(void *context)
{
    swapcontext(context, outside);
}

/* A longjmp out of the fiber would leave a sanitized frame's guard zones behind. */
static __attribute__((no_sanitize_address)) void swap_in(void *context)
{
    ucontext_t here;
    swapcontext(outside = &here, context);
    outside = NULL;
}

static void start_with_a_stack(void)
{
    start();
    stack = mmap(NULL, STACK_BYTES, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    assert_non_null(gcs_add_stack(stack, STACK_BYTES));
}

static void launch(void (*body)(void), bool tells_the_collector)
{
    static ucontext_t context;

    getcontext(&context);
    context.uc_stack = (stack_t){ .ss_sp = stack, .ss_size = STACK_BYTES };
    makecontext(&context, body, 0);
    if (tells_the_collector)
        gcs_switch_stack(swap_in, &context);
    else
        swap_in(&context);
}

static void end_by_switching(void)
{
    gcs_switch_stack(swap_out, &abandoned);
}

static NOINLINE void hold_a_list(void)
{
    struct node *volatile list = new_list(1000);
    be_away();
    assert_list(list, 1000);
}

/* It writes nothing where the earlier fiber's frames were. */
static void hold_a_list_far_down(void)
{
    gcs_keep_alive(__builtin_alloca(STACK_BYTES / 2));
    hold_a_list();
    stage = 3;
    end_by_switching();
}

static void yield_plainly(void)
{
    ucontext_t here;
    swap_out(inside = &here);
    inside = NULL;
}

static void a_reused_stack_may_be_left_without_the_library(void)
{
    start_with_a_stack();
    be_away = yield_plainly;
    for (int tells = 0; tells < 2; tells++) {
        launch(end_by_switching, true);
        launch(hold_a_list_far_down, tells);
        collect_every_way();
        gcs_switch_stack(swap_in, inside);
        assert_int_equal(stage, 3);
    }
}

static void wait_in_handler(int number)
{
    (void)number;
    for (stage = 1; stage != 2;)
        poll(NULL, 0, 1);
}

static void take_a_signal(void)
{
    static char signal_stack[64 * KB];

    sigaltstack(&(stack_t){ .ss_sp = signal_stack, .ss_size = sizeof signal_stack }, NULL);
    sigaction(SIGUSR1, &(struct sigaction){ .sa_handler = wait_in_handler, .sa_flags = SA_ONSTACK },
              NULL);
    raise(SIGUSR1);
}

static void collect_during_the_handler(void)
{
    WAIT_UNTIL(stage == 1);
    collect_every_way();
    stage = 2;
}

static void a_reused_stack_may_be_left_for_a_signal_stack(void)
{
    start_with_a_stack();
    gcs_trust_stack_switches();
    be_away = take_a_signal;
    pthread_t thread = spawn(collect_during_the_handler);
    launch(end_by_switching, true);
    launch(hold_a_list_far_down, true);
    assert_int_equal(stage, 3);
    join(thread);
}

/* Without redzones, its frames lie as they do in a release. */
static NOINLINE __attribute__((no_sanitize_address)) void spread_an_address(void *object,
                                                                            int levels)
{
    void *volatile copy = object;
    if (levels > 0)
        spread_an_address(copy, levels - 1);
    gcs_keep_alive(copy);
}

static NOINLINE __attribute__((no_sanitize_address)) void use_and_drop(void)
{
    gcs_keep_alive(memset(__builtin_alloca(512), 0, 512));
    spread_an_address(gcs_handle_get(roots[0]), 500);
}

static void work_and_sleep(void)
{
    use_and_drop();
    end_by_switching();
}

static void make_watched(void)
{
    roots[0] = watch(new_node(0, NULL));
}

static void run_the_sleeper(void)
{
    launch(work_and_sleep, true);
}

static void an_idle_stacks_dead_frames_keep_nothing_alive(void)
{
    start_with_a_stack();
    apart(make_watched);
    apart(run_the_sleeper);
    gcs_collect(2);
    assert_true(is_cleared(roots[0]));
}

/* A jmp_buf holds some registers scrambled. This puts a list in each that a call preserves. */
static NOINLINE void jump_back_to(sigjmp_buf *outer, sigjmp_buf **own)
{
    sigjmp_buf here;
    if (sigsetjmp(*(*own = &here), false) == 0)
        siglongjmp(*outer, 1);
    *own = NULL;
}

static sigjmp_buf scheduler, *fiber;

static void hold_lists_in_registers(void)
{
    struct node *a = new_list(1), *b = new_list(2), *c = new_list(3), *d = new_list(4);
    struct node *e = new_list(5), *f = new_list(6);

    clear_dead_stack();
    jump_back_to(&scheduler, &fiber);
    assert_int_equal(a->number + b->number + c->number + d->number + e->number + f->number, 15);
    exit(0);
}

static void a_fiber_may_be_left_by_longjmp(void)
{
    start_with_a_stack();
    if (sigsetjmp(scheduler, false) == 0)
        launch(hold_lists_in_registers, false);
    collect_every_way();
    siglongjmp(*fiber, 1);
}

static NOINLINE void descend(size_t bytes)
{
    volatile char frame[64 * KB];

    frame[0] = 0;
    if (bytes > sizeof frame)
        descend(bytes - sizeof frame);
    else
        use_a_list_across_collections();
    assert_int_equal(frame[0], 0);
}

static void the_first_threads_stack_may_outgrow_its_first_limit(void)
{
    struct rlimit limit;

    getrlimit(RLIMIT_STACK, &limit);
    assert_int_equal(setrlimit(RLIMIT_STACK, &(struct rlimit){ MB, limit.rlim_max }), 0);
    start();
    assert_int_equal(setrlimit(RLIMIT_STACK, &(struct rlimit){ 8 * MB, limit.rlim_max }), 0);
    descend(4 * MB);
}

int main(void)
{
    /* AddressSanitizer prints a warning about swapcontext. */
    const struct CMUnitTest tests[] = {
        IN_EVERY_MODE(a_reused_stack_may_be_left_without_the_library, .words = { "" }),
        ISOLATED(a_reused_stack_may_be_left_for_a_signal_stack, .words = { "" }),
        ISOLATED(an_idle_stacks_dead_frames_keep_nothing_alive, .words = { "" }),
        ISOLATED(a_fiber_may_be_left_by_longjmp, .words = { "" }),
        ISOLATED(the_first_threads_stack_may_outgrow_its_first_limit),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
