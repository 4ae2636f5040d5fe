#include "tests/fuzz/questions.h"

#include <xxhash.h>

#include "analyzer/analysis/causes/leaks.h"
#include "analyzer/analysis/heap/dominators.h"
#include "analyzer/analysis/heap/loaders.h"
#include "analyzer/analysis/heap/threads.h"
#include "analyzer/analysis/heap/type_groups.h"
#include "analyzer/analysis/heap/waste.h"
#include "analyzer/analysis/timeline/allocations.h"
#include "analyzer/analysis/timeline/collections.h"
#include "analyzer/analysis/timeline/events.h"
#include "analyzer/analysis/timeline/pauses.h"
#include "analyzer/analysis/timeline/summary.h"
#include "analyzer/rules/doctor.h"
#include "analyzer/store/query.h"
#include "analyzer/store/schema.h"

enum { ROWS = 8, INPUTS_PER_ASKING = 8 };

static void expect_answer(bool ok, GError **error)
{
    if (!ok && (!*error || (*error)->code != ERROR_NOT_RECORDED))
        g_error("no answer: %s", *error ? (*error)->message : "and no error");
    g_clear_error(error);
}

/* The call may use `out` and `error`. */
#define ASK(call)                               \
    do {                                        \
        g_autoptr(Table) out = table_new(ROWS); \
        GError *error = NULL;                   \
        expect_answer(call, &error);            \
    } while (0)

static void ask_about_heap(const struct scope *scope)
{
    g_autoptr(Heap) heap = NULL;
    ASK((heap = heap_open(scope, out, &error)));
    if (!heap)
        return;
    ASK(heap_types_table(heap, NULL, TYPES_BY_RETAINED, out, &error));
    ASK(heap_dominators_table(heap, NULL, 0, out, &error));
    ASK(heap_leaks_table(heap, out, &error));
    ASK(heap_waste_table(heap, true, out, &error));
    ASK(heap_packages_table(heap, NULL, TYPES_BY_RETAINED, out, &error));
    ASK(heap_threads_table(
        heap, &(struct threads_question){ .thread_limit = ROWS, .is_brief = true }, out, &error));
    g_autoptr(Table) duplicates = table_new(ROWS);
    ASK(heap_loaders_tables(heap, out, duplicates, &error));
}

static void ask_about_timeline(const struct scope *scope)
{
    struct period period = { 0 };
    if (period_open(scope, CAPABILITY_COLLECTIONS, NULL, &period, NULL)) {
        ASK(summary_lines_table(&period, out, &error));
        ASK(pauses_generations_table(&period, out, &error));
        ASK(collections_table(&period, COLLECTIONS_BY_PAUSE, out, &error));
    }
    if (period_open(scope, CAPABILITY_ALLOCATIONS, NULL, &period, NULL))
        ASK(allocations_table(&period, PROFILE_BY_SITE, out, &error));
    if (period_open(scope, CAPABILITY_EVENTS, NULL, &period, NULL))
        ASK(events_table(&period, NULL, out, &error));
}

void questions_ask_some(struct store *store, const uint8_t *input, size_t size)
{
    if (XXH3_64bits(input, size) % INPUTS_PER_ASKING)
        return;
    struct scope scope = { .store = store, .to_ns = INT64_MAX };
    ask_about_heap(&scope);
    ask_about_timeline(&scope);
    ASK(doctor_findings_table(&scope, out, &error));
}

bool questions_find_whole(struct store *store)
{
    int64_t incomplete = 0;
    g_assert_true(
        store_integer(store, "SELECT max(incomplete) FROM warnings", NO_PARAMS, &incomplete, NULL));
    return !incomplete;
}

/* Not store_create_in_memory, whose timelines keep only totals. Going back is much quicker than
 * making the tables again. */
struct store *questions_empty_store(void)
{
    static struct store store = { .name = "the store" };
    if (!store.db) {
        int64_t process = 0;
        g_assert_true(sqlite3_open(":memory:", &store.db) == SQLITE_OK &&
                      schema_create(&store, NULL) &&
                      catalog_put_process(&store, &(struct process_info){ 0 }, &process, NULL));
    }
    g_assert_null(sqlite3_next_stmt(store.db, NULL));
    store_run(&store, "ROLLBACK", NO_PARAMS, NULL);
    g_assert_true(store_run(&store, "BEGIN", NO_PARAMS, NULL));
    return &store;
}
