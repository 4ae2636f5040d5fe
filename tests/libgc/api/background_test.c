/* A program that changes the old heap while it is being marked. Marking a long list takes many
 * milliseconds, and the objects at risk hang at its far end. */
#include "tests/support/collector/fixture.h"

enum { LIST_NODES = 1000000, ITEMS = 2000, ITEM_NODES = 3 };

static gcs_handle *far_end, *weak[ITEMS], *dead;

static void build(void)
{
    void **items = gcs_new_refs(ITEMS);
    for (int i = 0; i < ITEMS; i++) {
        GCS_STORE(items[i], new_list(ITEM_NODES));
        weak[i] = watch(items[i]);
    }
    far_end = watch(items);
    struct node *list = new_node(0, NULL);
    GCS_STORE(list->right, (struct node *)items);
    for (long i = 1; i < LIST_NODES; i++)
        list = new_node(i, list);
    roots[0] = list;
    roots[1] = gcs_new_refs(ITEMS);
    roots[2] = new_node(0, NULL);
    dead = watch(roots[2]);
    gcs_collect(2);
    gcs_collect(2);
    roots[2] = NULL;
}

static void (*before_marking)(void), (*mutate)(void);

static void start_marking_and_mutate(void)
{
    gcs_collect_full(GCS_COLLECT_BACKGROUND);
    mutate();
}

/* Afterwards every item is in roots[1], or was allowed to die. */
static void run(void (*change)(void))
{
    start();
    apart(build);
    if (before_marking)
        apart(before_marking);
    uint64_t before = stats().background_collections;
    mutate = change;
    apart(start_marking_and_mutate);
    WAIT_UNTIL(stats().background_collections > before);
    assert_true(is_cleared(dead));

    /* Promoted nodes fill whatever was freed. */
    roots[2] = new_list(100000);
    gcs_collect(1);
    gcs_collect(1);
    void **rescued = roots[1];
    for (int i = 0; i < ITEMS; i++) {
        assert_ptr_equal(gcs_handle_get(weak[i]), rescued[i]);
        if (rescued[i])
            assert_list(rescued[i], ITEM_NODES);
    }
    assert_list(roots[0], LIST_NODES);
}

static void move_by_stores(void)
{
    void **from = gcs_handle_get(far_end), **to = roots[1];
    for (int i = 0; i < ITEMS; i++) {
        void *item = from[i];
        if (i % 2)
            GCS_STORE(from[i], NULL);
        else
            gcs_compare_and_swap(&from[i], item, NULL);
        GCS_STORE(to[i], item);
    }
}

static void references_move_behind_the_marker(void)
{
    run(move_by_stores);
}

static void move_by_copies(void)
{
    void **from = gcs_handle_get(far_end), **young = gcs_new_refs(ITEMS);
    gcs_copy_refs(young, from, ITEMS);
    gcs_copy_refs(from, roots[1], ITEMS);
    roots[1] = young;
}

static void references_are_copied_into_a_young_object(void)
{
    run(move_by_copies);
}

static void move_among_young_collections(void)
{
    gcs_collect(0);
    move_by_copies();
    gcs_collect(0);
    gcs_collect(1);
}

static void references_are_promoted_meanwhile(void)
{
    run(move_among_young_collections);
}

static void drop_the_items(void)
{
    void **items = gcs_handle_get(far_end);
    for (int i = 0; i < ITEMS; i++)
        GCS_STORE(items[i], NULL);
}

static void rescue_through_weak_handles(void)
{
    void **to = roots[1];
    for (int i = 0; i < ITEMS; i++)
        GCS_STORE(to[i], gcs_handle_get(weak[i]));
}

static void a_weak_handle_may_rescue_what_was_dead_at_the_start(void)
{
    before_marking = drop_the_items;
    run(rescue_through_weak_handles);
}

static void nothing_runs_in_the_background_when_it_is_off(void)
{
    start_with(&(gcs_config){ .size = sizeof(gcs_config), .background = GCS_OFF });
    apart(build);
    gcs_collect_full(GCS_COLLECT_BACKGROUND);
    assert_true(is_cleared(dead));
    assert_int_equal(stats().background_collections, 0);
}

static void a_growing_heap_is_collected_in_the_background_by_default(void)
{
    start();
    roots[0] = new_list(4 * LIST_NODES);
    WAIT_UNTIL(stats().background_collections > 0);
    assert_list(roots[0], 4 * LIST_NODES);
}

/* Large objects cost next to nothing until they are written, so the marker has no chance. */
static void a_program_that_outruns_the_marker_helps_it(void)
{
    enum { LISTS = 4000, NODES = 1000 };

    start();
    void **lists = roots[0] = gcs_new_refs(LISTS);
    for (int i = 0; i < LISTS; i++)
        GCS_STORE(lists[i], new_list(NODES));
    gcs_collect(2);
    for (uint64_t goal = stats().collections[2] + 2; stats().collections[2] < goal;) {
        assert_non_null(gcs_new_bytes(MB));
        assert_in_range(stats().large_bytes, MB, 512 * MB);
    }
    roots[1] = new_list(LIST_NODES);
    for (int i = 0; i < LISTS; i++)
        assert_list(lists[i], NODES);
}

#define IN_BOTH_MODES(test)                             \
    ISOLATED(test, .settings = "GCS_MODE=workstation"), \
        ISOLATED(test, .settings = "GCS_MODE=server")

int main(void)
{
    const struct CMUnitTest tests[] = {
        IN_BOTH_MODES(references_move_behind_the_marker),
        IN_BOTH_MODES(references_are_copied_into_a_young_object),
        IN_BOTH_MODES(references_are_promoted_meanwhile),
        IN_BOTH_MODES(a_weak_handle_may_rescue_what_was_dead_at_the_start),
        IN_BOTH_MODES(a_program_that_outruns_the_marker_helps_it),
        ISOLATED(nothing_runs_in_the_background_when_it_is_off),
        ISOLATED(a_growing_heap_is_collected_in_the_background_by_default),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
