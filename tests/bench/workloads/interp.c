/* A small Lisp evaluator that allocates environments, conses and boxed numbers. */
#include "tests/bench/workloads/workload.h"

#include <ctype.h>
#include <string.h>

enum { ROUNDS = 60 };

static const char program[] =
    "(def fib (fn (n) (if (< n 2) n (+ (fib (- n 1)) (fib (- n 2))))))"
    "(def randoms (fn (n x) (if (< n 1) () (cons x (randoms (- n 1) (% (* x 75) 65537))))))"
    "(def map (fn (f l) (if l (cons (f (car l)) (map f (cdr l))) ())))"
    "(def keep (fn (f l) (if l (if (f (car l)) (cons (car l) (keep f (cdr l))) (keep f (cdr l))) "
    "())))"
    "(def fold (fn (f a l) (if l (fold f (f a (car l)) (cdr l)) a)))"
    "(def sort (fn (l tail) (if l"
    "  (sort (keep (fn (x) (< x (car l))) (cdr l))"
    "        (cons (car l) (sort (keep (fn (x) (< (car l) x)) (cdr l)) tail)))"
    "  tail)))"
    "(def hash (fn (l) (fold (fn (a x) (% (+ (* a 31) x) 1000000007)) 0 l)))"
    "(fn (seed) (+ (fib 24) (hash (map (fn (x) (* x seed)) (sort (randoms 3000 seed) ())))))";

enum tag { NUMBER, SYMBOL, CONS, CLOSURE };
enum keyword {
    IF,
    FN,
    DEF,
    CAR,
    CDR,
    MAKE_CONS,
    ADD,
    SUBTRACT,
    MULTIPLY,
    REMAINDER,
    LESS,
    KEYWORDS
};
static const char *const keywords[KEYWORDS] = { "if", "fn", "def", "car", "cdr", "cons",
                                                "+",  "-",  "*",   "%",   "<" };

/* Every value starts with its tag; the empty list, which is false, is NULL. */
struct number {
    enum tag tag;
    int64_t value;
};
struct symbol {
    enum tag tag;
    enum keyword keyword;
    char *name;
    void *global;
    struct symbol *next;
};
struct cons {
    enum tag tag;
    void *car, *cdr;
};
struct closure {
    enum tag tag;
    struct cons *lambda;
    struct env *env;
};
struct env {
    struct env *parent;
    struct symbol *name;
    void *value;
};

static const gcs_type *number_type, *symbol_type, *cons_type, *closure_type, *env_type;
static struct symbol *symbols;

static enum tag tag_of(const void *value)
{
    return *(const enum tag *)value;
}
static int64_t unbox(const struct number *number)
{
    return number->value;
}
static void *car(const struct cons *list)
{
    return list->car;
}
static void *cdr(const struct cons *list)
{
    return list->cdr;
}

static void *box(int64_t value)
{
    struct number *number = gcs_new(number_type);
    number->tag = NUMBER;
    number->value = value;
    return number;
}

static void *cons(void *head, void *tail)
{
    struct cons *cell = gcs_new(cons_type);
    cell->tag = CONS;
    GCS_STORE(cell->car, head);
    GCS_STORE(cell->cdr, tail);
    return cell;
}

static struct env *extend(struct env *parent, struct symbol *name, void *value)
{
    struct env *env = gcs_new(env_type);
    GCS_STORE(env->parent, parent);
    GCS_STORE(env->name, name);
    GCS_STORE(env->value, value);
    return env;
}

static struct symbol *intern(const char *text, size_t length)
{
    for (struct symbol *known = symbols; known; known = known->next)
        if (strlen(known->name) == length && memcmp(known->name, text, length) == 0)
            return known;
    struct symbol *symbol = gcs_new(symbol_type);
    symbol->tag = SYMBOL;
    GCS_STORE(symbol->name, gcs_new_bytes(length + 1));
    memcpy(symbol->name, text, length);
    while (symbol->keyword < KEYWORDS && strcmp(keywords[symbol->keyword], symbol->name) != 0)
        symbol->keyword++;
    GCS_STORE(symbol->next, symbols);
    return symbols = symbol;
}

/* Reads expressions up to a closing parenthesis or the end of the text. */
static void *read_list(const char **text)
{
    const char *start = *text + strspn(*text, " ");
    if (*start == '\0' || *start == ')') {
        *text = start + (*start == ')');
        return NULL;
    }
    void *head;
    if (*start == '(') {
        *text = start + 1;
        head = read_list(text);
    } else {
        size_t length = strcspn(start, " ()");
        *text = start + length;
        head =
            isdigit((unsigned char)*start) ? box(strtoll(start, NULL, 10)) : intern(start, length);
    }
    return cons(head, read_list(text));
}

static void *binary(enum keyword keyword, void *a, void *b)
{
    switch (keyword) {
    case MAKE_CONS:
        return cons(a, b);
    case ADD:
        return box(unbox(a) + unbox(b));
    case SUBTRACT:
        return box(unbox(a) - unbox(b));
    case MULTIPLY:
        return box(unbox(a) * unbox(b));
    case REMAINDER:
        return box(unbox(a) % unbox(b));
    default:
        return unbox(a) < unbox(b) ? a : NULL;
    }
}

static void *eval(void *form, struct env *env)
{
    while (form && tag_of(form) == CONS) {
        struct symbol *head = car(form);
        void *args = cdr(form);
        enum keyword keyword = tag_of(head) == SYMBOL ? head->keyword : KEYWORDS;
        if (keyword == KEYWORDS) {
            struct closure *callee = eval(head, env);
            struct env *inner = callee->env;
            for (void *names = car(callee->lambda); names; names = cdr(names), args = cdr(args))
                inner = extend(inner, car(names), eval(car(args), env));
            form = car(cdr(callee->lambda));
            env = inner;
        } else if (keyword == IF) {
            form = car(eval(car(args), env) ? cdr(args) : cdr(cdr(args)));
        } else if (keyword == FN) {
            struct closure *closure = gcs_new(closure_type);
            closure->tag = CLOSURE;
            GCS_STORE(closure->lambda, args);
            GCS_STORE(closure->env, env);
            return closure;
        } else if (keyword == DEF) {
            struct symbol *name = car(args);
            GCS_STORE(name->global, eval(car(cdr(args)), env));
            return name;
        } else {
            void *first = eval(car(args), env);
            if (keyword == CAR || keyword == CDR)
                return keyword == CAR ? car(first) : cdr(first);
            return binary(keyword, first, eval(car(cdr(args)), env));
        }
    }
    if (!form || tag_of(form) != SYMBOL)
        return form;
    for (; env; env = env->parent)
        if (env->name == form)
            return env->value;
    return ((struct symbol *)form)->global;
}

static void define_types(void)
{
    static const gcs_field symbol[] = { GCS_FIELD(struct symbol, name),
                                        GCS_FIELD(struct symbol, global),
                                        GCS_FIELD(struct symbol, next) };
    static const gcs_field cell[] = { GCS_FIELD(struct cons, car), GCS_FIELD(struct cons, cdr) };
    static const gcs_field closure[] = { GCS_FIELD(struct closure, lambda),
                                         GCS_FIELD(struct closure, env) };
    static const gcs_field env[] = { GCS_FIELD(struct env, parent), GCS_FIELD(struct env, name),
                                     GCS_FIELD(struct env, value) };
    number_type = gcs_define_type("number", sizeof(struct number), NULL, 0);
    symbol_type = gcs_define_type("symbol", sizeof(struct symbol), symbol, 3);
    cons_type = gcs_define_type("cons", sizeof(struct cons), cell, 2);
    closure_type = gcs_define_type("closure", sizeof(struct closure), closure, 2);
    env_type = gcs_define_type("env", sizeof(struct env), env, 3);
}

int main(int argc, char **argv)
{
    int halvings = workload_start(argc, argv);
    define_types();
    gcs_add_root(&symbols, "symbols");

    const char *text = program;
    void *entry = NULL;
    for (void *forms = read_list(&text); forms; forms = cdr(forms))
        entry = eval(car(forms), NULL);
    uint64_t checksum = 0;
    for (int seed = 1; seed <= 1 + ((ROUNDS - 1) >> halvings); seed++)
        checksum = checksum * 31 + unbox(eval(cons(entry, cons(box(seed), NULL)), NULL));
    return workload_finish("interp", checksum);
}
