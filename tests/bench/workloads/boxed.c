/* NaN-boxed values, as a dynamic language has them: rows of numbers and records pass through a
 * value stack, and replace cells of a long-lived sheet.
 *
 * Doubles are shifted up by 2^49, so that a reference is a word with a clear top. That is the one
 * kind of NaN-boxing that Boehm can scan. */
#include "tests/bench/workloads/workload.h"

#include <string.h>

enum { ROW_BITS = 14, COLUMNS = 24, STEPS = 4 << 20, STACK_VALUES = 64 };

typedef uint64_t value;

#define NUMBER_BITS (UINT64_C(0x7fff) << 49)
#define DOUBLE_OFFSET (UINT64_C(1) << 49)

struct list {
    size_t length;
    value items[];
};

static const gcs_form value_form = GCS_TAGGED_WORD(NUMBER_BITS, 0);
static const gcs_type *list_type;
static value sheet, stack[STACK_VALUES], *top = stack;

static value from_number(double number)
{
    value bits;
    memcpy(&bits, &number, sizeof bits);
    return bits + DOUBLE_OFFSET;
}

static struct list *as_list(value list)
{
    return (struct list *)(uintptr_t)list;
}

/* A number's own, or the mean of what a list holds. */
static double worth(value any)
{
    double number = 0;

    if (any & NUMBER_BITS) {
        any -= DOUBLE_OFFSET;
        memcpy(&number, &any, sizeof number);
        return number;
    }
    for (size_t i = 0; i < as_list(any)->length; i++)
        number += worth(as_list(any)->items[i]);
    return number / (double)as_list(any)->length;
}

static struct list *new_list(size_t length)
{
    struct list *list = gcs_new_flexible(list_type, length);
    list->length = length;
    return list;
}

/* Replaces the stack's last values by a list of them. */
static void gather(size_t length)
{
    struct list *list = new_list(length);

    top -= length;
    for (size_t i = 0; i < length; i++)
        GCS_STORE_VALUE(list->items[i], top[i]);
    *top++ = (uintptr_t)list;
}

static void push_record(double seed, int depth)
{
    uint64_t choices = next_random();
    size_t length = 2 + choices % 3;

    for (size_t i = 0; i < length; i++) {
        if (depth > 0 && (choices >>= 4) % 4 == 0)
            push_record(seed + 1, depth - 1);
        else
            *top++ = from_number(seed + (double)i);
    }
    gather(length);
}

int main(int argc, char **argv)
{
    int halvings = workload_start(argc, argv);
    size_t rows = (size_t)1 << (ROW_BITS - halvings);
    const gcs_type *value_type = gcs_define_value_type("value", &value_form);
    list_type = define_flexible("list", offsetof(struct list, items), value_type);
    gcs_add_root_array(&sheet, value_type, 1, "sheet");
    gcs_add_root_stack(stack, value_type, STACK_VALUES, &top, "stack");

    sheet = (uintptr_t)new_list(rows);
    for (size_t row = 0; row < rows; row++) {
        for (size_t column = 0; column < COLUMNS; column++)
            *top++ = from_number((double)column);
        gather(COLUMNS);
        GCS_STORE_VALUE(as_list(sheet)->items[row], *--top);
    }

    uint64_t checksum = 0;
    for (size_t step = 0; step < (size_t)STEPS >> halvings; step++) {
        push_record((double)(step % 1000), 2);
        double result = worth(top[-1]);
        value record = *--top;
        checksum = checksum * 31 + (uint64_t)result;
        if (step % 8 != 0)
            continue;
        uint64_t place = next_random();
        value *cell =
            &as_list(as_list(sheet)->items[place & (rows - 1)])->items[(place >> 32) % COLUMNS];
        checksum += (uint64_t)worth(*cell);
        GCS_STORE_VALUE(*cell, step % 24 ? record : from_number(result));
    }
    return workload_finish("boxed", checksum + (uint64_t)worth(sheet));
}
