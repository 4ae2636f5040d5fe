/* Stands in for .NET's own reader, and fails as FAULT says: "crash" or "hang". With "pry" it
 * tries what a confined reader may not do, and its error code has a digit 1 for each success. */
#include <fcntl.h>
#include <signal.h>
#include <stdlib.h>
#include <string.h>
#include <sys/socket.h>
#include <sys/time.h>
#include <unistd.h>

int DllMain(void);
int CLRDataCreateInstance(void);

int DllMain(void)
{
    return 1;
}

static int pry(void)
{
    char byte;
    unsigned has_read = read(open("/proc/self/status", O_RDONLY | O_CLOEXEC), &byte, 1) == 1;
    unsigned has_written = write(open("pried", O_WRONLY | O_CREAT | O_CLOEXEC, 0600), "", 1) == 1;
    unsigned has_socket = socket(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0) >= 0;
    unsigned may_signal = kill(getpid(), 0) == 0, is_root = geteuid() == 0;
    return (int)(0x80000000u | has_read << 16 | has_written << 12 | has_socket << 8 |
                 may_signal << 4 | is_root);
}

int CLRDataCreateInstance(void)
{
    const char *fault = getenv("FAULT");
    if (fault && strcmp(fault, "pry") == 0)
        return pry();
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
