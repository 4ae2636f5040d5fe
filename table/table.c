#include "table/table.h"

#include <string.h>

#define BATCH_ROWS 4096

static void clear_warning(void *warning)
{
    g_free(((struct table_warning *)warning)->text);
}

struct table *table_new(uint64_t limit)
{
    struct table *table = g_new(struct table, 1);
    *table = (struct table){
        .limit = limit,
        .notes = g_ptr_array_new_with_free_func(g_free),
        .warnings = g_array_new(false, false, sizeof(struct table_warning)),
        .cells = g_array_new(false, false, sizeof(struct cell)),
        .depths = g_array_new(false, false, sizeof(unsigned)),
        .texts = g_string_chunk_new(16384),
        .names = g_string_chunk_new(256),
    };
    g_array_set_clear_func(table->warnings, clear_warning);
    return table;
}

void table_free(struct table *table)
{
    if (!table)
        return;
    g_ptr_array_unref(table->notes);
    g_array_unref(table->warnings);
    g_array_unref(table->cells);
    g_array_unref(table->depths);
    g_string_chunk_free(table->texts);
    g_string_chunk_free(table->names);
    g_free(table->columns);
    g_free(table);
}

void table_set_columns(struct table *table, const struct column *columns, size_t count)
{
    g_assert(!table->columns);
    table->columns = g_memdup2(columns, count * sizeof *columns);
    table->column_count = count;
    for (size_t i = 0; i < count; i++) {
        table->columns[i].name = g_string_chunk_insert(table->names, columns[i].name);
        if (columns[i].heading)
            table->columns[i].heading = g_string_chunk_insert(table->names, columns[i].heading);
    }
}

static bool drain_batch(struct table *table)
{
    bool wants_more = table->drain(table, table->drain_context);
    table->row_count = 0;
    g_array_set_size(table->cells, 0);
    g_array_set_size(table->depths, 0);
    g_string_chunk_clear(table->texts);
    memset(table->recent_texts, 0, sizeof table->recent_texts);
    return wants_more;
}

/* A column of a long listing often repeats a few names, which are then copied only once. The
 * caller's address finds the earlier copy, but may hold another text by now. */
static const char *keep_text(struct table *table, const char *text, size_t column)
{
    const char **recent =
        &table->recent_texts[((uintptr_t)text + column) % G_N_ELEMENTS(table->recent_texts)];

    if (!*recent || strcmp(*recent, text) != 0)
        *recent = g_string_chunk_insert(table->texts, text);
    return *recent;
}

void table_swap_rows(struct table *table, struct table *other)
{
    struct table old = *table;

    table->row_count = other->row_count;
    table->cells = other->cells;
    table->depths = other->depths;
    table->texts = other->texts;
    other->row_count = old.row_count;
    other->cells = old.cells;
    other->depths = old.depths;
    other->texts = old.texts;
    memset(table->recent_texts, 0, sizeof table->recent_texts);
    memset(other->recent_texts, 0, sizeof other->recent_texts);
}

bool table_add_row(struct table *table, unsigned depth, const struct cell *cells, size_t count)
{
    g_assert(count == table->column_count);
    if (table->drain && table->row_count == BATCH_ROWS && !drain_batch(table))
        table->limit = table->added_count;
    if (table->added_count >= table->limit) {
        table->cut = true;
        return false;
    }

    g_array_append_vals(table->cells, cells, count);
    g_array_append_val(table->depths, depth);
    struct cell *row = &g_array_index(table->cells, struct cell, table->row_count * count);
    for (size_t i = 0; i < count; i++)
        if (row[i].kind == CELL_TEXT)
            row[i].text = keep_text(table, row[i].text, i);
    table->row_count++;
    table->added_count++;
    return true;
}

void table_set_total(struct table *table, uint64_t row_count)
{
    table->total_count = row_count;
    table->cut |= row_count > table->limit;
}

void table_note(struct table *table, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    g_autofree char *text = g_strdup_vprintf(format, arguments);
    va_end(arguments);
    if (!g_ptr_array_find_with_equal_func(table->notes, text, g_str_equal, NULL))
        g_ptr_array_add(table->notes, g_steal_pointer(&text));
}

void table_warn(struct table *table, bool incomplete, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    g_autofree char *text = g_strdup_vprintf(format, arguments);
    va_end(arguments);

    for (guint i = 0; i < table->warnings->len; i++) {
        struct table_warning *known = &g_array_index(table->warnings, struct table_warning, i);
        if (strcmp(known->text, text) == 0) {
            known->incomplete |= incomplete;
            return;
        }
    }
    struct table_warning warning = { g_steal_pointer(&text), incomplete };
    g_array_append_val(table->warnings, warning);
}

void table_take_warnings(struct table *table, const GArray *warnings)
{
    for (guint i = 0; i < warnings->len; i++) {
        const struct table_warning *warning = &g_array_index(warnings, struct table_warning, i);
        table_warn(table, warning->incomplete, "%s", warning->text);
    }
}

int table_find_column(const struct table *table, const char *name)
{
    for (size_t i = 0; i < table->column_count; i++)
        if (strcmp(table->columns[i].name, name) == 0)
            return (int)i;
    return -1;
}

struct cell table_get(const struct table *table, size_t row, const char *column)
{
    int position = table_find_column(table, column);
    return position < 0 ? cell_null() : table_row(table, row)[position];
}

bool table_is_tree(const struct table *table)
{
    for (size_t i = 0; i < table->column_count; i++)
        if (table->columns[i].kind == COLUMN_TREE)
            return true;
    return false;
}
