/* Promotion, moving, what a stack word holds in place, and the large and pinned heaps. */
#include "tests/support/collector/fixture.h"

static gcs_handle *watched;

static void root_a_node(void)
{
    roots[0] = new_node(42, NULL);
    watched = watch(roots[0]);
}

static int generation;

static void read_generation(void)
{
    generation = gcs_generation_of(roots[0]);
    assert_int_equal(((struct node *)roots[0])->number, 42);
}

static int generation_now(void)
{
    apart(read_generation);
    return generation;
}

static void a_survivor_moves_and_is_promoted(void)
{
    start();
    apart(root_a_node);
    uintptr_t birthplace = hidden_target(watched);
    assert_int_equal(generation_now(), 0);
    gcs_collect(0);
    assert_int_equal(generation_now(), 1);
    assert_int_not_equal(hidden_target(watched), birthplace);
    gcs_collect(0);
    assert_int_equal(generation_now(), 1);
    gcs_collect(1);
    assert_int_equal(generation_now(), 2);

    gcs_stats now = stats();
    assert_true(now.collections[0] == 2 && now.collections[1] == 1 && now.collections[2] == 0);
}

static void an_object_dies_with_its_own_generation(void)
{
    start();
    for (int age = 0; age <= 2; age++) {
        apart(root_a_node);
        for (int younger = 0; younger < age; younger++)
            gcs_collect(younger);
        roots[0] = NULL;
        for (int younger = 0; younger < age; younger++)
            gcs_collect(younger);
        assert_false(is_cleared(watched));
        gcs_collect(age);
        assert_true(is_cleared(watched));
    }
}

static void make_a_ring(void)
{
    struct node *first = new_node(0, NULL), *last = first;
    for (int i = 1; i < 1000; i++) {
        last = new_node(i, last);
        if (i % 400 == 0)
            gcs_collect(i / 400 - 1);
    }
    GCS_STORE(first->left, last);
    watched = watch(last);
}

static void a_cycle_across_generations_is_freed(void)
{
    start();
    apart(make_a_ring);
    gcs_collect(2);
    assert_true(is_cleared(watched));
    assert_in_range(live_bytes(), 0, KB);
}

static void **slots_of_old_objects(int which)
{
    return (void **)roots[which] + (which == 1 ? 99999 : 1);
}

static void point_old_at_young(void)
{
    for (int i = 0; i < 3; i++)
        GCS_STORE(*slots_of_old_objects(i), new_list(10 + i));
}

static void old_objects_keep_young_ones(void)
{
    start();
    roots[0] = new_node(0, NULL);
    roots[1] = gcs_new_refs(100000);
    roots[2] = gcs_new_pinned(gcs_reference_type(), 2);
    collect_every_way();
    apart(point_old_at_young);
    for (int round = 0; round < 4; round++) {
        gcs_collect(round / 2);
        churn(MB);
    }
    for (int i = 0; i < 3; i++)
        assert_list(*slots_of_old_objects(i), 10 + i);
}

static size_t object_size, offset;
static volatile uintptr_t hidden_address;
static pthread_barrier_t turn;

static void make_among_garbage(void)
{
    churn(KB);
    void **object = gcs_new_refs(object_size / sizeof(void *));
    if (object_size > 0)
        GCS_STORE(object[0], new_list(3));
    churn(KB);
    hidden_address = hide(object);
    watched = gcs_handle_new(object, GCS_HANDLE_STRONG);
}

/* This thread never sees the object's own address until the collections are over. */
static void hold_by_offset(void)
{
    volatile uintptr_t held = ~(hidden_address - offset);
    pthread_barrier_wait(&turn);
    pthread_barrier_wait(&turn);
    void **object = (void **)(held - offset);
    assert_int_equal(gcs_length(object), object_size / sizeof(void *));
    if (object_size > 0)
        assert_list(object[0], 3);
}

static void weaken(void)
{
    gcs_handle *strong = watched;
    watched = watch(gcs_handle_get(strong));
    gcs_handle_free(strong);
}

static void assert_held(size_t size, size_t by_offset)
{
    object_size = size;
    offset = by_offset;
    gcs_collect(0);
    apart(make_among_garbage);
    pthread_t holder = spawn(hold_by_offset);
    pthread_barrier_wait(&turn);
    apart(weaken);
    collect_every_way();
    assert_int_equal(hidden_target(watched), hidden_address);
    pthread_barrier_wait(&turn);
    join(holder);
}

static void a_stack_word_into_or_just_past_an_object_holds_it(void)
{
    start();
    pthread_barrier_init(&turn, NULL, 2);
    const size_t sizes[] = { 0, 8, 24, 248, 4096, 40000, 84992, 131072 - 8, 131072, MB };
    for (size_t i = 0; i < sizeof sizes / sizeof *sizes; i++) {
        assert_held(sizes[i], sizes[i] / 2 + (sizes[i] > 0));
        assert_held(sizes[i], sizes[i]);
    }
}

static void stray_stack_words_are_harmless(void)
{
    start();
    enum { WORDS = 20000 };
    volatile uintptr_t strays[WORDS];
    for (int round = 0; round < 3; round++) {
        roots[0] = new_list(20000);
        uintptr_t near[] = { (uintptr_t)roots[0], (uintptr_t)gcs_new_bytes(MB),
                             (uintptr_t)gcs_new_pinned(gcs_byte_type(), 100) };
        for (intptr_t i = 0; i < WORDS; i++)
            strays[i] = near[i % 3] + (i - WORDS / 2) * (i % 2 ? 13 : 4099);
        collect_every_way();
        assert_list(roots[0], 20000);
    }
    (void)strays;
}

static long descend(long depth)
{
    struct node *mine = new_node(depth, NULL);
    churn(1);
    if (depth == 0)
        collect_every_way();
    long below = depth > 0 ? descend(depth - 1) : 0;
    return below + (mine->number == depth);
}

static void deep_recursion_holds_thousands_of_objects(void)
{
    start();
    assert_int_equal(descend(20000), 20001);
}

static void very_deep_and_very_wide_heaps_are_traced(void)
{
    start();
    enum { COUNT = 500000 };
    roots[0] = new_list(COUNT);
    void **wide = roots[1] = gcs_new_refs(COUNT);
    for (long i = 0; i < COUNT; i++)
        GCS_STORE(wide[i], new_node(i, NULL));
    collect_every_way();
    assert_list(roots[0], COUNT);
    for (long i = 0; i < COUNT; i++)
        if (((struct node *)wide[i])->number != i)
            fail();
}

static void assert_threshold(size_t bytes)
{
    assert_int_equal(gcs_generation_of(gcs_new_bytes(bytes - 16)), 0);
    assert_int_equal(stats().large_bytes, 0);
    assert_int_equal(gcs_generation_of(gcs_new_bytes(bytes)), 2);
    assert_in_range(stats().large_bytes, bytes, bytes + 8 * KB);
}

static void objects_are_large_from_85000_bytes(void)
{
    start();
    assert_threshold(85000);
}

static void the_threshold_can_be_lowered(void)
{
    start_with(&(gcs_config){ .size = sizeof(gcs_config), .loh_threshold = 20000 });
    assert_threshold(20000);
}

static void the_threshold_can_be_raised(void)
{
    start();
    assert_threshold(120000);
}

enum { LARGE_OBJECTS = 40 };
static gcs_handle *large[LARGE_OBJECTS];

static void make_large_objects(void)
{
    void **all = roots[0] = gcs_new_refs(LARGE_OBJECTS);
    for (int i = 0; i < LARGE_OBJECTS; i++) {
        void **object = gcs_new_refs(20000 + 500 * i);
        GCS_STORE(object[19999], new_list(i));
        GCS_STORE(all[i], object);
        large[i] = watch(object);
    }
    for (int i = 0; i < LARGE_OBJECTS; i += 2)
        GCS_STORE(all[i], NULL);
}

static int count_moved(const uintptr_t *before)
{
    int moved = 0;
    for (int i = 1; i < LARGE_OBJECTS; i += 2)
        moved += hidden_target(large[i]) != before[i];
    return moved;
}

static void large_objects_die_with_gen2_and_move_only_on_request(void)
{
    start();
    assert_int_equal(gcs_no_gc_begin(16 * MB), 0);
    apart(make_large_objects);
    assert_int_equal(gcs_no_gc_end(), 0);
    uintptr_t before[LARGE_OBJECTS];
    for (int i = 0; i < LARGE_OBJECTS; i++)
        before[i] = hidden_target(large[i]);

    gcs_collect(1);
    assert_false(is_cleared(large[0]));
    gcs_collect_full(GCS_COLLECT_COMPACT);
    for (int i = 0; i < LARGE_OBJECTS; i++)
        assert_int_equal(is_cleared(large[i]), i % 2 == 0);
    assert_int_equal(count_moved(before), 0);

    gcs_collect_full(GCS_COLLECT_COMPACT_LARGE);
    assert_true(count_moved(before) > 0);
    for (int i = 1; i < LARGE_OBJECTS; i += 2)
        assert_list(((void ***)roots[0])[i][19999], i);
}

static void root_a_pinned_array(void)
{
    for (int i = 0; i < 1000; i++)
        roots[0] = gcs_new_pinned(gcs_reference_type(), 100);
    GCS_STORE(((void **)roots[0])[99], new_list(5));
    assert_int_equal(gcs_generation_of(roots[0]), 2);
    watched = watch(roots[0]);
}

static void check_pinned_array(void)
{
    assert_list(((void **)roots[0])[99], 5);
}

static void the_pinned_heap_never_moves_and_is_collected(void)
{
    start();
    apart(root_a_pinned_array);
    uintptr_t birthplace = hidden_target(watched);
    collect_every_way();
    assert_int_equal(hidden_target(watched), birthplace);
    apart(check_pinned_array);
    assert_in_range(stats().pinned_bytes, 800, 4 * KB);

    roots[0] = NULL;
    gcs_collect(2);
    assert_true(is_cleared(watched));
    assert_int_equal(stats().pinned_bytes, 0);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        IN_EVERY_MODE(a_survivor_moves_and_is_promoted),
        IN_EVERY_MODE(an_object_dies_with_its_own_generation),
        IN_EVERY_MODE(a_cycle_across_generations_is_freed),
        IN_EVERY_MODE(old_objects_keep_young_ones),
        IN_EVERY_MODE(a_stack_word_into_or_just_past_an_object_holds_it),
        IN_EVERY_MODE(stray_stack_words_are_harmless, .settings = "GCS_VERIFY=1"),
        IN_EVERY_MODE(deep_recursion_holds_thousands_of_objects),
        IN_EVERY_MODE(very_deep_and_very_wide_heaps_are_traced),
        ISOLATED(objects_are_large_from_85000_bytes),
        ISOLATED(the_threshold_can_be_lowered),
        ISOLATED(the_threshold_can_be_raised, .settings = "GCS_LOH_THRESHOLD=120000"),
        IN_EVERY_MODE(large_objects_die_with_gen2_and_move_only_on_request),
        IN_EVERY_MODE(the_pinned_heap_never_moves_and_is_collected),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
