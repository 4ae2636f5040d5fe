/* The importers that need nothing but their file. */
#include "tests/fuzz/importing.h"
#include "tests/fuzz/target.h"
#include "tests/support/unit/dumps.h"
#include "tests/support/unit/traces.h"

static void add_hprof_seeds(GPtrArray *seeds)
{
    for (int i = 0; i < 6; i++) {
        struct hprof_variant variant = { .version = "123"[i % 3],
                                         .id_bytes = i % 2 ? 4 : 8,
                                         .classes_last = i == 4,
                                         .with_extras = i >= 3 };
        g_ptr_array_add(seeds, write_hprof(variant));
    }
}

static void add_gcdump_seeds(GPtrArray *seeds)
{
    g_ptr_array_add(seeds, write_gcdump(1, 0));
    g_ptr_array_add(seeds, write_gcdump(2.5f, 3));
    g_ptr_array_add(seeds, write_gcdump_with_segments());
}

static void add_v8_seeds(GPtrArray *seeds)
{
    g_ptr_array_add(seeds, write_heapsnapshot(""));
    g_ptr_array_add(seeds, write_heapsnapshot(" "));
    g_ptr_array_add(seeds, write_varied_heapsnapshot());
}

static void add_gcsnap_seeds(GPtrArray *seeds)
{
    g_ptr_array_add(seeds, write_gcsnap());
    g_ptr_array_add(seeds, write_varied_gcsnap());
    g_ptr_array_add(seeds, write_sealed_gcsnap());
}

static void add_nettrace_seeds(GPtrArray *seeds)
{
    for (size_t i = 0; i < TRACE_FORM_COUNT; i++) {
        struct trace_writer collection = write_collection(trace_forms[i]);
        struct trace_writer dump = write_dump(trace_forms[i], LOSE_NOTHING);
        g_ptr_array_add(seeds, trace_finish(&collection));
        g_ptr_array_add(seeds, trace_finish(&dump));
    }
    struct trace_writer all = write_every_event(trace_forms[3]);
    g_ptr_array_add(seeds, trace_finish(&all));
    struct trace_writer machine = write_machine();
    g_ptr_array_add(seeds, trace_finish(&machine));
}

#define IMPORTER_TARGET(id)                                                               \
    extern const struct importer importer_##id;                                           \
    static bool run_##id(const uint8_t *data, size_t size)                                \
    {                                                                                     \
        return fuzz_run_importer(&importer_##id, data, size);                             \
    }                                                                                     \
    FUZZ_TARGET(id, .add_seeds = add_##id##_seeds, .run = run_##id, .notices_cuts = true, \
                .quick_rounds = 200)

IMPORTER_TARGET(gcdump)
IMPORTER_TARGET(gcsnap)
IMPORTER_TARGET(hprof)
IMPORTER_TARGET(nettrace)
IMPORTER_TARGET(v8)
