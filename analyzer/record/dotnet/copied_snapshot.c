/* A .NET heap snapshot with the names of fields: the process's memory is copied, and then read as a
 * core is. Where that cannot be done, snapshot.c asks the runtime to list its heap. */
#include "analyzer/import/core/core.h"
#include "analyzer/import/core/installation.h"
#include "analyzer/import/core/reader.h"
#include "analyzer/record/dotnet/large_arrays.h"
#include "analyzer/record/dotnet/memory_copy.h"
#include "analyzer/record/dotnet/program.h"
#include "analyzer/record/dotnet/written_core.h"
#include "analyzer/record/state.h"
#include "table/format.h"
#include "tracer/dotnet/dump_room.h"

#define MOST_ATTEMPTS 3

/* A copy's pause grows with bytes, and a collection's with objects and references. These rates are
 * only for choosing between the two. A pause as short as the last figure is always accepted. */
#define COPIED_BYTES_PER_NS 4
#define LISTING_NS_PER_ADDRESS 30
#define SHORT_PAUSE_NS 20000000

/* It has one of the first two, and `core` lies in that. */
struct copied_heap {
    struct memory_copy *copy;
    struct written_core *written;
    const struct core *core;
    struct clr_reader *reader; /* opened before the import's thread starts; see clr_reader_open */
    struct heap_info moment;
};

static void free_copied_heap(void *pointer)
{
    struct copied_heap *heap = pointer;
    g_clear_pointer(&heap->reader, clr_reader_free);
    g_clear_pointer(&heap->copy, memory_copy_free);
    g_clear_pointer(&heap->written, written_core_free);
    g_free(heap);
}

typedef struct copied_heap CopiedHeap; /* for g_autoptr(CopiedHeap) */
G_DEFINE_AUTOPTR_CLEANUP_FUNC(CopiedHeap, free_copied_heap)

static bool save_copied_heap(struct store *store, int64_t process, void *content, GError **error)
{
    struct copied_heap *heap = content;
    struct import import = { .input = heap->core->input, .store = store, .process = process };
    return clr_import_core(&import, heap->core, heap->reader, &heap->moment, error);
}

/* The copy and the graph that is made from it are gcscope's, but the process may share its limit.
 * For gcscope itself, the measure gives half of what there is. */
static bool check_room(pid_t pid, GError **error)
{
    int64_t needed = 3 * dump_room_measure(pid).heap_bytes;
    struct dump_room ours = dump_room_measure(getpid());
    int64_t spare = ours.limit_bytes < 0 ? ours.spare_bytes : 2 * ours.spare_bytes;
    return needed <= spare ||
           FAIL(error, "gcscope could need %s to read a copy of its memory, and has %s",
                format_bytes(needed).text, format_bytes(spare).text);
}

/* The reader is tried before the pause, since a container's may not run on this machine. */
static bool study_rehearsal(struct memory_copy *copy, GError **error)
{
    if (!core_find_file(&copy->core, CLR_LIBRARY))
        return FAIL(error, "it was published as a single file or with Native AOT");
    if (!clr_installation_exists(&copy->core))
        return FAIL(error, "its build of .NET is not in the folder that --runtime names, or has "
                           "been replaced since it started");
    g_autoptr(GError) failure = NULL;
    g_autoptr(ClrReader) reader = clr_reader_open(&copy->core, &failure);
    if (reader)
        copy->large_arrays = large_arrays_find(&copy->core, reader);
    return reader ||
           FAIL(error, "the reader of its build of .NET does not start here: %s", failure->message);
}

static bool check_pause(const struct memory_copy *copy, GError **error)
{
    uint64_t copying_ns = memory_copy_bytes(copy) / COPIED_BYTES_PER_NS;
    return copying_ns <= SHORT_PAUSE_NS ||
           copying_ns <= 2 * LISTING_NS_PER_ADDRESS * memory_copy_count_addresses(copy) ||
           FAIL(error,
                "it has few objects for its %s, so a copy would pause it for longer, about %s; "
                "--by copy accepts that",
                format_bytes((int64_t)memory_copy_bytes(copy)).text,
                format_ms((double)copying_ns / 1e6).text);
}

/* `is_moving` tells that another attempt may do better. */
static bool check_copy(struct copied_heap *heap, bool *is_moving, GError **error)
{
    struct clr_reader *reader = heap->reader = clr_reader_open(heap->core, NULL);
    const struct clr_process *process = reader ? clr_reader_process(reader) : NULL;
    *is_moving = process && process->collector_state == CLR_MOVING_OBJECTS;
    if (*is_moving)
        return FAIL(error, "it was in the middle of a collection each time that it was copied");
    return (process && process->segments->len > 0 && !process->lacks_segments &&
            !process->lacks_roots && clr_reader_statics(reader)->len > 0) ||
           FAIL(error, "a copy of its memory could not be read; that takes .NET 8 or later");
}

/* If one has gone, other objects may lie in what was read after the pause. */
static bool check_large_arrays(struct memory_copy *copy, bool *is_moving, GError **error)
{
    *is_moving = copy && large_arrays_drop_gone(copy->large_arrays, &copy->core);
    return !*is_moving || FAIL(error, "it was collecting each time that it was copied");
}

static bool take_copy(struct dotnet_program *program, struct copied_heap *heap, GError **error)
{
    struct recorder *recorder = program->recorder;
    struct pause pause = pause_unrecorded();
    pause.reason = PAUSE_FOR_SNAPSHOT;
    pause.start_ns = recorder_now_ns(recorder);
    heap->moment = (struct heap_info){ .time_ns = pause.start_ns,
                                       .unix_ns = recorder->origin_unix_ns + pause.start_ns,
                                       .trigger = "request" };
    g_clear_pointer(&heap->reader, clr_reader_free);
    g_clear_pointer(&heap->written, written_core_free);
    if (heap->copy
            ? !memory_copy_take(heap->copy, &pause.duration_ns, error)
            : !(heap->written = written_core_take(program->runtime, &pause.duration_ns, error)))
        return false;
    heap->core = heap->copy ? &heap->copy->core : heap->written->core;
    timeline_add_pause(program->process->timeline, &pause);
    g_autofree char *text =
        g_strdup_printf("the snapshot paused process %d for %s", program->runtime->pid,
                        format_ms((double)pause.duration_ns / 1e6).text);
    recorder->state->request->say(text);
    return true;
}

static bool take_sound_copy(struct dotnet_program *program, struct copied_heap *heap,
                            GError **error)
{
    for (int attempt = 1; !interrupts_seen().count; attempt++) {
        g_autoptr(GError) failure = NULL;
        bool is_moving = false;
        if (take_copy(program, heap, &failure) &&
            check_large_arrays(heap->copy, &is_moving, &failure) &&
            check_copy(heap, &is_moving, &failure))
            return true;
        if (!is_moving || attempt == MOST_ATTEMPTS)
            return FAIL(error, "%s", failure->message);
        program->recorder->state->request->say(
            "it was in the middle of a collection; trying again");
    }
    return FAIL(error, "interrupted");
}

bool dotnet_snapshot_by_copy(struct dotnet_program *program, GError **error)
{
    pid_t pid = program->runtime->pid;
    bool is_demanded = program->recorder->options->snapshot_route == SNAPSHOT_BY_COPY;
    g_autoptr(CopiedHeap) heap = g_new0(struct copied_heap, 1);
    g_autoptr(GError) failure = NULL;
    if (!check_room(pid, error))
        return false;
    heap->copy = memory_copy_rehearse(pid, &failure);
    if (!heap->copy && !(is_demanded && g_error_matches(failure, G_FILE_ERROR, G_FILE_ERROR_PERM)))
        return FAIL(error, "%s", failure->message);
    if (heap->copy &&
        !(study_rehearsal(heap->copy, error) && (is_demanded || check_pause(heap->copy, error))))
        return false;
    if (!take_sound_copy(program, heap, error))
        return false;
    recorder_save_snapshot(program->recorder, program->process, save_copied_heap,
                           g_steal_pointer(&heap), free_copied_heap);
    return true;
}
