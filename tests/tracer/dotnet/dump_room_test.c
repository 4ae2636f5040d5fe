#include <setjmp.h>
#include <stdarg.h>
#include <stddef.h>

#include <cmocka.h>

#include "tracer/dotnet/dump_room.h"

static int64_t buffer_mb(int64_t heap_mb, int64_t spare_mb)
{
    return dump_room_buffer_mb(&(struct dump_room){ heap_mb << 20, spare_mb << 20, -1 });
}

static void the_buffer_holds_the_worst_heap_and_never_passes_the_limit(void **state)
{
    (void)state;
    /* Objects of 24 bytes with one reference, each a stretch of survivors: 32 + 12 + 24. */
    assert_true(buffer_mb(1200, 1000000) >= 3400);
    assert_int_equal(buffer_mb(24000, 1000000), 4096);
    assert_int_equal(buffer_mb(24000, 5000), 4096);
    assert_int_equal(buffer_mb(24000, 4000), 0);
    assert_in_range(buffer_mb(1000, 1500), 1000, 1400);
    assert_int_equal(buffer_mb(1000, 1000), 0);
    assert_int_equal(buffer_mb(1000, 0), 0);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(the_buffer_holds_the_worst_heap_and_never_passes_the_limit),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
