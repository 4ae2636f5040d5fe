/* Nothing here registers a local variable: whatever the C stack points to is kept, and stays put.
 */
#include "eval.h"

enum { ARGUMENTS_ON_STACK = 4 };

static const gcs_type *variable_type;

static value eval(const struct node *node, value *environment);

void evaluator_start(void)
{
    static const gcs_field variable = GCS_VALUE_AT("variable", 0, &value_form);
    variable_type = gcs_define_type("environment", sizeof(value), &variable, 1);
}

static value *new_environment(value *outer, size_t slots)
{
    value *environment = allocated(gcs_new_array(variable_type, slots));
    GCS_STORE_VALUE(environment[0], outer);
    return environment;
}

static value *find_variable(const struct node *node, value *environment)
{
    if (node->operation != OP_LOCAL && node->operation != OP_SET_LOCAL)
        return &((struct symbol *)node->datum)->global;
    for (uint32_t depth = node->depth; depth > 0; depth--)
        environment = environment[0];
    return &environment[node->slot];
}

static value read_variable(const struct node *node, value *environment)
{
    value content = *find_variable(node, environment);
    if (!content) {
        current_call->place = &node->place;
        fail("%s is not defined", ((struct symbol *)node->datum)->name);
    }
    return content;
}

/* Most operands are constants and variables, which need no call to eval. */
static inline value operand(const struct node *node, value *environment)
{
    if (node->operation == OP_CONSTANT)
        return node->datum;
    if (node->operation == OP_LOCAL || node->operation == OP_GLOBAL)
        return read_variable(node, environment);
    return eval(node, environment);
}

static value assign(const struct node *node, value *environment)
{
    if (node->operation == OP_SET_GLOBAL)
        read_variable(node, environment);
    GCS_STORE_VALUE(*find_variable(node, environment), operand(node->children[0], environment));
    return NOTHING;
}

static _Noreturn void fail_count(const char *name, size_t given, size_t fewest, size_t most)
{
    size_t wanted = given < fewest ? fewest : most;
    const char *bound = given < fewest ? "at least " : "at most ";
    fail("%s takes %s%zu argument%s, not %zu", name, fewest == most ? "" : bound, wanted,
         wanted == 1 ? "" : "s", given);
}

static value call_builtin(const struct builtin *builtin, value *arguments, size_t count)
{
    if (count < builtin->fewest || count > builtin->most)
        fail_count(builtin->name, count, builtin->fewest, builtin->most);
    struct call call = { current_call, builtin->name, current_call->place };
    current_call = &call;
    value result = builtin->call(arguments, count);
    current_call = call.caller;
    return result;
}

static value eval_builtin_call(value function, const struct node *node, value *environment)
{
    size_t count = node->count - 1;
    value few[ARGUMENTS_ON_STACK];
    value *arguments =
        count <= ARGUMENTS_ON_STACK ? few : allocated(gcs_new_array(value_type, count));
    for (size_t i = 0; i < count; i++)
        GCS_STORE_VALUE(arguments[i], operand(node->children[i + 1], environment));
    current_call->place = &node->place;
    if (tag_of(function) != BUILTIN)
        fail_expecting("a function", function);
    return call_builtin(function, arguments, count);
}

/* An environment for `closure`'s body, with room for `count` arguments. */
static value *prepare_call(const struct closure *closure, size_t count)
{
    const struct node *lambda = closure->lambda;
    if (count < lambda->parameters || (count > lambda->parameters && !lambda->has_rest))
        fail_count(function_name(lambda), count, lambda->parameters,
                   lambda->has_rest ? SIZE_MAX : lambda->parameters);
    return new_environment(closure->environment, lambda->slots);
}

static value *eval_arguments(const struct closure *closure, const struct node *node,
                             value *environment)
{
    current_call->place = &node->place;
    value *inner = prepare_call(closure, node->count - 1);
    uint32_t i = 1;
    for (; i <= closure->lambda->parameters; i++)
        GCS_STORE_VALUE(inner[i], operand(node->children[i], environment));
    if (closure->lambda->has_rest) {
        value rest = NIL;
        for (; i < node->count; i++)
            rest = cons(operand(node->children[i], environment), rest);
        GCS_STORE_VALUE(inner[closure->lambda->parameters + 1], reverse(rest));
    }
    current_call->place = &node->place;
    return inner;
}

static value *eval_bindings(const struct node *let, value *environment)
{
    value *inner = new_environment(environment, let->slots);
    for (uint32_t i = 1; i < let->count; i++)
        GCS_STORE_VALUE(inner[i], operand(let->children[i - 1], environment));
    return inner;
}

/* Runs all but the last child. Returns the value that ends an `and` or an `or` early, or NULL. */
static value eval_leading(const struct node *node, value *environment)
{
    for (uint32_t i = 0; i + 1 < node->count; i++) {
        value result = operand(node->children[i], environment);
        if (node->operation == (result == FALSE ? OP_AND : OP_OR))
            return result;
    }
    return NULL;
}

/* A node in tail position replaces `node`; a function entered there takes over `call`. */
static value run(const struct node *node, value *environment, struct call *call)
{
    for (;;) {
        switch (node->operation) {
        case OP_CONSTANT:
        case OP_LOCAL:
        case OP_GLOBAL:
            return operand(node, environment);
        case OP_SET_LOCAL:
        case OP_SET_GLOBAL:
        case OP_DEFINE_GLOBAL:
            return assign(node, environment);
        case OP_LAMBDA:
            current_call->place = &node->place;
            return new_closure((struct node *)node, environment);
        case OP_IF:
            node = node->children[operand(node->children[0], environment) != FALSE ? 1 : 2];
            break;
        case OP_AND:
        case OP_OR:
        case OP_SEQUENCE: {
            value early = eval_leading(node, environment);
            if (early)
                return early;
            node = node->children[node->count - 1];
            break;
        }
        case OP_LET:
            environment = eval_bindings(node, environment);
            node = node->children[node->count - 1];
            break;
        case OP_CALL: {
            struct closure *function = operand(node->children[0], environment);
            if (tag_of(function) != CLOSURE)
                return eval_builtin_call(function, node, environment);
            environment = eval_arguments(function, node, environment);
            node = function->lambda->children[0];
            call->function = function_name(function->lambda);
            call->place = &node->place;
            current_call = call;
            break;
        }
        }
    }
}

static value eval(const struct node *node, value *environment)
{
    check_stack();
    struct call call = { .caller = current_call };
    value result = run(node, environment, &call);
    current_call = call.caller;
    return result;
}

value eval_top_level(const struct node *node)
{
    static value no_variables[1];
    return eval(node, no_variables);
}

value apply(value function, value arguments)
{
    return eval_top_level(compile_application(cons(function, arguments), *current_call->place));
}
