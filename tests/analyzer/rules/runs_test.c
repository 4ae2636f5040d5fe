/* The doctor on generated recordings, which follow those of real compilers and tools. */
#include <setjmp.h>
#include <signal.h>
#include <stdarg.h>
#include <stddef.h>
#include <stdint.h>
#include <string.h>

#include <cmocka.h>

#include "analyzer/model/timeline/facts.h"
#include "analyzer/rules/doctor.h"
#include "analyzer/store/timeline/writer.h"
#include "tests/support/unit/scratch.h"

struct run {
    struct scope scope;
    struct timeline *timeline;
    int64_t number; /* of the latest collection */
};

static struct run begin_run(void **state, const char *runtime)
{
    struct run run = { .scope = { .store = ((struct scratch_store *)*state)->store,
                                  .to_ns = INT64_MAX } };
    struct spaces spaces = spaces_of_runtime(runtime_described(runtime));

    assert_true(catalog_put_process(run.scope.store, &(struct process_info){ .runtime = runtime },
                                    &run.scope.process, NULL));
    run.timeline = timeline_new(run.scope.store, run.scope.process, NULL);
    timeline_declare(run.timeline, CAPABILITY_COLLECTIONS);
    timeline_declare_spaces(run.timeline, &spaces);
    timeline_observe(run.timeline, 0);
    return run;
}

static void collect(struct run *run, double at_ms, enum generation generation, const char *reason,
                    double after_mb, double committed_mb)
{
    struct collection gc = collection_unrecorded();

    gc.number = ++run->number;
    gc.generation = (int8_t)generation;
    gc.kind = COLLECTION_BLOCKING;
    gc.reason = reason;
    gc.cause = CAUSE_ALLOCATION;
    gc.start_ns = (int64_t)(at_ms * MS);
    gc.pause_ns = (int64_t)(10 * MS);
    gc.end_ns = gc.start_ns + gc.pause_ns;
    gc.before_bytes = (int64_t)(1.3 * after_mb * MB);
    gc.after_bytes = (int64_t)(after_mb * MB);
    gc.committed_bytes = (int64_t)(committed_mb * MB);
    timeline_add_collection(run->timeline, &gc, NULL, 0);
    timeline_add_pause(run->timeline, &(struct pause){ .start_ns = gc.start_ns,
                                                       .duration_ns = gc.pause_ns,
                                                       .reason = "gc",
                                                       .collection = gc.number });
}

/* Ends the run, and gives the rule's verdict and evidence, as "found: ...". */
static char *judge_run(struct run *run, double end_ms, const struct rule *rule)
{
    timeline_observe(run->timeline, (int64_t)(end_ms * MS));
    assert_true(timeline_close(run->timeline, NULL));
    g_autoptr(Diagnosis) diagnosis = diagnosis_make(&run->scope, NULL, NULL, NULL);
    assert_non_null(diagnosis);

    struct finding finding = rule_apply(rule, &diagnosis->evidence);
    g_autofree char *evidence = g_string_free(finding.evidence, false);
    return g_strdup_printf("%s: %s Blame: %s.", verdict_name(finding.verdict), evidence,
                           finding.blame ? finding.blame : "none");
}

/* Takes over `answer`. */
static void assert_answer(char *answer, const char *pattern)
{
    if (!g_pattern_match_simple(pattern, answer))
        fail_msg("\"%s\" does not match \"%s\"", answer, pattern);
    g_free(answer);
}

/* .NET aborts without sending its last events, whether for lack of memory or for any exception.
 * The last collection but one is a full one with this reason, and leaves 14 MB. */
static char *judge_abort(void **state, const char *reason, enum generation last, double limit_mb,
                         double end_ms)
{
    struct run run = begin_run(state, "dotnet");

    if (limit_mb > 0)
        timeline_set_fact(run.timeline, FACT_HEAP_LIMIT, (int64_t)(limit_mb * MB));
    collect(&run, 2900, GEN1, "AllocSmall", 11, 17);
    collect(&run, 3300, GEN2, reason, 14, 19);
    collect(&run, 3600, last, "AllocSmall", 14, 19);
    assert_true(timeline_flush(run.timeline, NULL));
    assert_true(catalog_set_exit(run.scope.store, run.scope.process, SIGABRT, NULL));
    assert_true(catalog_warn(run.scope.store, run.scope.process, true, NULL, "it crashed"));
    return judge_run(&run, end_ms, &rule_memory_pressure);
}

static void an_abort_is_put_down_to_memory_only_if_the_heap_was_short(void **state)
{
    assert_answer(judge_abort(state, "OutOfSpaceSOH", GEN1, 0, 3700),
                  "found: *SIGABRT*OutOfSpaceSOH*Blame: the heap limit.");
    assert_answer(judge_abort(state, "AllocSmall", GEN2, 20, 3700),
                  "found: *SIGABRT right after a full collection*limit of 20.0 MB*");
    assert_answer(judge_abort(state, "OutOfSpaceSOH", GEN1, 0, 60000), "unknown: *");
    assert_answer(judge_abort(state, "AllocSmall", GEN2, 0, 3700), "unknown: *");
    assert_answer(judge_abort(state, "AllocSmall", GEN2, 200, 3700), "unknown: *");
}

static char *judge_growth(void **state, double run_ms, int64_t missed_collections)
{
    struct run run = begin_run(state, "dotnet");

    run.number = missed_collections;
    for (int i = 1; i <= 20; i++)
        collect(&run, run_ms * i / 21, GEN2, "AllocSmall", 10 + 3 * i, 100);
    return judge_run(&run, run_ms, &rule_leak);
}

static void growth_in_a_programs_first_seconds_is_undecided(void **state)
{
    assert_answer(judge_growth(state, 3000, 0), "unknown: *in the first 3.00 s*");
    assert_answer(judge_growth(state, 300000, 0), "found: *");
    assert_answer(judge_growth(state, 3000, 5000), "found: *");
}

/* The heap commits 40 MB at 1.5 s. Resident memory rises by 12 MB a second from then on. */
static char *judge_resident(void **state, double end_ms)
{
    struct run run = begin_run(state, "v8");

    collect(&run, 50, GEN0, "allocation failure", 40, 64);
    collect(&run, 1500, GEN0, "allocation failure", 46, 104);
    for (int ms = 100; ms <= end_ms; ms += 100) {
        double resident_mb = 128 + 0.012 * MAX(ms - 1500, 0);
        timeline_add_memory_sample(
            run.timeline,
            &(struct memory_sample){ (int64_t)(ms * MS), (int64_t)(resident_mb * MB), UNRECORDED,
                                     UNRECORDED, UNRECORDED, UNRECORDED, UNRECORDED });
    }
    return judge_run(&run, end_ms, &rule_native_memory);
}

static void pages_that_the_heap_uses_late_are_not_outside_it(void **state)
{
    assert_answer(judge_resident(state, 5800), "clear: *went from 64.0 MB to 6*");
    assert_answer(judge_resident(state, 15000), "found: *");
}

/* A named site allocates 40 MB, and code that has only addresses allocates 60 MB. */
static char *judge_sites(void **state, const char *runtime, unsigned addresses)
{
    struct run run = begin_run(state, runtime);
    uint32_t named = timeline_add_location(run.timeline, 0x1000);
    uint32_t named_stack = timeline_add_stack(run.timeline, 0, named);

    timeline_declare(run.timeline, CAPABILITY_ALLOCATIONS);
    timeline_add_frame(run.timeline, named, 0, &(struct frame){ .function = "copy" });
    timeline_define_type(run.timeline, 1, &(struct timeline_type){ .name = "Vector" });
    timeline_define_type(run.timeline, 2, &(struct timeline_type){ .name = "Pair" });
    for (unsigned i = 0; i < 1000; i++) {
        uint64_t address = 0x2000 + i / 5 % addresses;
        bool is_named = i % 5 < 2;
        timeline_add_allocation(
            run.timeline,
            &(struct allocation){
                .time_ns = (int64_t)(i * MS / 2),
                .type = is_named ? 1 : 2,
                .stack = is_named ? named_stack : timeline_intern_stack(run.timeline, &address, 1),
                .bytes = 32,
                .weight_bytes = 100 << 10 });
    }
    for (int i = 1; i <= 20; i++)
        collect(&run, 24 * i, GEN2, "Allocation", 5, 10);
    return judge_run(&run, 500, &rule_hot_allocation);
}

static void a_type_is_never_called_a_site(void **state)
{
    assert_answer(judge_sites(state, "boehm", 20),
                  "found: *40.0% of all bytes, chiefly as Vector. The collections*Blame: copy.");
    assert_answer(judge_sites(state, "boehm", 1),
                  "found: *60.0% of all bytes*has no name. Blame: none.");
    assert_answer(judge_sites(state, "dotnet", 20),
                  "found: Sites that have no names *60.0% of all bytes, as Pair.*");
}

#define WITH_STORE(test) \
    cmocka_unit_test_setup_teardown(test, scratch_store_setup, scratch_store_teardown)

int main(void)
{
    const struct CMUnitTest tests[] = {
        WITH_STORE(an_abort_is_put_down_to_memory_only_if_the_heap_was_short),
        WITH_STORE(growth_in_a_programs_first_seconds_is_undecided),
        WITH_STORE(pages_that_the_heap_uses_late_are_not_outside_it),
        WITH_STORE(a_type_is_never_called_a_site),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
