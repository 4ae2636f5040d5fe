#include "analyzer/import/v8/scan.h"

#include <json.h>

#include "analyzer/base/parallel.h"

#define PIECE_BYTES (256u << 10)
#define PIECE_SLACK 4096 /* in which a comma must follow */
#define PIECE_VALUES ((PIECE_BYTES + PIECE_SLACK) / 2 + 1)
#define PIECES 16
#define MAX_DIGITS 19

uint8_t scan_peek(struct cursor *in)
{
    while (cursor_left(in) > 0 && g_ascii_isspace(in->data[in->offset]))
        in->offset++;
    in->overrun |= cursor_left(in) == 0;
    return in->overrun ? 0 : in->data[in->offset];
}

bool scan_take(struct cursor *in, char wanted)
{
    return scan_peek(in) == wanted && cursor_u8(in);
}

void scan_skip_string(struct cursor *in)
{
    cursor_u8(in);
    for (;;) {
        const uint8_t *from = in->data + in->offset, *quote = memchr(from, '"', cursor_left(in));
        if (!cursor_take(in, quote ? (uint64_t)(quote - from) + 1 : UINT64_MAX))
            return;
        const uint8_t *escapes = quote;
        while (escapes > from && escapes[-1] == '\\')
            escapes--;
        if ((quote - escapes) % 2 == 0)
            return;
    }
}

/* Steps over whole blocks that hold no bracket, brace or quote. */
static void skip_numbers(struct cursor *in)
{
    enum { BLOCK = 64 };
    for (uint8_t found = 0; !found && cursor_left(in) >= BLOCK; in->offset += found ? 0 : BLOCK)
        for (int i = 0; i < BLOCK; i++)
            found |= (in->data[in->offset + i] >= '[') | (in->data[in->offset + i] == '"');
}

void scan_skip_value(struct cursor *in)
{
    for (size_t depth = 0; !in->overrun;) {
        if (depth > 0)
            skip_numbers(in);
        uint8_t next = scan_peek(in);
        bool closes = next == ']' || next == '}';
        if (depth == 0 && (closes || next == ','))
            return;
        if (next == '"')
            scan_skip_string(in);
        else
            cursor_u8(in);
        depth += (next == '[' || next == '{') - closes;
        if (depth == 0 && closes)
            return;
    }
}

char *scan_string_at(const struct input *input, size_t offset)
{
    struct cursor in = { .data = input->data, .offset = offset, .size = input->size };
    scan_skip_string(&in);
    const char *start = (const char *)input->data + offset;
    size_t size = in.offset - offset;
    if (!memchr(start, '\\', size))
        return g_strndup(start + 1, size - 2);

    g_autofree char *quoted = g_strndup(start, size);
    struct json_object *string = json_tokener_parse(quoted);
    char *text = g_strdup(string ? json_object_get_string(string) : quoted);
    json_object_put(string);
    return text;
}

/* A stretch of the array that starts at a number and ends after a comma, or with the text. */
struct piece {
    const uint8_t *text, *end;
    const uint8_t *stop; /* `end`, or the first byte that is no part of the list */
    uint64_t *values;
    size_t count;
};

static inline const uint8_t *skip_space(const uint8_t *at, const uint8_t *end)
{
    while (at < end && *at <= ' ' && g_ascii_isspace(*at))
        at++;
    return at;
}

/* Reads a number of up to seven digits with no branch on its length, which is unpredictable. */
static inline size_t read_short_number(const uint8_t *at, uint64_t *value)
{
    uint64_t digits;
    memcpy(&digits, at, sizeof digits);
    digits = le64toh(digits) ^ UINT64_C(0x3030303030303030);
    uint64_t others =
        (digits | (digits + UINT64_C(0x0606060606060606))) & UINT64_C(0xf0f0f0f0f0f0f0f0);
    size_t length = others ? __builtin_ctzll(others) / 8 : 0;
    digits <<= (64 - 8 * length) % 64;
    digits = (digits * 10 + (digits >> 8)) & UINT64_C(0x00ff00ff00ff00ff);
    digits = (digits * 100 + (digits >> 16)) & UINT64_C(0x0000ffff0000ffff);
    *value = (uint32_t)(digits * 10000 + (digits >> 32));
    return length;
}

static inline size_t read_number(const uint8_t *at, const uint8_t *end, uint64_t *value)
{
    size_t length = end - at >= 8 ? read_short_number(at, value) : 0;
    if (G_LIKELY(length))
        return length;
    for (*value = 0; at + length < end && length < MAX_DIGITS && g_ascii_isdigit(at[length]);
         length++)
        *value = *value * 10 + (at[length] - '0');
    return length;
}

static bool parse_piece(size_t index, void *pieces, GError **error G_GNUC_UNUSED)
{
    struct piece *piece = (struct piece *)pieces + index;
    const uint8_t *at = piece->text, *end = piece->end;
    uint64_t *next = piece->values;
    while ((at = skip_space(at, end)) < end) {
        size_t length = read_number(at, end, next);
        at = skip_space(at + length, end);
        if (G_UNLIKELY(length == 0 || at == end || *at != ',')) {
            next += length > 0 && at < end; /* a number at the very end may be cut */
            break;
        }
        next++;
        at++;
    }
    piece->stop = at;
    piece->count = next - piece->values;
    return true;
}

static size_t cut_pieces(const struct cursor *in, struct piece *pieces)
{
    const uint8_t *at = in->data + in->offset, *end = in->data + in->size;
    size_t count = 0;
    for (bool more = true; more && count < PIECES && at < end; count++) {
        const uint8_t *rough = at + MIN((size_t)(end - at), PIECE_BYTES);
        size_t slack = MIN((size_t)(end - rough), PIECE_SLACK);
        const uint8_t *comma = memchr(rough, ',', slack);
        pieces[count].text = at;
        at = pieces[count].end = comma ? comma + 1 : rough + slack;
        more = comma;
    }
    return count;
}

/* Rows may straddle pieces, so each piece has room before its values for the start of a row. */
static size_t hand_over(const struct piece *piece, const struct row_taker *taker, uint64_t *carry,
                        size_t carried)
{
    uint64_t *values = memcpy(piece->values - carried, carry, carried * sizeof *carry);
    size_t count = carried + piece->count, left = count % taker->width;
    taker->take(taker->context, values, count / taker->width);
    memcpy(carry, values + count - left, left * sizeof *carry);
    return left;
}

bool scan_rows(struct cursor *in, const struct row_taker *taker, struct read_pace *pace,
               GError **error)
{
    if (!scan_take(in, '['))
        return in->overrun || CURSOR_FAIL(in, error, "a list of numbers is missing");
    size_t stride = taker->width + PIECE_VALUES, carried = 0;
    FLAT_AUTO uint64_t *buffer = FLAT_NEW(uint64_t, PIECES * stride);
    g_autofree uint64_t *carry = g_new(uint64_t, taker->width);
    struct piece pieces[PIECES];
    for (size_t i = 0; i < PIECES; i++)
        pieces[i].values = buffer + i * stride + taker->width;

    for (bool stopped = false; !stopped && cursor_left(in) > 0; read_pace_note(pace, in->offset)) {
        size_t count = cut_pieces(in, pieces);
        parallel_for(count, parse_piece, pieces, NULL);
        for (size_t i = 0; i < count && !stopped; i++) {
            carried = hand_over(&pieces[i], taker, carry, carried);
            in->offset = pieces[i].stop - in->data;
            stopped = pieces[i].stop < pieces[i].end || pieces[i].end[-1] != ',';
        }
    }
    return (scan_take(in, ']') && carried == 0) || in->overrun ||
           CURSOR_FAIL(in, error, "a list of numbers is malformed");
}
