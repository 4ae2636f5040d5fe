#include <setjmp.h>
#include <stdarg.h>
#include <stddef.h>

#include <cmocka.h>

#include "tracer/dotnet/locate.h"

#define LIMIT_IN(...) dotnet_heap_limit_in((char *[]){ __VA_ARGS__, NULL })

static void the_heaps_limit_is_read_as_the_runtime_reads_it(void **state)
{
    (void)state;
    assert_int_equal(LIMIT_IN("DOTNET_GCHeapHardLimit=1400000"), 20 << 20);
    assert_int_equal(LIMIT_IN("COMPlus_GCHeapHardLimit=0x1400000"), 20 << 20);
    assert_int_equal(LIMIT_IN("COMPlus_GCHeapHardLimit=1", "DOTNET_GCHeapHardLimit=2"), 2);
    assert_int_equal(LIMIT_IN("DOTNET_GCHeapHardLimit=1", "DOTNET_GCHeapHardLimitSOH=2"), 0);
    assert_int_equal(LIMIT_IN("DOTNET_GCHeapHardLimit=-1"), 0);
    assert_int_equal(LIMIT_IN("DOTNET_GCHeapHardLimitPercent=10"), 0);
    assert_int_equal(dotnet_heap_limit_in(NULL), 0);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(the_heaps_limit_is_read_as_the_runtime_reads_it),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
