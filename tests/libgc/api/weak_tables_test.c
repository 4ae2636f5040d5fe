/* Weak tables, and weak handles in great numbers, against a naive model: an array of strong
 * references says which keys must be found, and with which objects. */
#include "tests/support/collector/fixture.h"

enum { KEYS = 2000, THREADS = 3 };

static int has_number(const void *object, const void *key)
{
    return ((const struct node *)object)->number == *(const long *)key;
}

/* Several keys share each hash. */
static struct node *find(gcs_weak_table *table, long key)
{
    return gcs_weak_table_find(table, (uint64_t)key / 3, has_number, &key);
}

static struct node *intern(gcs_weak_table *table, long key)
{
    struct node *node = find(table, key);
    if (!node) {
        node = new_node(key, new_node(-key, NULL));
        assert_int_equal(gcs_weak_table_add(table, (uint64_t)key / 3, node), 0);
    }
    return node;
}

static void collect_one_way(unsigned choice)
{
    if (choice < 3)
        gcs_collect((int)choice);
    else
        gcs_collect_full(choice < 6 ? GCS_COLLECT_BACKGROUND : GCS_COLLECT_COMPACT);
}

/* An object that only the table has may be found again and kept, also while the marker runs. */
static void intern_at_random(void)
{
    static _Atomic unsigned seeds;
    unsigned seed = ++seeds;
    gcs_weak_table *table = gcs_weak_table_new();
    struct node **held = (struct node **)gcs_new_refs(KEYS);
    gcs_handle *handles[KEYS] = { 0 };

    for (int step = 0; step < 20000; step++) {
        long key = rand_r(&seed) % KEYS;
        int choice = rand_r(&seed) % 1000;
        struct node *node = intern(table, key);
        assert_int_equal(node->left->number, -key);
        assert_true(!held[key] || (node == held[key] && gcs_handle_get(handles[key]) == node));
        if (choice < 50) {
            assert_int_equal(gcs_weak_table_remove(table, (uint64_t)key / 3, node), 0);
            assert_int_equal(gcs_weak_table_remove(table, (uint64_t)key / 3, node), -1);
            assert_null(find(table, key));
        }
        GCS_STORE(held[key], choice >= 500 ? node : NULL);
        if (handles[key] && choice % 2) {
            gcs_handle_set(handles[key], node);
        } else {
            gcs_handle_free(handles[key]);
            handles[key] = watch(node);
        }
        if (choice == 999)
            collect_one_way((unsigned)rand_r(&seed) % 7);
    }
    size_t found = 0;
    for (long key = 0; key < KEYS; key++) {
        assert_true(!held[key] || find(table, key) == held[key]);
        found += held[key] != NULL;
    }
    assert_true(found > KEYS / 4 && gcs_weak_table_count(table) >= found);
    gcs_weak_table_free(table);
}

static void threads_agree_with_the_model(void)
{
    pthread_t threads[THREADS];

    start();
    for (size_t i = 0; i < THREADS; i++)
        threads[i] = spawn(intern_at_random);
    for (size_t i = 0; i < THREADS; i++)
        join(threads[i]);
}

static gcs_weak_table *shared_table;

static void keep_every_tenth(void)
{
    roots[0] = gcs_new_refs(KEYS / 10);
    for (long key = 0; key < KEYS; key++) {
        struct node *node = intern(shared_table, key);
        if (key % 10 == 0)
            GCS_STORE(((void **)roots[0])[key / 10], node);
    }
}

static void find_every_tenth(void)
{
    for (long key = 0; key < KEYS; key++)
        assert_ptr_equal(find(shared_table, key), key % 10 ? NULL : ((void **)roots[0])[key / 10]);
}

static void entries_go_when_their_generation_is_collected(void)
{
    start();
    shared_table = gcs_weak_table_new();
    for (int generation = 0; generation <= 2; generation++) {
        apart(keep_every_tenth);
        assert_int_equal(gcs_weak_table_count(shared_table), KEYS);
        gcs_collect(0);
        if (generation == 2)
            gcs_collect_full(GCS_COLLECT_COMPACT);
        assert_int_equal(gcs_weak_table_count(shared_table), KEYS / 10);
        apart(find_every_tenth);
        roots[0] = NULL;
        gcs_collect(generation == 2 ? 1 : 0);
        assert_int_equal(gcs_weak_table_count(shared_table), KEYS / 10);
        gcs_collect(generation == 0 ? 1 : 2);
        assert_int_equal(gcs_weak_table_count(shared_table), 0);
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        IN_EVERY_MODE(threads_agree_with_the_model, .settings = "GCS_GEN0_SIZE=256K"),
        IN_EVERY_MODE(threads_agree_with_the_model, .settings = "GCS_VERIFY=1 GCS_STRESS=1000"),
        ISOLATED(entries_go_when_their_generation_is_collected),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
