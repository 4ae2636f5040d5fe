/* Loops in which an optimiser would like to keep an address outside the array, and not the array's
 * own. Each allocates enough to free or move an array that the collector cannot see. Prints the
 * name of each loop that goes wrong. */
#include <gcscope/gc.h>
#include <stdio.h>
#include <string.h>

#define NOINLINE __attribute__((noinline))

enum { LENGTH = 24, SUM = LENGTH * (LENGTH - 1) / 2 };

struct triple {
    long first, second, third;
};

static NOINLINE long *new_numbers(long stride)
{
    long *numbers = (long *)gcs_new_bytes(LENGTH * (size_t)stride * sizeof(long));
    for (long i = 0; i < LENGTH * stride; i++)
        numbers[i] = i / stride;
    return numbers;
}

static NOINLINE void allocate(void)
{
    char dead_frames[4096];
    explicit_bzero(dead_frames, sizeof dead_frames);
    for (int i = 0; i < 100; i++)
        gcs_keep_alive(memset(gcs_new_bytes(1000), 1, 1000));
}

static NOINLINE long from_an_offset(long length, long low)
{
    long *numbers = new_numbers(1), sum = 0;
    for (long i = low; i < low + length; i++) {
        allocate();
        sum += numbers[i - low];
    }
    return sum;
}

static NOINLINE long after_a_lead_in(long length, long low)
{
    long *numbers = new_numbers(1), sum = 0;
    for (long i = 0; i < low + length; i++) {
        allocate();
        if (i >= low)
            sum += numbers[i - low];
    }
    return sum;
}

static NOINLINE long with_a_negative_index(long length, long low)
{
    long *numbers = new_numbers(1), sum = 0;
    for (long i = -2 * low; i < length - low; i++) {
        allocate();
        if (i + low >= 0)
            sum += numbers[i + low];
    }
    return sum;
}

static NOINLINE long backwards(long length, long low)
{
    long *numbers = new_numbers(1), sum = 0;
    for (long i = 0; i <= low; i++) {
        allocate();
        if (low - i < length)
            sum += numbers[low - i];
    }
    return sum;
}

static NOINLINE long over_records(long length, long low)
{
    struct triple *records = (struct triple *)(void *)new_numbers(3);
    long sum = 0;
    for (int i = 0; i < low + length; i++) {
        allocate();
        if (i >= low)
            sum += records[i - (int)low].third;
    }
    return sum;
}

static NOINLINE long over_two_arrays(long length, long low)
{
    long *from = new_numbers(1), *to = new_numbers(1), sum = 0;
    for (long i = low; i < low + length; i++) {
        allocate();
        to[i - low] += from[i - low];
        sum += to[i - low];
    }
    return sum / 2;
}

static NOINLINE long from_a_constant(long length, long low)
{
    long *numbers = new_numbers(1), sum = 0;
    for (long i = 300 - low; i < 300 + length; i++) {
        allocate();
        if (i >= 300)
            sum += numbers[i - 300];
    }
    return sum;
}

int main(void)
{
    static volatile long length = LENGTH, low = 300;
    int failures = 0;

    if (gcs_init(NULL) != 0)
        return 2;
#define CHECK(loop) failures += loop(length, low) != SUM && puts(#loop) >= 0
    CHECK(from_an_offset);
    CHECK(after_a_lead_in);
    CHECK(with_a_negative_index);
    CHECK(backwards);
    CHECK(over_records);
    CHECK(over_two_arrays);
    CHECK(from_a_constant);
    return failures != 0;
}
