#include "analyzer/store/timeline/row_table.h"

#include <math.h>
#include <string.h>

#include "analyzer/model/timeline/sums.h"

uint64_t row_get(const struct row_column *column, const void *row)
{
    uint64_t value = 0;
    const void *member = (const char *)row + column->offset;
    bool is_signed = column->kind == MEMBER_FIGURE;

    if (column->width == 8)
        memcpy(&value, member, sizeof value);
    else if (column->width == 4)
        value = is_signed ? (uint64_t)(*(const int32_t *)member) : *(const uint32_t *)member;
    else
        value = is_signed ? (uint64_t)(*(const int8_t *)member) : *(const uint8_t *)member;
    return value;
}

void rows_get(const struct row_column *column, const void *rows, size_t count, size_t row_bytes,
              uint64_t *values)
{
    const char *row = rows;

    for (size_t i = 0; column->width == 8 && i < count; i++, row += row_bytes)
        memcpy(&values[i], row + column->offset, sizeof *values);
    for (size_t i = 0; column->width != 8 && i < count; i++, row += row_bytes)
        values[i] = row_get(column, row);
}

/* It is inlined once for each width, which leaves no choice in the loop. */
static inline __attribute__((always_inline)) void set_members(size_t width, int64_t least,
                                                              int64_t greatest,
                                                              const uint64_t *values, size_t count,
                                                              char *member, size_t row_bytes)
{
    for (size_t i = 0; i < count; i++, member += row_bytes) {
        int64_t value = CLAMP((int64_t)values[i], least, greatest);
        if (width == 8)
            memcpy(member, &value, sizeof value);
        else if (width == 4)
            *(uint32_t *)(void *)member = (uint32_t)value;
        else
            *(uint8_t *)member = (uint8_t)value;
    }
}

static inline __attribute__((always_inline)) void set_column(const struct row_column *column,
                                                             const uint64_t *values, size_t count,
                                                             void *rows, size_t row_bytes)
{
    char *member = (char *)rows + column->offset;
    int64_t least = INT64_MIN, greatest = INT64_MAX;

    if (column->kind == MEMBER_FIGURE) {
        greatest = column->width == 8 ? GREATEST_FIGURE : column->width == 4 ? INT32_MAX : INT8_MAX;
        least = -greatest;
    } else if (column->kind == MEMBER_CHOICE || column->width == 1) {
        least = 0;
        greatest = column->kind == MEMBER_CHOICE ? (int64_t)column->choice_count - 1 : true;
    }
    if (column->width == 8)
        set_members(8, least, greatest, values, count, member, row_bytes);
    else if (column->width == 4)
        set_members(4, least, greatest, values, count, member, row_bytes);
    else
        set_members(1, least, greatest, values, count, member, row_bytes);
}

void rows_set(const struct row_column *column, const uint64_t *values, size_t count, void *rows,
              size_t row_bytes)
{
    set_column(column, values, count, rows, row_bytes);
}

void row_table_append_names(const struct row_table *table, GString *sql)
{
    for (size_t i = 0; i < table->column_count; i++)
        g_string_append(g_string_append(sql, i ? ", " : ""), table->columns[i].name);
}

static struct cell cell_of_member(const struct row_column *column, uint64_t value)
{
    double real;

    switch (column->kind) {
    case MEMBER_FIGURE:
        return cell_if_recorded((int64_t)value);
    case MEMBER_ID:
        return value ? cell_integer((int64_t)value) : cell_null();
    case MEMBER_REAL:
        memcpy(&real, &value, sizeof real);
        return cell_real(real);
    case MEMBER_TEXT:
        return cell_text(GSIZE_TO_POINTER(value));
    case MEMBER_CHOICE:
        return cell_text(value < column->choice_count ? column->choices[value] : NULL);
    default:
        return cell_integer((int64_t)value);
    }
}

void row_to_cells(const struct row_table *table, const void *row, struct cell *cells)
{
    for (size_t i = 0; i < table->column_count; i++)
        cells[i] = cell_of_member(&table->columns[i], row_get(&table->columns[i], row));
}

uint64_t row_find_choice(const struct row_column *column, const char *name)
{
    for (size_t i = 1; name && i < column->choice_count; i++) {
        if (strcmp(column->choices[i], name) == 0)
            return i;
    }
    return 0;
}

static uint64_t member_of_value(const struct row_column *column, sqlite3_value *value,
                                GHashTable *texts)
{
    bool is_integer =
        column->kind == MEMBER_FIGURE || column->kind == MEMBER_ID || column->kind == MEMBER_PLAIN;
    /* Null reads as 0, so any other integer needs no second call. */
    int64_t integer = is_integer ? sqlite3_value_int64(value) : 0;
    if (integer || (is_integer && column->kind != MEMBER_FIGURE))
        return (uint64_t)integer;
    bool is_null = sqlite3_value_type(value) == SQLITE_NULL;

    if (column->kind == MEMBER_TEXT)
        return is_null ? 0 : (uintptr_t)row_intern(texts, (const char *)sqlite3_value_text(value));
    if (column->kind == MEMBER_CHOICE)
        return row_find_choice(column, (const char *)sqlite3_value_text(value));
    if (column->kind == MEMBER_REAL) {
        double real = is_null ? NAN : sqlite3_value_double(value);
        uint64_t bits;
        memcpy(&bits, &real, sizeof bits);
        return bits;
    }
    return is_null ? (uint64_t)UNRECORDED : 0;
}

void row_from_query(const struct row_table *table, sqlite3_stmt *query, GHashTable *texts,
                    void *row)
{
    for (size_t i = 0; i < table->column_count; i++) {
        const struct row_column *column = &table->columns[i];
        uint64_t value = member_of_value(column, sqlite3_column_value(query, (int)i), texts);
        set_column(column, &value, 1, row, 0);
    }
}

GHashTable *row_texts_new(void)
{
    return g_hash_table_new(g_str_hash, g_str_equal);
}

const char *row_intern(GHashTable *texts, const char *text)
{
    const char *known = text ? g_hash_table_lookup(texts, text) : NULL;
    if (text && !known)
        g_hash_table_add(texts, (char *)(known = g_intern_string(text)));
    return known;
}
