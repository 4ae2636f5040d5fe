#include "analyzer/record/kernel/tables.h"

#include <sys/mman.h>

#include "analyzer/store/timeline/writer.h"

GError **kernel_tables_error(struct kernel_tables *tables)
{
    return tables->error ? NULL : &tables->error;
}

void kernel_tables_open(struct kernel_tables *tables, struct store *store)
{
    *tables = (struct kernel_tables){ .store = store };
    tables->add_pause =
        store_prepare(store, "REPLACE INTO kernel_pauses VALUES (?, ?, ?, ?, ?, ?, ?, ?)",
                      NO_PARAMS, kernel_tables_error(tables));
    tables->add_call =
        store_prepare(store, "INSERT INTO memory_calls VALUES (?, ?, ?, ?, ?, ?, ?, ?)", NO_PARAMS,
                      kernel_tables_error(tables));
}

void kernel_tables_close(struct kernel_tables *tables)
{
    sqlite3_finalize(tables->add_pause);
    sqlite3_finalize(tables->add_call);
    g_clear_error(&tables->error);
}

static void add(struct kernel_tables *tables, sqlite3_stmt *insert, struct params cells)
{
    if (!tables->error)
        store_rerun(tables->store, insert, cells, &tables->error);
}

void kernel_tables_add_pause(struct kernel_tables *tables, int64_t process, int64_t start_ns,
                             int64_t collection, const struct pause_cost *cost)
{
    add(tables, tables->add_pause,
        PARAMS(cell_integer(process), cell_integer(start_ns), cell_if_recorded(collection),
               cell_integer(cost->cpu_ns), cell_integer(cost->runqueue_ns),
               cell_integer(cost->blocked_ns), cell_integer(cost->page_faults),
               cell_integer(cost->major_faults)));
}

struct wording {
    const char *call, *effect, *detail;
};

static struct wording word_mmap(const struct call_event *call)
{
    bool anonymous = call->flags & MAP_ANONYMOUS;

    /* A fixed mapping throws away the pages that were there: OpenJDK and .NET decommit so. */
    if (call->how == PROT_NONE && anonymous)
        return (struct wording){ "mmap", call->flags & MAP_FIXED ? "decommit" : "reserve",
                                 "anonymous" };
    return (struct wording){ "mmap", anonymous ? "commit" : NULL,
                             anonymous ? "anonymous" : "file" };
}

static struct wording word_madvise(const struct call_event *call)
{
    /* By number, since the C library's headers lack the newest. */
    static const struct wording by_advice[] = {
        [3] = { .detail = "willneed" },
        [4] = { .effect = "decommit", .detail = "dontneed" },
        [8] = { .effect = "decommit", .detail = "free" },
        [9] = { .effect = "decommit", .detail = "remove" },
        [10] = { .detail = "dontfork" },
        [14] = { .detail = "hugepage" },
        [15] = { .detail = "nohugepage" },
        [16] = { .detail = "dontdump" },
        [17] = { .detail = "dodump" },
        [20] = { .detail = "cold" },
        [21] = { .detail = "pageout" },
        [22] = { .detail = "populate-read" },
        [23] = { .detail = "populate-write" },
        [24] = { .effect = "decommit", .detail = "dontneed-locked" },
        [25] = { .detail = "collapse" },
    };
    struct wording wording = by_advice[call->how < G_N_ELEMENTS(by_advice) ? call->how : 0];
    return (struct wording){ "madvise", wording.effect, wording.detail ? wording.detail : "other" };
}

void kernel_tables_add_call(struct kernel_tables *tables, int64_t process, int64_t time_ns,
                            const struct call_event *call)
{
    struct wording wording = call->call == CALL_MMAP ? word_mmap(call)
                             : call->call == CALL_MADVISE
                                 ? word_madvise(call)
                                 : (struct wording){ "munmap", "release", NULL };
    add(tables, tables->add_call,
        PARAMS(cell_integer(process), cell_integer(time_ns), cell_integer(call->head.thread),
               cell_text(wording.call), cell_text(wording.effect),
               cell_integer((int64_t)call->address), cell_integer((int64_t)call->bytes),
               cell_text(wording.detail)));
}
