/* Heaps large enough for threads, mapped arrays and many chunks, in shapes whose answers are known.
 */
#include <setjmp.h>
#include <stdarg.h>
#include <stddef.h>
#include <stdint.h>

#include <cmocka.h>

#include "analyzer/analysis/causes/holding.h"
#include "analyzer/analysis/heap/objects.h"
#include "analyzer/analysis/heap/path_words.h"
#include "analyzer/model/heap/routes.h"
#include "analyzer/store/query.h"
#include "tests/support/unit/scratch.h"

static uint32_t add_type(struct heap_builder *builder, const char *name, enum heap_kind kind)
{
    return heap_builder_add_type(builder, &(struct heap_type){ .name = name, .kind = kind });
}

static void add_root(struct heap_builder *builder, uint64_t id, const char *name)
{
    heap_builder_add_root(builder, id, heap_builder_label(builder, name, LINK_STATIC));
}

static char *only_path(struct heap *heap, const char *selector, struct heap_step *last)
{
    g_autoptr(HeapSelection) selection = heap_select(heap, selector, NULL);
    g_autoptr(GPtrArray) paths = heap_paths(heap, selection, 10, NULL);
    assert_int_equal(paths->len, 1);
    const struct heap_path *path = paths->pdata[0];
    *last = g_array_index(path->steps, struct heap_step, path->steps->len - 1);
    return heap_path_text(heap, path);
}

#define assert_path(heap, selector, expected_text, expected_count) \
    do {                                                           \
        struct heap_step last;                                     \
        g_autofree char *text = only_path(heap, selector, &last);  \
        assert_string_equal(text, expected_text);                  \
        assert_int_equal(last.count, expected_count);              \
    } while (0)

/* Climbing the dominator tree a step at a time would take 10^11 steps here. */
static void a_long_list_whose_items_are_also_in_a_table(void **state)
{
    enum { LENGTH = 400000, OWNER = 1, TABLE, LINKS = 10, ITEMS = LINKS + LENGTH };
    struct heap_builder *builder = heap_builder_new(TARGETS_BY_ID);
    uint32_t link = add_type(builder, "Link", KIND_OBJECT),
             item = add_type(builder, "Item", KIND_OBJECT);
    uint32_t next = heap_builder_label(builder, "next", LINK_FIELD);
    add_root(builder, OWNER, "owner");
    heap_builder_add_reference(builder, LINKS, heap_builder_label(builder, "head", LINK_FIELD));
    heap_builder_add_reference(builder, TABLE, heap_builder_label(builder, "table", LINK_FIELD));
    heap_builder_add_object(builder, OWNER, add_type(builder, "Owner", KIND_OBJECT), 16, 2);
    for (uint64_t i = 0; i < LENGTH; i++) {
        heap_builder_add_reference(builder, i + 1 < LENGTH ? LINKS + i + 1 : 0, next);
        heap_builder_add_reference(builder, ITEMS + i, LABEL_UNNAMED);
        heap_builder_add_object(builder, LINKS + i, link, 24, 2);
        heap_builder_add_object(builder, ITEMS + i, item, 100, 0);
    }
    for (uint64_t i = 0; i < LENGTH; i++)
        heap_builder_add_reference(builder, ITEMS + i * 7919 % LENGTH, LABEL_ELEMENT);
    heap_builder_add_object(builder, TABLE, add_type(builder, "Item[]", KIND_ARRAY), 8, LENGTH);

    g_autoptr(Heap) heap = scratch_save(*state, builder);
    uint32_t owner = heap_find_id(heap, OWNER), table = heap_find_id(heap, TABLE);
    assert_int_equal(heap_retained_bytes(heap, owner), 124 * LENGTH + 24);
    assert_int_equal(heap_retained_bytes(heap, table), 8);
    for (uint64_t i = 0; i < LENGTH; i += 997) {
        uint32_t node = heap_find_id(heap, ITEMS + i);
        assert_int_equal(heap_retained_bytes(heap, heap_find_id(heap, LINKS + i)),
                         24 * (LENGTH - i));
        assert_int_equal(heap_dominator(heap, node), owner);
        assert_int_equal(heap_label_between(heap, table, node), LABEL_ELEMENT);
    }
    assert_path(heap, "Link", "static owner: Owner -> head: Link", LENGTH);
    assert_path(heap, "400009", "static owner: Owner -> head: Link", LENGTH);

    g_autoptr(GArray) suspects = heap_suspects(heap);
    const struct heap_suspect *found = (const struct heap_suspect *)suspects->data;
    assert_int_equal(suspects->len, 2);
    assert_int_equal(found[0].holder, owner);
    g_autoptr(Walker) walker = walker_new(heap);
    g_autoptr(Holding) in_table = holding_of_suspect(walker, &found[0]);
    g_autoptr(Holding) in_list = holding_of_suspect(walker, &found[1]);
    assert_string_equal(in_table->reading.holder, "Owner.table");
    assert_int_equal(found[0].items.count, LENGTH - 1); /* The list is as near to its first. */
    assert_string_equal(in_list->reading.holder, "Owner.head");
    assert_int_equal(found[1].retained_bytes, 24 * LENGTH + 100);
}

/* A map in a map is no cycle: folding it would lose the object between them. */
static void nested_containers_are_not_folded(void **state)
{
    static const char *const types[] = { "Map", "Slot[]", "Entry", "User",
                                         "Map", "Slot[]", "Entry", "Order" };
    static const char *const fields[] = {
        "slots", "[]", "value", "orders", "slots", "[]", "value"
    };
    struct heap_builder *builder = heap_builder_new(TARGETS_BY_NODE);
    uint32_t numbers[G_N_ELEMENTS(types)];
    add_root(builder, 1, "users");
    for (size_t i = 0; i < G_N_ELEMENTS(types); i++) {
        bool is_last = i == G_N_ELEMENTS(fields);
        numbers[i] = i >= 4 && !is_last
                         ? numbers[i - 4]
                         : add_type(builder, types[i], i == 1 ? KIND_ARRAY : KIND_OBJECT);
        if (!is_last)
            heap_builder_add_reference(builder, i + 2,
                                       heap_builder_label(builder, fields[i], LINK_FIELD));
        heap_builder_add_object(builder, i + 1, numbers[i], 8, !is_last);
    }
    g_autoptr(Heap) heap = scratch_save(*state, builder);
    assert_path(heap, "Order",
                "static users: Map -> slots: Slot[] -> []: Entry -> value: User -> orders: Map -> "
                "slots: Slot[] -> []: Entry -> value: Order",
                1);
}

static uint32_t field(struct heap_builder *builder, const char *name)
{
    return heap_builder_label(builder, name, LINK_FIELD);
}

/* Adds object `id`, with one reference to the next id. */
static void add_link(struct heap_builder *builder, uint64_t id, uint32_t type, uint32_t label)
{
    heap_builder_add_reference(builder, id + 1, label);
    heap_builder_add_object(builder, id, type, 16, 1);
}

static void two_maps_of_one_owner_are_not_folded(void **state)
{
    struct heap_builder *builder = heap_builder_new(TARGETS_BY_ID);
    uint32_t node = add_type(builder, "Node", KIND_OBJECT),
             map = add_type(builder, "Map", KIND_OBJECT);
    uint32_t slots = add_type(builder, "Slot[]", KIND_ARRAY);
    add_root(builder, 1, "trees");
    add_link(builder, 1, add_type(builder, "Node[]", KIND_ARRAY), LABEL_ELEMENT);
    for (uint64_t id = 2; id < 8; id += 3) {
        add_link(builder, id, node, field(builder, id == 2 ? "children" : "edges"));
        add_link(builder, id + 1, map, field(builder, "slots"));
        add_link(builder, id + 2, slots, LABEL_ELEMENT);
    }
    heap_builder_add_object(builder, 8, add_type(builder, "Edge", KIND_OBJECT), 16, 0);
    g_autoptr(Heap) heap = scratch_save(*state, builder);
    assert_path(heap, "Edge",
                "static trees: Node[] -> []: Node -> children: Map -> slots: Slot[] -> []: Node -> "
                "edges: Map -> slots: Slot[] -> []: Edge",
                1);
}

static void a_table_of_soft_references_is_no_suspect(void **state)
{
    enum { COUNT = 100 };
    for (enum heap_link link = LINK_FIELD; link <= LINK_SOFT; link += LINK_SOFT) {
        struct heap_builder *builder = heap_builder_new(TARGETS_BY_ID);
        uint32_t entry = add_type(builder, "Entry", KIND_OBJECT),
                 page = add_type(builder, "Page", KIND_OBJECT);
        add_root(builder, 1, "cache");
        for (uint64_t i = 1; i <= COUNT; i++)
            heap_builder_add_reference(builder, 2 * i, LABEL_ELEMENT);
        heap_builder_add_object(builder, 1, add_type(builder, "Entry[]", KIND_ARRAY), 800, COUNT);
        for (uint64_t i = 1; i <= COUNT; i++) {
            add_link(builder, 2 * i, entry, heap_builder_label(builder, "page", link));
            heap_builder_add_object(builder, 2 * i + 1, page, 100000, 0);
        }
        g_autoptr(Heap) heap = scratch_save(*state, builder);
        g_autoptr(GArray) suspects = heap_suspects(heap);
        assert_int_equal(suspects->len, link == LINK_FIELD);
    }
}

/* Each object of this tree has a path of its own, so they outnumber the routes. */
static void paths_beyond_the_limit_still_account_for_every_object(void **state)
{
    enum { FAN = 110, COUNT = 1 + FAN + FAN * FAN + FAN * FAN * FAN };
    G_STATIC_ASSERT(COUNT > MAX_ROUTES);
    struct heap_builder *builder = heap_builder_new(TARGETS_BY_NODE);
    uint32_t labels[FAN], types[4];
    for (int i = 0; i < FAN; i++) {
        g_autofree char *name = g_strdup_printf("f%d", i);
        labels[i] = heap_builder_label(builder, name, LINK_FIELD);
    }
    for (int level = 0; level < 4; level++)
        types[level] = add_type(builder, (char[]){ 'L', (char)('0' + level), 0 }, KIND_OBJECT);
    add_root(builder, 1, "tree");
    for (uint32_t i = 0; i < COUNT; i++) {
        int level = (i > 0) + (i > FAN) + (i > FAN + FAN * FAN);
        for (int child = 0; level < 3 && child < FAN; child++)
            heap_builder_add_reference(builder, i * FAN + child + 2, labels[child]);
        heap_builder_add_object(builder, i + 1, types[level], 8, level < 3 ? FAN : 0);
    }

    g_autoptr(Heap) heap = scratch_save(*state, builder);
    g_autoptr(HeapSelection) leaves = heap_select(heap, "L3", NULL);
    uint64_t total;
    g_autoptr(GPtrArray) paths = heap_paths(heap, leaves, 1, &total);
    const struct heap_path *largest = paths->pdata[0];
    assert_true(largest->example_only);
    assert_int_equal(largest->steps->len, 4);
    assert_int_equal(g_array_index(largest->steps, struct heap_step, 3).count + total - 1,
                     FAN * FAN * FAN);
}

static void an_object_beyond_the_limit_is_refused_and_leaves_no_snapshot(void **state)
{
    struct scratch_store *scratch = *state;
    g_autoptr(HeapBuilder) builder = heap_builder_new(TARGETS_BY_ID);
    heap_builder_add_object(builder, 8, add_type(builder, "Huge", KIND_OBJECT), UINT64_MAX, 0);
    g_autoptr(GError) error = NULL;
    assert_false(heap_save(scratch->store, scratch->process, builder, &error));
    assert_non_null(strstr(error->message, "limit of 16 TB"));
    int64_t count = -1;
    store_integer(scratch->store, "SELECT count(*) FROM snapshots", NO_PARAMS, &count, NULL);
    assert_int_equal(count, 0);
}

static void removing_a_snapshot_renumbers_the_later_ones(void **state)
{
    struct scratch_store *scratch = *state;
    int64_t ids[3], left = -1;
    for (int i = 0; i < 3; i++) {
        struct heap_builder *builder = heap_builder_new(TARGETS_BY_ID);
        heap_builder_add_object(builder, 8, add_type(builder, "T", KIND_OBJECT), 100 + i, 0);
        add_root(builder, 8, "t");
        g_autoptr(Heap) heap = scratch_save(scratch, builder);
        ids[i] = heap->id;
    }
    assert_true(heap_remove(scratch->store, ids[1], NULL));
    g_autoptr(Heap) second =
        heap_open(&(struct scope){ .store = scratch->store, .snapshot = 2 }, NULL, NULL);
    assert_int_equal(second->live.bytes, 102);
    store_integer(scratch->store, "SELECT count(*) FROM chunks WHERE part = ?1",
                  PARAMS(cell_integer(ids[1])), &left, NULL);
    assert_int_equal(left, 0);
}

#define TEST(name) \
    cmocka_unit_test_setup_teardown(name, scratch_store_setup, scratch_store_teardown)

int main(void)
{
    const struct CMUnitTest tests[] = {
        TEST(a_long_list_whose_items_are_also_in_a_table),
        TEST(nested_containers_are_not_folded),
        TEST(two_maps_of_one_owner_are_not_folded),
        TEST(a_table_of_soft_references_is_no_suspect),
        TEST(paths_beyond_the_limit_still_account_for_every_object),
        TEST(an_object_beyond_the_limit_is_refused_and_leaves_no_snapshot),
        TEST(removing_a_snapshot_renumbers_the_later_ones),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
