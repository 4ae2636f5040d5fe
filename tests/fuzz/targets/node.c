/* Node's logs and allocation profiles, and the records that its agent writes. */
#include "analyzer/record/node/records.h"
#include "tests/fuzz/importing.h"
#include "tests/fuzz/target.h"
#include "tracer/node/protocol.h"

extern const struct importer importer_tracegc, importer_heapprofile;

static void add_log_seeds(GPtrArray *seeds)
{
    FUZZ_ADD_TEXT(seeds, "[10]  20 ms: Scavenge 2.0 (3.0) -> 1.5 (4.0) MB, 0.5 ms [task].\n"
                         "2025-01-02T03:04:05.6Z stdout F [11:0x1a00]  30 ms: Incremental "
                         "Mark-Compact (reduce) 8.0 (9.0) -> 6.0 (9.0) MB, pooled: 1.5 MB, 3.00 / "
                         "0.00 ms (average mu = 0.9, current mu = 0.8) testing; GC in old space\n");
    FUZZ_ADD_TEXT(seeds, "<--- Last few GCs --->\n\n"
                         "[7:0x2b]  194 ms: Mark-sweep 33.2 (66.6) -> 32.7 (65.6) MB, 29.07 / 0.00 "
                         "ms  (+ 1.9 ms in 3 steps since start of marking) finalize incr[7:0x2b]  "
                         "256 ms: Mark-sweep 41.1 (68.6) -> 40.6 (42.9) MB, 42.88 / 0.00 ms  last\n"
                         "FATAL ERROR: Allocation failed - JavaScript heap out of memory\n");
}

static bool run_log(const uint8_t *data, size_t size)
{
    return fuzz_run_importer(&importer_tracegc, data, size);
}

FUZZ_TARGET(tracegc, .add_seeds = add_log_seeds, .run = run_log, .quick_rounds = 100)

static void add_profile_seeds(GPtrArray *seeds)
{
    FUZZ_ADD_TEXT(seeds, "{\"head\":{\"callFrame\":{\"functionName\":\"(root)\"},\"selfSize\":0,"
                         "\"id\":1,\"children\":[{\"callFrame\":{\"functionName\":\"\",\"url\":"
                         "\"file:///a.js\",\"lineNumber\":3},\"selfSize\":900,\"id\":2,"
                         "\"children\":[]}]},\"samples\":[{\"size\":450,\"nodeId\":2}]}");
}

static bool run_profile(const uint8_t *data, size_t size)
{
    return fuzz_run_importer(&importer_heapprofile, data, size);
}

FUZZ_TARGET(heapprofile, .add_seeds = add_profile_seeds, .run = run_profile, .notices_cuts = true,
            .quick_rounds = 100)

static void add_record_seeds(GPtrArray *seeds)
{
    static const struct {
        struct node_record first;
        struct node_collection collection;
        struct node_record second;
        struct node_call call;
        char names[4];
        struct node_size_count size;
        struct node_record third;
    } records = {
        { NODE_COLLECTION, sizeof records.first + sizeof records.collection, 1000, 3000 },
        { .type = V8_SCAVENGE, .before.used_bytes = { 900, 50 }, .after.used_bytes = { 10, 70 } },
        { NODE_SAMPLES, sizeof records.second + sizeof records.call + 4 + sizeof records.size, 0,
          9000 },
        { .line = 3, .function_length = 1, .script_length = 3, .size_count = 1 },
        { 'f', 'a', '.', 'j' },
        { 64, 200 },
        { NODE_SNAPSHOT_PAUSE, sizeof records.third, 9000, 9500 },
    };
    fuzz_add_seed(seeds, &records, sizeof records);
}

/* The records pose as a file, so that every question is then asked of them. */
static bool import_records(struct import *import, GError **error)
{
    struct timeline *timeline = timeline_new(import->store, import->process, error);
    if (!timeline)
        return false;
    struct node_records records = node_records_new(timeline, 1, 0, 4096);

    timeline_declare(timeline, CAPABILITY_ALLOCATIONS);
    if (!node_records_read(&records, import->input->data, import->input->size))
        timeline_count_lost(timeline, 1);
    node_records_clear(&records);
    return timeline_close(timeline, error);
}

static bool is_anything(const uint8_t *head G_GNUC_UNUSED, size_t size G_GNUC_UNUSED)
{
    return true;
}

static bool run_records(const uint8_t *data, size_t size)
{
    static const struct importer importer = { "records", is_anything, import_records };
    return fuzz_run_importer(&importer, data, size);
}

FUZZ_TARGET(node_records, .add_seeds = add_record_seeds, .run = run_records, .quick_rounds = 100)
