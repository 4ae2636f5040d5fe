/* Flight Recorder files, and the performance counters of a live JVM. */
#include <sys/mman.h>
#include <unistd.h>

#include "tests/fuzz/importing.h"
#include "tests/fuzz/target.h"
#include "tests/support/unit/flight_writer.h"
#include "tracer/jvm/counters.h"

extern const struct importer importer_jfr;

static void add_jfr_seeds(GPtrArray *seeds)
{
    g_ptr_array_add(seeds, write_flight_chunk((struct flight_variant){ .jvm_start = 1 }));
    g_ptr_array_add(seeds, write_flight_chunk((struct flight_variant){ .with_tlabs = true }));
}

static bool run_jfr(const uint8_t *data, size_t size)
{
    return fuzz_run_importer(&importer_jfr, data, size);
}

FUZZ_TARGET(jfr, .add_seeds = add_jfr_seeds, .run = run_jfr, .notices_cuts = true,
            .quick_rounds = 200)

/* A prologue, the number "count" and the text "name". */
static void add_counters_seeds(GPtrArray *seeds)
{
    FUZZ_ADD_TEXT(seeds,
                  "\xca\xfe\xc0\xc0\1\2\0\1\x68\0\0\0\0\0\0\0\0\0\0\0\0\0\0\0\x20\0\0\0\2\0\0\0"
                  "\x28\0\0\0\x14\0\0\0\0\0\0\0J\0\0\0\x20\0\0\0count\0\0\0\0\0\0\0\7\0\0\0\0\0\0\0"
                  "\x20\0\0\0\x14\0\0\0\7\0\0\0B\0\0\0\x19\0\0\0name\0G1New\0\0");
}

static bool run_counters(const uint8_t *data, size_t size)
{
    int fd = memfd_create("counters", MFD_CLOEXEC);
    g_assert_true(write(fd, data, size) == (ssize_t)size);
    g_autoptr(JvmCounters) counters = jvm_counters_new(fd);

    jvm_counters_refresh(counters);
    g_autofree char *name = jvm_counters_text(counters, "name");
    return jvm_counters_number(counters, "count") == 7 && g_strcmp0(name, "G1New") == 0;
}

FUZZ_TARGET(jvm_counters, .add_seeds = add_counters_seeds, .run = run_counters,
            .notices_cuts = true, .quick_rounds = 200)
