#include <setjmp.h>
#include <stdarg.h>
#include <stddef.h>
#include <sys/mman.h>
#include <unistd.h>

#include <cmocka.h>

#include "analyzer/import/import.h"
#include "analyzer/import/nettrace/order.h"
#include "analyzer/model/timeline/terms.h"
#include "analyzer/store/query.h"
#include "analyzer/store/schema.h"
#include "tests/support/unit/traces.h"

static struct store *open_bytes(const uint8_t *bytes, size_t size)
{
    int fd = memfd_create("trace", 0);
    g_autofree char *path = g_strdup_printf("/proc/self/fd/%d", fd);

    assert_int_equal(write(fd, bytes, size), size);
    struct store *store = import_open(path, false, NULL);
    close(fd);
    return store;
}

static struct store *open_trace(struct trace_writer *trace)
{
    g_autoptr(GByteArray) file = trace_finish(trace);
    struct store *store = open_bytes(file->data, file->len);

    assert_true(store && schema_extend_sql(store, NULL));
    return store;
}

/* The first column's values, with spaces between them. */
static void expect(struct store *store, const char *sql, const char *wanted)
{
    g_autoptr(sqlite3_stmt) query = store_prepare(store, sql, NO_PARAMS, NULL);
    g_autoptr(GString) found = g_string_new(NULL);
    bool ok = true;

    assert_non_null(query);
    while (store_next(store, query, &ok, NULL))
        g_string_append_printf(found, "%s%s", found->len ? " " : "", sqlite3_column_text(query, 0));
    assert_string_equal(found->str, wanted);
}

static void every_form_gives_the_same_timeline(void **state G_GNUC_UNUSED)
{
    for (size_t i = 0; i < TRACE_FORM_COUNT; i++) {
        struct trace_writer trace = write_collection(trace_forms[i]);
        g_autoptr(Store) store = open_trace(&trace);

        expect(store,
               "SELECT printf('%d %d %s %d %d %d %d %d', number, generation, reason, start_ns,"
               " pause_ns, suspend_ns, thread, promoted_bytes) FROM collections",
               "7 1 AllocLarge 1010000 250000 5000 100 48");
        expect(store, "SELECT duration_ns FROM pauses", "250000");
        expect(store, "SELECT type || ' ' || bytes || ' ' || tick_bytes FROM allocations",
               "Bücher<Key>[] 40 102400");
        expect(store, "SELECT stack_site(1, stack) FROM allocations", "Shop+<>c.<Main>b__0");
        expect(store, "SELECT pid || ' ' || start_unix_ns FROM processes",
               "4711 1772366400000000000");
        expect(store, "SELECT value FROM facts WHERE name = 'processors'", "12");
        expect(store, "SELECT message FROM warnings", "");
    }
}

static void a_system_profilers_symbols_name_the_managed_caller(void **state G_GNUC_UNUSED)
{
    struct trace_writer trace = write_machine();
    g_autoptr(Store) store = open_trace(&trace);

    expect(store, "SELECT pid FROM processes", "4711");
    expect(store, "SELECT stack_site(1, stack) FROM allocations", "Cart<Key>.Add");
    expect(store, "SELECT module FROM frames", "Shop");
    expect(store, "SELECT message FROM warnings", "");
}

static void a_budget_that_is_overdrawn_is_none_at_either_width(void **state G_GNUC_UNUSED)
{
    for (size_t i = 0; i < TRACE_FORM_COUNT; i++) {
        struct trace_writer trace = write_collection(trace_forms[i]);

        trace_put(&trace, "HPPPPPPIIIIIIPi", U(2));
        trace_put(&trace, "PPPPPPPPPpPPPPPPPPPp", U(4096), U(-4096));
        trace_event(&trace, 3, 1100, HEAP_HISTORY, 0);
        g_autoptr(Store) store = open_trace(&trace);
        expect(store, "SELECT budget_bytes FROM generations WHERE budget_bytes", "4096");
    }
}

/* The reasons are those of gc_reason in the runtime's gc.h. */
static void only_what_the_program_asked_for_counts_as_induced(void **state G_GNUC_UNUSED)
{
    struct trace_writer trace = trace_begin(trace_forms[0]);

    for (uint64_t reason = 0; reason <= 17; reason++) {
        trace_put(&trace, "iIH", U(1));
        trace_event(&trace, 0, 10 * reason, SUSPEND_BEGIN, 0);
        trace_put(&trace, "iIiIH", reason, reason);
        trace_event(&trace, 0, 10 * reason + 1, GC_START, 0);
        trace_event(&trace, 0, 10 * reason + 2, RESTART_END, 0);
    }
    g_autoptr(Store) store = open_trace(&trace);
    expect(store, "SELECT number FROM collections WHERE cause = 'induced'", "1 7 10 17");
}

/* The runtime says nothing when an ordinary thread ends. */
static void threads_that_began_are_not_counted_as_alive(void **state G_GNUC_UNUSED)
{
    struct trace_writer trace = trace_begin(trace_forms[0]);

    trace_put(&trace, "HHHHHHHHHHIBsQQs", "", "");
    trace_event(&trace, 0, 1, RUNTIME_START, 0);
    trace_put(&trace, "QQIIiH", U(77));
    trace_event(&trace, 0, 2, THREAD_CREATED, 0);
    g_autoptr(Store) store = open_trace(&trace);
    expect(store, "SELECT thread || action || quote(threads) FROM threads", "77attachNULL");
}

static void dropped_events_are_counted(void **state G_GNUC_UNUSED)
{
    for (size_t i = 0; i < TRACE_FORM_COUNT; i++) {
        struct trace_writer trace = write_collection(trace_forms[i]);

        trace_drop(&trace, 0);
        trace_drop(&trace, 0);
        trace_event(&trace, 0, 3000, UNKNOWN_EVENT, 0);
        trace_drop(&trace, 5); /* only the sequence point tells of this one */
        g_autoptr(Store) store = open_trace(&trace);
        expect(store, "SELECT lost_events FROM timelines", "3");
        expect(store, "SELECT incomplete FROM warnings", "1");
    }
}

static void events_that_cannot_be_read_are_counted(void **state G_GNUC_UNUSED)
{
    for (size_t i = 0; i < TRACE_FORM_COUNT; i++) {
        struct trace_writer trace = write_collection(trace_forms[i]);

        trace_event(&trace, 0, 3000, GC_START, 0);                /* without its fields */
        g_hash_table_add(trace.defined, GUINT_TO_POINTER(EDGES)); /* so it never will be */
        trace_event(&trace, 0, 3001, EDGES, 0);
        g_autoptr(Store) store = open_trace(&trace);
        expect(store, "SELECT message FROM warnings WHERE incomplete",
               "the trace is damaged: 2 of its events cannot be read");
    }
}

static void
a_dump_that_lost_events_is_incomplete_and_has_no_wrong_reference(void **state G_GNUC_UNUSED)
{
    static const char *const references[] = { "0x100>0x200 0x200>0x300 0x300>0x400", "",
                                              "0x100>0x200",
                                              "0x100>0x200 0x200>0x300 0x300>0x400" };

    for (size_t i = 0; i < TRACE_FORM_COUNT; i++) {
        for (enum loss loss = LOSE_NOTHING; loss <= LOSE_ROOTS; loss++) {
            struct trace_writer trace = write_dump(trace_forms[i], loss);
            g_autoptr(Store) store = open_trace(&trace);

            expect(store, "SELECT name || count FROM types",
                   loss == LOSE_NODES ? "Link3" : "Link4");
            expect(store,
                   "SELECT source || '>' || target FROM refs WHERE NOT is_root ORDER BY source",
                   references[loss]);
            expect(store,
                   "SELECT count(*) FROM warnings WHERE incomplete AND message LIKE '%dump lost%'",
                   loss == LOSE_NOTHING ? "0" : "1");
        }
    }
}

static int compare_events(const void *first, const void *second)
{
    const struct held_event *a = first, *b = second;
    return a->time_ns != b->time_ns ? (int)(a->time_ns - b->time_ns) : (int)(a->thread - b->thread);
}

static void merging_runs_is_a_stable_sort(void **state G_GNUC_UNUSED)
{
    g_autoptr(GRand) random = g_rand_new_with_seed(1);
    struct event_order order = { 0 };
    struct held_event events[2000];
    size_t taken = 0;

    for (size_t i = 0; i < G_N_ELEMENTS(events); i++) {
        events[i] = (struct held_event){ .time_ns = g_rand_int_range(random, 0, 300),
                                         .thread = (int64_t)i,
                                         .payload_bytes = i % 9 };
        event_order_add(&order, &events[i], (const uint8_t *)"payloads");
    }
    qsort(events, G_N_ELEMENTS(events), sizeof *events, compare_events);
    for (int64_t until_ns = 0; until_ns <= 300; until_ns += 50) {
        for (const struct held_event *next; (next = event_order_take(&order, until_ns)); taken++) {
            assert_true(next->time_ns <= until_ns);
            assert_int_equal(next->thread, events[taken].thread);
            assert_memory_equal(next + 1, "payloads", next->payload_bytes);
        }
    }
    assert_int_equal(taken, G_N_ELEMENTS(events));
    event_order_clear(&order);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(every_form_gives_the_same_timeline),
        cmocka_unit_test(a_system_profilers_symbols_name_the_managed_caller),
        cmocka_unit_test(a_budget_that_is_overdrawn_is_none_at_either_width),
        cmocka_unit_test(only_what_the_program_asked_for_counts_as_induced),
        cmocka_unit_test(threads_that_began_are_not_counted_as_alive),
        cmocka_unit_test(dropped_events_are_counted),
        cmocka_unit_test(events_that_cannot_be_read_are_counted),
        cmocka_unit_test(a_dump_that_lost_events_is_incomplete_and_has_no_wrong_reference),
        cmocka_unit_test(merging_runs_is_a_stable_sort),
    };
    g_setenv("GCSCOPE_CACHE_SIZE", "0", true);
    return cmocka_run_group_tests(tests, NULL, NULL);
}
