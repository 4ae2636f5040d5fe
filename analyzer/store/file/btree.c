#include "analyzer/store/file/btree.h"

#include <string.h>

#include "analyzer/store/file/layout.h"

#define MOST_DEPTH 20 /* as in SQLite */

/* A table WITHOUT ROWID is stored as an index. Its records are sorted, and its interior pages hold
 * records too. Any other table has its records in the leaves alone. */
enum page_kind { INDEX_INTERIOR = 2, TABLE_INTERIOR = 5, INDEX_LEAF = 10, TABLE_LEAF = 13 };

struct btree_walk {
    const struct btree_range *range;
    record_visitor *visit;
    void *context;
    size_t page_bytes, usable_bytes;
    size_t most_index_record, most_table_record; /* a longer one overflows its page */
    int64_t pages_left;                          /* a damaged tree could lead round in circles */
    bool is_past_range;
};

static inline uint64_t big_endian(const uint8_t *bytes, size_t count)
{
    uint64_t value = 0;
    for (size_t i = 0; i < count; i++)
        value = value << 8 | bytes[i];
    return value;
}

/* Takes a variable-length integer of up to 56 bits, which is more than any length or row number. */
static inline bool take_varint(const uint8_t **at, const uint8_t *end, uint64_t *value)
{
    *value = 0;
    for (int i = 0; i < 8 && *at < end; i++) {
        uint8_t byte = *(*at)++;
        *value = *value << 7 | (byte & 0x7f);
        if (byte < 0x80)
            return true;
    }
    return false;
}

/* A record is a header, which gives its own length and each field's type, and then the fields.
 * Eight bytes past its end may be read. */
static bool parse_record(const uint8_t *record, size_t size, struct record_field *fields,
                         size_t count)
{
    enum { TYPE_NULL = 0, TYPE_REAL = 7, TYPE_ZERO = 8, TYPE_ONE = 9, TYPE_EMPTY_TEXT = 13 };
    static const uint8_t integer_bytes[] = { 0, 1, 2, 3, 4, 6, 8 };
    const uint8_t *types = record;
    uint64_t header_bytes, type;

    if (!take_varint(&types, record + size, &header_bytes) || header_bytes > size)
        return false;
    size_t offset = header_bytes;
    for (struct record_field *field = fields; field < fields + count; field++) {
        if (!take_varint(&types, record + header_bytes, &type))
            return false;
        if (type == TYPE_NULL || type == TYPE_ZERO || type == TYPE_ONE) {
            field->kind = type == TYPE_NULL ? FIELD_NULL : FIELD_INTEGER;
            field->value = type == TYPE_ONE;
        } else if (type < TYPE_REAL) {
            uint64_t bits;
            memcpy(&bits, record + offset, sizeof bits);
            field->kind = FIELD_INTEGER;
            field->value = (int64_t)GUINT64_FROM_BE(bits) >> (64 - 8 * integer_bytes[type]);
            offset += integer_bytes[type];
        } else if (type >= TYPE_EMPTY_TEXT && type % 2 == 1) {
            *field = (struct record_field){ FIELD_TEXT, (int64_t)(type - TYPE_EMPTY_TEXT) / 2,
                                            (const char *)record + offset };
            offset += (size_t)field->value;
        } else {
            return false;
        }
        if (offset > size)
            return false;
    }
    return count >= 2 && fields[0].kind == FIELD_INTEGER && fields[1].kind == FIELD_INTEGER;
}

/* `cell` is past any child's page number. */
static bool parse_cell(const struct btree_walk *walk, bool is_index, const uint8_t *cell,
                       const uint8_t *end, struct record_field *fields)
{
    uint64_t size, row_number;

    return take_varint(&cell, end, &size) && (is_index || take_varint(&cell, end, &row_number)) &&
           size <= (is_index ? walk->most_index_record : walk->most_table_record) &&
           size <= (size_t)(end - cell) &&
           parse_record(cell, size, fields, walk->range->field_count);
}

/* Negative for a record that sorts before the range, and positive for one after it. */
static int compare_to_range(const struct btree_range *range, const struct record_field *fields)
{
    if (fields[0].value != range->first_field)
        return fields[0].value < range->first_field ? -1 : 1;
    return (fields[1].value > range->greatest_second) - (fields[1].value < range->least_second);
}

/* A page has a header and then the offsets of its cells. In an interior page, each cell starts with
 * the child that comes before it, and the header has the last child. */
// NOLINTNEXTLINE(misc-no-recursion): MOST_DEPTH bounds it
static bool walk_page(struct btree_walk *walk, uint64_t number, int depth)
{
    enum { CELL_COUNT = 3, LAST_CHILD = 8, LEAF_HEADER_BYTES = 8, CHILD_BYTES = 4 };
    g_autofree uint8_t *page = g_malloc(walk->page_bytes + sizeof(uint64_t));
    int64_t offset = (int64_t)((number - 1) * walk->page_bytes);

    if (number < 2 || offset >= file_reader_size(walk->range->file) || depth == MOST_DEPTH ||
        walk->pages_left-- == 0 ||
        !file_reader_read(walk->range->file, page, walk->page_bytes, offset))
        return false;
    bool is_index = page[0] == INDEX_INTERIOR || page[0] == INDEX_LEAF;
    bool is_leaf = page[0] == INDEX_LEAF || page[0] == TABLE_LEAF;
    size_t child_bytes = is_leaf ? 0 : CHILD_BYTES, cells = big_endian(page + CELL_COUNT, 2);
    size_t first_offset = LEAF_HEADER_BYTES + child_bytes, content = first_offset + 2 * cells;
    if ((!is_index && !is_leaf && page[0] != TABLE_INTERIOR) || cells == 0 ||
        content > walk->usable_bytes)
        return false;

    for (size_t i = 0; i < cells && !walk->is_past_range; i++) {
        size_t start = big_endian(page + first_offset + 2 * i, 2);
        struct record_field fields[MOST_RECORD_FIELDS];
        bool has_record = is_index || is_leaf;
        if (start < content || start + child_bytes >= walk->usable_bytes ||
            (has_record && !parse_cell(walk, is_index, page + start + child_bytes,
                                       page + walk->usable_bytes, fields)))
            return false;
        int place = has_record ? compare_to_range(walk->range, fields) : 0;
        if (!is_leaf && place >= 0 &&
            !walk_page(walk, big_endian(page + start, CHILD_BYTES), depth + 1))
            return false;
        if (has_record && place == 0 && !walk->visit(fields, walk->context))
            return false;
        walk->is_past_range |= is_index && place > 0;
    }
    return is_leaf || walk->is_past_range ||
           walk_page(walk, big_endian(page + LAST_CHILD, CHILD_BYTES), depth + 1);
}

bool btree_walk(const struct btree_range *range, record_visitor *visit, void *context)
{
    enum { RESERVED_BYTES = 20, TEXT_ENCODING = 56, UTF_8 = 1 };
    struct btree_walk walk = { range, visit, context,
                               .page_bytes = file_reader_page_bytes(range->file) };
    uint8_t header[HEADER_BYTES];

    if (range->field_count > MOST_RECORD_FIELDS ||
        !file_reader_read(range->file, header, sizeof header, 0) ||
        big_endian(header + TEXT_ENCODING, 4) != UTF_8)
        return false;
    walk.usable_bytes = walk.page_bytes - header[RESERVED_BYTES];
    walk.most_index_record = (walk.usable_bytes - 12) * 64 / 255 - 23;
    walk.most_table_record = walk.usable_bytes - 35;
    walk.pages_left = file_reader_size(range->file) / (int64_t)walk.page_bytes;
    return walk_page(&walk, range->root_page, 0);
}
