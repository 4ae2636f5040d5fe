/* Which objects without a root are counted, in a format that leaves some roots out. */
#include <setjmp.h>
#include <stdarg.h>
#include <stddef.h>
#include <stdint.h>

#include <cmocka.h>

#include "analyzer/import/hprof/omitted_roots.h"
#include "tests/support/unit/scratch.h"

enum { JOBS = 100, JOB_BYTES = 1000, FIRST_JOB = 100 };
enum { WITH_TEMPORARY = 1, WITH_HIDDEN_STACK = 2, WITH_LISTED_STACK = 4, IN_A_RING = 8 };

static void add_library_object(struct heap_builder *builder, uint64_t id, const char *name,
                               bool is_root)
{
    uint32_t type =
        heap_builder_add_type(builder, &(struct heap_type){ .name = name, .library = true });
    heap_builder_add_object(builder, id, type, 8, 0);
    if (is_root)
        heap_builder_add_root(builder, id, heap_builder_label(builder, "thread", LINK_HANDLE));
}

/* A heap with jobs that no root leads to. In a ring, the first job hangs from all the others. */
static struct heap *heap_with(void **state, unsigned features)
{
    struct heap_builder *builder = heap_builder_new(TARGETS_BY_ID);
    uint32_t job = heap_builder_add_type(builder, &(struct heap_type){ .name = "Job" });

    builder->omitted_roots = &java_omitted_roots;
    add_library_object(builder, 1, "int[]", false);
    if (features & WITH_TEMPORARY)
        add_library_object(builder, 2, "java.lang.StringBuilder", false);
    if (features & (WITH_HIDDEN_STACK | WITH_LISTED_STACK))
        add_library_object(builder, 3, "jdk.internal.vm.StackChunk", true);
    if (features & WITH_LISTED_STACK)
        add_library_object(builder, 4, "java.lang.VirtualThread", true);
    for (uint64_t i = 0; i < JOBS; i++) {
        bool refers = features & IN_A_RING && i > 0;
        if (refers) {
            heap_builder_add_reference(builder, FIRST_JOB, LABEL_UNNAMED);
            heap_builder_add_reference(builder, FIRST_JOB + i % (JOBS - 1) + 1, LABEL_UNNAMED);
        }
        heap_builder_add_object(builder, FIRST_JOB + i, job, JOB_BYTES, refers ? 2 : 0);
    }
    return scratch_save(*state, builder);
}

static void garbage_is_told_from_what_hidden_roots_hold(void **state)
{
    static const struct {
        unsigned features;
        uint64_t counted_jobs;
        bool is_sure;
    } cases[] = {
        { 0, 0, false },
        { IN_A_RING, JOBS, true },
        { IN_A_RING | WITH_TEMPORARY, 0, false },
        { WITH_HIDDEN_STACK, JOBS, true },
        { WITH_HIDDEN_STACK | WITH_TEMPORARY, JOBS, false },
        { WITH_LISTED_STACK, 0, false },
    };
    for (size_t i = 0; i < G_N_ELEMENTS(cases); i++) {
        g_autoptr(Heap) heap = heap_with(state, cases[i].features);
        assert_int_equal(heap->held[HOLD_UNKNOWN].bytes / JOB_BYTES, cases[i].counted_jobs);
        assert_int_equal(state_hold(heap_state(heap, heap_find_id(heap, 1))), HOLD_UNREACHABLE);
        if (cases[i].counted_jobs == 0)
            continue;
        uint32_t route = heap_route_of(heap, heap_find_id(heap, FIRST_JOB + 1));
        assert_int_equal(heap_label(heap, heap_route(heap, route).label)->name != NULL,
                         cases[i].is_sure);
    }
}

static void a_cycle_gets_one_root(void **state)
{
    g_autoptr(Heap) heap = heap_with(state, IN_A_RING);
    struct heap_range roots = heap_edges_from(heap, HEAP_ROOT);
    assert_int_equal(roots.end - roots.first, 1);
}

#define TEST(name) \
    cmocka_unit_test_setup_teardown(name, scratch_store_setup, scratch_store_teardown)

int main(void)
{
    const struct CMUnitTest tests[] = {
        TEST(garbage_is_told_from_what_hidden_roots_hold),
        TEST(a_cycle_gets_one_root),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
