/* The small things that both formats of log need. */
#include "analyzer/import/gclog/reader.h"

#define MOST_NAME_BYTES 120

const char *reader_name(struct log_reader *reader, struct text text)
{
    size_t size = text_size(text);
    if (size == 0 || size > MOST_NAME_BYTES)
        return NULL;

    const uint8_t *bytes = (const uint8_t *)text.at;
    size_t hash = size * 31 + (size_t)bytes[0] * 7 + (size_t)bytes[size / 2] * 13 + bytes[size - 1];
    struct known_name *slot = &reader->recent_names[hash % NAME_SLOTS];
    if (slot->size == size && memcmp(slot->text, text.at, size) == 0)
        return slot->text;

    char copy[MOST_NAME_BYTES + 1] = { 0 };
    memcpy(copy, text.at, size);
    if (!g_utf8_validate_len(copy, size, NULL))
        return NULL;
    *slot = (struct known_name){ g_string_chunk_insert_const(reader->names, copy), size };
    return slot->text;
}

void reader_count_unread(struct log_reader *reader, size_t number)
{
    if (reader->line.is_cut) {
        reader->is_cut = true;
        return;
    }
    if (reader->unread_lines++ > 0)
        return;
    g_autofree char *file = g_path_get_basename(reader->part->name);
    reader->first_unread = reader->import->input->next
                               ? g_strdup_printf("line %zu of %s", number, file)
                               : g_strdup_printf("line %zu", number);
}

/* The capacity in brackets, or else ZGC's percentage, which is of no use. */
static void take_capacity(struct text *text, int64_t *bytes)
{
    struct text rest = *text;
    int64_t percent;

    if (take_words(&rest, "(") &&
        (take_bytes(&rest, bytes) || (take_count(&rest, &percent) && take_words(&rest, "%"))) &&
        take_words(&rest, ")"))
        *text = rest;
}

bool take_size_change(struct text *text, struct jvm_size *size)
{
    struct text rest = *text;
    struct jvm_size found = { .committed = UNRECORDED };
    int64_t earlier_capacity;

    if (!take_bytes(&rest, &found.before))
        return false;
    take_capacity(&rest, &earlier_capacity);
    if (!take_words(&rest, "->") || !take_bytes(&rest, &found.after))
        return false;
    take_capacity(&rest, &found.committed);
    *size = found;
    *text = rest;
    return true;
}

bool read_stopped_time(struct log_reader *reader, struct text text, struct log_time time)
{
    struct safepoint stop = { .suspend_ns = UNRECORDED, .threads = UNRECORDED };

    if (!take_duration(&text, &stop.duration_ns) ||
        (take_words(&text, ", Stopping threads took: ") && !take_duration(&text, &stop.suspend_ns)))
        return false;
    /* Before JDK 7u50 these lines have no time of their own. */
    int64_t end_ns = run_place(reader, time);
    stop.operation = g_steal_pointer(&reader->run.operation);
    run_add_safepoint(reader, stop, end_ns);
    return true;
}
