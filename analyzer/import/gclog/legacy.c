/* Follows the brackets of a JDK 8 log, and gathers each pause's record. */
#include "analyzer/import/gclog/legacy.h"

struct legacy_state *legacy_new(void)
{
    struct legacy_state *state = g_new0(struct legacy_state, 1);
    state->latest_number = state->cycle_number = UNRECORDED;
    return state;
}

void legacy_free(struct legacy_state *state)
{
    g_free(state->flags);
    g_free(state->version);
    g_free(state);
}

void legacy_give_up(struct log_reader *reader)
{
    if (reader->legacy->depth > 0)
        reader_count_unread(reader, reader->legacy->record.line_number);
    reader->legacy->depth = 0;
}

struct log_time legacy_time(struct text text)
{
    struct log_time time = NO_LOG_TIME;

    while (text_size(text) > 0) {
        struct decimal number;
        const char *after_date;
        if (!is_digit(*text.at)) {
            text.at++;
        } else if ((after_date = log_read_time(text.at, text.end, &time.unix_ns))) {
            text.at = after_date;
        } else if (!take_decimal(&text, &number)) {
            break; /* more digits than any time has */
        } else if (number.decimals == 3 && text_first(text) == ':') {
            time.uptime_ns = decimal_times(number, NS_PER_SECOND);
        }
    }
    return time;
}

bool legacy_begins_pause(struct text text)
{
    if (!take_words(&text, "GC") && !take_words(&text, "Full GC"))
        return false;
    take_spaces(&text);
    char next = text_first(text);
    return next == '\0' || next == '(' || next == '[' || next == '-' || next == '{' ||
           is_digit(next) || text_starts(text, "pause") || text_starts(text, "remark") ||
           text_starts(text, "cleanup") || text_starts(text, "Before GC") ||
           text_starts(text, "AdaptiveSize") || text_starts(text, "PSAdaptiveSize");
}

bool legacy_is_shenandoah(struct text text)
{
    return text_starts(text, "Pause Init Mark") || text_starts(text, "Pause Final Mark") ||
           text_starts(text, "Pause Degenerated GC") || text_starts(text, "Concurrent marking") ||
           text_starts(text, "Concurrent cleanup ") || text_starts(text, "Pause Full, ");
}

static void push(struct legacy_state *state, enum bracket bracket)
{
    if (state->depth < MOST_BRACKETS)
        state->brackets[state->depth++] = bracket;
}

/* Takes a remark in round brackets that says what kind of pause this is, or how it failed. */
static bool take_known_remark(struct pause_record *record, struct text *text)
{
    if (take_words(text, "(mixed)") || take_words(text, "(partial)"))
        record->kind = RECORD_MIXED;
    else if (take_words(text, "(initial-mark)"))
        record->starts_cycle = true;
    else if (take_words(text, "(to-space "))
        record->failure = FAILURE_EVACUATION;
    else if (take_words(text, "(promotion failed"))
        record->failure = FAILURE_PROMOTION;
    else if (take_words(text, "(concurrent mode failure"))
        record->failure = FAILURE_CONCURRENT_MODE;
    else
        return take_words(text, "(young)");
    return true;
}

static void begin_record(struct log_reader *reader, struct text *text, struct log_time time)
{
    struct legacy_state *state = reader->legacy;
    struct pause_record *record = &state->record;
    struct text cause;

    legacy_give_up(reader);
    *record = (struct pause_record){
        .kind = take_words(text, "Full ") ? RECORD_FULL : RECORD_YOUNG,
        .start_ns = legacy_place(reader, time),
        .heap = { UNRECORDED, UNRECORDED, UNRECORDED },
        .sizes = jvm_sizes_unrecorded(),
        .line_number = reader->lines.number,
    };
    push(state, BRACKET_PAUSE);
    take_words(text, "GC");
    take_spaces(text);
    if (g_ascii_islower(text_first(*text)))
        record->collector = JVM_G1;
    if (take_words(text, "remark"))
        record->kind = RECORD_REMARK;
    else if (take_words(text, "cleanup"))
        record->kind = RECORD_CLEANUP;
    else
        take_words(text, "pause ");
    if (take_known_remark(record, text) || !take_bracketed(text, &cause))
        return;

    record->reason = reader_name(reader, cause);
    if (text_is(cause, "CMS Initial Mark") || text_is(cause, "CMS Final Remark")) {
        record->kind = text_ends(cause, "Remark") ? RECORD_REMARK : RECORD_INITIAL_MARK;
        record->collector = JVM_CMS;
    }
}

/* Says what a bracket inside a record is about. */
static enum bracket classify(struct pause_record *record, struct text text)
{
    static const struct {
        const char *words;
        enum bracket bracket;
        enum jvm_collector collector;
    } labels[] = {
        { "PSYoungGen", BRACKET_YOUNG, JVM_PARALLEL },
        { "ParNew", BRACKET_YOUNG, JVM_COLLECTOR_UNKNOWN },
        { "ASParNew", BRACKET_YOUNG, JVM_CMS },
        { "DefNew", BRACKET_YOUNG, JVM_COLLECTOR_UNKNOWN },
        { "Metaspace", BRACKET_METASPACE, JVM_COLLECTOR_UNKNOWN },
        { "PSPermGen", BRACKET_METASPACE, JVM_PARALLEL },
        { "CMS Perm", BRACKET_METASPACE, JVM_CMS },
        { "Perm", BRACKET_METASPACE, JVM_COLLECTOR_UNKNOWN },
        { "ParOldGen", BRACKET_OLD, JVM_PARALLEL },
        { "PSOldGen", BRACKET_OLD, JVM_PARALLEL },
        { "Tenured", BRACKET_OLD, JVM_SERIAL },
        { "CMS", BRACKET_OLD, JVM_CMS },
        { "ASCMS", BRACKET_OLD, JVM_CMS },
        { "Class Histogram", BRACKET_STEP, JVM_COLLECTOR_UNKNOWN },
        { "Heap Dump", BRACKET_STEP, JVM_COLLECTOR_UNKNOWN },
        { "GC ref-proc", BRACKET_STEP, JVM_COLLECTOR_UNKNOWN },
        { "Rescan", BRACKET_STEP, JVM_CMS },
        { "weak refs", BRACKET_STEP, JVM_CMS },
    };

    if (take_words(&text, "1 CMS-") || take_words(&text, "1 ASCMS-") ||
        text_starts(text, "YG occupancy")) {
        record->kind = text_starts(text, "initial") ? RECORD_INITIAL_MARK : RECORD_REMARK;
        record->collector = JVM_CMS;
        return BRACKET_OTHER;
    }
    for (size_t i = 0; i < G_N_ELEMENTS(labels); i++) {
        if (text_first(text) != labels[i].words[0] || !text_starts(text, labels[i].words))
            continue;
        if (labels[i].collector != JVM_COLLECTOR_UNKNOWN)
            record->collector = labels[i].collector;
        else if (labels[i].bracket == BRACKET_YOUNG && !record->collector)
            record->collector = *text.at == 'P' ? JVM_CMS : JVM_SERIAL;
        if (labels[i].bracket == BRACKET_OLD)
            record->kind = RECORD_FULL;
        return labels[i].bracket;
    }
    return BRACKET_OTHER;
}

/* Takes a concurrent thread's record, which is on one line. Its own [Times: ...] may follow. */
static bool take_concurrent(struct log_reader *reader, struct text *text, struct text before)
{
    enum jvm_collector collector = text_first(*text) == 'G' ? JVM_G1 : JVM_CMS;

    if (!take_words(text, "GC concurrent-") && !take_words(text, "CMS-concurrent-") &&
        !take_words(text, "ASCMS-concurrent-"))
        return false;
    struct text inside = { text->at, text_find(*text, "]") };
    if (!inside.end) {
        reader_count_unread(reader, reader->lines.number);
        return true;
    }
    text->at = inside.end + 1;
    legacy_add_concurrent(reader, inside, legacy_time(before), collector);
    if (take_words(text, " [Times:"))
        take_through(text, "]");
    return true;
}

/* `text` follows the bracket, and `before` leads up to it. False if it is none of the JVM's. */
static bool open_bracket(struct log_reader *reader, struct text *text, struct text before)
{
    struct legacy_state *state = reader->legacy;

    if (take_concurrent(reader, text, before))
        return true;
    if (legacy_begins_pause(*text)) {
        /* -XX:+CMSScavengeBeforeRemark puts a young collection inside the remark. */
        if (state->depth == 1 && state->record.kind == RECORD_REMARK &&
            state->record.collector == JVM_CMS && !text_starts(*text, "Full") &&
            !text_starts(*text, "GC (Allocation"))
            push(state, BRACKET_STEP);
        else
            begin_record(reader, text, legacy_time(before));
        return true;
    }
    state->has_shenandoah |= legacy_is_shenandoah(*text);
    if (state->depth == 0)
        return legacy_add_detail(reader, *text, text_size(before));
    /* Ranges of addresses end with a round bracket. */
    if (!text_starts(*text, "0x"))
        push(state, classify(&state->record, *text));
    return true;
}

static void take_figure(struct log_reader *reader, struct text *text)
{
    struct legacy_state *state = reader->legacy;
    struct pause_record *record = &state->record;
    enum bracket inner = state->brackets[state->depth - 1];
    struct text rest = *text;
    struct jvm_size size;
    int64_t ns;

    if (take_size_change(text, &size)) {
        if (inner == BRACKET_PAUSE)
            record->heap = size;
        else if (inner == BRACKET_YOUNG)
            record->sizes.of[JVM_YOUNG_GENERATION] = size;
        else if (inner == BRACKET_OLD)
            record->sizes.of[JVM_OLD] = size;
        else if (inner == BRACKET_METASPACE) /* the figure in brackets is what is reserved */
            record->sizes.of[JVM_METASPACE] =
                (struct jvm_size){ size.before, size.after, UNRECORDED };
    } else if (take_duration(&rest, &ns) && take_words(&rest, "]")) {
        *text = rest;
        record->duration_ns = ns;
        if (--state->depth == 0)
            legacy_add_pause(reader, record);
    } else if (rest = *text, inner == BRACKET_PAUSE && take_bytes(&rest, &size.after) &&
                                 take_words(&rest, "(") && take_bytes(&rest, &size.committed)) {
        *text = rest;
        record->heap = (struct jvm_size){ size.after, size.after, size.committed };
        record->has_lone_size = true;
    } else {
        while (is_digit(text_first(*text)) || text_first(*text) == '.')
            text->at++;
    }
}

/* Reads on inside a record, up to the next opening bracket or the record's end. */
static void read_inside(struct log_reader *reader, struct text *text)
{
    struct legacy_state *state = reader->legacy;
    const char *start = text->at;

    while (state->depth > 0 && text->at < text->end && *text->at != '[') {
        enum bracket inner = state->brackets[state->depth - 1];
        if (is_digit(*text->at)) {
            take_figure(reader, text);
            continue;
        }
        if (*text->at == '(' && take_known_remark(&state->record, text))
            continue;
        if (*text->at == ']' && inner != BRACKET_PAUSE &&
            (inner == BRACKET_OTHER || (text->at > start && text->at[-1] == ')')))
            state->depth--;
        /* Without -XX:+PrintGCDetails, or under Parallel, two dashes are all that tells of it. */
        if (state->depth == 1 && state->record.line_number == reader->lines.number &&
            text_starts(*text, "--"))
            state->record.failure =
                state->record.collector == JVM_G1 ? FAILURE_EVACUATION : FAILURE_PROMOTION;
        text->at++;
    }
}

static bool read_safepoint(struct log_reader *reader, struct text text)
{
    struct text rest = text;

    if (!text_ends(text, "seconds") && !text_ends(text, "seconds "))
        return false;
    if (!take_through(&rest, STOPPED_TIME_WORDS))
        return text_find(text, "Application time: ");
    struct log_time time = legacy_time((struct text){ text.at, rest.at });
    /* Another thread's stamp may be glued to this one, so it cannot show that a run has ended. */
    if (reader->run.heap.timeline && time.uptime_ns < reader->run.latest_ns &&
        !reader->legacy->flags)
        time = NO_LOG_TIME;
    if (legacy_place(reader, time) != UNRECORDED && !read_stopped_time(reader, rest, time))
        reader_count_unread(reader, reader->lines.number);
    return true;
}

/* The end of a record whose beginning is lost. */
static bool is_orphan(struct text text)
{
    return text_find(text, "secs]") && (text_find(text, "K->") || text_starts(text, ", 0"));
}

bool legacy_read(struct log_reader *reader, struct text line)
{
    struct legacy_state *state = reader->legacy;
    struct text text = line;
    bool is_ours = state->depth > 0;

    for (const char *start = text.at;; start = text.at) {
        read_inside(reader, &text);
        if (!take_through(&text, "["))
            break;
        is_ours |= open_bracket(reader, &text, (struct text){ start, text.at - 1 });
    }
    while (state->depth > 0 && state->brackets[state->depth - 1] == BRACKET_OTHER)
        state->depth--;
    if (read_safepoint(reader, line) || is_ours)
        return true;
    if (!is_orphan(line))
        return legacy_read_header(reader, line);
    reader_count_unread(reader, reader->lines.number);
    return true;
}
