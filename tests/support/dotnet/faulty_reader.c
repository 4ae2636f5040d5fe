/* Stands in for .NET's own reader, and fails as FAULT says: "crash" or "hang". */
#include <signal.h>
#include <stdlib.h>
#include <string.h>
#include <sys/time.h>

int DllMain(void);
int CLRDataCreateInstance(void);

int DllMain(void)
{
    return 1;
}

int CLRDataCreateInstance(void)
{
    const char *fault = getenv("FAULT");
    if (fault && strcmp(fault, "crash") == 0)
        raise(SIGSEGV);

    /* The time that gcscope allows is cut short, but only if it has set a limit at all. */
    struct itimerval limit;
    getitimer(ITIMER_PROF, &limit);
    if (limit.it_value.tv_sec > 0)
        setitimer(ITIMER_PROF, &(struct itimerval){ .it_value.tv_usec = 50000 }, NULL);
    for (;;)
        continue;
}
