/* write_timeline FILE: writes a recording of three made-up processes, through the same functions as
 * any source. No description of their runtimes exists: each only declares its spaces. */
#include <stdlib.h>

#include "analyzer/store/timeline/writer.h"

#define MS INT64_C(1000000)
#define MB (INT64_C(1) << 20)

static struct collection collection_at(int64_t number, int generation, const char *reason)
{
    struct collection gc = collection_unrecorded();
    gc.number = number;
    gc.generation = (int8_t)generation;
    gc.kind = COLLECTION_BLOCKING;
    gc.cause = CAUSE_ALLOCATION;
    gc.reason = reason;
    gc.start_ns = number * 100 * MS;
    gc.pause_ns = 2 * MS;
    gc.end_ns = gc.start_ns + gc.pause_ns;
    return gc;
}

static void add_pause(struct timeline *timeline, const struct collection *gc, int64_t start_ns)
{
    struct pause pause = pause_unrecorded();
    pause.start_ns = start_ns;
    pause.duration_ns = 2 * MS;
    pause.reason = "gc";
    pause.collection = gc->number;
    pause.name = "Pause";
    pause.user_ns = 3 * MS;
    timeline_add_pause(timeline, &pause);
}

static struct space_sizes sizes_of(int64_t space, int64_t before_mb, int64_t after_mb)
{
    struct space_sizes sizes = space_sizes_unrecorded(space);
    sizes.before_bytes = before_mb * MB;
    sizes.after_bytes = after_mb * MB;
    return sizes;
}

/* Two spaces. Each young collection promotes 1 MB, and the program asks for every fifth. */
static void write_orchard(struct timeline *timeline)
{
    timeline_declare_spaces(timeline, &(struct spaces){ 2,
                                                        { { 0, "seedbed", SPACE_ROLE_YOUNG, GEN0 },
                                                          { 1, "grove", SPACE_ROLE_OLD, GEN2 } } });
    for (int64_t number = 1, old_mb = 0; number <= 20; number++) {
        bool is_full = number % 5 == 0;
        struct collection gc =
            collection_at(number, is_full ? GEN2 : GEN0, is_full ? "Harvest" : "Crowded");
        struct space_sizes sizes[] = { sizes_of(0, 8, 0),
                                       sizes_of(1, old_mb, is_full ? 1 : old_mb + 1) };
        gc.cause = is_full ? CAUSE_INDUCED : CAUSE_ALLOCATION;
        sizes[0].promoted_bytes = MB;
        old_mb = sizes[1].after_bytes / MB;
        timeline_add_collection(timeline, &gc, sizes, G_N_ELEMENTS(sizes));
        add_pause(timeline, &gc, gc.start_ns);
    }
}

/* As under G1 and ZGC: two young spaces, one outside the heap, and a cycle that has three pauses
 * and marks twice beside the program. */
static void write_regions(struct timeline *timeline)
{
    static const struct spaces spaces = { 5,
                                          { { 0, "eden", SPACE_ROLE_YOUNG, GEN0 },
                                            { 1, "survivor", SPACE_ROLE_AGING, GEN0 },
                                            { 2, "old", SPACE_ROLE_OLD, GEN2 },
                                            { 3, "humongous", SPACE_ROLE_LARGE, GEN2 },
                                            { 4, "metaspace", SPACE_ROLE_OUTSIDE, GEN2 } } };
    struct space_sizes sizes[] = { sizes_of(0, 8, 0), sizes_of(1, 1, 2), sizes_of(2, 10, 11),
                                   sizes_of(3, 4, 4), sizes_of(4, 50, 50) };
    struct collection young = collection_at(1, GEN0, "Evacuation Pause");
    struct collection cycle = collection_at(2, GEN2, "Occupancy");

    timeline_declare_spaces(timeline, &spaces);
    timeline_set_setting(timeline, "collector", "Regions");
    young.collector = "RegionsNew";
    young.failure = "Evacuation Failure";
    timeline_add_collection(timeline, &young, sizes, G_N_ELEMENTS(sizes));
    add_pause(timeline, &young, young.start_ns);

    cycle.kind = COLLECTION_BACKGROUND;
    cycle.pause_ns = 6 * MS;
    cycle.end_ns = cycle.start_ns + 42 * MS;
    timeline_add_collection(timeline, &cycle, NULL, 0);
    for (int i = 0; i < 3; i++)
        add_pause(timeline, &cycle, cycle.start_ns + 20 * MS * i);
    for (int i = 0; i < 2; i++)
        timeline_add_phase(timeline,
                           &(struct phase){ .collection = cycle.number,
                                            .name = "Concurrent Mark",
                                            .occurrence = i,
                                            .concurrent = true,
                                            .start_ns = cycle.start_ns + (2 + 20 * i) * MS,
                                            .duration_ns = 18 * MS,
                                            .bytes = UNRECORDED });
    timeline_add_safepoint(timeline, &(struct safepoint){ .start_ns = 300 * MS,
                                                          .duration_ns = 5 * MS,
                                                          .suspend_ns = 4 * MS,
                                                          .operation = "ThreadDump",
                                                          .threads = 12 });
    timeline_add_stall(timeline, &(struct stall){ .start_ns = 210 * MS,
                                                  .duration_ns = 7 * MS,
                                                  .thread = UNRECORDED,
                                                  .thread_name = "main",
                                                  .kind = "allocation",
                                                  .bytes = 2 * MB });
    timeline_add_native_memory(timeline, &(struct native_memory){ .time_ns = 250 * MS,
                                                                  .category = "Thread",
                                                                  .reserved_bytes = 9 * MB,
                                                                  .committed_bytes = MB });
}

/* As in a terse log, or under Boehm: no spaces, and only the size of the whole heap. */
static void write_flat(struct timeline *timeline)
{
    struct collection gc = collection_at(1, GEN2, NULL);
    gc.cause = CAUSE_UNKNOWN;
    gc.before_bytes = 9 * MB;
    gc.after_bytes = 3 * MB;
    timeline_add_collection(timeline, &gc, NULL, 0);
    add_pause(timeline, &gc, gc.start_ns);
}

static bool add_process(struct store *store, const char *name, void (*write)(struct timeline *),
                        GError **error)
{
    int64_t process = 0;
    struct timeline *timeline =
        catalog_put_process(store, &(struct process_info){ .name = name, .runtime = name },
                            &process, error)
            ? timeline_new(store, process, error)
            : NULL;
    if (!timeline)
        return false;
    timeline_declare(timeline, CAPABILITY_EVENTS);
    timeline_declare(timeline, CAPABILITY_COLLECTIONS);
    timeline_observe(timeline, 0);
    write(timeline);
    return timeline_close(timeline, error);
}

int main(int argc, char **argv)
{
    g_autoptr(GError) error = NULL;
    g_autoptr(Store) store = argc == 2 ? store_create(argv[1], STORE_BULK, true, &error) : NULL;

    if (store && add_process(store, "orchard", write_orchard, &error) &&
        add_process(store, "regions", write_regions, &error) &&
        add_process(store, "flat", write_flat, &error) &&
        store_finish(g_steal_pointer(&store), &error))
        return EXIT_SUCCESS;
    g_printerr("%s\n", error ? error->message : "usage: write_timeline FILE");
    return EXIT_FAILURE;
}
