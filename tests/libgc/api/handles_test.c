/* Roots and handles. */
#include "tests/support/collector/fixture.h"

#include <time.h>

static gcs_handle *handle, *watched;
static void **slots;

static void fill_slots(void)
{
    for (int i = 0; i < 100; i++)
        slots[i] = new_list(i + 1);
    watched = watch(slots[99]);
}

static void check_slots(void)
{
    for (int i = 0; i < 100; i++)
        assert_list(slots[i], i + 1);
}

static void a_root_range_holds_until_it_is_removed(void)
{
    start();
    slots = calloc(100, sizeof *slots);
    assert_int_equal(gcs_add_root_range(slots, 100, "slots"), 0);
    apart(fill_slots);
    collect_every_way();
    apart(check_slots);

    assert_int_equal(gcs_remove_root(slots + 1), -1);
    assert_int_equal(gcs_remove_root(slots), 0);
    assert_int_equal(gcs_remove_root(slots), -1);
    gcs_collect(2);
    assert_true(is_cleared(watched));
    free(slots);
    collect_every_way();
}

static void overlapping_roots_are_refused(void)
{
    start();
    static void *row[10];
    assert_int_equal(gcs_add_root_range(row + 2, 4, "middle"), 0);
    assert_int_equal(gcs_add_root_range(row + 2, 4, "middle"), 0);
    assert_int_equal(gcs_add_root(row + 5, "last"), -1);
    assert_int_equal(gcs_add_root_range(row, 3, "front"), -1);
    assert_int_equal(gcs_add_root_range(row, 10, "all"), -1);
    assert_int_equal(gcs_add_root(row + 1, "before"), 0);
    assert_int_equal(gcs_add_root(row + 6, NULL), 0);
}

static double cpu_seconds(void)
{
    return (double)clock() / CLOCKS_PER_SEC;
}

/* Far above what linear work takes, and far below quadratic. */
static const double linear_seconds = 3;

static void many_roots_come_and_go_quickly(void)
{
    start();
    enum { COUNT = 200003 };
    slots = calloc(COUNT, sizeof *slots);
    for (long i = 0; i < COUNT; i++) {
        long place = i * 7919 % COUNT;
        assert_int_equal(gcs_add_root(&slots[place], "one of many"), 0);
        slots[place] = new_node(place, NULL);
    }
    collect_every_way();
    for (long i = 0; i < COUNT; i++) {
        assert_int_equal(((struct node *)slots[i])->number, i);
        assert_int_equal(gcs_remove_root(&slots[i]), 0);
    }
    assert_true(cpu_seconds() < linear_seconds);
}

static _Thread_local struct node *per_thread;

static void use_thread_local_root(void)
{
    assert_int_equal(gcs_add_root(&per_thread, "per_thread"), 0);
    per_thread = new_list(1000);
    collect_every_way();
    assert_list(per_thread, 1000);
    assert_int_equal(gcs_remove_root(&per_thread), 0);
}

static void a_thread_local_can_be_a_root(void)
{
    start();
    pthread_t other = spawn(use_thread_local_root);
    use_thread_local_root();
    join(other);
}

static gcs_handle_kind kind;

static void make_handle(void)
{
    struct node *list = new_list(10);
    handle = gcs_handle_new(list, kind);
    watched = watch(list);
}

static void check_handle(void)
{
    assert_list(gcs_handle_get(handle), 10);
}

static void strong_and_pinned_handles_hold_until_freed(void)
{
    start();
    for (kind = GCS_HANDLE_STRONG; kind <= GCS_HANDLE_PINNED; kind++) {
        apart(make_handle);
        uintptr_t birthplace = hidden_target(handle);
        collect_every_way();
        apart(check_handle);
        assert_int_equal(hidden_target(handle) == birthplace, kind == GCS_HANDLE_PINNED);
        assert_int_equal(stats().handles, 2);

        gcs_handle_free(handle);
        gcs_collect(2);
        assert_true(is_cleared(watched));
        gcs_handle_free(watched);
        assert_int_equal(stats().handles, 0);
    }
}

static void retarget(void)
{
    gcs_handle_set(handle, roots[0] = new_list(10));
}

static void an_old_handle_can_be_set_to_a_young_object(void)
{
    start();
    for (kind = GCS_HANDLE_STRONG; kind <= GCS_HANDLE_WEAK_LONG; kind++) {
        handle = gcs_handle_new(NULL, kind);
        collect_every_way();
        assert_true(is_cleared(handle));
        apart(retarget);
        gcs_collect(0);
        churn(MB);
        apart(check_handle);

        roots[0] = NULL;
        gcs_collect(2);
        assert_int_equal(is_cleared(handle), kind >= GCS_HANDLE_WEAK);
        gcs_handle_free(handle);
    }
}

/* The value refers to its own key, which is what a weak handle could not cope with. */
static void make_dependent(void)
{
    struct node *key = roots[0] = new_node(0, NULL);
    handle = gcs_handle_new_dependent(key, new_node(1, key));
}

static void check_dependent(void)
{
    assert_ptr_equal(gcs_handle_get(handle), roots[0]);
    if (roots[0])
        assert_list(gcs_handle_value(handle), 2);
    else
        assert_null(gcs_handle_value(handle));
}

static void a_dependent_value_lives_as_long_as_its_key(void)
{
    start();
    apart(make_dependent);
    collect_every_way();
    apart(check_dependent);
    roots[0] = NULL;
    gcs_collect(2);
    apart(check_dependent);
}

static void attach_young_value(void)
{
    handle = gcs_handle_new_dependent(roots[0], new_node(1, roots[0]));
}

static void an_old_key_keeps_a_young_value(void)
{
    start();
    apart(make_dependent);
    collect_every_way();
    apart(attach_young_value);
    gcs_collect(0);
    churn(MB);
    gcs_collect(1);
    apart(check_dependent);
}

enum { CHAIN = 100000 };
static gcs_handle *chain[CHAIN];

/* Made in scattered order, so that a pass over the table in either direction finds few links. */
static void make_chain(void)
{
    void **keys = gcs_new_refs(CHAIN + 1);
    for (long i = 0; i <= CHAIN; i++)
        GCS_STORE(keys[i], new_node(i, NULL));
    for (long i = 0; i < CHAIN; i++) {
        long link = i * 50021 % CHAIN;
        chain[link] = gcs_handle_new_dependent(keys[link], keys[link + 1]);
    }
    roots[0] = keys[0];
    for (long i = 0; i <= CHAIN; i++)
        GCS_STORE(keys[i], NULL);
}

static void check_chain(void)
{
    for (long i = 0; i < CHAIN; i++) {
        const struct node *value = gcs_handle_value(chain[i]);
        assert_true(roots[0] ? value && value->number == i + 1 : !value);
    }
}

static void a_chain_of_100000_ephemerons_resolves_in_linear_time(void)
{
    start();
    apart(make_chain);
    collect_every_way();
    apart(check_chain);
    roots[0] = NULL;
    gcs_collect(2);
    apart(check_chain);
    assert_true(cpu_seconds() < linear_seconds);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        IN_EVERY_MODE(a_root_range_holds_until_it_is_removed),
        ISOLATED(overlapping_roots_are_refused, .words = { "overlap", "middle" }),
        ISOLATED(many_roots_come_and_go_quickly),
        ISOLATED(a_thread_local_can_be_a_root, .settings = "GCS_VERIFY=1"),
        IN_EVERY_MODE(strong_and_pinned_handles_hold_until_freed),
        IN_EVERY_MODE(an_old_handle_can_be_set_to_a_young_object),
        IN_EVERY_MODE(a_dependent_value_lives_as_long_as_its_key),
        IN_EVERY_MODE(an_old_key_keeps_a_young_value),
        IN_EVERY_MODE(a_chain_of_100000_ephemerons_resolves_in_linear_time),
        ISOLATED(a_chain_of_100000_ephemerons_resolves_in_linear_time,
                 .settings = "GCS_GEN0_SIZE=64M"),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
