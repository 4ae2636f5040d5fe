#include "compile.h"

#include "syntax.h"

/* What will be one environment. The top level has none: its variables live in their symbols. */
struct scope {
    const struct scope *outer;
    value names; /* last first */
    uint32_t slots;
};

static const gcs_type *node_type;
static struct place *place;

static struct node *compile(value form, const struct scope *scope);

void compiler_start(void)
{
    static const gcs_field fields[] = { GCS_VALUE(struct node, datum, &value_form) };
    node_type = gcs_define_type_from(&(gcs_type_spec){
        .size = sizeof(gcs_type_spec),
        .name = "node",
        .object_size = offsetof(struct node, children),
        .fields = fields,
        .field_count = COUNT_OF(fields),
        .tail = gcs_reference_type(),
    });
}

static struct node *new_node(enum operation operation, value datum, size_t count)
{
    struct node *node = allocated(gcs_new_flexible(node_type, count));
    node->operation = operation;
    node->count = count;
    node->place = *place;
    GCS_STORE_VALUE(node->datum, datum);
    return node;
}

static void move_to(value form)
{
    if (tag_of(form) == PAIR && pair_of(form)->line)
        place->line = pair_of(form)->line;
}

/* The slot of `name` in this very scope, or 0. */
static uint32_t slot_of(const struct scope *scope, value name)
{
    uint32_t slot = scope->slots - 1;
    for (value names = scope->names; names != NIL && car(names) != name; names = cdr(names))
        slot--;
    return slot;
}

static void declare(struct scope *scope, value name)
{
    if (slot_of(scope, expect(name, SYMBOL)))
        fail("%s is declared twice", ((struct symbol *)name)->name);
    scope->names = cons(name, scope->names);
    scope->slots++;
}

/* A read of `name`, or with `source` a write. */
static struct node *compile_variable(value name, struct node *source, const struct scope *scope)
{
    struct node *node = new_node(source ? OP_SET_GLOBAL : OP_GLOBAL, name, source != NULL);
    if (source)
        GCS_STORE(node->children[0], source);
    for (; scope; scope = scope->outer, node->depth++) {
        node->slot = slot_of(scope, name);
        if (node->slot) {
            node->operation = source ? OP_SET_LOCAL : OP_LOCAL;
            break;
        }
    }
    return node;
}

static struct node *compile_first(value forms, const struct scope *scope)
{
    move_to(forms);
    return compile(car(forms), scope);
}

/* A node with a child for each of the forms. */
static struct node *compile_each(enum operation operation, value forms, const struct scope *scope)
{
    struct node *node = new_node(operation, NULL, list_length(forms));
    for (size_t i = 0; forms != NIL; forms = cdr(forms))
        GCS_STORE(node->children[i++], compile_first(forms, scope));
    return node;
}

static struct node *simplified(struct node *sequence)
{
    return sequence->count == 1 ? sequence->children[0] : sequence;
}

/* The (name value) of a definition in either shape. */
static value definition_parts(value form)
{
    move_to(form);
    value plain = expand(form);
    value parts = cdr(plain ? plain : form);
    expect(car(parts), SYMBOL);
    return parts;
}

static struct node *compile_definition(value form, const struct scope *scope)
{
    value parts = definition_parts(form);
    struct node *source = compile_first(cdr(parts), scope);
    if (source->operation == OP_LAMBDA)
        GCS_STORE_VALUE(source->datum, car(parts));
    struct node *node = compile_variable(car(parts), source, scope);
    if (!scope)
        node->operation = OP_DEFINE_GLOBAL;
    return node;
}

/* All the definitions are declared first, so that they can call each other. */
static struct node *compile_body(value forms, struct scope *scope)
{
    struct node *body = new_node(OP_SEQUENCE, NULL, list_length(forms));
    for (value rest = forms; rest != NIL; rest = cdr(rest)) {
        move_to(rest);
        if (keyword_of(car(rest)) == DEFINE)
            declare(scope, car(definition_parts(car(rest))));
    }
    for (size_t i = 0; forms != NIL; forms = cdr(forms))
        GCS_STORE(body->children[i++], keyword_of(car(forms)) == DEFINE
                                           ? compile_definition(car(forms), scope)
                                           : compile_first(forms, scope));
    return simplified(body);
}

static struct node *compile_lambda(value names, value body, const struct scope *outer)
{
    struct scope scope = { outer, NIL, 1 };
    struct node *node = new_node(OP_LAMBDA, NULL, 1);
    for (; tag_of(names) == PAIR; names = cdr(names), node->parameters++)
        declare(&scope, car(names));
    node->has_rest = names != NIL;
    if (node->has_rest)
        declare(&scope, names);
    GCS_STORE(node->children[0], compile_body(body, &scope));
    node->slots = scope.slots;
    return node;
}

static struct node *compile_let(value bindings, value body, const struct scope *outer)
{
    struct scope scope = { outer, NIL, 1 };
    struct node *node = new_node(OP_LET, NULL, list_length(bindings) + 1);
    for (size_t i = 0; bindings != NIL; bindings = cdr(bindings)) {
        declare(&scope, car(car(bindings)));
        GCS_STORE(node->children[i++], compile_first(cdr(car(bindings)), outer));
    }
    GCS_STORE(node->children[node->count - 1], compile_body(body, &scope));
    node->slots = scope.slots;
    return node;
}

static struct node *compile_list(value form, const struct scope *scope)
{
    value parts = cdr(form);
    switch (keyword_of(form)) {
    case QUOTE:
        return new_node(OP_CONSTANT, car(parts), 0);
    case IF:
        if (list_length(parts) == 2)
            parts = cons(car(parts), cons(car(cdr(parts)), cons(NOTHING, NIL)));
        return compile_each(OP_IF, parts, scope);
    case DEFINE:
        fail("define belongs at the top level, or directly in a body");
    case SET:
        return compile_variable(expect(car(parts), SYMBOL), compile_first(cdr(parts), scope),
                                scope);
    case LAMBDA:
        return compile_lambda(car(parts), cdr(parts), scope);
    case BEGIN:
        return simplified(compile_each(OP_SEQUENCE, parts, scope));
    case AND:
        return compile_each(OP_AND, parts, scope);
    case OR:
        return compile_each(OP_OR, parts, scope);
    case LET:
        return compile_let(car(parts), cdr(parts), scope);
    default:
        return compile_each(OP_CALL, form, scope);
    }
}

static struct node *compile(value form, const struct scope *scope)
{
    check_stack();
    if (tag_of(form) == SYMBOL)
        return compile_variable(form, NULL, scope);
    if (tag_of(form) != PAIR)
        return new_node(OP_CONSTANT, form, 0);
    move_to(form);
    value expanded = expand(form);
    return expanded ? compile(expanded, scope) : compile_list(form, scope);
}

struct node *compile_top_level(value form, struct place *form_place)
{
    place = form_place;
    move_to(form);
    return keyword_of(form) == DEFINE ? compile_definition(form, NULL) : compile(form, NULL);
}

struct node *compile_application(value values, struct place where)
{
    place = &where;
    struct node *call = new_node(OP_CALL, NULL, list_length(values));
    for (size_t i = 0; values != NIL; values = cdr(values))
        GCS_STORE(call->children[i++], new_node(OP_CONSTANT, car(values), 0));
    place = NULL;
    return call;
}
