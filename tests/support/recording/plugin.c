/* Built twice, with another NAME and another size of frame. */
#ifndef NAME
#define NAME first_plugin
#define FRAME_BYTES 16
#endif

void plugin_run(void (*work)(long), long count);

__attribute__((noinline)) static void NAME(void (*work)(long), long count)
{
    volatile char frame[FRAME_BYTES];
    frame[0] = 0;
    work(count + frame[0]);
    frame[0] = 1;
}

void plugin_run(void (*work)(long), long count)
{
    NAME(work, count);
    __asm__ volatile("");
}
