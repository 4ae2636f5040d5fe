#include "syntax.h"

#include "calls.h"

#include <string.h>

#define LIST(...) list_of((value[]){ __VA_ARGS__ }, COUNT_OF(((value[]){ __VA_ARGS__ })))

static const struct {
    const char *name;
    size_t fewest, most; /* parts after the keyword */
    const char *shape;
} forms[NO_KEYWORD] = {
    [QUOTE] = { "quote", 1, 1, "(quote datum)" },
    [IF] = { "if", 2, 3, "(if test then [else])" },
    [DEFINE] = { "define", 2, SIZE_MAX, "(define name value) or (define (name ...) body...)" },
    [SET] = { "set!", 2, 2, "(set! name value)" },
    [LAMBDA] = { "lambda", 2, SIZE_MAX, "(lambda (name...) body...)" },
    [BEGIN] = { "begin", 1, SIZE_MAX, "(begin form...)" },
    [AND] = { "and", 1, SIZE_MAX, "(and form...)" },
    [OR] = { "or", 1, SIZE_MAX, "(or form...)" },
    [LET] = { "let", 2, SIZE_MAX, "(let [name] ((name value)...) body...)" },
    [LET_STAR] = { "let*", 2, SIZE_MAX, "(let* ((name value)...) body...)" },
    [COND] = { "cond", 1, SIZE_MAX, "(cond (test body...)... [(else body...)])" },
    [WHEN] = { "when", 2, SIZE_MAX, "(when test body...)" },
    [UNLESS] = { "unless", 2, SIZE_MAX, "(unless test body...)" },
};

/* Symbols move like any object, so this array is a root. */
static value keywords[NO_KEYWORD];

void syntax_start(void)
{
    gcs_add_root_range(keywords, NO_KEYWORD, "keywords");
    for (int i = 0; i < NO_KEYWORD; i++)
        keywords[i] = intern(forms[i].name, strlen(forms[i].name));
}

size_t list_length(value list)
{
    size_t length = 0;
    value rest = list;
    for (; tag_of(rest) == PAIR; rest = cdr(rest))
        length++;
    if (rest != NIL)
        fail_expecting("a list", list);
    return length;
}

enum keyword keyword_of(value form)
{
    for (int i = 0; i < NO_KEYWORD && tag_of(form) == PAIR; i++) {
        if (car(form) != keywords[i])
            continue;
        size_t parts = list_length(form) - 1;
        if (parts < forms[i].fewest || parts > forms[i].most)
            fail_expecting(forms[i].shape, form);
        return i;
    }
    return NO_KEYWORD;
}

static value expand_define(value form)
{
    value target = car(cdr(form)), body = cdr(cdr(form));
    if (tag_of(target) == PAIR)
        return LIST(keywords[DEFINE], car(target), cons(keywords[LAMBDA], cons(cdr(target), body)));
    if (tag_of(target) != SYMBOL || cdr(body) != NIL)
        fail_expecting(forms[DEFINE].shape, form);
    return NULL;
}

static void check_bindings(value bindings)
{
    for (size_t left = list_length(bindings); left > 0; left--, bindings = cdr(bindings))
        if (tag_of(car(bindings)) != PAIR || list_length(car(bindings)) != 2)
            fail_expecting("(name value)", car(bindings));
}

/* A named let calls a function that only its own body can see. */
static value expand_let(value form)
{
    value name = car(cdr(form)), rest = cdr(cdr(form));
    check_bindings(tag_of(name) == SYMBOL ? car(rest) : name);
    if (tag_of(name) != SYMBOL)
        return NULL;
    if (cdr(rest) == NIL)
        fail_expecting(forms[LET].shape, form);

    value names = NIL, values = NIL;
    for (value bindings = reverse(car(rest)); bindings != NIL; bindings = cdr(bindings)) {
        names = cons(car(car(bindings)), names);
        values = cons(car(cdr(car(bindings))), values);
    }
    value definition = cons(keywords[DEFINE], cons(cons(name, names), cdr(rest)));
    return cons(LIST(keywords[LET], NIL, definition, name), values);
}

static value expand_let_star(value form)
{
    value bindings = car(cdr(form)), body = cdr(cdr(form));
    if (list_length(bindings) <= 1)
        return cons(keywords[LET], cdr(form));
    return LIST(keywords[LET], LIST(car(bindings)),
                cons(keywords[LET_STAR], cons(cdr(bindings), body)));
}

static value expand_cond(value form)
{
    value clause = car(cdr(form)), others = cdr(cdr(form));
    if (tag_of(clause) != PAIR || list_length(clause) < 2)
        fail_expecting("(test body...)", clause);
    value body = cons(keywords[BEGIN], cdr(clause));
    if (others != NIL)
        return LIST(keywords[IF], car(clause), body, cons(keywords[COND], others));
    return car(clause) == intern("else", 4) ? body : LIST(keywords[IF], car(clause), body);
}

value expand(value form)
{
    switch (keyword_of(form)) {
    case DEFINE:
        return expand_define(form);
    case LET:
        return expand_let(form);
    case LET_STAR:
        return expand_let_star(form);
    case COND:
        return expand_cond(form);
    case WHEN:
        return LIST(keywords[IF], car(cdr(form)), cons(keywords[BEGIN], cdr(cdr(form))));
    case UNLESS:
        return LIST(keywords[IF], car(cdr(form)), NOTHING, cons(keywords[BEGIN], cdr(cdr(form))));
    default:
        return NULL;
    }
}
