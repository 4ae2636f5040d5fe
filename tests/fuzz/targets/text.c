/* What people type, and other short texts. The first byte picks the parser. */
#include "analyzer/analysis/heap/select.h"
#include "analyzer/cli/recording.h"
#include "analyzer/import/cesu8.h"
#include "libgc/events/quantity.h"
#include "tests/fuzz/commands.h"
#include "tests/fuzz/target.h"
#include "tracer/bpf/x86_64.h"

/* The value is the C library's reading of the number, times the value of "1" with the same unit. */
static bool check_quantity(const char *text, bool (*parse)(const char *, uint64_t *))
{
    uint64_t value, factor = 0;
    if (!parse(text, &value))
        return false;
    const char *unit = text + strspn(text, " \t");
    unit += strspn(unit, "0123456789.");
    g_autofree char *number = g_strndup(text, unit - text), *one = g_strconcat("1", unit, NULL);
    g_assert_true(parse(one, &factor) || value == 0);
    double wanted = g_ascii_strtod(number, NULL) * (double)factor;
    g_assert_true(value <= INT64_MAX);
    g_assert_cmpfloat_with_epsilon((double)value, wanted, 1.5 + (wanted + (double)factor) * 1e-12);
    return true;
}

static bool parse_size(const char *text)
{
    return check_quantity(text, quantity_parse_bytes);
}

static bool parse_duration(const char *text)
{
    return check_quantity(text, quantity_parse_duration);
}

static bool parse_pid(const char *text)
{
    pid_t pid = 0;
    GError *error = NULL;
    bool ok = fuzz_check_outcome(cli_parse_pid(text, &pid, &error), &error);
    g_assert_true(!ok || pid == g_ascii_strtod(text, NULL));
    return ok;
}

static bool parse_selector(const char *text)
{
    GError *error = NULL;
    g_autoptr(HeapSelection) selection = heap_select(commands_heap(), text, &error);
    return fuzz_check_outcome(selection, &error);
}

static bool parse_process(const char *text)
{
    GError *error = NULL;
    return fuzz_check_outcome(
        catalog_find_process(commands_heap()->store, text, &(int64_t){ 0 }, &error), &error);
}

static bool parse_operand(const char *text)
{
    struct operand operand = operand_from_note(text);
    g_assert_true(operand.word < REGISTER_WORDS && operand.bytes <= 8);
    return operand.kind != OPERAND_NONE;
}

static bool parse_java_text(const char *text)
{
    g_autofree char *converted = cesu8_to_utf8((const uint8_t *)text, strlen(text));
    g_assert_true(!g_utf8_validate(text, -1, NULL) || g_str_equal(converted, text));
    return g_utf8_validate(converted, -1, NULL);
}

static bool run_with_word(const char *command, const char *prefix, const char *text)
{
    static bool has_recording;
    if (!has_recording)
        commands_use_recording(commands_copy_recording());
    has_recording = true;
    g_autofree char *word = g_strconcat(prefix, text, NULL);
    GError *error = NULL;
    return fuzz_check_outcome(
        commands_run((const char *[]){ command, word, NULL }, OUTPUT_JSON, &error), &error);
}

static const struct {
    const char *example;
    bool (*parse)(const char *text);
    const char *command, *prefix; /* instead of `parse` */
} parsers[] = {
    { "1.5 GiB", .parse = parse_size },
    { "0.25\u00b5s", .parse = parse_duration },
    { " 4711", .parse = parse_pid },
    { "It*[]", .parse = parse_selector },
    { "0x1020", .parse = parse_selector },
    { "#1", .parse = parse_process },
    { "-4@112(%rsp)", .parse = parse_operand },
    { "a\xed\xa0\xbd\xed\xb8\x80", .parse = parse_java_text },
    { "2.5 %", .command = "check", .prefix = "--max-pause-share=" },
    { "Item = 3", .command = "check", .prefix = "--max-count=" },
    { "leak, any", .command = "check", .prefix = "--fail-on=" },
    { "3", .command = "collections", .prefix = "--number=" },
    { "gc*", .command = "events", .prefix = "" },
};

static bool run(const uint8_t *data, size_t size)
{
    if (size == 0)
        return false;
    size_t chosen = data[0] % G_N_ELEMENTS(parsers);
    g_autofree char *padded = g_strndup((const char *)data + 1, size - 1), *text = g_strdup(padded);
    return parsers[chosen].parse
               ? parsers[chosen].parse(text)
               : run_with_word(parsers[chosen].command, parsers[chosen].prefix, text);
}

static void add_seeds(GPtrArray *seeds)
{
    for (size_t i = 0; i < G_N_ELEMENTS(parsers); i++) {
        g_autofree char *seed = g_strconcat(" ", parsers[i].example, NULL);
        seed[0] = (char)i;
        fuzz_add_seed(seeds, seed, 1 + strlen(parsers[i].example));
    }
}

FUZZ_TARGET(text, .add_seeds = add_seeds, .run = run, .quick_rounds = 500)
