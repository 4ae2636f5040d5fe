/* The quick walk must give the very stack that libunwind does, whatever the frames' shapes. */
#define UNW_LOCAL_ONLY
#include <alloca.h>
#include <libunwind.h>
#include <setjmp.h>
#include <signal.h>
#include <stdarg.h>
#include <stdlib.h>

#include <cmocka.h>

#include "libgc/events/ring.h"
#include "libgc/observe/stack.h"
#include "libgc/observe/trace.h"

#define OUTLINED __attribute__((noinline))
#define USE(pointer) __asm__ volatile("" : : "r"(pointer) : "memory")

static unsigned seed = 1;
static long compared, walked_quickly;

OUTLINED static void compare(void)
{
    void *addresses[STACK_MAX_FRAMES + 2];
    int count = unw_backtrace(addresses, STACK_MAX_FRAMES + 2);
    uint32_t expected = 0, quick;

    if (count == STACK_MAX_FRAMES + 2) {
        expected = stack_extend(0, STACK_TRUNCATED);
        count--;
    }
    while (count > 1)
        expected = stack_extend(expected, (uintptr_t)addresses[--count]);
    walked_quickly +=
        stack_walk_quickly(__builtin_frame_address(0), __builtin_return_address(0), &quick);
    assert_int_equal(trace_stack(__builtin_return_address(0)), expected);
    compared++;
}

static void wander(int depth);

OUTLINED static void plain_frame(int depth)
{
    wander(depth);
    USE(NULL);
}

OUTLINED static void large_frame(int depth)
{
    char bytes[3000];
    USE(bytes);
    wander(depth);
    USE(bytes);
}

/* Its size varies, and what it leaves unwritten still holds older return addresses. */
OUTLINED static void stretchy_frame(int depth)
{
    char *bytes = alloca(16 * (1 + (size_t)rand_r(&seed) % 6));
    USE(bytes);
    wander(depth);
    USE(bytes);
}

static int compare_through_libc(const void *depth, const void *unused)
{
    wander(*(const int *)depth);
    return unused == NULL;
}

OUTLINED static void library_frame(int depth)
{
    qsort((int[]){ depth, depth }, 2, sizeof depth, compare_through_libc);
}

OUTLINED static void wander(int depth)
{
    static void (*const shapes[])(int) = { plain_frame, large_frame, stretchy_frame,
                                           library_frame };

    for (int calls = 0; depth > 0 && calls < 2; calls++)
        shapes[rand_r(&seed) % 4](depth - 1);
    if (rand_r(&seed) % 2)
        compare();
    USE(NULL);
}

static void random_call_trees(void **state)
{
    (void)state;
    for (int round = 0; round < 200; round++)
        wander(7);
    assert_true(compared > 10000);
#if defined __x86_64__ && !defined __SANITIZE_ADDRESS__
    assert_int_equal(walked_quickly, compared);
#endif
}

OUTLINED static void descend(int depth)
{
    compare();
    if (depth > 0)
        descend(depth - 1);
    compare();
    USE(NULL);
}

static void deep_stacks_keep_their_innermost_frames(void **state)
{
    (void)state;
    descend(STACK_MAX_FRAMES + 20);
}

OUTLINED static void realigned_frame(int depth)
{
    _Alignas(128) char aligned[128];
    char *bytes = alloca(16 * (1 + (size_t)rand_r(&seed) % 6));
    USE(aligned);
    USE(bytes);
    wander(depth);
    USE(aligned);
}

static void unusual_frames(void **state)
{
    (void)state;
    sigaction(SIGUSR1, &(struct sigaction){ .sa_handler = plain_frame }, NULL);
    for (int round = 0; round < 20; round++)
        realigned_frame(2);
    raise(SIGUSR1);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(random_call_trees),
        cmocka_unit_test(deep_stacks_keep_their_innermost_frames),
        cmocka_unit_test(unusual_frames),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
