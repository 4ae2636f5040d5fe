#include "analyzer/record/kernel/tables.h"

#include <sys/mman.h>

GError **kernel_tables_error(struct kernel_tables *tables)
{
    return tables->error ? NULL : &tables->error;
}

void kernel_tables_open(struct kernel_tables *tables, struct store *store)
{
    *tables = (struct kernel_tables){ .store = store, .writer = kernel_writer_new(store) };
}

void kernel_tables_close(struct kernel_tables *tables)
{
    g_clear_pointer(&tables->writer, kernel_writer_free);
    g_clear_error(&tables->error);
}

void kernel_tables_add_pause(struct kernel_tables *tables, int64_t process, int64_t start_ns,
                             int64_t collection, const struct pause_cost *cost)
{
    struct kernel_pause pause = { .start_ns = start_ns, .collection = collection, .cost = *cost };
    if (!tables->error)
        kernel_writer_add_pause(tables->writer, process, &pause, &tables->error);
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
    struct mapping_call row = { .time_ns = time_ns,
                                .thread = call->head.thread,
                                .call = wording.call,
                                .effect = wording.effect,
                                .address = call->address,
                                .bytes = (int64_t)call->bytes,
                                .detail = wording.detail };
    if (!tables->error)
        kernel_writer_add_call(tables->writer, process, &row, &tables->error);
}
