#include "libgc/os/pages.h"

#include <errno.h>
#include <fcntl.h>
#include <linux/futex.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/syscall.h>
#include <sys/uio.h>
#include <unistd.h>

#include "libgc/os/memcheck.h"

/* Reading this much takes less time than asking which of it was touched. */
#define WORTH_ASKING_BYTES (16 * KB)

/* The bits of a pagemap entry that say "in memory" and "in swap". */
#define PAGE_EXISTS (UINT64_C(3) << 62)

/* The kernel reads the word to compare it, and there is nobody to wake. */
bool pages_are_readable(uintptr_t address)
{
    uintptr_t word = address & ~(uintptr_t)(sizeof(uint32_t) - 1);
    int saved_errno = errno;
    MEMCHECK_LOOKS_AWAY();
    bool readable =
        syscall(SYS_futex, word, FUTEX_CMP_REQUEUE_PRIVATE, 0, 0L, word, 0) == 0 || errno != EFAULT;

    errno = saved_errno;
    return readable;
}

uintptr_t pages_skip_guard(uintptr_t low, uintptr_t high)
{
    size_t page = os_page_bytes();
    uintptr_t at = low & ~(page - 1);

    while (at < high && !pages_are_readable(at))
        at += page;
    return at < high ? max_size(at, low) : low;
}

uintptr_t pages_extend_down(uintptr_t low)
{
    size_t page = os_page_bytes();

    MEMCHECK_LOOKS_AWAY();
    low &= ~(page - 1);
    while (syscall(SYS_msync, low - page, page, MS_ASYNC) == 0 && pages_are_readable(low - page))
        low -= page;
    return low;
}

READS_ANY_MEMORY bool pages_read(void *to, uintptr_t from, size_t bytes)
{
    struct iovec local = { to, bytes }, remote = { (void *)from, bytes };

    MEMCHECK_LOOKS_AWAY();
    if (syscall(SYS_process_vm_readv, gettid(), &local, 1L, &remote, 1L, 0L) >= 0)
        return true;
    /* Some sandboxes refuse that call. */
    if (errno == EFAULT || !pages_are_readable(from))
        return false;
    for (size_t i = 0; i < bytes; i++)
        ((char *)to)[i] = ((const volatile char *)from)[i];
    return true;
}

void pages_visit_touched(struct page_table *table, uintptr_t low, uintptr_t high,
                         pages_visitor *visit, void *context)
{
    uint64_t entries[128];
    size_t page = os_page_bytes();

    while (high - low > WORTH_ASKING_BYTES) {
        if (!table->was_opened)
            *table = (struct page_table){ open("/proc/thread-self/pagemap", O_RDONLY | O_CLOEXEC),
                                          true };
        size_t first = low / page, wanted = (high - 1) / page - first + 1;
        ssize_t bytes =
            pread(table->fd, entries, min_size(sizeof entries, wanted * sizeof *entries),
                  (off_t)(first * sizeof *entries));
        if (bytes < (ssize_t)sizeof *entries)
            break;
        for (size_t i = 0; i < bytes / sizeof *entries; i++) {
            uintptr_t end = min_size(high, (first + i + 1) * page);
            if (entries[i] & PAGE_EXISTS)
                visit(low, end, context);
            low = end;
        }
    }
    if (low < high)
        visit(low, high, context);
}

void page_table_close(struct page_table *table)
{
    if (table->was_opened && table->fd >= 0)
        close(table->fd);
    *table = (struct page_table){ 0 };
}
