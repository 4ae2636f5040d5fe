/* Questions about the program's own memory, which may be unmapped, unreadable or never touched.
 * All are safe while threads are stopped. */
#pragma once

#include "libgc/os/os.h"

bool pages_are_readable(uintptr_t address);

/* The first readable address from `low`, or `low` if there is none before `high`. */
uintptr_t pages_skip_guard(uintptr_t low, uintptr_t high);

/* The lowest address from which all pages up to `low` are mapped and readable. Asking does not make
 * a stack grow. */
uintptr_t pages_extend_down(uintptr_t low);

/* Copies memory that another thread could unmap meanwhile. Returns false if it is not readable. The
 * bytes lie within one page. */
bool pages_read(void *to, uintptr_t from, size_t bytes);

/* The kernel's table of this process's pages. Zeroed means not yet opened. */
struct page_table {
    int fd;
    bool was_opened;
};

typedef void pages_visitor(uintptr_t low, uintptr_t high, void *context);

/* Visits, in order, parts of a range that cover all of it but for pages that were never touched,
 * and so are zero. That is most of a stack. */
void pages_visit_touched(struct page_table *table, uintptr_t low, uintptr_t high,
                         pages_visitor *visit, void *context);
void page_table_close(struct page_table *table);
