#include "analyzer/import/v8/scan.h"

#include <json.h>

#include "analyzer/base/parallel.h"

#define PIECE_BYTES (128u << 10)
#define PIECE_SLACK 4096 /* in which a comma must follow */
#define PIECE_VALUES ((PIECE_BYTES + PIECE_SLACK) / 2 + 1)
#define PIECES 24
#define MAX_DIGITS 19
#define BLOCK_BYTES 64

uint8_t scan_peek(struct cursor *in)
{
    while (cursor_left(in) > 0 && g_ascii_isspace(in->data[in->offset]))
        in->offset++;
    in->overrun |= cursor_left(in) == 0;
    return in->overrun ? 0 : in->data[in->offset];
}

bool scan_take(struct cursor *in, uint8_t wanted)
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
struct array_piece {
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

static inline uint64_t load_word(const uint8_t *at)
{
    uint64_t word;
    memcpy(&word, at, sizeof word);
    return le64toh(word);
}

#define EACH_BYTE(value) (UINT64_C(0x0101010101010101) * (value))

/* A bit for each of BLOCK_BYTES that is no digit. */
static inline uint64_t find_non_digits(const uint8_t *block)
{
    uint64_t mask = 0;
#pragma GCC unroll 8
    for (int i = 0; i < BLOCK_BYTES; i += 8) {
        uint64_t word = load_word(block + i) ^ EACH_BYTE('0');
        uint64_t high_bits =
            (((word & EACH_BYTE(0x7f)) + EACH_BYTE(0x80 - 10)) | word) & EACH_BYTE(0x80);
        mask |= high_bits * UINT64_C(0x0002040810204081) >> 56 << i;
    }
    return mask;
}

/* Converts one to eight digits at once. */
static inline uint64_t short_number(const uint8_t *at, size_t length)
{
    uint64_t digits = (load_word(at) ^ EACH_BYTE('0')) << (64 - 8 * length);
    /* Each product joins neighbours: digits into pairs, those into fours, and those into one. */
    digits = (digits * (10 << 8 | 1) >> 8) & UINT64_C(0x00ff00ff00ff00ff);
    digits = (digits * (100 << 16 | 1) >> 16) & UINT64_C(0x0000ffff0000ffff);
    return digits * (UINT64_C(10000) << 32 | 1) >> 32;
}

/* Reads the list as V8 writes it: short numbers, each followed by a comma or by a line break and a
 * comma. With the separators of a block found first, no number has to wait for the one before.
 * Returns where the first number that it left begins. */
static inline const uint8_t *parse_plain(const uint8_t *at, const uint8_t *end, uint64_t **values)
{
    uint64_t *next = *values;
    for (const uint8_t *block = at; end - block >= BLOCK_BYTES + 8; block += BLOCK_BYTES) {
        /* The comma after a line break is taken with it, and may be this block's first byte. */
        uint64_t marks = find_non_digits(block) & UINT64_MAX << (at > block);
        for (; marks; marks &= marks - 1) {
            const uint8_t *mark = block + (unsigned)__builtin_ctzll(marks);
            size_t length = mark - at;
            if (*mark != ',') {
                length = *mark == '\n' && mark[1] == ',' ? length : 0;
                marks &= marks - 1;
                mark++;
            }
            if (G_UNLIKELY(length - 1 >= 8)) {
                *values = next;
                return at;
            }
            *next++ = short_number(at, length);
            at = mark + 1;
        }
    }
    *values = next;
    return at;
}

static inline size_t read_number(const uint8_t *at, const uint8_t *end, uint64_t *value)
{
    size_t length = 0;
    for (*value = 0; at + length < end && length < MAX_DIGITS && g_ascii_isdigit(at[length]);
         length++)
        *value = *value * 10 + (at[length] - '0');
    return length;
}

static void parse_piece(struct array_piece *piece, bool wraps_negatives)
{
    const uint8_t *at = piece->text, *end = piece->end;
    uint64_t *next = piece->values;
    while ((at = skip_space(parse_plain(at, end, &next), end)) < end) {
        bool is_negative = wraps_negatives && *at == '-';
        at += is_negative;
        size_t length = read_number(at, end, next);
        if (is_negative)
            *next = (uint32_t)(0 - *next);
        at = skip_space(at + length, end);
        if (length == 0 || at == end || *at != ',') {
            next += length > 0 && at < end; /* a number at the very end may be cut */
            break;
        }
        next++;
        at++;
    }
    piece->stop = at;
    piece->count = next - piece->values;
}

static size_t cut_pieces(const struct cursor *in, struct array_piece *pieces)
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

/* While one window of pieces is parsed, the one before it is handed over. */
struct pipeline {
    const struct row_taker *taker;
    struct array_piece *parsing, *parsed;
    size_t parsed_count;
    uint64_t *carry; /* the start of a row that goes on in the next piece */
    size_t carried;
};

/* Each piece has room for the carry before its values. */
static void hand_over(struct pipeline *line)
{
    size_t width = line->taker->width;
    for (const struct array_piece *piece = line->parsed; piece < line->parsed + line->parsed_count;
         piece++) {
        size_t count = line->carried + piece->count;
        uint64_t *values = piece->values - line->carried;
        memcpy(values, line->carry, line->carried * sizeof *values);
        line->taker->take(line->taker->context, values, count / width);
        line->carried = count % width;
        memcpy(line->carry, values + count - line->carried, line->carried * sizeof *values);
    }
}

static bool run_stage(size_t index, void *context, GError **error G_GNUC_UNUSED)
{
    struct pipeline *line = context;
    if (index == 0)
        hand_over(line);
    else
        parse_piece(&line->parsing[index - 1], line->taker->wraps_negatives);
    return true;
}

bool scan_rows(struct cursor *in, const struct row_taker *taker, struct read_pace *pace,
               GError **error)
{
    if (!scan_take(in, '['))
        return in->overrun || CURSOR_FAIL(in, error, "a list of numbers is missing");
    size_t stride = taker->width + PIECE_VALUES;
    FLAT_AUTO uint64_t *buffer = flat_new_partial(2 * PIECES * stride, sizeof *buffer);
    g_autofree uint64_t *carry = g_new(uint64_t, taker->width);
    struct array_piece pieces[2 * PIECES];
    for (size_t i = 0; i < 2 * PIECES; i++)
        pieces[i].values = buffer + i * stride + taker->width;
    struct pipeline line = { taker, pieces, pieces + PIECES, .carry = carry };
    struct scan_mark mark = { 0 };

    for (bool stopped = false; !stopped && cursor_left(in) > 0; read_pace_note(pace, in->offset)) {
        size_t count = cut_pieces(in, line.parsing);
        parallel_for(1 + count, run_stage, &line, NULL);
        struct array_piece *free_pieces = line.parsed;
        line.parsed = line.parsing;
        line.parsing = free_pieces;
        for (line.parsed_count = 0; line.parsed_count < count && !stopped;) {
            const struct array_piece *piece = &line.parsed[line.parsed_count++];
            mark.offset = piece->text - in->data;
            if (taker->marks)
                g_array_append_val(taker->marks, mark);
            mark.position += piece->count;
            in->offset = piece->stop - in->data;
            stopped = piece->stop < piece->end || piece->end[-1] != ',';
        }
    }
    hand_over(&line);
    return (scan_take(in, ']') && line.carried == 0) || in->overrun ||
           CURSOR_FAIL(in, error, "a list of numbers is malformed");
}
