/* The layout is that of perfMemory.hpp in HotSpot. The file is copied and not mapped, because its
 * owner could shorten it, and none of it is trusted. */
#include "tracer/jvm/counters.h"

#include <endian.h>
#include <string.h>
#include <unistd.h>

#define MAGIC 0xcafec0c0
enum { VERSION = 2, FIRST_READ_BYTES = 32 << 10, MOST_BYTES = 2 << 20 };

struct counters_prologue {
    uint32_t magic;
    uint8_t byte_order, major, minor, is_accessible;
    uint32_t used_bytes, overflow_bytes;
    uint64_t modified_ticks;
    uint32_t first_entry, entry_count;
};

/* Its two offsets count from its own start. */
struct counter_entry {
    uint32_t bytes, name_offset, vector_length;
    uint8_t type, flags, units, variability;
    uint32_t data_offset;
};

struct jvm_counters {
    int fd;
    GByteArray *copy;
    GHashTable *entries; /* the offset of each, by name */
    size_t next_entry;   /* entries are only ever added, so those before this are known */
};

struct jvm_counters *jvm_counters_new(int fd)
{
    struct jvm_counters *counters = g_new0(struct jvm_counters, 1);

    counters->fd = fd;
    counters->copy = g_byte_array_set_size(g_byte_array_new(), FIRST_READ_BYTES);
    counters->entries = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
    jvm_counters_refresh(counters);
    return counters;
}

void jvm_counters_free(struct jvm_counters *counters)
{
    close(counters->fd);
    g_byte_array_unref(counters->copy);
    g_hash_table_unref(counters->entries);
    g_free(counters);
}

/* False unless the entry lies within the copy, and its parts within the entry. */
static bool read_entry(const GByteArray *copy, size_t offset, struct counter_entry *entry)
{
    if (offset + sizeof *entry > copy->len)
        return false;
    memcpy(entry, copy->data + offset, sizeof *entry);
    return entry->bytes >= sizeof *entry && entry->bytes <= copy->len - offset &&
           entry->name_offset >= sizeof *entry && entry->name_offset < entry->data_offset &&
           entry->data_offset < entry->bytes;
}

static void read_file(struct jvm_counters *counters, size_t bytes)
{
    g_byte_array_set_size(counters->copy, bytes);
    ssize_t size = pread(counters->fd, counters->copy->data, bytes, 0);
    g_byte_array_set_size(counters->copy, MAX(size, 0));
}

void jvm_counters_refresh(struct jvm_counters *counters)
{
    struct counters_prologue prologue;

    read_file(counters, MAX(counters->copy->len, sizeof prologue));
    if (counters->copy->len < sizeof prologue)
        return;
    memcpy(&prologue, counters->copy->data, sizeof prologue);
    if (be32toh(prologue.magic) != MAGIC || prologue.major != VERSION ||
        prologue.used_bytes > MOST_BYTES)
        return;
    if (prologue.used_bytes != counters->copy->len)
        read_file(counters, prologue.used_bytes);

    struct counter_entry entry;
    size_t *at = &counters->next_entry;
    for (*at = MAX(*at, prologue.first_entry); read_entry(counters->copy, *at, &entry);
         *at += entry.bytes)
        g_hash_table_insert(counters->entries,
                            g_strndup((char *)counters->copy->data + *at + entry.name_offset,
                                      entry.data_offset - entry.name_offset),
                            GSIZE_TO_POINTER(*at));
}

static const uint8_t *find_value(const struct jvm_counters *counters, const char *name,
                                 uint8_t type, size_t *size)
{
    size_t offset = GPOINTER_TO_SIZE(g_hash_table_lookup(counters->entries, name));
    struct counter_entry entry;

    if (!offset || !read_entry(counters->copy, offset, &entry) || entry.type != type)
        return NULL;
    *size = entry.bytes - entry.data_offset;
    return counters->copy->data + offset + entry.data_offset;
}

int64_t jvm_counters_number(const struct jvm_counters *counters, const char *name)
{
    size_t size;
    const uint8_t *bytes = find_value(counters, name, 'J', &size);
    int64_t value = -1;

    if (bytes && size >= sizeof value)
        memcpy(&value, bytes, sizeof value);
    return value >= 0 && value < INT64_C(1) << 58 ? value : -1;
}

char *jvm_counters_text(const struct jvm_counters *counters, const char *name)
{
    size_t size;
    const uint8_t *bytes = find_value(counters, name, 'B', &size);
    return bytes ? g_strndup((const char *)bytes, size) : NULL;
}
