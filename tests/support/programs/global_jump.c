/* Keeps six objects in variables that are used only after a longjmp, and meanwhile needs every
 * register for other things. */
#include <gcscope/gc.h>
#include <setjmp.h>
#include <stdio.h>
#include <string.h>

#ifndef SET
#define SET(buffer) setjmp(buffer)
#endif

static sigjmp_buf on_error;
static volatile unsigned long rounds = 5000, sum;

static __attribute__((noinline)) int *box(int value)
{
    int *boxed = (int *)gcs_new_bytes(sizeof *boxed);
    *boxed = value;
    return boxed;
}

static __attribute__((noinline)) unsigned long step(unsigned long value)
{
    gcs_keep_alive(memset(gcs_new_bytes(200), 0xdb, 200));
    return 3 * value + 1;
}

static __attribute__((noinline)) void clear_dead_stack(void)
{
    char dead[8192] = "";
    gcs_keep_alive(dead);
}

static __attribute__((noinline)) void run(void)
{
    const int *a = box(1), *b = box(2), *c = box(3), *d = box(4), *e = box(5), *f = box(6);

    if (SET(on_error)) {
        printf("%d %d %d %d %d %d\n", *a, *b, *c, *d, *e, *f);
        return;
    }
    clear_dead_stack();
    unsigned long q = sum, r = sum, s = sum, t = sum;
    for (unsigned long i = 0; i < rounds; i++) {
        unsigned long p = step(q);
        q = step(r) + p;
        r = step(s) + q;
        s = step(t) + r;
        t += step(p) + s;
    }
    sum = q + r + s + t;
    siglongjmp(on_error, 1);
}

int main(void)
{
    if (gcs_init(NULL) != 0)
        return 1;
    run();
    return 0;
}
