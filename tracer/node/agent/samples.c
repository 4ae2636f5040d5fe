/* Runs V8's sampler of allocations, and records its call tree from time to time.
 *
 * The sampler keeps every sample until it stops, so it is started afresh each time. That biases
 * nothing, because the distance to the next sample does not depend on the last one. */
#include "tracer/node/agent/agent.h"

static void *profiler; /* NULL unless the sampler is running for us */
static uint64_t sample_interval_bytes;
static int64_t since_ns;

static bool start_sampler(void)
{
    since_ns = clock_ns(CLOCK_MONOTONIC);
    if (!v8_start_sampler(profiler, sample_interval_bytes, NODE_DEEPEST_STACK,
                          V8_KEEP_DEAD_SAMPLES))
        profiler = NULL;
    return profiler;
}

enum node_sampling samples_start(void *isolate, int64_t v8_release, int64_t interval_bytes)
{
    if (interval_bytes <= 0)
        return NODE_SAMPLING_AS_ASKED;
    if (v8_release < V8_FIRST_WITH_SAMPLER || v8_release > V8_LAST_WITH_SAMPLER ||
        !v8_heap_profiler || !v8_start_sampler || !v8_stop_sampler || !v8_sampled_profile)
        return NODE_SAMPLER_UNKNOWN;
    profiler = v8_heap_profiler(isolate);
    sample_interval_bytes = (uint64_t)interval_bytes;
    return start_sampler() ? NODE_SAMPLING_AS_ASKED : NODE_SAMPLER_TAKEN;
}

static uint32_t read_name(napi_env env, napi_value name, char *text)
{
    size_t length;
    bool is_text = napi_get_value_string_utf8(env, name, text, NODE_LONGEST_NAME, &length) == 0;
    return is_text ? (uint32_t)length : 0;
}

static void append_call(napi_env env, const struct v8_call *call, uint32_t depth)
{
    /* These are static because the thread may be near the end of its stack. */
    static char function[NODE_LONGEST_NAME], script[NODE_LONGEST_NAME];
    struct node_call header = {
        .depth = depth,
        .line = call->line > 0 ? (uint32_t)call->line : 0,
        .function_length = read_name(env, call->function, function),
        .script_length = read_name(env, call->script, script),
        .size_count = (uint32_t)(call->allocations_end - call->allocations),
    };

    record_append(&header, sizeof header);
    record_append(function, header.function_length);
    record_append(script, header.script_length);
    for (const struct v8_allocation *each = call->allocations; each < call->allocations_end; each++)
        record_append(&(struct node_size_count){ each->bytes, each->objects },
                      sizeof(struct node_size_count));
    for (struct v8_call **callee = call->callees; callee < call->callees_end; callee++)
        append_call(env, *callee, depth + 1);
}

void samples_record(napi_env env, bool goes_on)
{
    struct v8_profile *profile = profiler ? v8_sampled_profile(profiler) : NULL;
    if (!profile) {
        profiler = NULL; /* Something else has stopped it, and may want it for itself. */
        return;
    }
    const struct v8_call *root = profile->methods->root(profile);
    if (root->callees < root->callees_end) {
        record_begin();
        for (struct v8_call **call = root->callees; call < root->callees_end; call++)
            append_call(env, *call, 0);
        record_end(NODE_SAMPLES, since_ns, clock_ns(CLOCK_MONOTONIC));
    }
    profile->methods->destroy_and_free(profile);
    v8_stop_sampler(profiler);
    if (goes_on)
        start_sampler();
    else
        profiler = NULL;
}

int64_t samples_age_ns(void)
{
    return profiler ? clock_ns(CLOCK_MONOTONIC) - since_ns : 0;
}
