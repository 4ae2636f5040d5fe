/* When collections happen, when they compact, and how much memory the heap holds. */
#include "tests/support/collector/fixture.h"

#include <sys/resource.h>

enum { NODE_BYTES = sizeof(struct node) + 8 };

static size_t resident_bytes(void)
{
    char line[128];
    FILE *file = fopen("/proc/self/statm", "r");
    if (!file || !fgets(line, sizeof line, file))
        abort();
    fclose(file);
    return strtoul(line + strcspn(line, " "), NULL, 10) * sysconf(_SC_PAGESIZE);
}

static long page_faults(void)
{
    struct rusage usage;
    getrusage(RUSAGE_SELF, &usage);
    return usage.ru_minflt;
}

static void garbage_is_collected_unasked_and_without_commit_churn(void)
{
    start();
    churn(100 * MB);
    long faults = page_faults();
    churn(400 * MB);
    assert_true(stats().collections[0] > 0);
    assert_in_range(stats().committed_bytes, 1, 64 * MB);
    assert_in_range(page_faults() - faults, 0, 100);
}

static void large_and_pinned_garbage_is_collected_unasked(void)
{
    start();
    for (int i = 0; i < 1000; i++) {
        assert_non_null(i < 500 ? gcs_new_bytes(MB) : gcs_new_pinned(gcs_byte_type(), MB));
        assert_in_range(stats().committed_bytes, MB, 200 * MB);
    }
}

static void middle_aged_garbage_is_collected_unasked(void)
{
    start();
    for (int i = 0; i < 32; i++) {
        roots[i % 2] = new_list(8 * MB / NODE_BYTES);
        assert_in_range(stats().committed_bytes, MB, 200 * MB);
    }
}

static void the_gen0_size_sets_the_pace(void)
{
    start_with(&(gcs_config){ .size = sizeof(gcs_config), .gen0_size = 2 * MB });
    churn(100 * MB);
    assert_in_range(collections(), 45, 55);
}

static void the_budget_follows_survival(void)
{
    start();
    churn(128 * MB);
    uint64_t while_all_died = collections();
    for (int i = 0; i < 128; i++)
        roots[0] = new_list(MB / NODE_BYTES);
    assert_true(collections() - while_all_died < while_all_died);
}

static void churn_beside_a_short_list(void)
{
    for (int i = 0; i < 200; i++)
        roots[0] = new_list(MB / NODE_BYTES);
}

static void a_small_program_stays_small(void)
{
    start();
    churn_beside_a_short_list();
    assert_in_range(stats().committed_bytes, MB, 16 * MB);
}

static void more_headroom_means_fewer_collections(void)
{
    start();
    churn_beside_a_short_list();
    assert_in_range(stats().committed_bytes, 18 * MB, 48 * MB);
    assert_in_range(collections(), 1, 16);
}

static gcs_handle *weak;

static void make_weakly_held_node(void)
{
    weak = gcs_handle_new(new_node(0, NULL), GCS_HANDLE_WEAK);
}

/* After so much has survived, collections skip their trace and stores are not remembered. */
static void a_young_collection_that_is_asked_for_always_traces(void)
{
    start();
    struct node *old = roots[0] = new_list(40 * MB / NODE_BYTES);
    GCS_STORE(old->right, new_list(100));
    apart(make_weakly_held_node);
    gcs_collect(0);
    churn(8 * MB);
    assert_null(gcs_handle_get(weak));
    assert_list(old->right, 100);
}

enum { PAIRS = 2000, LINE_BYTES = 256 };

static void make_nodes_with_text(void)
{
    for (long i = 0; i < PAIRS; i++) {
        struct node *node = roots[0] = new_node(i, roots[0]);
        GCS_STORE(node->right, gcs_new_bytes(sizeof *node));
    }
}

static void assert_no_line_has_both(void)
{
    for (const struct node *node = roots[0]; node; node = node->left)
        for (const struct node *other = roots[0]; other; other = other->left)
            if ((uintptr_t)node / LINE_BYTES == (uintptr_t)other->right / LINE_BYTES)
                fail();
}

static void types_are_allocated_and_copied_apart(void)
{
    start();
    apart(make_nodes_with_text);
    apart(assert_no_line_has_both);
    gcs_collect(0);
    assert_no_line_has_both();
    assert_list(roots[0], PAIRS);
}

enum { OLD_NODES = 1000000 };

static void make_old_list(void)
{
    roots[0] = new_list(OLD_NODES);
    gcs_collect(1);
    gcs_collect(1);
}

static void keep_every_tenth(void)
{
    for (struct node *node = roots[0]; node; node = node->left) {
        struct node *next = node;
        for (int i = 0; i < 10; i++)
            next = next->left;
        node->number /= 10;
        GCS_STORE(node->left, next);
    }
}

static void a_dense_heap_is_swept_and_a_sparse_one_compacted(void)
{
    start();
    apart(make_old_list);
    gcs_collect(2);
    uint64_t compactions = stats().compacting_collections;
    gcs_collect(2);
    assert_int_equal(stats().compacting_collections, compactions);

    apart(keep_every_tenth);
    gcs_collect(2);
    gcs_collect(2);
    assert_true(stats().compacting_collections > compactions);
    assert_list(roots[0], OLD_NODES / 10);
}

static void make_interleaved_old_lists(void)
{
    for (long i = 0; i < OLD_NODES / 4; i++) {
        roots[0] = new_node(i, roots[0]);
        roots[1] = new_node(i, roots[1]);
    }

    gcs_collect(1);
    gcs_collect(1);
    roots[1] = NULL;
}

/* Too little is wasted for sliding to pay. */
static void a_small_half_dead_gen2_is_copied_by_the_next_collection(void)
{
    start();
    apart(make_interleaved_old_lists);
    uint64_t compactions = stats().compacting_collections;
    gcs_collect(2);
    assert_int_equal(stats().compacting_collections, compactions);
    gcs_collect(2);
    assert_int_equal(stats().compacting_collections, compactions + 1);
    gcs_collect(2);
    assert_int_equal(stats().compacting_collections, compactions + 1);
    assert_list(roots[0], OLD_NODES / 4);
}

enum { TABLE_SLOTS = 100000 };

static void fill_table(long step)
{
    for (long slot = 0; slot < TABLE_SLOTS; slot++)
        if (slot % step != 0 || step == 1)
            GCS_STORE(((void **)roots[0])[slot], new_node(slot, NULL));
    gcs_collect(1);
    gcs_collect(1);
}

static void promotion_fills_the_holes_of_a_sparse_gen2(void)
{
    start();
    void **table = roots[0] = gcs_new_refs(TABLE_SLOTS);
    fill_table(1);
    for (long slot = 0; slot < TABLE_SLOTS; slot++)
        GCS_STORE(table[slot], slot % 4 == 0 ? table[slot] : NULL);
    gcs_collect(2);
    fill_table(4);

    uintptr_t *lines = calloc(TABLE_SLOTS, sizeof *lines);
    size_t distinct = 0;
    for (long slot = 0; slot < TABLE_SLOTS; slot++) {
        assert_int_equal(((const struct node *)table[slot])->number, slot);
        distinct += !lines[(uintptr_t)table[slot] / LINE_BYTES % TABLE_SLOTS]++;
    }
    free(lines);
    assert_int_equal(stats().compacting_collections, 0);
    assert_in_range(distinct * LINE_BYTES, TABLE_SLOTS * NODE_BYTES,
                    TABLE_SLOTS * NODE_BYTES * 5 / 4);
}

static void the_pinned_heaps_padding_is_no_reason_to_copy_gen2(void)
{
    enum { BUFFERS = 60000 };

    start();
    void **buffers = roots[1] = gcs_new_refs(BUFFERS);
    for (int i = 0; i < BUFFERS; i++)
        GCS_STORE(buffers[i], gcs_new_pinned(gcs_byte_type(), 16));
    roots[0] = new_list(OLD_NODES / 10);
    for (int i = 0; i < 5; i++)
        gcs_collect(2);
    assert_int_equal(stats().compacting_collections, 0);
}

static void fill_a_no_gc_region(void)
{
    assert_int_equal(gcs_no_gc_begin(200 * MB), 0);
    roots[2] = new_list(160 * MB / NODE_BYTES);
    assert_int_equal(gcs_no_gc_end(), 0);
}

static void copying_gen2_does_not_double_a_huge_gen0(void)
{
    start();
    apart(make_interleaved_old_lists);
    gcs_collect(2);
    apart(fill_a_no_gc_region);
    gcs_collect(2);
    assert_int_equal(stats().compacting_collections, 1);
    assert_in_range(stats().committed_bytes, 160 * MB, 260 * MB);
}

/* Its cards take far less time than the whole of it would. */
static void rewriting_part_of_a_huge_array_starts_no_gen2_collection(void)
{
    enum { LENGTH = 32 << 20, PART = 140000 };

    start();
    void **array = roots[0] = gcs_new_refs(LENGTH);
    gcs_collect(2);
    uint64_t before = stats().collections[2];
    for (int round = 0; round < 4; round++) {
        for (size_t i = 0; i < PART; i++)
            GCS_STORE(array[i], (void *)(2 * i + 1));
        for (uint64_t seen = collections(); collections() == seen;)
            churn(MB);
    }
    assert_int_equal(stats().collections[2], before);
}

static void compaction_gives_memory_back_at_once(void)
{
    start();
    size_t resident = resident_bytes(), live = OLD_NODES / 10 * NODE_BYTES;
    apart(make_old_list);
    apart(keep_every_tenth);
    gcs_collect_full(GCS_COLLECT_COMPACT);
    assert_in_range(live_bytes(), live, live + live / 20);
    assert_in_range(stats().committed_bytes, live, live + 8 * MB);
    assert_in_range(resident_bytes(), 0, resident + live + 16 * MB);
    assert_list(roots[0], OLD_NODES / 10);
}

static void make_a_spike(void)
{
    roots[0] = new_list(100 * MB / NODE_BYTES);
    roots[1] = memset(gcs_new_bytes(50 * MB), 1, 50 * MB);
}

/* The program goes on with small, short-lived objects, and asks for nothing. */
static void memory_goes_back_after_a_spike(void)
{
    start();
    size_t resident = resident_bytes();
    apart(make_a_spike);
    assert_true(resident_bytes() > resident + 150 * MB);
    roots[0] = roots[1] = NULL;
    for (int i = 0; i < 1000 && resident_bytes() > resident + 64 * MB; i++) {
        churn(16 * MB);
        usleep(10000);
    }
    assert_in_range(resident_bytes(), 0, resident + 64 * MB);
    assert_in_range(stats().committed_bytes, 0, 64 * MB);
}

/* Each pin is alone among 128 KB of garbage; what lies between them has to be used again. */
static void a_pin_strands_only_what_it_must(void)
{
    start();
    enum { PINS = 2000 };
    static gcs_handle *pins[PINS];
    static uintptr_t places[PINS];
    for (int i = 0; i < PINS; i++) {
        struct node *node = new_node(i, NULL);
        pins[i] = gcs_handle_new(node, GCS_HANDLE_PINNED);
        places[i] = hide(node);
        churn(128 * KB);
    }
    collect_every_way();
    assert_in_range(stats().committed_bytes, 0, 64 * MB);
    for (int i = 0; i < PINS; i++) {
        const struct node *node = gcs_handle_get(pins[i]);
        assert_true(hide(node) == places[i] && node->number == i);
    }
}

static void native_pressure_starts_collections(void)
{
    start();
    for (int i = 0; i < 1000; i++) {
        gcs_add_memory_pressure(100 * KB);
        gcs_remove_memory_pressure(100 * KB);
    }
    assert_in_range(collections(), 0, 20);

    for (int i = 0; i < 1000; i++) {
        gcs_add_memory_pressure(4 * MB);
        churn(1);
    }
    WAIT_UNTIL(stats().collections[2] > 0);
    assert_in_range(collections(), 1, 200);
}

static void nothing_collects_in_a_no_gc_region(void)
{
    start();
    assert_int_equal(gcs_no_gc_end(), -1);
    assert_int_equal(gcs_no_gc_begin(64 * MB), 0);
    assert_int_equal(gcs_no_gc_begin(MB), -1);
    uint64_t before = collections();
    churn(40 * MB);
    for (int i = 0; i < 20; i++)
        gcs_new_bytes(MB);
    gcs_add_memory_pressure(1024 * MB);
    assert_int_equal(collections(), before);
    assert_int_equal(gcs_no_gc_end(), 0);
    assert_int_equal(gcs_no_gc_end(), -1);

    churn(100 * MB);
    assert_true(collections() > before);
}

static void a_no_gc_region_holds_to_its_last_byte(void)
{
    start();
    for (size_t nodes = 8 * MB / NODE_BYTES, round = 0; round < 4; round++) {
        assert_int_equal(gcs_no_gc_begin((nodes + round) * NODE_BYTES), 0);
        new_list((long)(nodes + round));
        assert_int_equal(gcs_no_gc_end(), 0);
    }
    assert_int_equal(gcs_no_gc_begin(40 * MB), 0);
    assert_non_null(gcs_new_bytes(40 * MB));
    assert_int_equal(gcs_no_gc_end(), 0);
    assert_int_equal(collections(), 0);
}

static void a_no_gc_region_says_when_it_did_not_hold(void)
{
    start();
    assert_int_equal(gcs_no_gc_begin(MB), 0);
    churn(100 * MB);
    assert_true(collections() > 0);
    assert_int_equal(gcs_no_gc_end(), -1);

    assert_int_equal(gcs_no_gc_begin(MB), 0);
    gcs_collect(0);
    assert_int_equal(gcs_no_gc_end(), -1);

    assert_int_equal(gcs_no_gc_begin(SIZE_MAX), -1);
    assert_int_equal(gcs_no_gc_begin(MB), 0);
    assert_int_equal(gcs_no_gc_end(), 0);
}

static void a_no_gc_region_respects_the_limit(void)
{
    start();
    assert_int_equal(gcs_no_gc_begin(40 * MB), -1);
    churn(20 * MB);
    assert_int_equal(gcs_no_gc_begin(20 * MB), 0);
    uint64_t before = collections();
    churn(19 * MB);
    assert_int_equal(collections(), before);
    assert_int_equal(gcs_no_gc_end(), 0);
}

static void impossible_sizes_give_null(void)
{
    start();
    const gcs_type *tailed = gcs_define_type_from(&(gcs_type_spec){
        .size = sizeof(gcs_type_spec), .name = "tailed", .object_size = 16, .tail = node_type });
    roots[0] = new_list(100);
    const size_t sizes[] = {
        SIZE_MAX,         SIZE_MAX - 7,      SIZE_MAX - 4096, SIZE_MAX / 2 + 1,
        SIZE_MAX / 8 + 1, SIZE_MAX / 24 + 1, SIZE_MAX / 24,   (size_t)1 << 48
    };
    for (size_t i = 0; i < sizeof sizes / sizeof *sizes; i++) {
        assert_null(gcs_new_bytes(sizes[i]));
        assert_null(gcs_new_refs(sizes[i]));
        assert_null(gcs_new_array(node_type, sizes[i]));
        assert_null(gcs_new_flexible(tailed, sizes[i]));
        assert_null(gcs_new_pinned(node_type, sizes[i]));
    }
    assert_null(gcs_new_refs(((size_t)1 << 32) + 1));
    collect_every_way();
    assert_list(roots[0], 100);
}

static size_t link_words, filled_bytes;

static void fill_the_heap(void)
{
    filled_bytes = 0;
    for (void **link; (link = gcs_new_refs(link_words)); roots[0] = link) {
        GCS_STORE(link[0], roots[0]);
        filled_bytes += 8 + link_words * sizeof(void *);
    }
}

static void the_limit_gives_null_and_the_heap_stays_usable(void)
{
    start_with(&(gcs_config){ .size = sizeof(gcs_config), .heap_limit = 24 * MB });
    roots[1] = new_list(1000);
    const size_t sizes[] = { 3, 30000, 600 };
    for (size_t i = 0; i < sizeof sizes / sizeof *sizes; i++) {
        uint64_t compactions = stats().compacting_collections;
        link_words = sizes[i];
        apart(fill_the_heap);
        assert_in_range(filled_bytes, 18 * MB, 24 * MB);
        assert_in_range(stats().committed_bytes, filled_bytes, 24 * MB);
        assert_true(stats().compacting_collections > compactions);
        assert_null(gcs_new_pinned(gcs_byte_type(), 8 * MB));
        roots[0] = NULL;
    }
    churn(100 * MB);
    assert_list(roots[1], 1000);
}

/* Live objects are spread through 32 MB of a 40 MB heap, so this needs them moved together. */
static void the_last_collection_makes_room(void)
{
    start();
    apart(make_old_list);
    apart(keep_every_tenth);
    assert_non_null(gcs_new_bytes(30 * MB));
    assert_list(roots[0], OLD_NODES / 10);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        ISOLATED(garbage_is_collected_unasked_and_without_commit_churn),
        IN_EVERY_MODE(large_and_pinned_garbage_is_collected_unasked),
        IN_EVERY_MODE(middle_aged_garbage_is_collected_unasked),
        ISOLATED(the_gen0_size_sets_the_pace),
        ISOLATED(the_budget_follows_survival),
        ISOLATED(a_small_program_stays_small),
        ISOLATED(more_headroom_means_fewer_collections, .settings = "GCS_HEADROOM=400%"),
        ISOLATED(a_young_collection_that_is_asked_for_always_traces),
        /* Holes are not offered while a background collection is under way. */
        ISOLATED(promotion_fills_the_holes_of_a_sparse_gen2,
                 .settings = "GCS_MODE=workstation GCS_BACKGROUND=0"),
        ISOLATED(types_are_allocated_and_copied_apart),
        IN_EVERY_MODE(a_dense_heap_is_swept_and_a_sparse_one_compacted),
        ISOLATED(a_small_half_dead_gen2_is_copied_by_the_next_collection,
                 .settings = "GCS_MODE=workstation GCS_BACKGROUND=0"),
        ISOLATED(the_pinned_heaps_padding_is_no_reason_to_copy_gen2),
        ISOLATED(copying_gen2_does_not_double_a_huge_gen0,
                 .settings = "GCS_MODE=workstation GCS_BACKGROUND=0"),
        ISOLATED(rewriting_part_of_a_huge_array_starts_no_gen2_collection),
        IN_EVERY_MODE(compaction_gives_memory_back_at_once),
        ISOLATED(memory_goes_back_after_a_spike),
        ISOLATED(a_pin_strands_only_what_it_must),
        IN_EVERY_MODE(native_pressure_starts_collections),
        IN_EVERY_MODE(nothing_collects_in_a_no_gc_region),
        ISOLATED(a_no_gc_region_holds_to_its_last_byte),
        ISOLATED(a_no_gc_region_says_when_it_did_not_hold),
        ISOLATED(a_no_gc_region_respects_the_limit, .settings = "GCS_HEAP_LIMIT=32M"),
        ISOLATED(impossible_sizes_give_null),
        IN_EVERY_MODE(the_limit_gives_null_and_the_heap_stays_usable),
        IN_EVERY_MODE(the_last_collection_makes_room, .settings = "GCS_HEAP_LIMIT=40M"),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
