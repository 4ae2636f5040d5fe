/* lisp SCRIPT [ARGUMENT...]: a small Scheme-like language on libgcscope. */
#include "builtins/builtins.h"
#include "eval.h"
#include "prelude.h"
#include "read.h"
#include "syntax.h"

#include <errno.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

static void define(const char *name, value content)
{
    struct symbol *symbol = intern(name, strlen(name));
    GCS_STORE_VALUE(symbol->global, content);
}

static void define_globals(char **arguments, int count)
{
    const struct builtin *const groups[] = { number_builtins, list_builtins, text_builtins,
                                             container_builtins, collector_builtins };
    for (size_t i = 0; i < COUNT_OF(groups); i++)
        for (const struct builtin *builtin = groups[i]; builtin->name; builtin++)
            define(builtin->name, (value)builtin);

    value list = NIL;
    while (count-- > 0)
        list = cons(new_string(arguments[count], strlen(arguments[count])), list);
    define("arguments", list);
}

static void run_text(const char *file, const char *text)
{
    struct reader reader = { text, { file, 1 } };
    struct call top = { .function = "top level", .place = &reader.place };
    current_call = &top;
    for (value form; (form = read_form(&reader)); top.place = &reader.place) {
        struct place place = reader.place;
        top.place = &place;
        eval_top_level(compile_top_level(form, &place));
    }
    current_call = NULL;
}

static _Noreturn void refuse(const char *path, const char *reason)
{
    fprintf(stderr, "lisp: cannot read %s: %s\n", path, reason);
    exit(2);
}

static struct string *read_script(const char *path)
{
    FILE *file = strcmp(path, "-") == 0 ? stdin : fopen(path, "r");
    if (!file)
        refuse(path, strerror(errno));
    char *text = NULL;
    size_t capacity = 0;
    ssize_t length = getdelim(&text, &capacity, '\0', file);
    if (ferror(file))
        refuse(path, strerror(errno));
    if (length > 0 && text[length - 1] == '\0')
        refuse(path, "it is not UTF-8 text");
    fclose(file);

    size_t mark = length >= 3 && memcmp(text, "\xef\xbb\xbf", 3) == 0 ? 3 : 0;
    struct string *script = length > 0 ? new_string(text + mark, length - mark) : new_string("", 0);
    free(text);
    return script;
}

/* The stack alone would keep the text. As a root, it shows in a snapshot under the file's name. */
static void run_script(const char *path)
{
    struct string *script = read_script(path);
    gcs_add_root_array(&script, value_type, 1, path);
    run_text(path, script->bytes);
    gcs_remove_root(&script);
}

int main(int argc, char **argv)
{
    if (argc < 2) {
        fputs("usage: lisp SCRIPT [ARGUMENT...]   (- reads the script from standard input)\n",
              stderr);
        return 2;
    }
    if (gcs_init(NULL) != 0)
        return 2;
    calls_start();
    values_start();
    syntax_start();
    compiler_start();
    evaluator_start();
    define_globals(argv + 2, argc - 2);

    run_text("prelude", prelude);
    run_script(argv[1]);
    return 0;
}
