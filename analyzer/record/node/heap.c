#include "analyzer/record/node/heap.h"

#include <unistd.h>

#include "analyzer/import/import.h"
#include "analyzer/model/timeline/facts.h"
#include "analyzer/record/state.h"
#include "table/format.h"
#include "tracer/dotnet/dump_room.h"

#define DEFAULT_SAMPLE_INTERVAL (512 << 10)
#define LEAST_CLOCK_OFFSET_NS 1e8

struct node_request node_request_of(const struct record_options *options)
{
    bool takes_samples =
        options->allocations != ALLOCATIONS_OFF && options->keywords & KEYWORD_ALLOCATION;
    uint64_t interval_bytes =
        options->sample_interval_bytes ? options->sample_interval_bytes : DEFAULT_SAMPLE_INTERVAL;

    return (struct node_request){ takes_samples ? interval_bytes : 0, options->snapshot_at_exit };
}

struct node_heap *node_heap_new(struct recorder *recorder, int socket)
{
    struct node_heap *heap = g_new0(struct node_heap, 1);

    heap->recorder = recorder;
    heap->link = node_link_new(socket);
    return heap;
}

void node_heap_free(struct node_heap *heap)
{
    node_records_clear(&heap->records);
    node_link_free(heap->link);
    g_free(heap);
}

/* A container may have a monotonic clock of its own, but it shares the time of day. */
static int64_t find_origin_ns(const struct recorder *recorder, const struct node_greeting *greeting)
{
    double our_boot_ns = 1e3 * (double)(g_get_real_time() - g_get_monotonic_time());
    double offset_ns = our_boot_ns - ((double)greeting->unix_ns - (double)greeting->monotonic_ns);
    bool has_own_clock = fabs(offset_ns) > LEAST_CLOCK_OFFSET_NS && fabs(offset_ns) < 1e18;

    return recorder->origin_ns + (has_own_clock ? (int64_t)offset_ns : 0);
}

static bool declare_samples(struct node_heap *heap, uint64_t interval_bytes, GError **error)
{
    int64_t sampling = heap->link->greeting.sampling;

    if (sampling != NODE_SAMPLING_AS_ASKED)
        return catalog_warn(heap->recorder->store, heap->process->id, false, error,
                            "allocations were not sampled, because %s",
                            sampling == NODE_SAMPLER_TAKEN
                                ? "something else, such as --heap-prof, uses V8's one sampler"
                                : "gcscope knows V8's sampler only in Node 20 to 26");
    timeline_declare(heap->process->timeline, CAPABILITY_ALLOCATIONS);
    timeline_set_fact(heap->process->timeline, "sample_interval_bytes", (int64_t)interval_bytes);
    return true;
}

static bool begin(struct node_heap *heap, GError **error)
{
    struct recorder *recorder = heap->recorder;
    const struct node_greeting *greeting = &heap->link->greeting;
    g_autofree char *name = g_utf8_make_valid(greeting->name, -1);
    g_autofree char *version = g_utf8_make_valid(greeting->version, -1);
    pid_t thread = greeting->thread > 0 ? (pid_t)greeting->thread : heap->link->pid;
    struct process_info info = { thread, name, "v8", version, 0 };
    uint64_t interval_bytes = node_request_of(recorder->options).sample_interval_bytes;

    heap->process =
        (greeting->thread > 0 ? recorder_add_thread : recorder_add_process)(recorder, &info, error);
    if (!heap->process)
        return false;
    heap->process->claimed = true;
    if (recorder->options->snapshot_only)
        return true;

    struct timeline *timeline = heap->process->timeline;
    heap->records =
        node_records_new(timeline, thread, find_origin_ns(recorder, greeting), interval_bytes);
    heap->records.ledger.used_bytes = CLAMP(greeting->heap_bytes, 0, GREATEST_FIGURE);
    timeline_observe(timeline, recorder_now_ns(recorder));
    timeline_set_fact(timeline, FACT_HEAP_LIMIT,
                      CLAMP(greeting->old_limit_bytes, 0, GREATEST_FIGURE));
    if (greeting->semi_space_bytes > 0)
        timeline_set_fact(timeline, FACT_YOUNG_LIMIT,
                          MIN(greeting->semi_space_bytes, GREATEST_FIGURE));
    return !interval_bytes || declare_samples(heap, interval_bytes, error);
}

/* ---- Snapshots ---- */

struct node_snapshot {
    int fd;
    struct snapshot_occasion occasion;
    bool keep_values;
};

static bool save_snapshot(struct store *store, int64_t process, void *content, GError **error)
{
    const struct node_snapshot *snapshot = content;
    return import_from_process_at(store, snapshot->fd, process, snapshot->keep_values,
                                  &snapshot->occasion, error);
}

static void free_snapshot(void *snapshot)
{
    close(((struct node_snapshot *)snapshot)->fd);
    g_free(snapshot);
}

static bool take_snapshot(struct node_heap *heap, const struct node_snapshot_notice *notice, int fd,
                          GError **error)
{
    struct recorder *recorder = heap->recorder;
    int64_t now_ns = recorder_now_ns(recorder), pause_ns = CLAMP(notice->pause_ns, 0, now_ns);
    g_autoptr(GError) failure = NULL;

    heap->awaits_snapshot &= notice->is_at_exit != 0;
    heap->rested_ns = now_ns + pause_ns;
    if (fd < 0) {
        FAIL(&failure, "%s", notice->problem);
        return recorder_snapshot_failed(recorder, heap->process, failure, error);
    }
    struct node_snapshot snapshot = {
        .fd = fd,
        .occasion = { notice->is_at_exit ? "exit" : "request", now_ns - pause_ns,
                      recorder->origin_unix_ns + now_ns - pause_ns },
        .keep_values = recorder->options->keep_values,
    };
    recorder_save_snapshot(recorder, heap->process, save_snapshot,
                           g_memdup2(&snapshot, sizeof snapshot), free_snapshot);
    if (recorder->options->snapshot_only) {
        g_autofree char *text =
            g_strdup_printf("the snapshot paused process %d for %s", heap->process->pid,
                            format_ms((double)pause_ns / 1e6).text);
        recorder->state->request->say(text);
    }
    return true;
}

/* V8 builds the whole snapshot in the process's own memory before it writes any of it. */
static bool check_room(const struct node_heap *heap, GError **error)
{
    enum { SNAPSHOT_BYTES_PER_BYTE = 3 };
    struct dump_room room = dump_room_measure(heap->link->pid);
    int64_t used_bytes =
        heap->records.stacks ? heap->records.ledger.used_bytes : heap->link->greeting.heap_bytes;
    int64_t needed_bytes = SNAPSHOT_BYTES_PER_BYTE * CLAMP(used_bytes, 0, room.heap_bytes);

    return needed_bytes <= room.spare_bytes ||
           FAIL(error,
                "V8 builds a snapshot inside the process, which would take about %s, and only %s "
                "can be spared %s, so it could be killed. Give it more memory, or take the "
                "snapshot while its heap is smaller",
                format_bytes(needed_bytes).text, format_bytes(room.spare_bytes).text,
                room.limit_bytes < 0 ? "on this machine" : "under its memory limit");
}

bool node_heap_ask_for_snapshot(struct node_heap *heap, GError **error)
{
    g_autoptr(GError) failure = NULL;

    if (!heap->process || heap->awaits_snapshot || heap->process->unsaved_snapshots ||
        recorder_now_ns(heap->recorder) < heap->rested_ns)
        return true;
    if (!check_room(heap, &failure))
        return recorder_snapshot_failed(heap->recorder, heap->process, failure, error);
    heap->awaits_snapshot = true;
    node_link_ask_for_snapshot(heap->link);
    return true;
}

/* ---- Polling ---- */

static void read_records(struct node_heap *heap)
{
    g_autoptr(GByteArray) bytes = g_byte_array_new();
    struct timeline *timeline = heap->process->timeline;
    uint64_t lost_records = heap->link->ring->lost_records;

    node_link_take_records(heap->link, bytes);
    if (!node_records_read(&heap->records, bytes->data, bytes->len))
        timeline_count_lost(timeline, 1);
    if (lost_records > heap->lost_records)
        timeline_count_lost(timeline, MIN(lost_records - heap->lost_records, UINT32_MAX));
    heap->lost_records = lost_records;
    if (!heap->link->is_closed)
        timeline_observe(timeline, recorder_now_ns(heap->recorder));
}

bool node_heap_poll(struct node_heap *heap, GError **error)
{
    struct node_snapshot_notice notice;

    if (!node_link_is_greeted(heap->link))
        return true;
    if (!heap->process && !begin(heap, error))
        return false;
    for (int fd; node_link_take_snapshot(heap->link, &notice, &fd);) {
        if (!take_snapshot(heap, &notice, fd, error))
            return false;
    }
    if (heap->records.stacks)
        read_records(heap);
    return recorder_make_room(heap->recorder, error);
}
