/* Lisp values. A value is one word, whose low bits say what it is:
 *
 *   ...xx1  an integer
 *   ...010  a constant: the empty list, true, false
 *   ...100  a pair's address plus 4, so that walking a list reads no tags
 *   ...000  an object that starts with its tag: in the heap, or a builtin in static memory
 *
 * value_form tells the collector that the last two are references. A value in an object is written
 * with GCS_STORE_VALUE.
 *
 * NULL is no value: it marks a variable that is not defined yet. */
#pragma once

#include <gcscope/gc.h>
#include <stdbool.h>

_Static_assert(GCS_ALIGNMENT >= 8, "three low bits are free for tags");

typedef void *value;

enum { LOW_BITS = 7, OBJECT_BITS = 0, PAIR_BITS = 4 };

extern const gcs_form value_form;
extern const gcs_type *value_type;

#define NIL ((value)2)
#define FALSE ((value)10)
#define TRUE ((value)18)
#define NOTHING ((value)26) /* the result of what is called for its effect */

#define INTEGER_MAX (INT64_MAX / 2)
#define INTEGER_MIN (INT64_MIN / 2)
#define COUNT_OF(array) (sizeof(array) / sizeof *(array))

enum tag { INTEGER, CONSTANT, REAL, PAIR, SYMBOL, STRING, VECTOR, TABLE, BOX, CLOSURE, BUILTIN };

struct real {
    enum tag tag;
    double number;
};

/* Pairs never change, so a list always ends. */
struct pair {
    uint32_t line; /* where the reader found it, or 0 */
    value car, cdr;
};

struct symbol {
    enum tag tag;
    char *name; /* in the pinned heap, so that a profiler can be handed it */
    value global;
};

/* The collector knows the length of a flexible array, so these two do not store it. */
struct string {
    enum tag tag;
    char bytes[]; /* and a final 0 */
};

struct vector {
    enum tag tag;
    value items[];
};

struct box {
    enum tag tag;
    value content;
};

struct closure {
    enum tag tag;
    struct node *lambda;
    value *environment;
};

struct builtin {
    enum tag tag;
    const char *name;
    value (*call)(value *arguments, size_t count);
    size_t fewest, most; /* arguments */
};

static inline enum tag tag_of(value any)
{
    uintptr_t bits = (uintptr_t)any;
    return bits & 1 ? INTEGER : bits & 2 ? CONSTANT : bits & PAIR_BITS ? PAIR : *(enum tag *)any;
}

static inline value from_integer(int64_t number)
{
    return (value)((uintptr_t)number << 1 | 1);
}

static inline int64_t integer_of(value integer)
{
    return (intptr_t)integer >> 1;
}

static inline value from_bool(bool truth)
{
    return truth ? TRUE : FALSE;
}

static inline struct pair *pair_of(value pair)
{
    return (struct pair *)((char *)pair - PAIR_BITS);
}

static inline value car(value pair)
{
    return pair_of(pair)->car;
}

static inline value cdr(value pair)
{
    return pair_of(pair)->cdr;
}

static inline size_t string_length(const struct string *string)
{
    return gcs_length(string) - 1;
}

void values_start(void);

value cons(value head, value tail);
value list_of(const value *items, size_t count);
value reverse(value list);
struct real *new_real(double number);
struct string *new_string(const char *bytes, size_t length); /* `bytes` may be NULL */
struct vector *new_vector(size_t length);                    /* its items are NULL */
struct box *new_box(value content);
struct closure *new_closure(struct node *lambda, value *environment);
struct symbol *intern(const char *name, size_t length);

/* Numbers, strings and pairs compare by content, and all else by identity. */
bool equal(value a, value b);
uint32_t hash_of(value any);
