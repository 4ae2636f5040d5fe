/* The moves of a walk on a small heap, and what every runtime's patterns have to keep to. */
#include <setjmp.h>
#include <stdarg.h>
#include <stddef.h>
#include <stdint.h>

#include <cmocka.h>

#include "analyzer/analysis/causes/walks.h"
#include "analyzer/store/heap/save.h"
#include "tests/support/unit/scratch.h"

enum { TABLE = 1, ENTRY, KEY, VALUE, PART };

/* A table's entry has a weak key, and a value that leads back to that key through a part. */
static struct heap *make_heap(struct scratch_store *scratch)
{
    static const char *const names[] = { "Table", "Entry", "Key", "Value", "Part" };
    static const struct {
        uint64_t source, target;
        const char *name;
        enum heap_link link;
    } references[] = {
        { TABLE, ENTRY, "first", LINK_FIELD }, { ENTRY, KEY, "key", LINK_WEAK },
        { ENTRY, VALUE, "value", LINK_FIELD }, { VALUE, PART, "part", LINK_FIELD },
        { PART, KEY, "owner", LINK_FIELD },
    };
    g_autoptr(HeapBuilder) heap = heap_builder_new(TARGETS_BY_ID);
    struct scope scope = { .store = scratch->store };

    heap->info.has_field_names = true;
    heap_builder_add_root(heap, TABLE, heap_builder_label(heap, "all", LINK_STATIC));
    for (uint64_t id = TABLE; id <= PART; id++) {
        uint32_t type = heap_builder_add_type(heap, &(struct heap_type){ .name = names[id - 1] }),
                 count = 0;
        for (size_t i = 0; i < G_N_ELEMENTS(references); i++)
            count += references[i].source == id;
        heap_builder_add_object(heap, id, type, 16, count);
        for (size_t i = 0; i < G_N_ELEMENTS(references); i++) {
            if (references[i].source == id)
                heap_builder_add_reference(
                    heap, references[i].target,
                    heap_builder_label(heap, references[i].name, references[i].link));
        }
    }
    assert_true(
        catalog_put_process(scope.store, &(struct process_info){ 0 }, &scope.process, NULL));
    assert_true(heap_save(scope.store, scope.process, heap, NULL));
    return heap_open(&scope, NULL, NULL);
}

/* The id at which a walk from the entry ends, or 0. */
static uint64_t end_of(struct walker *walker, const struct walk_move *moves)
{
    struct heap *heap = walker_heap(walker);
    struct walk_spot spot = { heap_find_id(heap, ENTRY), HEAP_NONE };
    return walker_walk(walker, NULL, moves, spot, &spot) ? heap_id(heap, spot.node) : 0;
}

static void walks_follow_search_and_backtrack(void **state)
{
    g_autoptr(Heap) heap = make_heap(*state);
    assert_non_null(heap);
    g_autoptr(Walker) walker = walker_new(heap);
    const struct {
        const struct walk_move *moves;
        uint64_t end;
    } walks[] = {
        { WALK(FIELD("value"), FIELD("part")), PART },
        { WALK(FIELD("key", "value"), FIELD("part")), PART },
        { WALK(TO(.links = PATTERNS("weak"))), KEY },
        { WALK(FIELD("key"), FROM(.unless_types = PATTERNS("Entry"))), PART },
        { WALK(FIELD("key"), MARK, RESTART, SEARCH(.is_marked = true, .depth = 3)), KEY },
        { WALK(FIELD("key"), MARK, RESTART, SEARCH(.is_marked = true, .depth = 2)), 0 },
        { WALK(SEARCH(.types = PATTERNS("Key"), .through = PATTERNS("Value"))), 0 },
        { WALK(FIELD("key"), SEARCH_BACK(.types = PATTERNS("Table"))), TABLE },
        { WALK(FIELD("key"), ABOVE(.fields = PATTERNS("value"))), VALUE },
        { WALK(HAS(FIELD("key")), LACKS(FIELD("next"))), ENTRY },
        { WALK(LACKS(FIELD("key"))), 0 },
        { WALK(IS(.least_bytes = 64, .least_references = 2)), ENTRY },
        { WALK(IS(.least_bytes = 65)), 0 },
        { WALK(IS(.least_alike = 2)), 0 },
        { WALK(NUMBER("hash", -1e9, 1e9)), 0 },
    };
    for (size_t i = 0; i < G_N_ELEMENTS(walks); i++) {
        if (end_of(walker, walks[i].moves) != walks[i].end)
            fail_msg("walk %zu ends at the wrong object", i);
    }
}

/* A sentence with a word that is missing would be left out without a sign. */
static void assert_words_are_sure(const struct leak_pattern *pattern, const char *text)
{
    g_autoptr(GString) rest = g_string_new(text);
    assert_true(text && g_str_has_suffix(text, "."));
    for (const char *const *key = PATTERNS("{holder}", "{weight}", "{items}"); *key; key++)
        g_string_replace(rest, *key, "", 0);
    for (const struct pattern_word *word = pattern->words; word && word->key; word++) {
        g_autofree char *key = g_strdup_printf("{%s}", word->key);
        if (word->otherwise)
            g_string_replace(rest, key, "", 0);
    }
    if (g_regex_match_simple("\\{[a-z_]+\\}", rest->str, 0, 0))
        fail_msg("%s has a word without `otherwise`: %s", pattern->id, rest->str);
}

static unsigned check_patterns(const struct leak_pattern *one)
{
    unsigned count = 0;
    for (; one && one->id; one++, count++) {
        assert_non_null(one->shape);
        assert_words_are_sure(one, one->cause);
        assert_words_are_sure(one, one->fix);
    }
    return count;
}

static void every_pattern_has_a_cause_and_a_fix(void **state G_GNUC_UNUSED)
{
    unsigned count = 0;
    for (unsigned i = 0; runtime_at(i); i++) {
        const struct runtime_leaks *leaks = runtime_at(i)->leaks;
        count += leaks ? check_patterns(leaks->patterns) + check_patterns(leaks->general) : 0;
    }
    assert_true(count >= 6);
    assert_true(check_patterns(general_leak_patterns) > 0);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test_setup_teardown(walks_follow_search_and_backtrack, scratch_store_setup,
                                        scratch_store_teardown),
        cmocka_unit_test(every_pattern_has_a_cause_and_a_fix),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
