#include "analyzer/record/libgc/names.h"

#include <string.h>

#include "analyzer/record/libgc/boehm/wrappers.h"
#include "libgc/events/ring.h"
#include "libgc/events/snapshot.h"

enum { TYPE_ID_LIMIT = 1 << 18 };

struct libgc_names {
    struct timeline *timeline;
    struct code_map *code;
    bool damaged, hides_wrappers;
    uint32_t last_stack;
    GStringChunk *strings;
    GPtrArray *texts;          /* by the name's number */
    GPtrArray *fields;         /* by type: a GPtrArray of names, or NULL */
    GArray *runtime_locations; /* of uint32_t, by the frame's number */
    GHashTable *locations;     /* by return address */
    GHashTable *wrappers;      /* the locations that only pass a request on to the allocator */
    GHashTable *nameless;      /* the locations in functions that have no name */
    GArray *sites;             /* of uint32_t, by stack: the same without such locations on top */
    GArray *frames;
};

static void free_fields(void *fields)
{
    if (fields)
        g_ptr_array_unref(fields);
}

struct libgc_names *libgc_names_new(struct timeline *timeline, struct symbols *symbols, pid_t pid,
                                    bool hides_wrappers)
{
    struct libgc_names *names = g_new(struct libgc_names, 1);
    *names = (struct libgc_names){
        .timeline = timeline,
        .code = code_map_new(symbols, pid),
        .hides_wrappers = hides_wrappers,
        .strings = g_string_chunk_new(4096),
        .texts = g_ptr_array_new(),
        .fields = g_ptr_array_new_with_free_func(free_fields),
        .runtime_locations = g_array_new(false, true, sizeof(uint32_t)),
        .locations = g_hash_table_new(NULL, NULL),
        .wrappers = g_hash_table_new(NULL, NULL),
        .nameless = g_hash_table_new(NULL, NULL),
        .sites = g_array_new(false, true, sizeof(uint32_t)),
        .frames = g_array_new(false, false, sizeof(struct source_frame)),
    };
    g_ptr_array_add(names->texts, NULL);
    g_array_set_size(names->runtime_locations, 1);
    g_array_set_size(names->sites, 1);
    return names;
}

void libgc_names_free(struct libgc_names *names)
{
    g_string_chunk_free(names->strings);
    g_ptr_array_unref(names->texts);
    g_ptr_array_unref(names->fields);
    g_array_unref(names->runtime_locations);
    code_map_free(names->code);
    g_hash_table_unref(names->locations);
    g_hash_table_unref(names->wrappers);
    g_hash_table_unref(names->nameless);
    g_array_unref(names->sites);
    g_array_unref(names->frames);
    g_free(names);
}

/* The allocator's inline part is compiled into the program, but is no part of its story. */
static bool is_allocator(const struct source_frame *frame)
{
    return frame->file && g_str_has_suffix(frame->file, "gcscope/inline.h");
}

/* The location's address is the one in the module's file, which is the same in every run. */
static uint32_t name_return_address(struct libgc_names *names, uint64_t return_address)
{
    struct code_place place = code_map_find(names->code, return_address - 1);
    uint32_t location = timeline_add_location(names->timeline, place.address);
    unsigned skipped = names->hides_wrappers ? boehm_count_wrappers(place, names->frames) : 0;

    if (!place.symbols) {
        timeline_add_frame(names->timeline, location, 0, &(struct frame){ .module = place.module });
        return location;
    }
    symbols_look_up(place.symbols, place.address, names->frames);
    if (!g_array_index(names->frames, struct source_frame, 0).function)
        g_hash_table_add(names->nameless, GUINT_TO_POINTER(location));
    if (skipped == names->frames->len) {
        g_hash_table_add(names->wrappers, GUINT_TO_POINTER(location));
        skipped = 0;
    }
    for (unsigned i = skipped, depth = 0; i < names->frames->len; i++) {
        const struct source_frame *frame = &g_array_index(names->frames, struct source_frame, i);
        if (depth > 0 || i + 1 == names->frames->len || !is_allocator(frame))
            timeline_add_frame(
                names->timeline, location, depth++,
                &(struct frame){ frame->function, frame->file, place.module, frame->line });
    }
    return location;
}

static uint32_t add_named_location(struct libgc_names *names, const struct frame *frame)
{
    uint32_t location = timeline_add_location(names->timeline, 0);
    timeline_add_frame(names->timeline, location, 0, frame);
    return location;
}

static uint32_t location_of(struct libgc_names *names, uint64_t frame)
{
    if (frame & STACK_RUNTIME_FRAME) {
        frame -= STACK_RUNTIME_FRAME;
        return g_array_index(names->runtime_locations, uint32_t,
                             frame < names->runtime_locations->len ? frame : 0);
    }
    uint32_t location = GPOINTER_TO_UINT(g_hash_table_lookup(names->locations, (void *)frame));
    if (!location) {
        location = frame == STACK_TRUNCATED
                       ? add_named_location(names, &(struct frame){ .function = "(more callers)" })
                       : name_return_address(names, frame);
        g_hash_table_insert(names->locations, (void *)frame, GUINT_TO_POINTER(location));
    }
    return location;
}

static bool read_module(struct libgc_names *names, const struct definition *definition)
{
    enum module_change change = code_map_define_module(names->code, definition);

    if (change == MODULE_REPLACES_OTHERS)
        g_hash_table_remove_all(names->locations);
    return change != MODULE_IS_DAMAGED;
}

static bool read_type(struct libgc_names *names, const struct definition *definition,
                      const char *text, const char *end)
{
    static const char *const kinds[] = { "plain", "string", "boxed", "closure" };
    uint32_t id = definition->small, kind = (uint32_t)(definition->large >> 32);
    if (id >= TYPE_ID_LIMIT)
        return false;
    timeline_define_type(names->timeline, id,
                         &(struct timeline_type){
                             .name = text,
                             .kind = kind < G_N_ELEMENTS(kinds) ? kinds[kind] : NULL,
                             .is_array = (definition->large & SNAPSHOT_TYPE_ARRAY) != 0,
                             .is_finalizable = (definition->large & SNAPSHOT_TYPE_FINALIZABLE) != 0,
                         });

    GPtrArray *fields = g_ptr_array_new();
    while ((text += strlen(text) + 1) < end)
        g_ptr_array_add(fields, g_string_chunk_insert_const(names->strings, text));
    g_ptr_array_set_size(names->fields, (int)MAX(names->fields->len, id + 1));
    free_fields(names->fields->pdata[id]);
    names->fields->pdata[id] = fields;
    return true;
}

static bool read_runtime_frame(struct libgc_names *names, uint32_t line, const char *function,
                               const char *end)
{
    const char *file = function + strlen(function) + 1;
    if (file == end)
        return false;
    uint32_t location = add_named_location(
        names, &(struct frame){ *function ? function : NULL, *file ? file : NULL, NULL, line });
    g_array_append_val(names->runtime_locations, location);
    return true;
}

static bool belongs_to_caller(struct libgc_names *names, uint32_t caller, uint64_t frame,
                              uint32_t location)
{
    if (g_hash_table_contains(names->wrappers, GUINT_TO_POINTER(location)))
        return true;
    return g_hash_table_contains(names->nameless, GUINT_TO_POINTER(location)) &&
           boehm_is_nameless_helper(
               code_map_find(names->code, frame - 1),
               code_map_find(names->code, code_map_return_address(names->code, caller) - 1),
               names->frames);
}

static bool read_stack(struct libgc_names *names, uint32_t caller, uint64_t frame)
{
    if (caller > names->last_stack)
        return false;
    uint32_t location = location_of(names, frame);
    names->last_stack = timeline_add_stack(names->timeline, caller, location);
    if (!names->hides_wrappers)
        return true;

    uint32_t site = caller && belongs_to_caller(names, caller, frame, location)
                        ? libgc_names_stack(names, caller)
                        : names->last_stack;
    g_array_append_val(names->sites, site);
    code_map_define_stack(names->code, frame);
    return true;
}

static bool read_definition(struct libgc_names *names, const struct definition *definition)
{
    const char *text = (const char *)(definition + 1);
    const char *end = (const char *)definition + definition->bytes;

    if (definition->kind == DEFINITION_STACK)
        return read_stack(names, definition->small, definition->large);
    if (text == end || end[-1] != '\0')
        return false;
    switch (definition->kind) {
    case DEFINITION_NAME:
        g_ptr_array_add(names->texts, g_string_chunk_insert(names->strings, text));
        return true;
    case DEFINITION_FRAME:
        return read_runtime_frame(names, definition->small, text, end);
    case DEFINITION_TYPE:
        return read_type(names, definition, text, end);
    case DEFINITION_MODULE:
        return read_module(names, definition);
    default:
        return true; /* of a later library */
    }
}

bool libgc_names_read(struct libgc_names *names, const uint8_t *log, size_t bytes)
{
    for (size_t at = 0; at < bytes && !names->damaged;) {
        const struct definition *definition = (const void *)(log + at);
        names->damaged = bytes - at < sizeof *definition ||
                         definition->bytes < sizeof *definition || definition->bytes > bytes - at ||
                         !read_definition(names, definition);
        at += names->damaged ? 0 : ring_round_up(definition->bytes, 8);
    }
    return !names->damaged;
}

uint32_t libgc_names_type(const struct libgc_names *names, uint64_t type)
{
    return type < names->fields->len ? (uint32_t)type : 0;
}

uint32_t libgc_names_stack(const struct libgc_names *names, uint64_t stack)
{
    if (stack < names->sites->len)
        return g_array_index(names->sites, uint32_t, stack);
    return stack <= names->last_stack ? (uint32_t)stack : 0;
}

const char *libgc_names_text(const struct libgc_names *names, uint64_t name)
{
    return name < names->texts->len ? names->texts->pdata[name] : NULL;
}

const char *libgc_names_field(const struct libgc_names *names, uint64_t type, uint64_t field)
{
    const GPtrArray *fields = type < names->fields->len ? names->fields->pdata[type] : NULL;
    return !fields ? NULL : field < fields->len ? fields->pdata[field] : "[]";
}

const struct code_map *libgc_names_code(const struct libgc_names *names)
{
    return names->code;
}

GArray *libgc_names_copy_sites(const struct libgc_names *names)
{
    return g_array_copy(names->sites);
}
