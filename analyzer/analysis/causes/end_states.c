#include "analyzer/analysis/causes/end_states.h"

#include "analyzer/analysis/heap/objects.h"
#include "analyzer/runtimes/end_states.h"

#define LEAST_SAMPLE 8
#define FULL_SAMPLE 32
#define MOST_PROBES 4096   /* among the objects of a type, for those on one route */
#define MOST_STEPS_BELOW 4 /* from the item, to an object that may speak for it */
#define LONGEST_STATE 16

/* A field of one object that says so. */
struct end_state {
    const char *field;
    const char *word;  /* from the lists, and so never the program's data */
    const char *value; /* "true", "false", or NULL if the value is the word */
};

/* Takes off what a language or a convention puts around a name, as in "<IsClosed>k__BackingField"
 * and "m_closed". The result is in lower case. */
static char *bare_name(const char *field)
{
    const char *start = g_str_has_prefix(field, "m_") ? field + 2 : field + strspn(field, "_#<");
    if (g_ascii_strncasecmp(start, "is", 2) == 0 && g_ascii_isupper(start[2]))
        start += 2;
    return g_ascii_strdown(start, (gssize)strcspn(start, ">"));
}

static const char *listed(const char *const *words, const char *word)
{
    while (*words && g_ascii_strcasecmp(*words, word) != 0)
        words++;
    return *words;
}

/* Looks inside an atomic variable, a box or an enum's constant. */
static struct value plain_value(struct values *values, struct value value)
{
    if (value_locate(values, &value) && names_match(end_states.cells, value.type->name)) {
        value = value_field(values, &value, g_intern_static_string("value"));
        value.kind = value.kind == VALUE_INTEGER ? VALUE_BOOLEAN : value.kind;
    }
    return value_unwrapped(values, value);
}

static const char *state_word(struct values *values, struct value value)
{
    g_autoptr(GString) text = g_string_new(NULL);
    if (value.kind == VALUE_WORD)
        return listed(end_states.over, value.word);
    return value_text(values, &value, LONGEST_STATE, text, NULL)
               ? listed(end_states.over, text->str)
               : NULL;
}

static struct end_state read_field(struct values *values, const struct value_field *field)
{
    g_autofree char *name = bare_name(field->name);
    const char *over = listed(end_states.over, name), *going = listed(end_states.going, name);
    if (!over && !going && !names_match(end_states.fields, name))
        return (struct end_state){ 0 };

    struct value value = plain_value(values, field->value);
    if (!over && !going)
        return (struct end_state){ field->name, state_word(values, value), NULL };
    if (value.kind != VALUE_BOOLEAN)
        return (struct end_state){ 0 };
    return value.integer ? (struct end_state){ field->name, over, "true" }
                         : (struct end_state){ field->name, going, "false" };
}

/* If `name` is not NULL, only that field is read. A flag that is false may never have been set, so
 * any other sign comes first. */
static struct end_state read_object(struct values *values, uint32_t node, const char *name)
{
    struct value object = value_of_node(values, node);
    struct end_state weakest = { 0 };
    if (!value_locate(values, &object) || value_is_array(values, &object))
        return weakest;

    g_autoptr(GArray) fields = value_fields(values, &object);
    for (guint i = 0; i < fields->len; i++) {
        const struct value_field *field = &g_array_index(fields, struct value_field, i);
        if (field->is_static || !field->name || (name && !g_str_equal(name, field->name)))
            continue;
        struct end_state state = read_field(values, field);
        if (state.word && g_strcmp0(state.value, "false") != 0)
            return state;
        weakest = state.word ? state : weakest;
    }
    return weakest;
}

/* Objects of the step's route, spread evenly over them. */
static GArray *sample_step(struct heap *heap, const struct heap_step *step)
{
    const struct heap_type_totals *all = &heap->totals[step->type];
    GArray *nodes = g_array_new(false, false, sizeof(uint32_t));
    uint64_t probes = MIN(all->live.count, MOST_PROBES);
    for (uint64_t i = 0; i < probes; i++) {
        uint32_t node =
            heap_instance(heap, all->first_instance + (uint32_t)(i * all->live.count / probes));
        if (heap_route_of(heap, node) == step->route)
            g_array_append_val(nodes, node);
    }
    guint kept = MIN(nodes->len, FULL_SAMPLE);
    for (guint i = 0; i < kept; i++)
        g_array_index(nodes, uint32_t, i) = g_array_index(nodes, uint32_t, i * nodes->len / kept);
    return g_array_set_size(nodes, kept);
}

static char *describe_step(struct values *values, const struct heap_step *step, bool *is_sure)
{
    struct heap *heap = values_heap(values);
    struct end_state state = read_object(values, step->node, NULL);
    if (!state.word)
        return NULL;

    g_autoptr(GArray) nodes = sample_step(heap, step);
    unsigned agreeing = 0;
    for (guint i = 0; i < nodes->len; i++)
        agreeing +=
            read_object(values, g_array_index(nodes, uint32_t, i), state.field).word == state.word;
    if (nodes->len < LEAST_SAMPLE || 4 * agreeing < 3 * nodes->len)
        return NULL;

    *is_sure = g_strcmp0(state.value, "false") != 0;
    const char *field = state.field + (*state.field == '<');
    return g_strdup_printf("They stay although they are %s %s: the field %.*s %s %s in %u of %u "
                           "sampled %s.",
                           *is_sure ? "already" : "not", state.word, (int)strcspn(field, ">"),
                           field, state.value ? "is" : "says", state.value ? state.value : "so",
                           agreeing, nodes->len, heap_title(heap, step->node));
}

/* The item comes first, then what holds it, then the program's objects that it holds. */
char *trail_end_state(struct walker *walker, const struct item_trail *trail, bool *is_sure)
{
    struct heap *heap = walker_heap(walker);
    unsigned above = trail->item - trail->entry;
    char *sentence = NULL;

    for (unsigned tried = 0; !sentence && tried <= above + MOST_STEPS_BELOW; tried++) {
        unsigned at = tried <= above ? trail->item - tried : trail->entry + tried;
        if (at >= trail->path->steps->len)
            break;
        const struct heap_step *step = trail_step(trail, at);
        enum heap_kind kind = heap->types[step->type].kind;
        if ((kind == KIND_OBJECT || kind == KIND_UNTYPED) &&
            !names_match(end_states.misleading, heap->types[step->type].name) &&
            heap_route(heap, step->route).amount.count >= LEAST_SAMPLE &&
            (at <= trail->item || walker_is_programs(walker, step->node)) && walker_values(walker))
            sentence = describe_step(walker_values(walker), step, is_sure);
    }
    return sentence;
}
