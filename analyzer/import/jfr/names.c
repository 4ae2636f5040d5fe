/* Classes and stacks. Every chunk lists its own again under new keys, so they are matched by name.
 */
#include "analyzer/base/hash.h"
#include "analyzer/import/jfr/state.h"

#define MOST_TYPES (1 << 24)
enum { DEEPEST_STACK = 2048 }; /* the most that a JVM can be set to record */

struct jfr_names {
    GHashTable *types;     /* id by name */
    GHashTable *functions; /* position in function_names by name */
    GPtrArray *function_names;
    GHashTable *locations; /* by function and line */
    GHashTable *steps;     /* stack by caller and location */

    /* By the chunk's keys. */
    GHashTable *class_types, *method_functions, *trace_stacks;
    struct jfr_picker frame;
};

struct jfr_names *jfr_names_new(void)
{
    struct jfr_names *names = g_new(struct jfr_names, 1);

    *names = (struct jfr_names){
        .types = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL),
        .functions = g_hash_table_new(g_str_hash, g_str_equal),
        .function_names = g_ptr_array_new_with_free_func(g_free),
        .locations = g_hash_table_new(pair_hash, NULL),
        .steps = g_hash_table_new(pair_hash, NULL),
        .class_types = g_hash_table_new(pair_hash, NULL),
        .method_functions = g_hash_table_new(pair_hash, NULL),
        .trace_stacks = g_hash_table_new(pair_hash, NULL),
        .frame = { .names = { "method", "lineNumber" } },
    };
    g_ptr_array_add(names->function_names, NULL);
    return names;
}

void jfr_names_free(struct jfr_names *names)
{
    GHashTable *tables[] = { names->types,       names->functions,        names->locations,
                             names->steps,       names->method_functions, names->class_types,
                             names->trace_stacks };
    for (size_t i = 0; i < G_N_ELEMENTS(tables); i++)
        g_hash_table_unref(tables[i]);
    g_ptr_array_unref(names->function_names);
    g_free(names);
}

void jfr_names_forget_keys(struct jfr_names *names)
{
    g_hash_table_remove_all(names->class_types);
    g_hash_table_remove_all(names->method_functions);
    g_hash_table_remove_all(names->trace_stacks);
    names->frame.type = NULL;
}

static uint32_t find_id(GHashTable *table, const void *key)
{
    return GPOINTER_TO_UINT(g_hash_table_lookup(table, key));
}

/* What is not known is not kept, since a chunk that grows may yet bring it. */
static uint32_t keep_id(GHashTable *table, void *key, uint32_t id)
{
    if (id)
        g_hash_table_insert(table, key, GUINT_TO_POINTER(id));
    return id;
}

/* ---- Classes ---- */

static const char *primitive_named(char letter)
{
    static const char letters[] = "ZBCSIJFD";
    static const char *const primitives[] = { "boolean", "byte", "char",  "short",
                                              "int",     "long", "float", "double" };
    const char *found = letter ? strchr(letters, letter) : NULL;
    return found ? primitives[found - letters] : NULL;
}

/* A hidden class, such as a lambda's, has its address and a hash after its name, as in
 * "App$$Lambda$1+0x00007f5a.1828972342". Those differ from run to run. */
static void drop_hidden_suffix(GString *name)
{
    const char *mark = strstr(name->str, "+0x");
    const char *lambda = strstr(name->str, "$$Lambda");

    if (!mark && lambda)
        mark = strchr(lambda, '.');
    if (mark)
        g_string_truncate(name, mark - name->str);
}

char *jfr_class_name(struct jfr_value class)
{
    g_autofree char *internal = jfr_text(jfr_member(class, "name"));
    if (!internal)
        return NULL;

    size_t dimensions = strspn(internal, "[");
    const char *element = g_strdelimit(internal, "/", '.') + dimensions;
    GString *name = g_string_new(NULL);
    if (dimensions && primitive_named(*element))
        g_string_append(name, primitive_named(*element));
    else if (dimensions && *element == 'L')
        g_string_append_len(name, element + 1, (gssize)strcspn(element + 1, ";"));
    else
        g_string_append(name, element);
    drop_hidden_suffix(name);
    while (dimensions-- > 0)
        g_string_append(name, "[]");
    return g_string_free(name, false);
}

static const char *kind_of(const char *name)
{
    const struct runtime_names *known = &runtime_described("java")->names;

    if (names_match(known->strings, name))
        return "string";
    if (names_match(known->boxes, name))
        return "boxed";
    return names_match(known->closures, name) ? "closure" : "plain";
}

static uint32_t define_type(struct jfr_decoder *decoder, struct jfr_value class)
{
    GHashTable *types = decoder->names->types;
    g_autofree char *name = jfr_class_name(class);
    uint32_t id = name ? find_id(types, name) : 0;

    if (id || !name || g_hash_table_size(types) + 1 >= MOST_TYPES)
        return id;
    id = g_hash_table_size(types) + 1;
    timeline_define_type(decoder->timeline, id,
                         &(struct timeline_type){ .name = name,
                                                  .kind = kind_of(name),
                                                  .is_array = g_str_has_suffix(name, "[]"),
                                                  .is_finalizable = UNRECORDED });
    return keep_id(types, g_steal_pointer(&name), id);
}

uint32_t jfr_type_id(struct jfr_decoder *decoder, const struct jfr_type *owner, const char *field,
                     uint64_t key)
{
    GHashTable *known = decoder->names->class_types;
    uint32_t id = find_id(known, GSIZE_TO_POINTER(key));

    return id ? id
              : keep_id(known, GSIZE_TO_POINTER(key),
                        define_type(decoder, jfr_constant(decoder->chunk, owner, field, key)));
}

/* ---- Stacks ---- */

static uint32_t name_function(struct jfr_names *names, struct jfr_value method)
{
    g_autofree char *class = jfr_class_name(jfr_member(method, "type"));
    g_autofree char *member = jfr_text(jfr_member(method, "name"));
    if (!member)
        return 0;

    char *name = class && *class ? g_strconcat(class, ".", member, NULL) : g_strdup(member);
    uint32_t function = find_id(names->functions, name);
    if (function) {
        g_free(name);
        return function;
    }
    g_ptr_array_add(names->function_names, name);
    return keep_id(names->functions, name, names->function_names->len - 1);
}

static uint32_t read_location(struct jfr_decoder *decoder, struct jfr_value *frames)
{
    enum { METHOD, LINE };
    struct jfr_names *names = decoder->names;
    uint64_t numbers[JFR_MOST_PICKED];

    jfr_pick(&names->frame, frames->type, &frames->at, numbers);
    void *method = GSIZE_TO_POINTER(numbers[METHOD]);
    uint32_t function = find_id(names->method_functions, method);
    if (!function)
        function = keep_id(names->method_functions, method,
                           name_function(names, jfr_constant(frames->chunk, frames->type, "method",
                                                             numbers[METHOD])));

    uint32_t line = MAX((int32_t)numbers[LINE], 0);
    void *place = pair_key(line, function);
    uint32_t location = find_id(names->locations, place);
    if (location)
        return location;
    location = timeline_add_location(decoder->timeline, 0);
    timeline_add_frame(
        decoder->timeline, location, 0,
        &(struct frame){ .function = names->function_names->pdata[function], .line = line });
    return keep_id(names->locations, place, location);
}

static uint32_t read_stack(struct jfr_decoder *decoder, struct jfr_value trace)
{
    GHashTable *steps = decoder->names->steps;
    struct jfr_value frames = jfr_member(trace, "frames");
    uint32_t locations[DEEPEST_STACK], stack = 0;
    size_t depth = 0;

    if (!frames.type || !frames.is_array || frames.is_pooled || frames.type->field_count == 0)
        return 0;
    for (uint64_t count = jfr_read_number(&frames.at);
         depth < MIN(count, DEEPEST_STACK) && cursor_left(&frames.at);)
        locations[depth++] = read_location(decoder, &frames);
    while (depth-- > 0) {
        void *step = pair_key(stack, locations[depth]);
        uint32_t known = find_id(steps, step);
        stack = known ? known
                      : keep_id(steps, step,
                                timeline_add_stack(decoder->timeline, stack, locations[depth]));
    }
    return stack;
}

uint32_t jfr_stack_id(struct jfr_decoder *decoder, const struct jfr_type *event, uint64_t key)
{
    GHashTable *known = decoder->names->trace_stacks;
    uint32_t stack = find_id(known, GSIZE_TO_POINTER(key));

    if (stack || key == 0)
        return stack;
    return keep_id(known, GSIZE_TO_POINTER(key),
                   read_stack(decoder, jfr_constant(decoder->chunk, event, "stackTrace", key)));
}

uint32_t jfr_stack_of(struct jfr_decoder *decoder, struct jfr_value event)
{
    return jfr_stack_id(decoder, event.type, jfr_key(jfr_member(event, "stackTrace")));
}

int64_t jfr_thread_of(struct jfr_value event)
{
    return unless_zero(jfr_figure(jfr_member(event, "eventThread"), "osThreadId"));
}
