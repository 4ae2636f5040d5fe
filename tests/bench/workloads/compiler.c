/* A compiler: each module's functions are parsed to trees, lowered to lists of instructions and
 * optimised in place. The module's trees and instructions die together when its code is emitted,
 * and the code of the latest modules stays for the linker. */
#include "tests/bench/workloads/workload.h"

#include <stdbool.h>

enum { MODULES = 700, LINKED = 200, MOST_FUNCTIONS = 120, DEPTH = 8, VARIABLES = 12, BUCKETS = 64 };

enum operation { CONSTANT, VARIABLE, ADD, MULTIPLY, EXCLUSIVE_OR, OPERATIONS };

struct tree {
    struct tree *left, *right;
    enum operation operation;
    uint32_t value;
};

struct instruction {
    struct instruction *next, *left, *right, *next_in_bucket;
    struct instruction *replacement;
    enum operation operation;
    uint32_t value, number;
};

struct function {
    struct function *next;
    struct tree *body;
    struct instruction *first, *last;
    uint32_t count;
};

static const gcs_type *tree_type, *instruction_type, *function_type;
static void **linked;

static struct tree *parse(int depth)
{
    uint64_t random = next_random();
    struct tree *tree = gcs_new(tree_type);
    if (depth == 0 || (depth < DEPTH && random % 8 == 0)) {
        tree->operation = random >> 8 & 1 ? CONSTANT : VARIABLE;
        tree->value = (random >> 16) % VARIABLES;
        return tree;
    }
    tree->operation = ADD + (random >> 8) % (OPERATIONS - ADD);
    GCS_STORE(tree->left, parse(depth - 1));
    GCS_STORE(tree->right, parse(depth - 1));
    return tree;
}

static struct instruction *lower(struct function *function, const struct tree *tree)
{
    struct instruction *left = tree->left ? lower(function, tree->left) : NULL;
    struct instruction *right = tree->right ? lower(function, tree->right) : NULL;
    struct instruction *instruction = gcs_new(instruction_type);
    instruction->operation = tree->operation;
    instruction->value = tree->value;
    instruction->number = function->count++;
    GCS_STORE(instruction->left, left);
    GCS_STORE(instruction->right, right);
    if (function->last)
        GCS_STORE(function->last->next, instruction);
    else
        GCS_STORE(function->first, instruction);
    GCS_STORE(function->last, instruction);
    return instruction;
}

static void fold_constants(struct instruction *instruction)
{
    if (instruction->left->operation != CONSTANT || instruction->right->operation != CONSTANT)
        return;
    uint32_t a = instruction->left->value, b = instruction->right->value;
    instruction->value = instruction->operation == ADD        ? a + b
                         : instruction->operation == MULTIPLY ? a * b
                                                              : a ^ b;
    instruction->operation = CONSTANT;
    GCS_STORE(instruction->left, NULL);
    GCS_STORE(instruction->right, NULL);
}

static bool computes_the_same(const struct instruction *a, const struct instruction *b)
{
    return a->operation == b->operation && a->value == b->value && a->left == b->left &&
           a->right == b->right;
}

/* Folds constants, and replaces each instruction whose value an earlier one has computed. */
static void optimise(struct function *function)
{
    void **buckets = gcs_new_refs(BUCKETS);
    for (struct instruction *at = function->first; at; at = at->next) {
        if (at->left) {
            if (at->left->replacement)
                GCS_STORE(at->left, at->left->replacement);
            if (at->right->replacement)
                GCS_STORE(at->right, at->right->replacement);
            fold_constants(at);
        }
        size_t hash = at->operation * 13 + at->value +
                      (at->left ? at->left->number * 7 + at->right->number : 0);
        struct instruction *known = buckets[hash % BUCKETS];
        while (known && !computes_the_same(known, at))
            known = known->next_in_bucket;
        if (known) {
            GCS_STORE(at->replacement, known);
        } else {
            GCS_STORE(at->next_in_bucket, buckets[hash % BUCKETS]);
            GCS_STORE(buckets[hash % BUCKETS], at);
        }
    }
}

/* The first word of the code is the number of words that follow. */
static uint32_t *emit(const struct function *function)
{
    uint32_t count = 0;
    for (const struct instruction *at = function->first; at; at = at->next)
        count += !at->replacement;
    uint32_t *code = gcs_new_bytes((count + 1) * sizeof *code);
    for (const struct instruction *at = function->first; at; at = at->next)
        if (!at->replacement)
            code[++code[0]] = at->operation + 8 * (at->left ? at->left->number : at->value);
    return code;
}

static uint64_t compile_module(int serial, size_t count)
{
    struct function *functions = NULL;
    for (size_t i = 0; i < count; i++) {
        struct function *function = gcs_new(function_type);
        GCS_STORE(function->body, parse(DEPTH));
        GCS_STORE(function->next, functions);
        functions = function;
    }
    for (struct function *function = functions; function; function = function->next)
        lower(function, function->body);
    for (struct function *function = functions; function; function = function->next)
        optimise(function);

    uint64_t digest = 0;
    void **object_file = gcs_new_refs(count);
    for (struct function *function = functions; function; function = function->next) {
        uint32_t *code = emit(function);
        digest = digest * 31 + code[0] + code[code[0]];
        GCS_STORE(object_file[--count], code);
    }
    void **evicted = linked[serial % LINKED];
    GCS_STORE(linked[serial % LINKED], object_file);
    return digest + (evicted ? *(uint32_t *)evicted[0] : 0);
}

int main(int argc, char **argv)
{
    static const gcs_field tree[] = { GCS_FIELD(struct tree, left), GCS_FIELD(struct tree, right) };
    static const gcs_field instruction[] = {
        GCS_FIELD(struct instruction, next),        GCS_FIELD(struct instruction, left),
        GCS_FIELD(struct instruction, right),       GCS_FIELD(struct instruction, next_in_bucket),
        GCS_FIELD(struct instruction, replacement),
    };
    static const gcs_field function[] = {
        GCS_FIELD(struct function, next),
        GCS_FIELD(struct function, body),
        GCS_FIELD(struct function, first),
        GCS_FIELD(struct function, last),
    };
    int halvings = workload_start(argc, argv);
    tree_type = gcs_define_type("tree", sizeof(struct tree), tree, COUNT_OF(tree));
    instruction_type = gcs_define_type("instruction", sizeof(struct instruction), instruction,
                                       COUNT_OF(instruction));
    function_type =
        gcs_define_type("function", sizeof(struct function), function, COUNT_OF(function));
    gcs_add_root(&linked, "linked");
    linked = gcs_new_refs(LINKED);

    uint64_t checksum = 0;
    for (int serial = 0; serial < MODULES >> halvings; serial++)
        checksum = checksum * 31 + compile_module(serial, 1 + next_random() % MOST_FUNCTIONS);
    return workload_finish("compiler", checksum);
}
