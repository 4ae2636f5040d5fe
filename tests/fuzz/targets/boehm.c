/* The snapshot that Boehm's observer hands over. The program itself could have damaged it. */
#include <sys/mman.h>
#include <unistd.h>

#include "analyzer/record/libgc/boehm/snapshot.h"
#include "libgc/events/boehm.h"
#include "libgc/events/snapshot.h"
#include "tests/fuzz/questions.h"
#include "tests/fuzz/target.h"

static bool run(const uint8_t *data, size_t size)
{
    struct store *store = questions_empty_store();
    struct timeline *timeline = timeline_new(store, 1, NULL);
    struct symbols *symbols = symbols_new();
    struct libgc_names *names = libgc_names_new(timeline, symbols, getpid(), true);
    int fd = memfd_create("snapshot", MFD_CLOEXEC);
    GError *error = NULL;

    g_assert_cmpint(write(fd, data, size), ==, size);
    void *snapshot = boehm_snapshot_new(fd, names);
    libgc_names_free(names);
    symbols_free(symbols);
    g_assert_true(timeline_close(timeline, NULL));

    bool is_saved = fuzz_check_outcome(boehm_snapshot_save(store, 1, snapshot, &error), &error);
    boehm_snapshot_free(snapshot);
    if (is_saved)
        questions_ask_some(store, data, size);
    return is_saved;
}

static void put_numbers(GByteArray *file, const uint64_t *numbers, size_t count)
{
    for (size_t i = 0; i < count; i++) {
        uint64_t rest = numbers[i];
        for (; rest >= 0x80; rest >>= 7)
            g_byte_array_append(file, &(uint8_t){ rest | 0x80 }, 1);
        g_byte_array_append(file, &(uint8_t){ rest }, 1);
    }
}
#define PUT(...)                                   \
    put_numbers(file, (uint64_t[]){ __VA_ARGS__ }, \
                sizeof((uint64_t[]){ __VA_ARGS__ }) / sizeof(uint64_t))
#define FORWARD(bytes) ((bytes) / 8 * 2) /* a signed distance in words */
#define BACK(bytes) (FORWARD(bytes) - 1)

/* Two small objects refer to each other, and one of them to the middle of a large one. */
static void add_seeds(GPtrArray *seeds)
{
    enum { FIRST = 0x10000, SECOND = FIRST + 32, LARGE = FIRST + 4096 };
    struct snapshot_header header = { .cause = SNAPSHOT_AT_EXIT };
    GByteArray *file = g_byte_array_new();

    g_byte_array_append(file, (const uint8_t *)&header, sizeof header);
    PUT(BOEHM_RECORD_ROOT, BOEHM_ROOT_DATA, 0x500, FIRST);
    PUT(BOEHM_RECORD_STACK, 77, 2, 'i', 'o');
    PUT(BOEHM_RECORD_FRAME, 0x400, 0x7000, 0x7020);
    PUT(BOEHM_RECORD_ROOT, BOEHM_ROOT_REGISTER, 3, SECOND);
    PUT(BOEHM_RECORD_ROOT, BOEHM_ROOT_STACK, 0x7008, LARGE + 100);
    PUT(BOEHM_RECORD_ROOT, BOEHM_ROOT_PUSHED, 0x480, SECOND);
    PUT(BOEHM_RECORD_FINALIZER, BOEHM_FINALIZER_REGISTERED, 0, SECOND, FIRST);
    PUT(BOEHM_RECORD_OBJECT, FORWARD(FIRST), 32, 1, 1, 0, 0, 1, FORWARD(32), 0, 0, 1);
    PUT(BOEHM_RECORD_OBJECT, FORWARD(32), 32, 1, 0, 0, 0, 1, BACK(32), 0, 2,
        FORWARD(LARGE - SECOND), 5000, 0, 0);
    PUT(BOEHM_RECORD_OBJECT, FORWARD(LARGE - SECOND), 8192, 0, 1, 0, 0, 0, 0);
    PUT(BOEHM_RECORD_END);
    g_ptr_array_add(seeds, file);
}

FUZZ_TARGET(boehm, .add_seeds = add_seeds, .run = run, .notices_cuts = true, .quick_rounds = 200)
