#include "libgc/heap/quarantine.h"

#include <signal.h>

#include "libgc/heap/poison.h"
#include "libgc/os/working_memory.h"

/* Each closed run can add two mappings, of which a process has about 65,000. */
enum { CAPACITY = 8192, POISON = 0xd8 };

size_t quarantine_page_lines;

static struct line_run *closed; /* a ring, oldest first */
static size_t oldest, count, closed_bytes;
static struct sigaction previous_action;

static void explain_fault(int number, siginfo_t *info, void *context)
{
    uintptr_t address = (uintptr_t)info->si_addr;

    if (heap_covers(address) && state_at(address) == LINE_QUARANTINED) {
        os_complain("stale pointer: the object at %p has moved or died. Its address was kept where "
                    "the collector does not look, or stored without GCS_STORE; GCS_VERIFY=1 can "
                    "say where",
                    info->si_addr);
    } else if (previous_action.sa_flags & SA_SIGINFO) {
        previous_action.sa_sigaction(number, info, context);
        return;
    }
    /* The access runs again, and faults as it would have without this handler. */
    sigaction(SIGSEGV, &previous_action, NULL);
    if (info->si_code <= 0)
        raise(SIGSEGV);
}

void quarantine_init(void)
{
    struct sigaction action = { .sa_sigaction = explain_fault,
                                .sa_flags = SA_SIGINFO | SA_ONSTACK };

    quarantine_page_lines = os_page_bytes() / LINE_BYTES;
    closed = working_memory_map(CAPACITY * sizeof *closed);
    sigaction(SIGSEGV, &action, &previous_action);
}

static size_t run_bytes(struct line_run run)
{
    return (run.end - run.first) * LINE_BYTES;
}

static void poison(size_t first, size_t end)
{
    if (first < end)
        poison_fill(line_address(first), POISON, (end - first) * LINE_BYTES);
}

static bool page_is_free(size_t first)
{
    size_t end = first + quarantine_page_lines;
    return bytes_skip(heap.states, first, end, LINE_FREE) == end;
}

void quarantine_add(struct line_run run)
{
    size_t page = quarantine_page_lines;
    struct line_run pages = { run.first - run.first % page, round_up(run.end, page) };

    pages.first += page_is_free(pages.first) ? 0 : page;
    pages.end -= page_is_free(pages.end - page) ? 0 : page;
    if (pages.first >= pages.end || count == CAPACITY ||
        !os_protect(line_address(pages.first), run_bytes(pages), false)) {
        poison(run.first, run.end);
        return;
    }
    poison(run.first, pages.first);
    poison(pages.end, run.end);
    memset(heap.states + pages.first, LINE_QUARANTINED, pages.end - pages.first);
    for (size_t line = pages.first; line < pages.end; line += page)
        segment_of_line(line)->free_lines -= page;
    closed[(oldest + count++) % CAPACITY] = pages;
    closed_bytes += run_bytes(pages);
}

void quarantine_release(size_t kept_bytes, void (*free_run)(struct line_run))
{
    for (; closed_bytes > kept_bytes || count > CAPACITY / 2; count--) {
        struct line_run run = closed[oldest];
        if (!os_protect(line_address(run.first), run_bytes(run), true))
            return;
        free_run(run);
        closed_bytes -= run_bytes(run);
        oldest = (oldest + 1) % CAPACITY;
    }
}
