/* The sampled allocation profile that `node --heap-prof` and DevTools write. It is a call tree in
 * JSON, with the estimated bytes of each call, and a list of the samples. It has no times. */
#include <json.h>

#include "analyzer/import/heap_import.h"
#include "analyzer/import/heapprofile/call_stacks.h"

/* V8 keeps 128 frames, and each takes two levels. */
enum { DEEPEST_JSON = 1000, MOST_BYTES = 256 << 20 };
#define MOST_BYTES_IN_A_CALL (INT64_C(1) << 40)

struct profile_reader {
    struct timeline *timeline;
    struct call_stacks *stacks;
    GHashTable *sample_counts; /* by the id of a call */
};

/* NULL if there is no such member, or it has another type. */
static json_object *member(json_object *object, const char *name, json_type type)
{
    json_object *value = json_object_object_get(object, name);
    return json_object_is_type(value, type) ? value : NULL;
}

static const char *text_member(json_object *object, const char *name)
{
    json_object *value = member(object, name, json_type_string);
    return value ? json_object_get_string(value) : "";
}

static void *id_member(json_object *object, const char *name)
{
    return GINT_TO_POINTER(json_object_get_int(json_object_object_get(object, name)));
}

static GHashTable *count_samples(json_object *samples)
{
    GHashTable *counts = g_hash_table_new(NULL, NULL);

    for (size_t i = 0; samples && i < json_object_array_length(samples); i++) {
        void *id = id_member(json_object_array_get_idx(samples, i), "nodeId");
        g_hash_table_insert(
            counts, id, GUINT_TO_POINTER(GPOINTER_TO_UINT(g_hash_table_lookup(counts, id)) + 1));
    }
    return counts;
}

/* A call's bytes, which are what DevTools shows, are shared out among its samples. The file does
 * not tell how large any one object was. */
static void add_samples(struct profile_reader *reader, json_object *call, uint32_t stack)
{
    int64_t bytes = json_object_get_int64(json_object_object_get(call, "selfSize"));
    void *id = id_member(call, "id");
    int64_t left = MAX(GPOINTER_TO_UINT(g_hash_table_lookup(reader->sample_counts, id)), 1);

    g_hash_table_remove(reader->sample_counts, id);
    for (bytes = MIN(bytes, MOST_BYTES_IN_A_CALL); bytes > 0; left--) {
        struct allocation sample = { .thread = UNRECORDED,
                                     .stack = stack,
                                     .bytes = UNRECORDED,
                                     .weight_bytes = (bytes + left - 1) / left,
                                     .tick_bytes = UNRECORDED };
        timeline_add_allocation(reader->timeline, &sample);
        bytes -= sample.weight_bytes;
    }
}

static void add_callees(struct profile_reader *reader, json_object *caller, uint32_t caller_stack)
{
    json_object *callees = member(caller, "children", json_type_array);

    for (size_t i = 0; callees && i < json_object_array_length(callees); i++) {
        json_object *call = json_object_array_get_idx(callees, i);
        json_object *frame = member(call, "callFrame", json_type_object);
        json_object *line = member(frame, "lineNumber", json_type_int); /* from 0, or -1 */
        uint32_t stack = call_stacks_enter(
            reader->stacks, caller_stack, text_member(frame, "functionName"),
            text_member(frame, "url"), line ? MAX((int64_t)json_object_get_int(line) + 1, 0) : 0);

        add_samples(reader, call, stack);
        add_callees(reader, call, stack);
    }
}

static size_t mark_length(const uint8_t *text, size_t size)
{
    return size >= 3 && memcmp(text, "\xef\xbb\xbf", 3) == 0 ? 3 : 0;
}

static json_object *parse(struct import *import, GError **error)
{
    const struct input *input = import->input;
    size_t start = mark_length(input->data, input->size);
    json_tokener *tokener = json_tokener_new_ex(DEEPEST_JSON);
    json_object *profile = json_tokener_parse_ex(tokener, (const char *)input->data + start,
                                                 (int)(input->size - start));
    enum json_tokener_error failure = json_tokener_get_error(tokener);
    size_t end = start + json_tokener_get_parse_end(tokener);

    json_tokener_free(tokener);
    if (failure == json_tokener_continue)
        FAIL_WITH(error, ERROR_TRUNCATED, "the profile is cut short at byte %zu", input->size);
    else if (!profile)
        FAIL(error, "the profile's JSON is broken at byte %zu: %s", end,
             json_tokener_error_desc(failure));
    else if (!import_warn_of_rest(import, end, error))
        g_clear_pointer(&profile, json_object_put);
    return profile;
}

/* A script that uses the inspector often saves its whole answer, with the profile inside. */
static bool store_profile(struct import *import, json_object *file, GError **error)
{
    json_object *inner = member(file, "profile", json_type_object);
    json_object *profile = inner ? inner : file;
    json_object *root = member(profile, "head", json_type_object);
    if (!root)
        return FAIL(error, "the profile has no call tree");
    struct timeline *timeline = timeline_new(import->store, import->process, error);
    if (!timeline)
        return false;

    g_autoptr(CallStacks) stacks = call_stacks_new(timeline);
    g_autoptr(GHashTable) counts = count_samples(member(profile, "samples", json_type_array));
    struct profile_reader reader = { timeline, stacks, counts };
    timeline_declare(timeline, CAPABILITY_EVENTS);
    timeline_declare(timeline, CAPABILITY_ALLOCATIONS);
    add_samples(&reader, root, 0);
    add_callees(&reader, root, 0);
    return timeline_close(timeline, error) &&
           catalog_put_process(import->store, &(struct process_info){ .runtime = "v8" },
                               &import->process, error) &&
           catalog_warn(import->store, import->process, false, error,
                        "a .heapprofile has only what was still in the heap when it was written, "
                        "unless collected objects were asked for; `gcscope record` sees all that "
                        "is allocated");
}

static bool run(struct import *import, GError **error)
{
    if (import->input->size > MOST_BYTES)
        return FAIL(error, "the profile is larger than %d MB, which is the most that gcscope reads",
                    MOST_BYTES >> 20);
    json_object *file = parse(import, error);
    bool ok = file && store_profile(import, file, error);
    json_object_put(file);
    return ok;
}

/* A CPU profile has calls too, but no sizes. */
static bool recognise(const uint8_t *head, size_t size)
{
    size_t start = mark_length(head, size);
    g_autofree char *text =
        g_strndup((const char *)head + start, MIN(size, INPUT_HEAD_BYTES) - start);

    return *g_strchug(text) == '{' && strstr(text, "\"head\"") && strstr(text, "\"callFrame\"") &&
           !strstr(text, "\"hitCount\"");
}

const struct importer importer_heapprofile = { "V8 allocation profile (.heapprofile)", recognise,
                                               run };
