/* Preloaded, this makes the calls that the collector uses act as if pages had PAGE_BYTES: mappings
 * are aligned, a misaligned address is refused, and a length is rounded up. */
#include <errno.h>
#include <stdint.h>
#include <stdlib.h>
#include <sys/mman.h>
#include <sys/syscall.h>
#include <unistd.h>

int getpagesize(void)
{
    static int bytes;
    const char *text = bytes ? NULL : getenv("PAGE_BYTES");
    return text ? bytes = (int)strtol(text, NULL, 10) : bytes;
}

static size_t whole_pages(size_t bytes)
{
    return (bytes + getpagesize() - 1) & -(size_t)getpagesize();
}

static int on_pages(long call, void *start, size_t bytes, int argument)
{
    if (whole_pages((uintptr_t)start) == (uintptr_t)start)
        return (int)syscall(call, start, whole_pages(bytes), argument);
    errno = EINVAL;
    return -1;
}

/* NOLINTBEGIN(readability-inconsistent-declaration-parameter-name): libc's names are reserved */
int mprotect(void *start, size_t bytes, int protection)
{
    return on_pages(SYS_mprotect, start, bytes, protection);
}

int madvise(void *start, size_t bytes, int advice)
{
    return on_pages(SYS_madvise, start, bytes, advice);
}

void *mmap(void *hint, size_t bytes, int protection, int flags, int fd, off_t offset)
{
    bytes = whole_pages(bytes);
    if (!hint) {
        long room = syscall(SYS_mmap, NULL, bytes + getpagesize(), PROT_NONE,
                            MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE, -1, 0L);
        if (room == -1)
            return MAP_FAILED;
        hint = (void *)whole_pages(room);
        flags |= MAP_FIXED;
    }
    return (void *)syscall(SYS_mmap, hint, bytes, protection, flags, fd, offset);
}
/* NOLINTEND(readability-inconsistent-declaration-parameter-name) */
