#include "analyzer/import/dump.h"

#include "analyzer/import/source_file.h"

struct dump {
    struct input *input;
    GError *error; /* the first */
};

struct dump *dump_open(const struct heap_file *file, const char *path, GError **error)
{
    struct input *input = source_file_open(file, path, error);
    return input ? g_memdup2(&(struct dump){ .input = input }, sizeof(struct dump)) : NULL;
}

void dump_close(struct dump *dump)
{
    if (!dump)
        return;
    input_close(dump->input);
    g_clear_error(&dump->error);
    g_free(dump);
}

uint64_t dump_size(const struct dump *dump)
{
    return dump->input->size;
}

struct cursor dump_at(struct dump *dump, uint64_t offset, uint64_t size)
{
    offset = MIN(offset, dump->input->size);
    size = MIN(size, dump->input->size - offset);
    return (struct cursor){ .data = dump->input->data, .offset = offset, .size = offset + size };
}

void dump_note_damage(struct dump *dump, const char *format, ...)
{
    if (dump->error)
        return;
    va_list arguments;
    va_start(arguments, format);
    g_autofree char *what = g_strdup_vprintf(format, arguments);
    va_end(arguments);
    FAIL(&dump->error, "%s is damaged: %s", dump->input->name, what);
}

bool dump_check(const struct dump *dump, GError **error)
{
    if (dump->error)
        g_propagate_error(error, g_error_copy(dump->error));
    return !dump->error;
}
