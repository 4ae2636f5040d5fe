#include <setjmp.h>
#include <stdarg.h>
#include <stddef.h>
#include <stdint.h>

#include <cmocka.h>

#include "libgc/events/quantity.h"

#define REFUSED UINT64_MAX

static uint64_t bytes(const char *text)
{
    uint64_t value;
    return quantity_parse_bytes(text, &value) ? value : REFUSED;
}

static uint64_t ns(const char *text)
{
    uint64_t value;
    return quantity_parse_duration(text, &value) ? value : REFUSED;
}

static void sizes_are_read_as_typed(void **state)
{
    (void)state;
    assert_int_equal(bytes("85000"), 85000);
    assert_int_equal(bytes("512mb"), 512 << 20);
    assert_int_equal(bytes("0.5G"), 512 << 20);
    assert_int_equal(bytes(" 64 KiB\r\n"), 65536);
    assert_int_equal(bytes(".25k"), 256);
    assert_int_equal(bytes("1.99999999999999999999999999999999999999999T"), (2ull << 40) - 2);

    const char *refused[] = { "",
                              "M",
                              ".",
                              "-1",
                              "1,5G",
                              "1.2.3",
                              "5 M B",
                              "1e9",
                              "12x",
                              "8388608T",
                              "99999999999999999999999999999999999999999" };
    for (size_t i = 0; i < sizeof refused / sizeof *refused; i++)
        assert_int_equal(bytes(refused[i]), REFUSED);
}

static void durations_need_a_unit(void **state)
{
    (void)state;
    assert_int_equal(ns("5ms"), 5000000);
    assert_int_equal(ns("0.1 S"), 100000000);
    assert_int_equal(ns("250µs"), 250000);
    assert_int_equal(ns("2min"), 120000000000);
    assert_int_equal(ns("0"), 0);
    assert_int_equal(ns("5"), REFUSED);
    assert_int_equal(ns("5mb"), REFUSED);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(sizes_are_read_as_typed),
        cmocka_unit_test(durations_need_a_unit),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
