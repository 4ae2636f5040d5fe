#include "analyzer/record/dotnet/memory_copy.h"

#include <errno.h>
#include <fcntl.h>
#include <inttypes.h>
#include <stdio.h>
#include <sys/mman.h>
#include <sys/uio.h>
#include <unistd.h>

#include "analyzer/base/parallel.h"
#include "analyzer/import/core/installation.h"
#include "analyzer/record/dotnet/large_arrays.h"
#include "tracer/dotnet/dump_room.h"
#include "tracer/procfs.h"
#include "tracer/stop.h"

/* The copy starts with this many zeros, which stand for all pages that were never touched. */
#define ZERO_BYTES ((size_t)64 << 20)
#define SPARE_BYTES ((size_t)256 << 20) /* for generated code, and for growth */
#define PIECE_BYTES ((size_t)1 << 20)
#define SAMPLED_WORDS 20000

/* The bits of an entry in /proc/PID/pagemap. */
#define PAGE_IS_PRESENT (UINT64_C(1) << 63)
#define PAGE_IS_SWAPPED (UINT64_C(1) << 62)
#define PAGE_IS_SHARED (UINT64_C(1) << 61)

struct memory_copy_plan {
    struct memory_copy *copy;
    int page_map;
    GArray *pieces; /* of struct core_range: what is to be read */
    GArray *later;  /* likewise: what can be read while the process runs */
};

static void add_range(struct core *core, struct core_range range)
{
    GArray *ranges = core->ranges;
    struct core_range *last =
        ranges->len ? &g_array_index(ranges, struct core_range, ranges->len - 1) : NULL;
    if (last && last->address + last->bytes == range.address && last->offset >= ZERO_BYTES &&
        last->offset + last->bytes == range.offset)
        last->bytes += range.bytes;
    else
        g_array_append_val(ranges, range);
}

static void add_zeros(struct memory_copy_plan *plan, uint64_t start, uint64_t end)
{
    for (uint64_t at = start; at < end; at += ZERO_BYTES)
        add_range(&plan->copy->core,
                  (struct core_range){ .address = at, .bytes = MIN(end - at, ZERO_BYTES) });
}

static void add_pieces(struct memory_copy_plan *plan, GArray *pieces, uint64_t start, uint64_t end)
{
    for (uint64_t at = start; at < end; at += PIECE_BYTES) {
        struct core_range piece = { .address = at,
                                    .bytes = MIN(end - at, PIECE_BYTES),
                                    .offset = plan->copy->used_bytes };
        plan->copy->used_bytes += piece.bytes;
        g_array_append_val(pieces, piece);
        add_range(&plan->copy->core, piece);
    }
}

static void add_contents(struct memory_copy_plan *plan, uint64_t start, uint64_t end)
{
    for (const struct large_array *array;
         start < end && (array = large_array_from(plan->copy->large_arrays, start)) &&
         array->start < end;) {
        uint64_t first = MAX(start, array->start);
        add_pieces(plan, plan->pieces, start, first);
        start = MIN(array->end, end);
        add_pieces(plan, plan->later, first, start);
    }
    add_pieces(plan, plan->pieces, start, end);
}

/* Gives the entries of up to `count` pages, and returns how many, or 0 on failure. Asking the
 * kernel takes time for each page, so an array whose pages were all there before is not asked
 * about. */
static size_t read_page_map(const struct memory_copy_plan *plan, uint64_t at, uint64_t *entries,
                            size_t count)
{
    uint64_t page = sysconf(_SC_PAGESIZE);
    const struct large_array *array = large_array_from(plan->copy->large_arrays, at);
    if (array)
        count = MIN(count, ((at < array->start ? array->start : array->end) - at) / page);
    if (array && at >= array->start && array->is_in_one_piece) {
        for (size_t i = 0; i < count; i++)
            entries[i] = PAGE_IS_PRESENT;
        return count;
    }
    ssize_t bytes = pread(plan->page_map, entries, count * sizeof *entries,
                          (off_t)(at / page * sizeof *entries));
    return MAX(bytes, 0) / sizeof *entries;
}

/* Reading a page that was never touched would make the process take it. */
static bool add_touched_pages(struct memory_copy_plan *plan, uint64_t start, uint64_t end,
                              bool is_file)
{
    uint64_t entries[4096], page = sysconf(_SC_PAGESIZE), run_start = start;
    bool in_touched_run = false;
    for (uint64_t at = start; at < end;) {
        size_t count =
            read_page_map(plan, at, entries, MIN(G_N_ELEMENTS(entries), (end - at) / page));
        if (count == 0)
            return false;
        for (size_t i = 0; i < count; i++, at += page) {
            bool is_touched = entries[i] & (PAGE_IS_PRESENT | PAGE_IS_SWAPPED) &&
                              !(is_file && entries[i] & PAGE_IS_SHARED);
            if (is_touched == in_touched_run)
                continue;
            if (in_touched_run || !is_file)
                (in_touched_run ? add_contents : add_zeros)(plan, run_start, at);
            run_start = at;
            in_touched_run = is_touched;
        }
    }
    if (in_touched_run || !is_file)
        (in_touched_run ? add_contents : add_zeros)(plan, run_start, end);
    return true;
}

/* The path leads through the process's own root, so it also holds for one in a container. */
static void add_mapping(struct memory_copy *copy, struct core_mapping mapping)
{
    g_autofree char *path = g_strdup_printf("/proc/%d/root%s", copy->pid, mapping.path);
    mapping.path = g_string_chunk_insert_const(copy->paths, path);
    g_array_append_val(copy->core.mappings, mapping);
}

static bool plan_mapping(struct memory_copy_plan *plan, const char *line)
{
    uint64_t start, end, offset;
    char rights[5];
    int path_start = 0;
    // NOLINTNEXTLINE(cert-err34-c): the kernel wrote these numbers.
    if (sscanf(line, "%" SCNx64 "-%" SCNx64 " %4s %" SCNx64 " %*s %*s %n", &start, &end, rights,
               &offset, &path_start) != 4 ||
        rights[0] != 'r')
        return true;
    const char *path = line + path_start;
    if (!*path || g_str_equal(path, "[heap]") || g_str_equal(path, "[stack]") ||
        g_str_has_prefix(path, "[anon") || g_str_has_prefix(path, "/anon_hugepage") ||
        g_str_has_prefix(path, "/dev/zero"))
        return add_touched_pages(plan, start, end, false);

    struct core_mapping mapping = { start, end - start, offset, path };
    g_autofree char *name = core_mapping_name(&mapping);
    bool is_runtime = g_str_equal(name, CLR_LIBRARY);
    bool is_assembly = g_str_has_suffix(name, ".dll") || g_str_has_suffix(name, ".exe");
    if (is_runtime || is_assembly)
        add_mapping(plan->copy, mapping);
    /* The runtime keeps generated code, and some of its records, in this shared memory. */
    if (g_str_has_prefix(path, "/memfd:doublemapper") || (is_runtime && rights[1] == 'w') ||
        (is_assembly && g_str_has_suffix(path, " (deleted)")))
        add_contents(plan, start, end);
    else if (is_runtime && offset == 0)
        add_contents(plan, start, start + sysconf(_SC_PAGESIZE)); /* it tells the build */
    else if (is_runtime || is_assembly)
        return add_touched_pages(plan, start, end, true);
    return true;
}

static bool fail_to_read(int cause, GError **error)
{
    if (cause != EPERM && cause != EACCES)
        return FAIL(error, "its memory cannot be read: %s", g_strerror(cause));
    g_set_error(error, G_FILE_ERROR, G_FILE_ERROR_PERM,
                "gcscope may not read its memory; where kernel.yama.ptrace_scope is above 0, that "
                "takes root or CAP_SYS_PTRACE. With --by copy the runtime hands over a core "
                "instead, in a longer pause");
    return false;
}

static bool make_plan(struct memory_copy_plan *plan, GError **error)
{
    struct memory_copy *copy = plan->copy;
    g_autofree char *path = g_strdup_printf("/proc/%d/pagemap", copy->pid);
    if ((plan->page_map = open(path, O_RDONLY | O_CLOEXEC)) < 0)
        return fail_to_read(errno, error);

    g_autofree char *maps = procfs_read(copy->pid, "maps");
    g_auto(GStrv) lines = g_strsplit(maps ? maps : "", "\n", -1);
    g_array_set_size(copy->core.ranges, 0);
    g_array_set_size(copy->core.mappings, 0);
    copy->used_bytes = ZERO_BYTES;
    bool ok = *lines;
    for (char **line = lines; ok && *line; line++)
        ok = plan_mapping(plan, *line);
    close(plan->page_map);
    return ok ? copy->used_bytes <= copy->input.size || FAIL(error, "it is growing too fast")
              : fail_to_read(ESRCH, error);
}

/* A mapping may reach past the end of its file, and what lies there cannot be read. */
static bool read_piece(size_t index, void *context, GError **error)
{
    const struct memory_copy_plan *plan = context;
    const struct core_range *piece = &g_array_index(plan->pieces, struct core_range, index);
    uint8_t *place = (uint8_t *)plan->copy->input.data + piece->offset;
    ssize_t count =
        process_vm_readv(plan->copy->pid, &(struct iovec){ place, piece->bytes }, 1,
                         &(struct iovec){ GSIZE_TO_POINTER(piece->address), piece->bytes }, 1, 0);
    if (count < 0 && errno != EFAULT)
        return fail_to_read(errno, error);
    memset(place + MAX(count, 0), 0, piece->bytes - MAX(count, 0));
    return true;
}

/* `later` gets the pieces that are left out. It may be NULL if the copy has no large arrays. */
static bool copy_memory(struct memory_copy *copy, GArray *later, GError **error)
{
    g_autoptr(GArray) pieces = g_array_new(false, false, sizeof(struct core_range));
    struct memory_copy_plan plan = { .copy = copy, .pieces = pieces, .later = later };
    return make_plan(&plan, error) && parallel_for(pieces->len, read_piece, &plan, error);
}

struct memory_copy *memory_copy_rehearse(pid_t pid, GError **error)
{
    size_t private_bytes = dump_room_measure(pid).heap_bytes;
    size_t size = ZERO_BYTES + private_bytes + private_bytes / 4 + SPARE_BYTES;
    void *data = mmap(NULL, size, PROT_READ | PROT_WRITE,
                      MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE, -1, 0);
    if (data == MAP_FAILED) {
        FAIL(error, "gcscope has no room for a copy of its memory: %s", g_strerror(errno));
        return NULL;
    }
    madvise(data, size, MADV_DONTDUMP); /* a core of gcscope must not hold the process's secrets */
    madvise(data, size, MADV_HUGEPAGE);

    g_autoptr(MemoryCopy) copy = g_new(struct memory_copy, 1);
    *copy = (struct memory_copy){
        .pid = pid,
        .core = { .input = &copy->input,
                  .is_live = true,
                  .ranges = g_array_new(false, false, sizeof(struct core_range)),
                  .mappings = g_array_new(false, false, sizeof(struct core_mapping)),
                  .threads = g_hash_table_new_full(NULL, NULL, NULL, g_free) },
        .input = { .data = data, .size = size },
        .paths = g_string_chunk_new(1 << 12),
    };
    return copy_memory(copy, NULL, error) ? g_steal_pointer(&copy) : NULL;
}

/* The runtime knows its threads by the ids that they have in its own namespace. */
static bool copy_stopped(const GArray *threads, void *context, GError **error)
{
    const struct memory_copy_plan *rest = context;
    struct memory_copy *copy = rest->copy;
    g_hash_table_remove_all(copy->core.threads);
    for (guint i = 0; i < threads->len; i++) {
        const struct stopped_thread *stopped = &g_array_index(threads, struct stopped_thread, i);
        struct core_thread *thread = g_new0(struct core_thread, 1);
        thread->id = stopped->own_id;
        memcpy(thread->registers, &stopped->registers, sizeof stopped->registers);
        g_hash_table_insert(copy->core.threads, GUINT_TO_POINTER(thread->id), thread);
        if (stopped->id == copy->pid)
            copy->core.pid = stopped->own_id;
    }
    return copy_memory(copy, rest->pieces, error);
}

bool memory_copy_take(struct memory_copy *copy, int64_t *pause_ns, GError **error)
{
    g_autoptr(GArray) later = g_array_new(false, false, sizeof(struct core_range));
    struct memory_copy_plan rest = { .copy = copy, .pieces = later };
    return while_stopped(copy->pid, copy_stopped, &rest, pause_ns, error) &&
           parallel_for(later->len, read_piece, &rest, error);
}

uint64_t memory_copy_bytes(const struct memory_copy *copy)
{
    uint64_t bytes = copy->used_bytes - ZERO_BYTES;
    for (guint i = 0; copy->large_arrays && i < copy->large_arrays->len; i++) {
        const struct large_array *array = &g_array_index(copy->large_arrays, struct large_array, i);
        for (const struct core_range *range = core_range_from(&copy->core, array->start);
             range && range->address < array->end;
             range = core_range_from(&copy->core, range->address + range->bytes))
            if (range->offset >= ZERO_BYTES)
                bytes -= MIN(array->end, range->address + range->bytes) -
                         MAX(array->start, range->address);
    }
    return bytes;
}

uint64_t memory_copy_count_addresses(const struct memory_copy *copy)
{
    const uint64_t *words = (const void *)(copy->input.data + ZERO_BYTES);
    uint64_t count = (copy->used_bytes - ZERO_BYTES) / sizeof *words, found = 0;
    g_autoptr(GRand) random = g_rand_new_with_seed(1);
    for (int i = 0; i < SAMPLED_WORDS; i++)
        found += core_at(&copy->core, words[(uint64_t)(g_rand_double(random) * (double)count)],
                         sizeof *words) != NULL;
    return count * found / SAMPLED_WORDS;
}

void memory_copy_free(struct memory_copy *copy)
{
    munmap((void *)copy->input.data, copy->input.size);
    g_array_unref(copy->core.ranges);
    g_array_unref(copy->core.mappings);
    g_hash_table_unref(copy->core.threads);
    g_string_chunk_free(copy->paths);
    g_clear_pointer(&copy->large_arrays, g_array_unref);
    g_free(copy);
}
