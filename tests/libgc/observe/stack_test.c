/* The quick walk must give the very stack that backtrace() does, whatever the frames' shapes. */
#include <alloca.h>
#include <execinfo.h>
#include <setjmp.h>
#include <stdarg.h>
#include <stdlib.h>
#include <ucontext.h>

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
    void *addresses[STACK_MAX_FRAMES + 4];
    int count = backtrace(addresses, STACK_MAX_FRAMES + 4), first = 0;

    while (first < count && addresses[first] != __builtin_return_address(0))
        first++;
    uint32_t expected = stack_intern_frames((uint64_t *)addresses + first, (size_t)(count - first)),
             quick;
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
#ifndef __SANITIZE_ADDRESS__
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
    for (int round = 0; round < 20; round++)
        realigned_frame(2);
}

static void run_fiber(void)
{
    wander(3);
}

/* Each fiber's stack is gone before the next walk. */
static void fibers(void **state)
{
    enum { BYTES = 1 << 20 };
    (void)state;

    for (volatile int round = 0; round < 5; round++) {
        static ucontext_t home, fiber;
        getcontext(&fiber);
        fiber.uc_stack = (stack_t){ .ss_sp = malloc(BYTES), .ss_size = BYTES };
        fiber.uc_link = &home;
        makecontext(&fiber, run_fiber, 0);
        swapcontext(&home, &fiber);
        free(fiber.uc_stack.ss_sp);
        compare();
    }
}

static void each_stack_has_one_id_of_its_own(void **state)
{
    enum { STACKS = 100000 };
    uint32_t first = stack_intern_frames((uint64_t[]){ 1000, 7 }, 2);
    (void)state;

    for (int round = 0; round < 2; round++) {
        for (uint32_t i = 0; i < STACKS; i++)
            assert_int_equal(stack_intern_frames((uint64_t[]){ 1000 + i, 7 }, 2), first + i);
    }
    assert_true(stack_intern_frames((uint64_t[]){ 7, 1000 }, 2) > first + STACKS);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(random_call_trees),
        cmocka_unit_test(deep_stacks_keep_their_innermost_frames),
        cmocka_unit_test(unusual_frames),
        cmocka_unit_test(fibers),
        cmocka_unit_test(each_stack_has_one_id_of_its_own),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
