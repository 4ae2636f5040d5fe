/* The descriptions of runtimes, and that the doctor takes its words from them alone. */
#include <setjmp.h>
#include <stdarg.h>
#include <stddef.h>
#include <stdint.h>
#include <string.h>

#include <cmocka.h>

#include "analyzer/rules/doctor.h"
#include "analyzer/store/timeline/writer.h"
#include "tests/support/unit/scratch.h"

/* This is all that it takes to add a runtime. */
static const struct runtime_description orchard = {
    .id = "orchard",
    .title = "Orchard",
    .spaces = HEAP_SPACES({ "seedbed", "the seedbed", SPACE_ROLE_YOUNG },
                          { "grove", "the grove", SPACE_ROLE_OLD }),
    .records.details = true,
    .needs[NEED_SNAPSHOT] = "Run `orchard --harvest`.",
    .remedies = REMEDIES(REMEDY("mid-life", ALWAYS("Prune them before they reach {old}."),
                                WHEN(SERVER_GC, "Hire fewer pickers."),
                                UNLESS(SERVER_GC, "Hire more pickers."))),
};
RUNTIME(orchard);

/* In ten seconds, a hundred collections of 20 ms each. Half of the young space survives each one,
 * and every tenth is a full one, which finds those survivors dead. */
static void record_orchard(struct store *store, int64_t process)
{
    const int64_t ms = 1000000, mb = 1 << 20;
    struct timeline *timeline = timeline_new(store, process, NULL);

    timeline_declare(timeline, CAPABILITY_COLLECTIONS);
    struct spaces spaces = spaces_of_runtime(&orchard);
    timeline_declare_spaces(timeline, &spaces);
    timeline_set_fact(timeline, "server", 1);
    timeline_observe(timeline, 0);
    for (int64_t number = 1, old_bytes = 0; number <= 100; number++) {
        struct collection gc = collection_unrecorded();
        bool is_full = number % 10 == 0;
        int64_t old_after_bytes = is_full ? 5 * mb : old_bytes + 5 * mb;
        gc.number = number;
        gc.generation = is_full ? GEN2 : GEN0;
        gc.reason = "AllocSmall";
        gc.cause = CAUSE_ALLOCATION;
        gc.kind = COLLECTION_BLOCKING;
        gc.pause_ns = 20 * ms;
        gc.end_ns = number * 100 * ms;
        gc.start_ns = gc.end_ns - gc.pause_ns;
        struct space_sizes sizes[] = {
            { .space = 0,
              .before_bytes = 10 * mb,
              .promoted_bytes = 5 * mb,
              .budget_bytes = 10 * mb },
            { .space = 1, .before_bytes = old_bytes, .after_bytes = old_after_bytes },
        };
        old_bytes = old_after_bytes;
        timeline_add_collection(timeline, &gc, sizes, G_N_ELEMENTS(sizes));
        timeline_add_pause(timeline, &(struct pause){ .start_ns = gc.start_ns,
                                                      .duration_ns = gc.pause_ns,
                                                      .reason = "gc",
                                                      .collection = number });
    }
    assert_true(timeline_close(timeline, NULL));
}

static const char *text_of(const struct table *rows, const char *rule, const char *column)
{
    for (size_t row = 0; row < rows->row_count; row++) {
        if (g_str_equal(table_get(rows, row, "rule").text, rule))
            return table_get(rows, row, column).text;
    }
    return "(no such rule)";
}

static void a_new_runtime_gets_its_own_words_from_the_doctor(void **state)
{
    struct scratch_store *scratch = *state;
    struct scope scope = { .store = scratch->store, .to_ns = INT64_MAX };
    assert_true(catalog_put_process(scope.store, &(struct process_info){ .runtime = "orchard" },
                                    &scope.process, NULL));
    record_orchard(scope.store, scope.process);

    g_autoptr(Diagnosis) diagnosis = diagnosis_make(&scope, NULL, NULL, NULL);
    g_autoptr(Table) rows = table_new(TABLE_UNLIMITED);
    assert_non_null(diagnosis);
    diagnosis_table(diagnosis, DIAGNOSIS_EVERY_RULE, rows);

    assert_string_equal(text_of(rows, "mid-life", "verdict"), "found");
    assert_string_equal(text_of(rows, "mid-life", "title"),
                        "Objects die soon after reaching the grove");
    assert_non_null(strstr(text_of(rows, "mid-life", "evidence"), "reached the grove and died"));
    assert_true(g_str_has_suffix(text_of(rows, "mid-life", "advice"),
                                 "Prune them before they reach the grove. Hire fewer pickers."));
    assert_string_equal(text_of(rows, "pause-share", "blame"), "blocking young collections");
    assert_non_null(strstr(text_of(rows, "pause-share", "advice"), "give the seedbed more room"));
    assert_string_equal(text_of(rows, "leak-suspect", "advice"), "Run `orchard --harvest`.");
    assert_string_equal(text_of(rows, "loh-fragmentation", "verdict"), "unknown");

    static const char *const prose[] = { "title", "evidence", "blame", "advice" };
    for (size_t row = 0; row < rows->row_count; row++) {
        for (size_t i = 0; i < G_N_ELEMENTS(prose); i++) {
            struct cell cell = table_get(rows, row, prose[i]);
            if (cell.kind == CELL_TEXT &&
                g_regex_match_simple("gen[012]|[{}]", cell.text, G_REGEX_CASELESS, 0))
                fail_msg("%s", cell.text);
        }
    }
}

static void every_remedy_is_for_a_rule_that_exists(void **state G_GNUC_UNUSED)
{
    for (unsigned i = 0; runtime_at(i); i++) {
        for (const struct remedy *remedy = runtime_at(i)->remedies; remedy && remedy->rule;
             remedy++) {
            if (!rule_named(remedy->rule))
                fail_msg("%s has a remedy for %s", runtime_at(i)->id, remedy->rule);
        }
    }
}

static void assert_lacks(const char *pattern, const struct finding *finding,
                         const struct runtime_description *runtime)
{
    g_autofree char *advice = finding_advice(finding, runtime);
    if (advice && g_regex_match_simple(pattern, advice, 0, 0))
        fail_msg("%s on %s: %s", finding->rule->id, runtime->id, advice);
}

/* No step is offered that the runtime cannot take, whether or not its pauses were recorded. */
static void advice_is_in_the_terms_of_the_runtime(void **state G_GNUC_UNUSED)
{
    static const char *const foreign[][2] = {
        { "python", "dump|--snapshot|--events|--allocations|gcs_|GCS_|DOTNET_" },
        { "libgc", "jcmd|DOTNET_|nettrace" },
        { "dotnet", "jcmd|gcs_|GCS_|--snapshot (exit|oom)|--allocations all" },
        { "java", "--snapshot|--events|--allocations|gcs_|GCS_|DOTNET_" },
        { "v8", "jcmd|--snapshot|--events|--allocations|gcs_|GCS_|DOTNET_" },
    };
    for (size_t i = 0; i < G_N_ELEMENTS(foreign); i++) {
        for (int collections = -1; collections < 20; collections++) {
            struct evidence evidence = evidence_none();
            evidence.runtime = runtime_described(foreign[i][0]);
            evidence.collections.count = collections < 0 ? (double)NAN : collections;
            for (const struct rule *const *rule = all_rules; *rule; rule++) {
                struct finding finding = rule_apply(*rule, &evidence);
                assert_lacks(foreign[i][1], &finding, evidence.runtime);
                if (*rule == &rule_mid_life && !evidence.runtime->records.details)
                    assert_int_equal(finding.need, NEED_ANOTHER_RUNTIME);
                finding.verdict = VERDICT_FOUND;
                assert_lacks(foreign[i][1], &finding, evidence.runtime);
                g_string_free(finding.evidence, true);
            }
        }
    }
}

static void boehms_pause_target_is_not_offered_as_a_bound(void **state G_GNUC_UNUSED)
{
    struct finding finding = { .rule = &rule_long_pause };
    g_autofree char *fix = finding_fix(&finding, runtime_described("boehm"));

    assert_true(g_pattern_match_simple("*GC_FREE_SPACE_DIVISOR=1*can exceed the target*", fix));
}

static void a_pattern_matches_the_whole_name(void **state G_GNUC_UNUSED)
{
    const char *const *patterns = PATTERNS("Map", "Int*Array", "*$$Lambda*", "int[*");

    assert_true(names_match(patterns, "Map") && names_match(patterns, "Int32Array"));
    assert_true(names_match(patterns, "App$$Lambda/1") && names_match(patterns, "int[][]"));
    assert_false(names_match(patterns, "Mapper") || names_match(patterns, "IntArrayList"));
    assert_false(names_match(patterns, "") || names_match(patterns, NULL) ||
                 names_match(NULL, "Map"));
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test_setup_teardown(a_new_runtime_gets_its_own_words_from_the_doctor,
                                        scratch_store_setup, scratch_store_teardown),
        cmocka_unit_test(every_remedy_is_for_a_rule_that_exists),
        cmocka_unit_test(advice_is_in_the_terms_of_the_runtime),
        cmocka_unit_test(boehms_pause_target_is_not_offered_as_a_bound),
        cmocka_unit_test(a_pattern_matches_the_whole_name),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
