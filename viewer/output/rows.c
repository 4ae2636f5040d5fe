/* A listing may have a hundred million cells, so these are put straight into the buffer, and a
 * value that a column repeats is worked out only once. */
#include "viewer/output/rows.h"

#include <string.h>

#include "table/format.h"

/* Short pieces are copied as one block of this size, with whatever lies behind them. */
#define BLOCK_BYTES 32
#define MOST_NUMBER_BYTES 64

struct text_piece {
    GString *text;    /* it has at least BLOCK_BYTES of room */
    struct cell cell; /* that the text is for */
};

static GString *piece_new(const char *text)
{
    return g_string_append(g_string_sized_new(BLOCK_BYTES), text);
}

/* Leaves room for a number behind it. Only rows_append ends the string. */
static inline char *put_piece(GString *out, char *end, const GString *piece)
{
    size_t needed = piece->len + BLOCK_BYTES + MOST_NUMBER_BYTES, used = (size_t)(end - out->str);

    if (G_UNLIKELY(used + needed >= out->allocated_len)) {
        out->len = used;
        g_string_set_size(out, used + needed);
        end = out->str + used;
    }
    if (piece->len <= BLOCK_BYTES)
        memcpy(end, piece->str, BLOCK_BYTES);
    else
        memcpy(end, piece->str, piece->len);
    return end + piece->len;
}

/* Makes the piece hold what stands before a cell, and the cell. */
static void spell(struct text_piece *piece, const char *before, enum column_kind kind,
                  struct cell cell, const struct row_syntax *syntax)
{
    GString *text = g_string_assign(piece->text, before);

    piece->cell = cell;
    if (cell.kind == CELL_NULL)
        g_string_append(text, syntax->null);
    else if (cell.kind == CELL_TEXT)
        syntax->append_text(text, cell.text);
    else if (kind == COLUMN_FLAG)
        g_string_append(text, cell_number(cell) != 0 ? "true" : "false");
    else if (kind == COLUMN_ID)
        g_string_append_printf(text, "%s%s%s", syntax->id_quote, format_cell(kind, cell).text,
                               syntax->id_quote);
    else
        format_append_exact(text, cell);
}

/* A column's last few values that are not integers, by a hash of their bits. A table keeps a text
 * that it has met lately only once, so its address tells it. */
#define RECENT_PIECES 64

struct column_pieces {
    GString *before, *id_quote;
    struct text_piece recent[RECENT_PIECES];
};

static inline char *put_cell(GString *out, char *end, struct column_pieces *pieces,
                             enum column_kind kind, struct cell cell,
                             const struct row_syntax *syntax)
{
    if (cell.kind == CELL_INTEGER && kind != COLUMN_FLAG) {
        end = put_piece(out, end, pieces->before);
        if (kind != COLUMN_ID)
            return format_put_integer(end, cell.integer);
        end = format_put_id(put_piece(out, end, pieces->id_quote), (uint64_t)cell.integer, false);
        return put_piece(out, end, pieces->id_quote);
    }
    cell.integer = cell.kind == CELL_NULL ? 0 : cell.integer;
    struct text_piece *piece = &pieces->recent[(uint64_t)cell.integer * 0x9e3779b97f4a7c15 >> 58];
    if (!piece->text) {
        piece->text = piece_new("");
        spell(piece, pieces->before->str, kind, cell, syntax);
    } else if (piece->cell.kind != cell.kind || piece->cell.integer != cell.integer) {
        spell(piece, pieces->before->str, kind, cell, syntax);
    }
    return put_piece(out, end, piece->text);
}

static void free_pieces(struct column_pieces *pieces)
{
    g_string_free(pieces->before, true);
    g_string_free(pieces->id_quote, true);
    for (size_t i = 0; i < RECENT_PIECES; i++) {
        if (pieces->recent[i].text)
            g_string_free(pieces->recent[i].text, true);
    }
}

void rows_append(GString *out, const struct table *table, const struct row_syntax *syntax)
{
    size_t columns = table->column_count;
    bool is_tree = table_is_tree(table);
    g_autofree struct column_pieces *pieces = g_new0(struct column_pieces, columns + 1);
    g_autoptr(GString) after = piece_new(syntax->after);
    char *end = out->str + out->len;

    for (size_t i = 0; i <= columns; i++) {
        pieces[i].before = piece_new(syntax->before[i]);
        pieces[i].id_quote = piece_new(syntax->id_quote);
    }
    for (size_t row = 0; row < table->row_count; row++) {
        const struct cell *cells = table_row(table, row);
        for (size_t i = 0; i < columns; i++)
            end = put_cell(out, end, &pieces[i], table->columns[i].kind, cells[i], syntax);
        if (is_tree)
            end = format_put_integer(put_piece(out, end, pieces[columns].before),
                                     table_depth(table, row));
        end = put_piece(out, end, after);
    }
    out->len = (size_t)(end - out->str);
    *end = '\0';
    for (size_t i = 0; i <= columns; i++)
        free_pieces(&pieces[i]);
}
