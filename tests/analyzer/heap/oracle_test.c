/* Seeded random heaps, against a model that removes each object in turn and walks what is left. */
#include <setjmp.h>
#include <stdarg.h>
#include <stddef.h>
#include <stdint.h>

#include <cmocka.h>

#include "analyzer/analysis/heap/dominators.h"
#include "analyzer/analysis/heap/objects.h"
#include "analyzer/analysis/heap/paths.h"
#include "analyzer/analysis/heap/types.h"
#include "tests/support/unit/scratch.h"

#define ROUNDS 150
#define MAX_NODES 70
#define MAX_EDGES (8 * MAX_NODES)
#define TYPES 5
#define NAMES 3 /* so that some types share one */

struct model_edge {
    int source, target;
    enum heap_link link;
};

struct model {
    int node_count, edge_count; /* node 0 is the root */
    uint64_t ids[MAX_NODES], bytes[MAX_NODES];
    int types[MAX_NODES];
    struct model_edge edges[MAX_EDGES];

    enum heap_hold holds[MAX_NODES];
    bool retains[MAX_NODES][MAX_NODES];
};

static enum heap_link random_link(GRand *random)
{
    enum heap_link link =
        g_rand_int_range(random, 0, 4) ? LINK_FIELD : g_rand_int_range(random, 0, LINK_COUNT);
    return link == LINK_CLASS ? LINK_FIELD : link;
}

static void add_edge(struct model *model, int source, int target, enum heap_link link)
{
    model->edges[model->edge_count++] = (struct model_edge){ source, target, link };
}

static void add_object(struct model *model, struct heap_builder *builder, GRand *random, int node,
                       int most_edges)
{
    uint32_t count = 0;
    for (int left = g_rand_int_range(random, 0, most_edges + 1); left > 0; left--) {
        /* Near targets make deep trees. */
        int target = g_rand_boolean(random) ? node % (model->node_count - 1) + 1
                                            : g_rand_int_range(random, 1, model->node_count);
        enum heap_link link = random_link(random);
        uint32_t label = heap_builder_label(builder, left % 2 ? "a" : "b", link);
        int way = g_rand_int_range(random, 0, 10);
        if (way == 0)
            heap_builder_add_late_reference(builder, model->ids[node], model->ids[target], label);
        else /* one way leads to no object */
            heap_builder_add_reference(builder, model->ids[target] + (way == 1), label);
        count += way != 0;
        if (way != 1)
            add_edge(model, node, target, link);
    }
    heap_builder_add_object(builder, model->ids[node], 1 + model->types[node], model->bytes[node],
                            count);
}

static struct heap_builder *make_heap(struct model *model, GRand *random)
{
    struct heap_builder *builder = heap_builder_new(TARGETS_BY_ID);
    model->node_count = g_rand_int_range(random, 2, MAX_NODES);
    for (int node = 1; node < model->node_count; node++) {
        model->ids[node] =
            ((uint64_t)g_rand_int(random) << g_rand_int_range(random, 0, 33) & ~0xfffu) + node * 8;
        model->bytes[node] = (uint64_t)g_rand_int_range(random, 0, 100) << (node % 17 ? 0 : 32);
        model->types[node] = g_rand_int_range(random, 0, TYPES);
    }
    for (int type = 0; type < TYPES; type++) {
        char name[] = { (char)('A' + type % NAMES), 0 };
        uint32_t number = heap_builder_add_type(
            builder,
            &(struct heap_type){ .name = name, .kind = type % 2 ? KIND_ARRAY : KIND_OBJECT });
        if (g_rand_int_range(random, 0, 4))
            continue;
        int anchor = g_rand_int_range(random, 1, model->node_count);
        heap_builder_anchor_type(builder, number, model->ids[anchor]);
        for (int node = 1; node < model->node_count; node++)
            if (model->types[node] == type)
                add_edge(model, node, anchor, LINK_CLASS);
    }
    for (int left = g_rand_int_range(random, 1, 5); left > 0; left--) {
        add_edge(model, 0, g_rand_int_range(random, 1, model->node_count), random_link(random));
        struct model_edge root = model->edges[model->edge_count - 1];
        heap_builder_add_root(builder, model->ids[root.target],
                              heap_builder_label(builder, "root", root.link));
    }
    int most_edges = g_rand_int_range(random, 2, 6);
    for (int node = 1; node < model->node_count; node++)
        add_object(model, builder, random, node, most_edges);
    return builder;
}

static enum heap_hold hold_through(const struct model *model, struct model_edge edge)
{
    return MAX(model->holds[edge.source], heap_link_hold(edge.link));
}

static void solve(struct model *model)
{
    for (int node = 1; node < model->node_count; node++)
        model->holds[node] = HOLD_UNREACHABLE;
    for (int pass = 0; pass < model->node_count; pass++)
        for (struct model_edge *edge = model->edges; edge < model->edges + model->edge_count;
             edge++)
            model->holds[edge->target] =
                MIN(model->holds[edge->target], hold_through(model, *edge));

    for (int removed = 1; removed < model->node_count; removed++) {
        bool reached[MAX_NODES] = { true };
        for (bool more = true; more;) {
            more = false;
            for (struct model_edge *edge = model->edges; edge < model->edges + model->edge_count;
                 edge++)
                if (reached[edge->source] && !reached[edge->target] && edge->target != removed &&
                    hold_through(model, *edge) == model->holds[edge->target])
                    more = reached[edge->target] = true;
        }
        for (int node = 1; node < model->node_count; node++)
            model->retains[removed][node] =
                !reached[node] && model->holds[node] != HOLD_UNREACHABLE;
    }
}

static void check_owners(const struct model *model, struct heap *heap, const uint32_t *nodes)
{
    for (int owner = 1; owner < model->node_count; owner++) {
        uint32_t node = nodes[owner];
        assert_int_equal(heap_id(heap, node), model->ids[owner]);
        assert_int_equal(heap_bytes(heap, node), model->bytes[owner]);
        assert_int_equal(state_hold(heap_state(heap, node)), model->holds[owner]);
        if (model->holds[owner] == HOLD_UNREACHABLE)
            continue;
        uint64_t retained = 0;
        uint32_t nearest = HEAP_ROOT;
        for (int other = 1; other < model->node_count; other++) {
            assert_int_equal(nodes[other] >= node && nodes[other] < heap_retained_end(heap, node),
                             model->retains[owner][other]);
            retained += model->retains[owner][other] ? model->bytes[other] : 0;
            if (other != owner && model->retains[other][owner])
                nearest = MAX(nearest, nodes[other]);
        }
        assert_int_equal(heap_retained_bytes(heap, node), retained);
        assert_int_equal(heap_dominator(heap, node), nearest);

        /* The short cut for a few children finds the same ones. */
        uint64_t total;
        g_autoptr(GArray) all = heap_dominated(heap, node, 2, &total);
        g_autoptr(GArray) quick = heap_dominated(heap, node, 2, NULL);
        assert_int_equal(all->len, quick->len);
        assert_memory_equal(all->data, quick->data, all->len * sizeof(uint32_t));
    }
}

static void check_references(const struct model *model, struct heap *heap, const uint32_t *nodes)
{
    int balance[2][MAX_NODES][MAX_NODES] = { 0 };
    for (const struct model_edge *edge = model->edges; edge < model->edges + model->edge_count;
         edge++)
        for (int direction = 0; edge->link != LINK_CLASS && direction < 2; direction++)
            balance[direction][nodes[edge->source]][nodes[edge->target]] += 1 + edge->link;
    for (uint32_t node = 0; node < heap->node_count; node++) {
        for (int in = 0; in < 2; in++) {
            g_autoptr(GArray) references =
                heap_references(heap, node, in, 0, TABLE_UNLIMITED, NULL);
            for (unsigned i = 0; i < references->len; i++) {
                struct heap_reference other = g_array_index(references, struct heap_reference, i);
                balance[in][in ? other.node : node][in ? node : other.node] -=
                    1 + heap_label(heap, other.label)->link;
            }
        }
    }
    static const int zeros[2][MAX_NODES][MAX_NODES];
    assert_memory_equal(balance, zeros, sizeof zeros);
}

static void check_paths(const struct model *model, struct heap *heap, const uint32_t *nodes)
{
    for (int target = 1; target < model->node_count; target++) {
        struct heap_selection one = { .node = nodes[target] };
        g_autoptr(GPtrArray) paths = heap_paths(heap, &one, 10, NULL);
        assert_int_equal(paths->len > 0, model->holds[target] != HOLD_UNREACHABLE);
        if (paths->len == 0)
            continue;
        for (unsigned i = 0; i < paths->len; i++) {
            const struct heap_path *path = paths->pdata[i];
            assert_int_equal(
                g_array_index(path->steps, struct heap_step, path->steps->len - 1).node, one.node);
            assert_in_range(path->hold, model->holds[target], i ? HOLD_WEAK : model->holds[target]);
        }
        bool has_edge = false;
        for (const struct model_edge *edge = model->edges; edge < model->edges + model->edge_count;
             edge++)
            has_edge |= edge->target == target &&
                        nodes[edge->source] == heap_parent(heap, one.node) &&
                        hold_through(model, *edge) == model->holds[target];
        assert_true(has_edge);
    }
}

static void check_type(const struct model *model, struct heap *heap, int name)
{
    struct heap_type_sum expected = { 0 };
    for (int node = 1; node < model->node_count; node++) {
        bool retained = false;
        for (int owner = 1; owner < model->node_count; owner++)
            retained |= model->types[owner] % NAMES == name && model->retains[owner][node];
        expected.retained_bytes += retained ? model->bytes[node] : 0;
        if (model->types[node] % NAMES == name && model->holds[node] != HOLD_UNREACHABLE) {
            expected.count++;
            expected.bytes += model->bytes[node];
        }
    }
    g_autoptr(HeapSelection) selection = heap_select(heap, (char[]){ (char)('A' + name), 0 }, NULL);
    g_autoptr(GArray) sums = heap_type_sums(heap, selection, TYPES_BY_BYTES);
    struct heap_type_sum found =
        sums->len ? g_array_index(sums, struct heap_type_sum, 0) : (struct heap_type_sum){ 0 };
    assert_int_equal(found.count, expected.count);
    assert_int_equal(found.bytes, expected.bytes);
    assert_int_equal(found.retained_bytes, expected.retained_bytes);

    /* Its merged paths share out its objects and its retained bytes. */
    g_autoptr(GPtrArray) paths = heap_paths(heap, selection, TABLE_UNLIMITED, NULL);
    for (unsigned i = 0; i < paths->len; i++) {
        const GArray *steps = ((struct heap_path *)paths->pdata[i])->steps;
        struct heap_step last = g_array_index(steps, struct heap_step, steps->len - 1);
        expected.count -= last.count;
        expected.retained_bytes -= heap_route(heap, last.route).own_bytes;
    }
    assert_int_equal(expected.count, 0);
    assert_int_equal(expected.retained_bytes, 0);
}

static void random_heaps_match_the_model(void **state)
{
    for (int seed = 1; seed <= ROUNDS; seed++) {
        g_autoptr(GRand) random = g_rand_new_with_seed(seed);
        g_autofree struct model *model = g_new0(struct model, 1);
        g_autoptr(Heap) heap = scratch_save(*state, make_heap(model, random));
        solve(model);
        uint32_t nodes[MAX_NODES] = { HEAP_ROOT };
        for (int node = 1; node < model->node_count; node++) {
            nodes[node] = heap_find_id(heap, model->ids[node]);
            assert_in_range(nodes[node], 1, model->node_count - 1);
            assert_int_equal(heap_find_id(heap, model->ids[node] + 1), HEAP_NONE);
        }
        check_owners(model, heap, nodes);
        check_references(model, heap, nodes);
        check_paths(model, heap, nodes);
        for (int name = 0; name < NAMES; name++)
            check_type(model, heap, name);
        assert_true(heap_check(heap, NULL));
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = { cmocka_unit_test(random_heaps_match_the_model) };
    return cmocka_run_group_tests(tests, scratch_store_setup, scratch_store_teardown);
}
