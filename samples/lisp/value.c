#include "value.h"

#include "calls.h"
#include "table.h"

#include <string.h>

const gcs_form value_form = GCS_TAGGED_WORD(LOW_BITS, OBJECT_BITS, PAIR_BITS);
const gcs_type *value_type;

static const gcs_type *real_type, *pair_type, *symbol_type, *string_type, *vector_type, *box_type,
    *closure_type;
static struct table *symbols;

#define DEFINE_TYPE(...) \
    gcs_define_type_from(&(gcs_type_spec){ .size = sizeof(gcs_type_spec), __VA_ARGS__ })

void values_start(void)
{
    static const gcs_field pair[] = { GCS_VALUE(struct pair, car, &value_form),
                                      GCS_VALUE(struct pair, cdr, &value_form) };
    static const gcs_field symbol[] = { GCS_FIELD(struct symbol, name),
                                        GCS_VALUE(struct symbol, global, &value_form) };
    static const gcs_field box[] = { GCS_VALUE(struct box, content, &value_form) };
    static const gcs_field closure[] = { GCS_FIELD(struct closure, lambda),
                                         GCS_FIELD(struct closure, environment) };

    value_type = gcs_define_value_type("value", &value_form);
    pair_type = gcs_define_type("pair", sizeof(struct pair), pair, COUNT_OF(pair));
    symbol_type = gcs_define_type("symbol", sizeof(struct symbol), symbol, COUNT_OF(symbol));
    box_type = gcs_define_type("box", sizeof(struct box), box, COUNT_OF(box));
    vector_type = DEFINE_TYPE(.name = "vector", .object_size = offsetof(struct vector, items),
                              .tail = value_type);

    /* A kind lets gcscope tell boxing, string building and closure capture from other allocation.
     */
    real_type =
        DEFINE_TYPE(.name = "real", .kind = GCS_KIND_BOXED, .object_size = sizeof(struct real));
    string_type = DEFINE_TYPE(.name = "string", .kind = GCS_KIND_STRING, .tail = gcs_byte_type(),
                              .object_size = offsetof(struct string, bytes));
    closure_type = DEFINE_TYPE(.name = "closure", .kind = GCS_KIND_CLOSURE,
                               .object_size = sizeof(struct closure), .fields = closure,
                               .field_count = COUNT_OF(closure));

    tables_start();
    gcs_add_root(&symbols, "symbols");
    symbols = new_table();
}

value cons(value head, value tail)
{
    struct pair *pair = allocated(gcs_new(pair_type));
    GCS_STORE_VALUE(pair->car, head);
    GCS_STORE_VALUE(pair->cdr, tail);
    return (char *)pair + PAIR_BITS;
}

value list_of(const value *items, size_t count)
{
    value list = NIL;
    while (count > 0)
        list = cons(items[--count], list);
    return list;
}

value reverse(value list)
{
    value reversed = NIL;
    for (; list != NIL; list = cdr(list))
        reversed = cons(car(expect(list, PAIR)), reversed);
    return reversed;
}

struct real *new_real(double number)
{
    struct real *real = allocated(gcs_new(real_type));
    *real = (struct real){ REAL, number };
    return real;
}

struct string *new_string(const char *bytes, size_t length)
{
    struct string *string = allocated(gcs_new_flexible(string_type, length + 1));
    string->tag = STRING;
    if (bytes)
        memcpy(string->bytes, bytes, length);
    return string;
}

struct vector *new_vector(size_t length)
{
    struct vector *vector = allocated(gcs_new_flexible(vector_type, length));
    vector->tag = VECTOR;
    return vector;
}

struct box *new_box(value content)
{
    struct box *box = allocated(gcs_new(box_type));
    box->tag = BOX;
    GCS_STORE_VALUE(box->content, content);
    return box;
}

struct closure *new_closure(struct node *lambda, value *environment)
{
    struct closure *closure = allocated(gcs_new(closure_type));
    closure->tag = CLOSURE;
    GCS_STORE(closure->lambda, lambda);
    GCS_STORE(closure->environment, environment);
    return closure;
}

struct symbol *intern(const char *name, size_t length)
{
    struct string *key = new_string(name, length);
    struct symbol *symbol = table_get(symbols, key);
    if (symbol)
        return symbol;
    symbol = allocated(gcs_new(symbol_type));
    symbol->tag = SYMBOL;
    GCS_STORE(symbol->name, allocated(gcs_new_pinned(gcs_byte_type(), length + 1)));
    memcpy(symbol->name, name, length);
    table_set(symbols, key, symbol);
    return symbol;
}

bool equal(value a, value b)
{
    check_stack();
    for (; a != b && tag_of(a) == PAIR && tag_of(b) == PAIR; a = cdr(a), b = cdr(b))
        if (!equal(car(a), car(b)))
            return false;
    if (a == b || tag_of(a) != tag_of(b))
        return a == b;
    if (tag_of(a) == REAL)
        return ((struct real *)a)->number == ((struct real *)b)->number;
    return tag_of(a) == STRING && string_length(a) == string_length(b) &&
           memcmp(((struct string *)a)->bytes, ((struct string *)b)->bytes, string_length(a)) == 0;
}

static uint32_t hash_bytes(const void *bytes, size_t length)
{
    uint32_t hash = 2166136261;
    for (size_t i = 0; i < length; i++)
        hash = (hash ^ ((const unsigned char *)bytes)[i]) * 16777619;
    return hash;
}

uint32_t hash_of(value any)
{
    switch (tag_of(any)) {
    case INTEGER:
    case CONSTANT:
    case BUILTIN:
        return (uintptr_t)any * 0x9e3779b97f4a7c15u >> 32;
    case REAL: {
        double number = ((struct real *)any)->number + 0.0; /* -0.0 equals 0.0 */
        return hash_bytes(&number, sizeof number);
    }
    case STRING:
        return hash_bytes(((struct string *)any)->bytes, string_length(any));
    case PAIR: {
        check_stack();
        uint32_t hash = 0;
        for (; tag_of(any) == PAIR; any = cdr(any))
            hash = hash * 31 + hash_of(car(any));
        return hash * 31 + hash_of(any);
    }
    default:
        /* An address would not do: objects move. */
        return gcs_identity_hash(any);
    }
}
