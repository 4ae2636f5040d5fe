#include "libgc/heap/config.h"

#include <signal.h>
#include <stdlib.h>
#include <string.h>
#include <strings.h>

#include "libgc/events/quantity.h"
#include "libgc/os/os.h"
#include "version.h"

struct config config;

bool config_copy_sized(void *to, size_t known_bytes, const void *from, const char *struct_name)
{
    /* A size of zero stands for the struct as it was when the library's ABI was last raised. */
    size_t given_bytes = *(const size_t *)from ? *(const size_t *)from : known_bytes;

    for (size_t i = known_bytes; i < given_bytes; i++) {
        if (given_bytes > 4096 || ((const char *)from)[i]) {
            os_complain("this libgcscope (%s) does not know all that is set in a %s of size %zu",
                        GCSCOPE_VERSION, struct_name, given_bytes);
            return false;
        }
    }
    memset(to, 0, known_bytes);
    memcpy(to, from, min_size(known_bytes, given_bytes));
    return true;
}

static bool is_blank(const char *text)
{
    return !text[strspn(text, " \t\r\n")];
}

static bool is_one_of(const char *text, const char *words)
{
    text += strspn(text, " \t");
    size_t length = strcspn(text, " \t\r\n");
    return is_blank(text + length) && quantity_unit_matches(words, text, length);
}

static bool parse_switch(const char *text, uint64_t *value)
{
    *value = is_one_of(text, "1 on true yes ") ? GCS_ON : GCS_OFF;
    return *value == GCS_ON || is_one_of(text, "0 off false no ");
}

static bool parse_mode(const char *text, uint64_t *value)
{
    *value = is_one_of(text, "server ") ? GCS_MODE_SERVER : GCS_MODE_WORKSTATION;
    return *value == GCS_MODE_SERVER || is_one_of(text, "workstation ");
}

static bool parse_count(const char *text, uint64_t *value)
{
    static const struct quantity_unit none[] = { { " ", 1 }, { NULL, 0 } };
    return !strchr(text, '.') && quantity_parse(text, none, value);
}

static bool parse_percent(const char *text, uint64_t *value)
{
    static const struct quantity_unit percent[] = { { " % ", 1 }, { NULL, 0 } };
    return !strchr(text, '.') && quantity_parse(text, percent, value);
}

static bool parse_signal(const char *text, uint64_t *value)
{
    text += strspn(text, " \t");
    if (strncasecmp(text, "SIG", 3) == 0)
        text += 3;
    if (strncasecmp(text, "RTMIN", 5) == 0) {
        *value = 0;
        bool valid = is_blank(text + 5) || (text[5] == '+' && parse_count(text + 6, value));
        *value += SIGRTMIN;
        return valid;
    }
    for (*value = 1; *value < (uint64_t)SIGRTMIN; ++*value) {
        const char *name = sigabbrev_np((int)*value);
        if (name && strncasecmp(text, name, strlen(name)) == 0 && is_blank(text + strlen(name)))
            return true;
    }
    return parse_count(text, value);
}

struct config_variable {
    const char *variable;
    bool (*parse)(const char *text, uint64_t *value);
    uint64_t least, most; /* zero, the default, is always allowed */
    const char *expected;
};

/* Clears *valid, and returns the default, if the value is not usable. */
static uint64_t resolve(struct config_variable setting, uint64_t value, bool *valid)
{
    const char *text = secure_getenv(setting.variable);
    bool is_set = text && *text;

    if ((!is_set || setting.parse(text, &value)) &&
        (value == 0 || (value >= setting.least && value <= setting.most)))
        return value;
    if (is_set)
        os_complain("%s=%s is not valid: expected %s", setting.variable, text, setting.expected);
    else
        os_complain("gcs_config has %lld for %s: expected %s", (long long)value, setting.variable,
                    setting.expected);
    *valid = false;
    return 0;
}

bool config_load(const gcs_config *given)
{
    gcs_config own = { 0 };
    bool valid = !given || config_copy_sized(&own, sizeof own, given, "gcs_config");

#define RESOLVE(value, ...) resolve((struct config_variable){ __VA_ARGS__ }, value, &valid)
    config = (struct config){
        .server = RESOLVE(own.mode, "GCS_MODE", parse_mode, 1, 2, "workstation or server") !=
                  GCS_MODE_WORKSTATION,
        .background =
            RESOLVE(own.background, "GCS_BACKGROUND", parse_switch, 1, 2, "0 or 1") != GCS_OFF,
        .verify = RESOLVE(own.verify && own.verify != GCS_OFF ? GCS_ON : GCS_OFF, "GCS_VERIFY",
                          parse_switch, 1, 2, "0 or 1") == GCS_ON,
        .heap_limit = RESOLVE(own.heap_limit, "GCS_HEAP_LIMIT", quantity_parse_bytes, 4 * MB,
                              SIZE_MAX, "a size of at least 4M, such as 512M or 1.5G"),
        .gen0_size = RESOLVE(own.gen0_size, "GCS_GEN0_SIZE", quantity_parse_bytes, 16 * KB,
                             1024 * MB * KB, "a size of at least 16K, such as 8M"),
        .loh_threshold = RESOLVE(own.loh_threshold, "GCS_LOH_THRESHOLD", quantity_parse_bytes,
                                 8 * KB + 1, SIZE_MAX, "a size over 8K, such as 85000 or 1M"),
        .stress = RESOLVE(own.stress, "GCS_STRESS", parse_count, 1, SIZE_MAX,
                          "a number of allocations, such as 1000"),
        .workers = RESOLVE(own.workers, "GCS_WORKERS", parse_count, 1, MAX_WORKERS,
                           "a number of threads from 1 to 64"),
        .headroom_percent = RESOLVE(own.headroom, "GCS_HEADROOM", parse_percent, 25, 10000,
                                    "a percentage from 25 to 10000, such as 200"),
        .suspend_signal = RESOLVE(own.suspend_signal, "GCS_SUSPEND_SIGNAL", parse_signal, 1,
                                  SIGRTMAX, "a signal, such as SIGUSR1, SIGRTMIN+3 or 30"),
        .processors = os_processors(),
    };
#undef RESOLVE

    config.heap_limit = config.heap_limit ? config.heap_limit : SIZE_MAX;
    config.loh_threshold = config.loh_threshold ? config.loh_threshold : 85000;
    config.headroom_percent = config.headroom_percent ? config.headroom_percent : 100;
    config.suspend_signal = config.suspend_signal ? config.suspend_signal : SIGPWR;
    if (!config.server)
        config.workers = 1;
    else if (!config.workers)
        config.workers = min_size(config.processors, DEFAULT_MOST_WORKERS);
    return valid;
}
