#include "print.h"

#include "calls.h"
#include "compile.h"
#include "table.h"

#include <inttypes.h>
#include <stdlib.h>
#include <string.h>

enum { BRIEF_ITEMS = 10 };

struct printer {
    FILE *out;
    enum print_style style;
    size_t items_left;
};

static void print_value(struct printer *printer, value any);

/* The fewest digits that read back as the same number, and never like an integer. */
static void print_real(FILE *out, double number)
{
    char text[32];
    for (int digits = 15; digits <= 17; digits++) {
        snprintf(text, sizeof text, "%.*g", digits, number);
        if (strtod(text, NULL) == number)
            break;
    }
    fprintf(out, "%s%s", text, strpbrk(text, ".en") ? "" : ".0");
}

static void print_quoted(FILE *out, const struct string *string)
{
    fputc('"', out);
    for (size_t i = 0, length = string_length(string); i < length; i++) {
        char byte = string->bytes[i];
        if (byte == '"' || byte == '\\' || byte == '\n' || byte == '\t')
            fputc('\\', out);
        fputc(byte == '\n' ? 'n' : byte == '\t' ? 't' : byte, out);
    }
    fputc('"', out);
}

/* Returns false once a brief print has shown enough. */
static bool print_item(struct printer *printer, const char *before, value item)
{
    fputs(before, printer->out);
    if (printer->items_left == 0) {
        fputs("...", printer->out);
        return false;
    }
    printer->items_left--;
    if (printer->style != PRINT_BRIEF)
        check_stack();
    print_value(printer, item);
    return true;
}

static void print_list(struct printer *printer, value list)
{
    bool more = print_item(printer, "(", car(list));
    for (list = cdr(list); more && tag_of(list) == PAIR; list = cdr(list))
        more = print_item(printer, " ", car(list));
    if (more && list != NIL)
        print_item(printer, " . ", list);
    fputc(')', printer->out);
}

static void print_vector(struct printer *printer, const struct vector *vector)
{
    fputs("#(", printer->out);
    for (size_t i = 0; i < gcs_length(vector); i++)
        if (!print_item(printer, i > 0 ? " " : "", vector->items[i]))
            break;
    fputc(')', printer->out);
}

static void print_value(struct printer *printer, value any)
{
    FILE *out = printer->out;
    switch (tag_of(any)) {
    case INTEGER:
        fprintf(out, "%" PRId64, integer_of(any));
        break;
    case CONSTANT:
        fputs(any == NIL ? "()" : any == TRUE ? "#t" : any == FALSE ? "#f" : "#<nothing>", out);
        break;
    case REAL:
        print_real(out, ((struct real *)any)->number);
        break;
    case PAIR:
        print_list(printer, any);
        break;
    case SYMBOL:
        fputs(((struct symbol *)any)->name, out);
        break;
    case STRING:
        if (printer->style == PRINT_PLAIN)
            fwrite(((struct string *)any)->bytes, 1, string_length(any), out);
        else
            print_quoted(out, any);
        break;
    case VECTOR:
        print_vector(printer, any);
        break;
    case TABLE:
        fprintf(out, "#<table of %zu>", ((struct table *)any)->count);
        break;
    case BOX:
        print_item(printer, "#&", ((struct box *)any)->content);
        break;
    case CLOSURE:
        fprintf(out, "#<function %s>", function_name(((struct closure *)any)->lambda));
        break;
    case BUILTIN:
        fprintf(out, "#<function %s>", ((struct builtin *)any)->name);
        break;
    }
}

void print(FILE *out, value any, enum print_style style)
{
    print_value(&(struct printer){ out, style, style == PRINT_BRIEF ? BRIEF_ITEMS : SIZE_MAX },
                any);
}
