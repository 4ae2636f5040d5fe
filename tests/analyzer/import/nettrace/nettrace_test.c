#include <setjmp.h>
#include <stdarg.h>
#include <stddef.h>
#include <sys/mman.h>
#include <unistd.h>

#include <cmocka.h>

#include "analyzer/import/import.h"
#include "analyzer/import/nettrace/order.h"
#include "analyzer/store/query.h"
#include "analyzer/store/schema.h"
#include "tests/analyzer/import/nettrace/trace_writer.h"

#define U(value) ((uint64_t)(value))

enum { GC_START = 1, GC_END, RESTART_END, HEAP_STATS, SUSPEND_END = 8, SUSPEND_BEGIN, TICK };
enum { TYPES = 15, ROOTS, NODES = 18, EDGES, METHOD = 143, UNKNOWN_EVENT = 999 };
enum loss { LOSE_NOTHING, LOSE_NODES, LOSE_EDGES, LOSE_ROOTS };

static const struct trace_form forms[] = {
    { 4, 8, true }, { 4, 4, false }, { 5, 8, false },
    { 6, 8, true }, { 6, 4, true },  { 6, 8, false },
};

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

static void suspend(struct trace_writer *trace, unsigned thread, uint64_t us, uint64_t reason)
{
    trace_put(trace, "iIH", reason);
    trace_event(trace, thread, us, SUSPEND_BEGIN, 0);
    trace_event(trace, thread, us + 5, SUSPEND_END, 0);
}

static void start(struct trace_writer *trace, unsigned thread, uint64_t us, uint64_t number,
                  uint64_t generation, uint64_t reason)
{
    trace_put(trace, "iiiIHQQQ", number, generation, reason); /* longer than any version */
    trace_event(trace, thread, us, GC_START, 0);
}

static void end(struct trace_writer *trace, unsigned thread, uint64_t us, uint64_t number)
{
    trace_put(trace, "iIH", number);
    trace_event(trace, thread, us, GC_END, 0);
    trace_put(trace, "qqQQQQQQQQIIIH", U(64), U(48));
    trace_event(trace, thread, us + 1, HEAP_STATS, 0);
}

/* As a server writes it: one thread suspends, and another, which comes first, collects. */
static struct trace_writer write_collection(struct trace_form form)
{
    struct trace_writer trace = trace_begin(form);

    start(&trace, 1, 1010, 7, 1, 4);
    end(&trace, 1, 1200, 7);
    suspend(&trace, 2, 1001, 0); /* a profiler's */
    trace_event(&trace, 2, 1100, RESTART_END, 0);
    trace_end_block(&trace);
    trace_put(&trace, "IIHqpsIpq", U(102400), U(0x50), "Bücher`1[Key][]", U(0x9000), U(40));
    trace_event(&trace, 0, 500, TICK, 1);
    trace_put(&trace, "s", "passed over");
    trace_event(&trace, 0, 600, UNKNOWN_EVENT, 0);
    suspend(&trace, 0, 1000, 1);
    trace_event(&trace, 0, 1250, RESTART_END, 0);
    trace_put(&trace, "QQqiIIsss", U(0x1000), U(0x20), "Shop+<>c", "<Main>b__0", "void ()");
    trace_event(&trace, 0, 2000, METHOD, 0);
    return trace;
}

static void every_form_gives_the_same_timeline(void **state G_GNUC_UNUSED)
{
    for (size_t i = 0; i < G_N_ELEMENTS(forms); i++) {
        struct trace_writer trace = write_collection(forms[i]);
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

static void dropped_events_are_counted(void **state G_GNUC_UNUSED)
{
    for (size_t i = 0; i < G_N_ELEMENTS(forms); i++) {
        struct trace_writer trace = write_collection(forms[i]);

        trace_drop(&trace, 0);
        trace_drop(&trace, 0);
        trace_event(&trace, 0, 3000, UNKNOWN_EVENT, 0);
        trace_drop(&trace, 5); /* only the sequence point tells of this one */
        g_autoptr(Store) store = open_trace(&trace);
        expect(store, "SELECT lost_events FROM timelines", "3");
        expect(store, "SELECT incomplete FROM warnings", "1");
    }
}

static void send_unless(struct trace_writer *trace, bool lost, uint32_t id)
{
    if (lost)
        trace_drop(trace, 0);
    else
        trace_event(trace, 0, 100, id, 0);
}

/* A chain of four objects, from 0x100 to 0x400, with each object and reference in an event. */
static struct trace_writer write_dump(struct trace_form form, enum loss loss)
{
    struct trace_writer trace = trace_begin(form);

    suspend(&trace, 0, 10, 1);
    start(&trace, 0, 20, 1, 2, 1);
    for (uint64_t i = 0; i < 4; i++) {
        trace_put(&trace, "iiHpqqq", i, U(1), 0x100 * (i + 1), U(24), U(0x50), U(i < 3));
        send_unless(&trace, loss == LOSE_NODES && i == 1, NODES);
    }
    for (uint64_t i = 0; i < 3; i++) {
        trace_put(&trace, "iiHpI", i, U(1), 0x100 * (i + 2));
        send_unless(&trace, loss == LOSE_EDGES && i == 1, EDGES);
    }
    trace_put(&trace, "IiHpbIP", U(1), U(0x100), U(2));
    send_unless(&trace, loss == LOSE_ROOTS, ROOTS);
    trace_put(&trace, "iHqQIIBsI", U(1), U(0x50), "Link");
    trace_event(&trace, 0, 100, TYPES, 0);
    end(&trace, 0, 200, 1);
    trace_event(&trace, 0, 300, RESTART_END, 0);
    return trace;
}

static void
a_dump_that_lost_events_is_incomplete_and_has_no_wrong_reference(void **state G_GNUC_UNUSED)
{
    static const char *const references[] = { "0x100>0x200 0x200>0x300 0x300>0x400", "",
                                              "0x100>0x200",
                                              "0x100>0x200 0x200>0x300 0x300>0x400" };

    for (size_t i = 0; i < G_N_ELEMENTS(forms); i++) {
        for (enum loss loss = LOSE_NOTHING; loss <= LOSE_ROOTS; loss++) {
            struct trace_writer trace = write_dump(forms[i], loss);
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

static void a_cut_trace_is_never_whole_and_damage_does_no_harm(void **state G_GNUC_UNUSED)
{
    g_autoptr(GRand) random = g_rand_new_with_seed(6);

    for (size_t i = 0; i < 2 * G_N_ELEMENTS(forms); i++) {
        struct trace_writer trace =
            i % 2 ? write_collection(forms[i / 2]) : write_dump(forms[i / 2], LOSE_NOTHING);
        g_autoptr(GByteArray) file = trace_finish(&trace);

        for (int round = 0; round < 8; round++) {
            g_autoptr(Store) cut = open_bytes(file->data, g_rand_int_range(random, 1, file->len));
            if (cut)
                expect(cut, "SELECT max(incomplete) FROM warnings", "1");

            g_autofree uint8_t *changed = g_memdup2(file->data, file->len);
            for (int byte = 0; byte < 3; byte++)
                changed[g_rand_int_range(random, 32, file->len)] = g_rand_int(random);
            G_GNUC_UNUSED g_autoptr(Store) damaged = open_bytes(changed, file->len);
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
        cmocka_unit_test(dropped_events_are_counted),
        cmocka_unit_test(a_dump_that_lost_events_is_incomplete_and_has_no_wrong_reference),
        cmocka_unit_test(a_cut_trace_is_never_whole_and_damage_does_no_harm),
        cmocka_unit_test(merging_runs_is_a_stable_sort),
    };
    g_setenv("GCSCOPE_CACHE_SIZE", "0", true);
    return cmocka_run_group_tests(tests, NULL, NULL);
}
