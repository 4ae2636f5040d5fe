/* Rows come back as they were written, whether they are read from packs or from the plain tables.
 */
#include <setjmp.h>
#include <stdarg.h>
#include <stddef.h>
#include <stdint.h>

#include <cmocka.h>

#include "analyzer/store/query.h"
#include "analyzer/store/timeline/expiry.h"
#include "analyzer/store/timeline/packs.h"
#include "analyzer/store/timeline/reader.h"
#include "analyzer/store/timeline/writer.h"
#include "tests/support/unit/scratch.h"

enum { COUNT = 6 * PACK_ROWS, GAP_NS = 1000 };

static const char *const words[] = { NULL, "mark", "sweep", "not UTF-8: \xff" };

/* `version` tells a collection from the one that it replaces. */
static struct collection collection_numbered(int64_t number, int version)
{
    struct collection gc = collection_unrecorded();
    gc.number = number;
    gc.start_ns = number * GAP_NS;
    gc.generation = (int8_t)(number % 4 - 1);
    gc.cause = (enum collection_cause)(number % CAUSE_COUNT);
    gc.reason = words[number % 4];
    gc.pause_ns = number * 2654435761 % 100003 + version;
    gc.after_bytes = number % 5 ? number << 30 : UNRECORDED;
    gc.stack = number % 7 ? 0 : UINT32_MAX;
    return gc;
}

static void add(struct timeline *timeline, int *versions, int64_t number)
{
    struct collection gc = collection_numbered(number, ++versions[number]);

    timeline_add_collection(timeline, &gc, NULL, 0);
    for (int64_t i = 1; i <= number % 4; i++)
        timeline_add_phase(
            timeline,
            &(struct phase){ .collection = number, .name = words[i], .duration_ns = gc.pause_ns });
}

/* Some collections come a little late, some come twice, and one comes again long after its pack. */
static void write_history(const struct scratch_store *scratch, int *versions)
{
    g_autoptr(GRand) random = g_rand_new_with_seed(3);
    struct timeline *timeline = timeline_new(scratch->store, scratch->process, NULL);

    timeline_observe(timeline, 0);
    for (int number = 1; number <= COUNT; number++) {
        if (number % 11)
            add(timeline, versions, number);
        if (number > 300 && g_rand_int_range(random, 0, 4) == 0)
            add(timeline, versions, number - g_rand_int_range(random, 0, 300));
    }
    add(timeline, versions, PACK_ROWS + PACK_ROWS / 2);
    assert_true(timeline_close(timeline, NULL));
}

static void assert_reads_back(const struct period *period, const int *versions, int64_t first,
                              int64_t last)
{
    const struct collection_list *collections = read_collections(period, NULL);
    const struct phase_list *phases = read_phases(period, NULL);
    size_t next = 0, next_phase = 0;

    assert_non_null(collections);
    assert_non_null(phases);
    for (int64_t number = first; number <= last; number++) {
        if (!versions[number])
            continue;
        assert_true(next < collections->count && next_phase + number % 4 <= phases->count);
        struct collection wanted = collection_numbered(number, versions[number]);
        wanted.reason = g_intern_string(wanted.reason);
        assert_memory_equal(&collections->rows[next++], &wanted, sizeof wanted);
        for (int64_t i = 0; i < number % 4; i++, next_phase++) {
            assert_int_equal(phases->rows[next_phase].collection, number);
            assert_int_equal(phases->rows[next_phase].duration_ns, wanted.pause_ns);
        }
    }
    assert_int_equal(collections->count, next);
    assert_int_equal(phases->count, next_phase);
}

static int64_t count_packs(struct store *store)
{
    int64_t count = 0;
    assert_true(store_integer(store, "SELECT count(*) FROM packs WHERE name = 'collections'",
                              NO_PARAMS, &count, NULL));
    return count;
}

static void any_range_reads_as_it_was_written(void **state)
{
    struct scratch_store *scratch = *state;
    g_autofree int *versions = g_new0(int, COUNT + 1);
    g_autoptr(GRand) random = g_rand_new_with_seed(4);
    struct period all = period_of_process(scratch->store, scratch->process);

    write_history(scratch, versions);
    /* Four were made, and the late collection cost one of them. */
    assert_int_equal(count_packs(scratch->store), 3);
    assert_reads_back(&all, versions, 1, COUNT);
    for (int round = 0; round < 20; round++) {
        int first = g_rand_int_range(random, 1, COUNT),
            last = g_rand_int_range(random, first, COUNT);
        struct period part = period_of_collections(&all, first, last);
        assert_reads_back(&part, versions, first, last);
    }
    assert_true(store_run(scratch->store, "DELETE FROM packs", NO_PARAMS, NULL));
    assert_reads_back(&all, versions, 1, COUNT);
}

static void rows_that_have_expired_stay_in_no_pack(void **state)
{
    enum { FIRST_KEPT = 2 * PACK_ROWS + 900 };
    struct scratch_store *scratch = *state;
    g_autofree int *versions = g_new0(int, COUNT + 1);
    struct period all = period_of_process(scratch->store, scratch->process);

    write_history(scratch, versions);
    assert_true(timelines_expire(scratch->store, (int64_t)FIRST_KEPT * GAP_NS, NULL));
    assert_int_equal(count_packs(scratch->store), 1);
    assert_reads_back(&all, versions, FIRST_KEPT, COUNT);
}

static void a_pack_that_is_cut_short_is_damage(void **state)
{
    struct scratch_store *scratch = *state;
    g_autofree int *versions = g_new0(int, COUNT + 1);
    struct period all = period_of_process(scratch->store, scratch->process);
    g_autoptr(GError) error = NULL;

    write_history(scratch, versions);
    assert_true(store_run(scratch->store,
                          "UPDATE packs SET data = substr(data, 1, length(data) - 9)", NO_PARAMS,
                          NULL));
    assert_null(read_collections(&all, &error));
    assert_true(g_str_has_suffix(error->message, "a pack of collections cannot be read"));
}

#define WITH_STORE(test) \
    cmocka_unit_test_setup_teardown(test, scratch_store_setup, scratch_store_teardown)

int main(void)
{
    const struct CMUnitTest tests[] = {
        WITH_STORE(any_range_reads_as_it_was_written),
        WITH_STORE(rows_that_have_expired_stay_in_no_pack),
        WITH_STORE(a_pack_that_is_cut_short_is_damage),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
