/* The log of definitions, and the names interned in it. */
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>

#include "libgc/observe/ring.h"
#include "libgc/observe/trace.h"
#include "libgc/os/locks.h"

enum { MAX_TEXT_BYTES = 1 << 20, MAX_DEFINITION_BYTES = 1 << 27 };

struct interned {
    uint32_t hash, offset, number;
};

pthread_mutex_t definitions_lock = PTHREAD_MUTEX_INITIALIZER;

static uint64_t log_end, log_writable;
static struct interned *table;
static uint32_t table_size, table_used, counts[DEFINITION_FRAME + 1];

static char *log_start(void)
{
    return (char *)ring_file.header + ring_definitions_offset(&ring_file.geometry);
}

static bool make_writable(uint64_t end)
{
    if (end <= log_writable)
        return true;
    end = ring_round_up(end, 4 * RING_ALIGNMENT);
    if (end > ring_file.geometry.definition_bytes ||
        mprotect(log_start(), end, PROT_READ | PROT_WRITE) != 0)
        return false;
    log_writable = end;
    return true;
}

struct definition *definition_begin(enum definition_kind kind, size_t extra_bytes)
{
    if (!ring_open())
        return NULL;
    size_t bytes = sizeof(struct definition) + extra_bytes;
    /* Stacks and names can grow without end. The last quarter is kept for types and modules. */
    bool bounded = kind == DEFINITION_TYPE || kind == DEFINITION_MODULE;
    uint64_t room = ring_file.geometry.definition_bytes / 4 * (bounded ? 4 : 3);

    if (bytes > MAX_DEFINITION_BYTES || log_end + bytes > room || !make_writable(log_end + bytes)) {
        ring_file.header->definitions_full = true;
        return NULL;
    }
    struct definition *definition = (struct definition *)(log_start() + log_end);
    *definition = (struct definition){ .kind = kind, .bytes = (uint32_t)bytes };
    return definition;
}

void definition_publish(const struct definition *definition)
{
    log_end += ring_round_up(definition->bytes, 8);
    atomic_store_explicit(&ring_file.header->definitions_end, log_end, memory_order_release);
}

void definitions_inherit(const char *old_log)
{
    log_writable = 0;
    if (!make_writable(log_end)) {
        ring_file.header->magic = 0;
        ring_file.header = NULL;
        return;
    }
    memcpy(log_start(), old_log, log_end);
    ring_file.header->definitions_end = log_end;
}

static size_t text_bytes(const char *text)
{
    return (text ? strnlen(text, MAX_TEXT_BYTES) : 0) + 1;
}

static char *put_text(char *to, const char *text)
{
    size_t length = text_bytes(text) - 1;
    memcpy(to, text ? text : "", length);
    to[length] = '\0';
    return to + length + 1;
}

static uint32_t hash_text(uint32_t hash, const char *text)
{
    for (; *text; text++)
        hash = (hash ^ (uint8_t)*text) * 16777619;
    return hash ^ hash >> 15;
}

static bool grow_table(void)
{
    uint32_t size = table_size ? table_size * 2 : 256;
    struct interned *grown = calloc(size, sizeof *grown);
    if (!grown)
        return false;
    for (uint32_t i = 0; i < table_size; i++) {
        uint32_t at = table[i].hash;
        while (table[i].number && grown[at & (size - 1)].number)
            at++;
        if (table[i].number)
            grown[at & (size - 1)] = table[i];
    }
    free(table);
    table = grown;
    table_size = size;
    return true;
}

static bool says(const struct definition *definition, enum definition_kind kind, uint32_t small,
                 const char *first, const char *second)
{
    const char *text = (const char *)(definition + 1);
    return definition->kind == kind && definition->small == small &&
           strncmp(text, first, MAX_TEXT_BYTES) == 0 &&
           strncmp(text + strlen(text) + 1, second, MAX_TEXT_BYTES) == 0;
}

uint32_t definition_intern(enum definition_kind kind, uint32_t small, const char *first,
                           const char *second)
{
    if (!ring_open() || (table_used >= table_size / 2 && !grow_table()))
        return 0;
    first = first ? first : "";
    second = second ? second : "";

    uint32_t hash = hash_text(hash_text(2166136261 + small * 2654435761, first), second);
    struct interned *entry;
    for (uint32_t at = hash; (entry = &table[at & (table_size - 1)])->number; at++) {
        if (entry->hash == hash &&
            says((struct definition *)(log_start() + entry->offset), kind, small, first, second))
            return entry->number;
    }

    struct definition *definition = definition_begin(kind, text_bytes(first) + text_bytes(second));
    if (!definition)
        return 0;
    definition->small = small;
    put_text(put_text((char *)(definition + 1), first), second);
    *entry = (struct interned){ hash, (uint32_t)log_end, ++counts[kind] };
    table_used++;
    definition_publish(definition);
    return entry->number;
}

void trace_define_type(uint32_t id, const char *name, uint32_t kind, uint32_t flags,
                       const char *const *field_names, size_t field_count)
{
    size_t bytes = text_bytes(name);
    for (size_t i = 0; i < field_count; i++)
        bytes += text_bytes(field_names[i]);

    lock_counted(&definitions_lock);
    struct definition *definition = definition_begin(DEFINITION_TYPE, bytes);
    if (definition) {
        definition->small = id;
        definition->large = (uint64_t)kind << 32 | flags;
        char *text = put_text((char *)(definition + 1), name);
        for (size_t i = 0; i < field_count; i++)
            text = put_text(text, field_names[i]);
        definition_publish(definition);
    }
    unlock_counted(&definitions_lock);
}
