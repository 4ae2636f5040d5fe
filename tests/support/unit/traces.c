#include "tests/support/unit/traces.h"

#include "analyzer/import/nettrace/events.h"

const struct trace_form trace_forms[TRACE_FORM_COUNT] = {
    { 4, 8, true }, { 4, 4, false }, { 5, 8, false },
    { 6, 8, true }, { 6, 4, true },  { 6, 8, false },
};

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

struct trace_writer write_collection(struct trace_form form)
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

struct trace_writer write_machine(void)
{
    struct trace_writer trace = trace_begin(trace_forms[3]);

    trace_symbol(&trace, TRACE_FOREIGN_THREAD, 0x1008, 0x1fff,
                 "void [Other] Other::Main()[QuickJitted]");
    trace_symbol(&trace, 0, 0x1000, 0x1fff, "WKS::GCHeap::Alloc(gc_alloc_context*, unsigned long)");
    trace_symbol(&trace, 0, 0x2000, 0x2010,
                 "instance class [System.Runtime]System.String[] [Shop] Cart`1[Key]::Add(int32[])"
                 "[OptimizedTier1]");
    trace_put(&trace, "IIHqpsIpq", U(102400), U(0x50), "Order", U(0x9000), U(40));
    trace_event(&trace, 0, 500, TICK, 1);
    return trace;
}

static void send_unless(struct trace_writer *trace, bool lost, uint32_t id)
{
    if (lost)
        trace_drop(trace, 0);
    else
        trace_event(trace, 0, 100, id, 0);
}

struct trace_writer write_dump(struct trace_form form, enum loss loss)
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

static void put_small_fields(struct trace_writer *trace, enum clr_event_kind kind)
{
    const char *text = kind == CLR_DYNAMIC     ? "CommittedUsage"
                       : kind == CLR_EXCEPTION ? "System.OutOfMemoryException"
                                               : "dotnet a.dll";
    for (const char *letter = clr_layouts[kind].fields; *letter; letter++) {
        const char field[] = { *letter, '\0' };
        bool is_index = (kind == CLR_NODES || kind == CLR_EDGES) && trace->payload->len == 0;
        if (*letter == 's')
            trace_put(trace, field, text);
        else if (*letter != '|')
            trace_put(trace, field, U(strchr("pq", *letter) ? 0x1000 : !is_index));
    }
    bool has_entries = !clr_layouts[kind].name || kind == CLR_GLOBAL_HISTORY;
    for (int i = 0; has_entries && i < (kind == CLR_HEAP_HISTORY ? 10 : 6); i++)
        trace_put(trace, "p", U(i < 3 ? 0x1000 : kind == CLR_NODES));
}

static void put_other_events(struct trace_writer *trace, uint64_t us)
{
    /* Backwards, so that the generations' ranges follow the history, as they do from the runtime.
     */
    for (uint32_t id = 4 * TRACE_PROVIDER_STEP; id-- > 0;) {
        enum clr_event_kind kind =
            clr_event_kind_of(trace_providers[id / TRACE_PROVIDER_STEP], id % TRACE_PROVIDER_STEP);
        if (kind == CLR_TRIGGERED || kind > CLR_HEAP_STATS) {
            put_small_fields(trace, kind);
            trace_event(trace, 0, us++, id, 1);
        }
    }
}

struct trace_writer write_every_event(struct trace_form form)
{
    struct trace_writer trace = trace_begin(form);

    suspend(&trace, 0, 10, 1);
    trace_put(&trace, "iiIiHQ", U(1), U(2), U(1));
    trace_event(&trace, 0, 20, GC_START, 0);
    start(&trace, 0, 30, 2, 1, 0);
    put_other_events(&trace, 100);
    end(&trace, 0, 200, 2);
    trace_event(&trace, 0, 300, RESTART_END, 0);
    suspend(&trace, 1, 400, 6);
    trace_event(&trace, 1, 410, RESTART_END, 0);
    end(&trace, 1, 500, 1);
    suspend(&trace, 0, 600, 1);
    start(&trace, 0, 610, 3, 2, 1);
    put_other_events(&trace, 700);
    end(&trace, 0, 800, 3);
    trace_event(&trace, 0, 900, RESTART_END, 0);
    return trace;
}
