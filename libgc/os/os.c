#include "libgc/os/os.h"

#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <linux/futex.h>
#include <pthread.h>
#include <sched.h>
#include <signal.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/resource.h>
#include <sys/syscall.h>
#include <time.h>
#include <unistd.h>

#define INT_SPAN_BYTES (4096 * MB)

_Atomic int os_started_threads;

void os_complain(const char *format, ...)
{
    char text[1024] = "gcscope: ";
    size_t prefix = strlen(text);
    va_list arguments;

    va_start(arguments, format);
    vsnprintf(text + prefix, sizeof text - prefix - 1, format, arguments);
    va_end(arguments);

    /* Messages quote the program's names, which must not steer a terminal. */
    size_t length = strlen(text);
    for (size_t i = 0; i < length; i++)
        if ((unsigned char)text[i] < ' ' || text[i] == 0x7f)
            text[i] = '?';
    text[length++] = '\n';
    /* Not write(), which could act on a cancellation while the caller holds a lock. */
    while (syscall(SYS_write, STDERR_FILENO, text, length) < 0 && errno == EINTR)
        continue;
}

void os_abort(void)
{
    abort();
}

static void *map(void *hint, size_t bytes, int protection)
{
    void *memory =
        mmap(hint, bytes, protection, MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE, -1, 0);
    return memory == MAP_FAILED ? NULL : memory;
}

static void *reserve_by_trimming(size_t bytes)
{
    char *wide = map(NULL, 2 * bytes, PROT_NONE);
    if (!wide)
        return NULL;
    size_t before = round_up((uintptr_t)wide, bytes) - (uintptr_t)wide;
    os_unmap(wide, before);
    os_unmap(wide + before + bytes, bytes - before);
    return wide + before;
}

/* Asks for the aligned addresses below the kernel's own choice, where it has mapped little yet. */
static void *reserve_by_asking(size_t bytes)
{
    uintptr_t wanted = 0;

    for (int tries = 0; tries < 8; tries++) {
        char *given = map((void *)wanted, bytes, PROT_NONE);
        if ((uintptr_t)given % bytes == 0)
            return given;
        os_unmap(given, bytes);
        wanted = wanted ? wanted - bytes : (uintptr_t)given & ~(bytes - 1);
    }
    return NULL;
}

/* An int stored over the low half of any dead pointer on a stack keeps the pointer's upper half. So
 * a small heap shares its 4 GB with nothing, and lies in the part that ints reach least. */
static void *reserve_apart(void)
{
    char *window = reserve_by_trimming(INT_SPAN_BYTES);
    return window ? window + INT_SPAN_BYTES / 2 : NULL;
}

void *os_reserve_aligned(size_t bytes)
{
    struct rlimit limit = { RLIM_INFINITY, RLIM_INFINITY };

    /* Under `ulimit -v`, the program's stacks and malloc need their share. */
    getrlimit(RLIMIT_AS, &limit);
    if (bytes > limit.rlim_cur / 5 * 3)
        return NULL;
    bool sets_apart = bytes < INT_SPAN_BYTES && limit.rlim_cur == RLIM_INFINITY;
    void *memory = sets_apart ? reserve_apart() : reserve_by_trimming(bytes);
    return memory ? memory : reserve_by_asking(bytes);
}

void *os_map(size_t bytes)
{
    void *memory = map(NULL, bytes, PROT_READ | PROT_WRITE);
    /* Tables are touched sparsely: where huge pages are the default, each touch would cost one. */
    if (memory)
        madvise(memory, bytes, MADV_NOHUGEPAGE);
    return memory;
}

void os_unmap(void *memory, size_t bytes)
{
    if (memory && bytes)
        munmap(memory, bytes);
}

bool os_protect(uintptr_t start, size_t bytes, bool accessible)
{
    return mprotect((void *)start, bytes, accessible ? PROT_READ | PROT_WRITE : PROT_NONE) == 0;
}

void os_discard(void *start, size_t bytes)
{
    /* The kernel refuses locked pages, and parts of a page. */
    if (bytes % os_page_bytes() != 0 || madvise(start, bytes, MADV_DONTNEED) != 0)
        memset(start, 0, bytes);
}

void os_prefer_huge_pages(uintptr_t start, size_t bytes)
{
    madvise((void *)start, bytes, MADV_HUGEPAGE);
}

void os_populate(uintptr_t start, size_t bytes)
{
    madvise((void *)start, bytes, MADV_POPULATE_WRITE);
}

size_t os_page_bytes(void)
{
    return getpagesize();
}

uint64_t os_now_ns(void)
{
    struct timespec now;
    clock_gettime(CLOCK_MONOTONIC, &now);
    return now.tv_sec * NS_PER_SECOND + now.tv_nsec;
}

unsigned os_processors(void)
{
    cpu_set_t allowed;
    if (sched_getaffinity(0, sizeof allowed, &allowed) == 0)
        return CPU_COUNT(&allowed);
    return sysconf(_SC_NPROCESSORS_ONLN);
}

void os_wait(_Atomic uint32_t *word, uint32_t value, uint64_t timeout_ns)
{
    struct timespec timeout = { timeout_ns / NS_PER_SECOND, timeout_ns % NS_PER_SECOND };
    int saved_errno = errno;

    syscall(SYS_futex, word, FUTEX_WAIT_PRIVATE, value, timeout_ns ? &timeout : NULL);
    errno = saved_errno;
}

void os_wake_all(_Atomic uint32_t *word)
{
    syscall(SYS_futex, word, FUTEX_WAKE_PRIVATE, INT_MAX);
}

/* On a stack from the C library, a thread that starts in the child of a fork would overwrite the
 * frames of one of the parent's, which the child may still use. */
static bool create_on_own_stack(pthread_t *thread, void *(*run)(void *), void *argument)
{
    pthread_attr_t attributes;
    size_t bytes = 0, guard_bytes = os_page_bytes();

    pthread_attr_init(&attributes);
    pthread_attr_getstacksize(&attributes, &bytes);
    /* Thread-locals come out of the stack. The default size always holds them, but if they are
     * large it leaves only a few kilobytes more. */
    bytes += MB;
    char *memory = os_map(guard_bytes + bytes);
    bool created = memory && os_protect((uintptr_t)memory, guard_bytes, false) &&
                   pthread_attr_setstack(&attributes, memory + guard_bytes, bytes) == 0 &&
                   pthread_create(thread, &attributes, run, argument) == 0;
    pthread_attr_destroy(&attributes);
    if (!created)
        os_unmap(memory, guard_bytes + bytes);
    return created;
}

bool os_start_thread(const char *name, void *(*run)(void *), void *argument)
{
    sigset_t all, before;
    pthread_t thread;

    sigfillset(&all);
    pthread_sigmask(SIG_SETMASK, &all, &before);
    bool started = create_on_own_stack(&thread, run, argument);
    pthread_sigmask(SIG_SETMASK, &before, NULL);
    if (started) {
        pthread_setname_np(thread, name);
        pthread_detach(thread);
        os_started_threads++;
    }
    return started;
}

void os_thread_name(pid_t pid, pid_t tid, char *name, size_t size)
{
    char path[64];

    snprintf(path, sizeof path, "/proc/%d/task/%d/comm", pid, tid);
    int fd = open(path, O_RDONLY | O_CLOEXEC);
    ssize_t length = fd < 0 ? 0 : read(fd, name, size);
    name[length > 0 ? length - 1 : 0] = '\0'; /* in place of the newline */
    if (fd >= 0)
        close(fd);
}

void os_signals_but_faults(sigset_t *set)
{
    static const int faults[] = { SIGSEGV, SIGBUS, SIGFPE, SIGILL, SIGTRAP, SIGSYS, SIGABRT };

    sigfillset(set);
    for (size_t i = 0; i < sizeof faults / sizeof *faults; i++)
        sigdelset(set, faults[i]);
}
