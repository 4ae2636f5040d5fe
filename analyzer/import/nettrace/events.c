#include "analyzer/import/nettrace/events.h"

#define LABEL(number, name) #number "=" #name ","
#define REASONS "reason:" CLR_GC_REASONS(LABEL)

// clang-format off
const struct clr_event_layout clr_layouts[CLR_EVENT_KINDS] = {
    [CLR_SUSPEND_BEGIN] = { "i", "SuspendBegin",
        "reason:0=other,1=gc,2=domain-shutdown,3=code-pitching,4=shutdown,5=debugger,"
        "6=gc-preparation,7=debugger-sweep" },
    [CLR_SUSPEND_END] = { "", "SuspendEnd", "" },
    [CLR_RESTART_BEGIN] = { "", "RestartBegin", "" },
    [CLR_RESTART_END] = { "", "RestartEnd", "" },
    [CLR_TRIGGERED] = { "i", "GCTriggered", REASONS },
    [CLR_GC_START] = { "iiii", "GCStart",
        "number generation " REASONS " kind:0=blocking,1=background,2=foreground" },
    [CLR_GC_END] = { "ii", "GCEnd", "number generation" },
    [CLR_HEAP_STATS] = { "qqqqqqqqQqiIi|Hqq", "HeapStats",
        "gen0_bytes gen0_promoted_bytes gen1_bytes gen1_promoted_bytes gen2_bytes "
        "gen2_promoted_bytes loh_bytes loh_promoted_bytes finalizers_queued pinned_objects" },
    [CLR_MARK] = { "iHiq", "GCMark",
        "heap roots:0=stacks,1=finalizer-queue,2=handles,3=cards,4=sized-handles,5=overflow,"
        "6=dependent-handles,7=newly-finalizable,8=stolen,9=background bytes" },
    [CLR_HEAP_HISTORY] = { "HPPPPPPIIIIIIPi", NULL, NULL },
    [CLR_GLOBAL_HISTORY] = { "qiiIIi|HiiIIi", "GlobalHeapHistory",
        "gen0_budget_bytes heaps generation mechanisms:hex "
        "latency_mode:0=batch,1=interactive,2=low-latency,3=sustained-low-latency,4=no-gc "
        "memory_load_percent" },
    [CLR_DYNAMIC] = { "sI", NULL, NULL },
    [CLR_LOH_COMPACT] = { "", "LOHCompact", "" },
    [CLR_SEGMENT_CREATE] = { "qqi", "CreateSegment",
        "address:hex bytes space:0=soh,1=loh,2=frozen,3=poh" },
    [CLR_SEGMENT_FREE] = { "q", "FreeSegment", "address:hex" },
    [CLR_PRESSURE_ADD] = { "q", "AddMemoryPressure", "bytes" },
    [CLR_PRESSURE_REMOVE] = { "q", "RemoveMemoryPressure", "bytes" },
    [CLR_TICK] = { "IiHqpsI|pq", NULL, NULL },
    [CLR_SAMPLE] = { "iHpspq", NULL, NULL },
    [CLR_PIN] = { "ppqs", "PinObject", "handle:hex object:hex bytes" },
    [CLR_FINALIZE] = { "pp", NULL, NULL },
    [CLR_FINALIZE_NAMED] = { "pPHs", NULL, NULL },
    [CLR_FINALIZERS_BEGIN] = { "", "FinalizersBegin", "" },
    [CLR_FINALIZERS_END] = { "i", "FinalizersEnd", "count" },
    [CLR_THREAD_CREATED] = { "QQIIi", "ThreadCreated", "id" },
    [CLR_THREAD_ENDED] = { "", "ThreadTerminated", "" },
    [CLR_EXCEPTION] = { "s", NULL, NULL },
    [CLR_TYPES] = { "iH", NULL, NULL },
    [CLR_ROOTS] = { "iiH", NULL, NULL },
    [CLR_DEPENDENT_HANDLES] = { "iiH", NULL, NULL },
    [CLR_NODES] = { "iiH", NULL, NULL },
    [CLR_EDGES] = { "iiH", NULL, NULL },
    [CLR_STATICS] = { "iQH", NULL, NULL },
    [CLR_GENERATION_RANGE] = { "bpqq", NULL, NULL },
    [CLR_SURVIVING_RANGES] = { "iiH", NULL, NULL },
    [CLR_MOVED_RANGES] = { "iiH", NULL, NULL },
    [CLR_METHOD] = { "QqqiIIss", NULL, NULL },
    [CLR_MODULE] = { "qQIIs", NULL, NULL },
    [CLR_SYMBOL] = { "", NULL, NULL },
    [CLR_RUNTIME_START] = { "HHHHHHhhHHiBs", NULL, NULL },
    [CLR_RUNTIME_INFO] = { "HHHHHHhhHHiBs", NULL, NULL },
    [CLR_GC_SETTINGS] = { "qqQQQIi", NULL, NULL },
    [CLR_PROCESS_INFO] = { "s", NULL, NULL },
};

struct known_event {
    uint16_t id;
    uint8_t kind;
};

static const struct known_event runtime_events[] = {
    { 1, CLR_GC_START }, { 2, CLR_GC_END }, { 3, CLR_RESTART_END }, { 4, CLR_HEAP_STATS },
    { 5, CLR_SEGMENT_CREATE }, { 6, CLR_SEGMENT_FREE }, { 7, CLR_RESTART_BEGIN },
    { 8, CLR_SUSPEND_END }, { 9, CLR_SUSPEND_BEGIN }, { 10, CLR_TICK },
    { 13, CLR_FINALIZERS_END }, { 14, CLR_FINALIZERS_BEGIN }, { 15, CLR_TYPES }, { 16, CLR_ROOTS },
    { 17, CLR_DEPENDENT_HANDLES }, { 18, CLR_NODES }, { 19, CLR_EDGES },
    { 21, CLR_SURVIVING_RANGES }, { 22, CLR_MOVED_RANGES }, { 23, CLR_GENERATION_RANGE },
    { 29, CLR_FINALIZE }, { 33, CLR_PIN }, { 35, CLR_TRIGGERED }, { 38, CLR_STATICS },
    { 39, CLR_DYNAMIC }, { 80, CLR_EXCEPTION }, { 85, CLR_THREAD_CREATED },
    { 86, CLR_THREAD_ENDED }, { 143, CLR_METHOD }, { 144, CLR_METHOD }, { 152, CLR_MODULE },
    { 153, CLR_MODULE }, { 187, CLR_RUNTIME_START }, { 200, CLR_PRESSURE_ADD },
    { 201, CLR_PRESSURE_REMOVE }, { 202, CLR_MARK }, { 204, CLR_HEAP_HISTORY },
    { 205, CLR_GLOBAL_HISTORY }, { 208, CLR_LOH_COMPACT }, { 303, CLR_SAMPLE }, { 0 },
};

static const struct known_event rundown_events[] = {
    { 10, CLR_GC_SETTINGS }, { 143, CLR_METHOD }, { 144, CLR_METHOD }, { 153, CLR_MODULE },
    { 154, CLR_MODULE }, { 187, CLR_RUNTIME_INFO }, { 0 },
};

static const struct known_event private_events[] = { { 192, CLR_FINALIZE_NAMED }, { 0 } };
static const struct known_event pipe_events[] = { { 1, CLR_PROCESS_INFO }, { 0 } };
static const struct known_event system_events[] = { { 4, CLR_SYMBOL }, { 0 } };
// clang-format on

enum clr_event_kind clr_event_kind_of(const char *provider, uint32_t id)
{
    static const struct {
        const char *name;
        const struct known_event *events;
    } providers[] = { { PROVIDER_RUNTIME, runtime_events },
                      { PROVIDER_RUNDOWN, rundown_events },
                      { PROVIDER_PRIVATE, private_events },
                      { "Microsoft-DotNETCore-EventPipe", pipe_events },
                      { "Universal.System", system_events } };

    for (size_t i = 0; i < G_N_ELEMENTS(providers); i++) {
        if (g_ascii_strcasecmp(provider, providers[i].name) != 0)
            continue;
        for (const struct known_event *event = providers[i].events; event->id; event++)
            if (event->id == id)
                return event->kind;
    }
    return CLR_UNKNOWN;
}

struct clr_text clr_take_text(struct cursor *in)
{
    const uint8_t *units = in->data + in->offset;
    size_t length = 0, most = cursor_left(in) / 2;

    while (length < most && (units[2 * length] | units[2 * length + 1]))
        length++;
    cursor_take_array(in, length + 1, 2);
    return (struct clr_text){ units, length };
}

bool clr_text_is(struct clr_text text, const char *ascii)
{
    if (text.length != strlen(ascii))
        return false;
    for (size_t i = 0; i < text.length; i++)
        if (text.units[2 * i] != (uint8_t)ascii[i] || text.units[2 * i + 1])
            return false;
    return true;
}

char *clr_text_to_utf8(struct clr_text text)
{
    g_autofree gunichar2 *aligned = g_memdup2(text.units, 2 * text.length);
    char *utf8 = aligned ? g_utf16_to_utf8(aligned, (glong)text.length, NULL, NULL, NULL) : NULL;
    return utf8 ? utf8 : g_strdup(text.length ? "(not UTF-16)" : "");
}

bool clr_event_parse(struct clr_event *event)
{
    struct cursor in = event->rest;
    unsigned count = 0, text_count = 0;
    bool optional = false;

    event->field_count = 0;
    for (const char *letter = clr_layouts[event->kind].fields; *letter; letter++) {
        uint64_t value = 0;
        switch (*letter | ('a' - 'A')) {
        case '|':
            optional = !in.overrun;
            continue;
        case 's':
            event->texts[text_count++] = clr_take_text(&in);
            continue;
        case 'b':
            value = cursor_u8(&in);
            break;
        case 'h':
            value = cursor_le16(&in);
            break;
        case 'i':
            value = cursor_le32(&in);
            break;
        case 'q':
            value = cursor_le64(&in);
            break;
        default:
            value = clr_take_pointer(&in, event->pointer_bytes);
        }
        if (*letter >= 'a')
            event->fields[count++] = value;
        if (!in.overrun)
            event->field_count = count;
    }
    event->rest = in;
    return optional || !in.overrun;
}
