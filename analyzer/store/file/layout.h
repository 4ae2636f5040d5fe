/* The few facts about a SQLite file that we rely on; see https://sqlite.org/fileformat2.html. */
#pragma once

#include <sqlite3.h>

#include <fcntl.h>
#include <glib.h>
#include <stdbool.h>
#include <stdint.h>
#include <string.h>

/* Offsets in the header, which is the start of page 1. Its numbers are big-endian. */
enum {
    HEADER_PAGE_BYTES = 16,
    HEADER_RESERVED_BYTES = 20, /* how much of each page's end SQLite leaves alone */
    HEADER_COMMIT = 24,         /* goes up with each commit */
    HEADER_COMMIT_COPY = 92,
    HEADER_BYTES = 100,
};

enum { LEAST_PAGE_BYTES = 512, MOST_PAGE_BYTES = 65536 };

static inline uint32_t load_be32(const uint8_t *bytes)
{
    uint32_t value;
    memcpy(&value, bytes, sizeof value);
    return GUINT32_FROM_BE(value);
}

static inline void store_be32(uint8_t *bytes, uint32_t value)
{
    value = GUINT32_TO_BE(value);
    memcpy(bytes, &value, sizeof value);
}

static inline bool is_page_size(size_t bytes)
{
    return bytes >= LEAST_PAGE_BYTES && bytes <= MOST_PAGE_BYTES && (bytes & (bytes - 1)) == 0;
}

/* SQLite locks these ranges of a file, whether or not it is that long. We lock the same ones, so
 * that stock sqlite3 and gcscope respect each other. Ours are open file description locks, which
 * last when some other descriptor of the file is closed. */
enum lock_range {
    LOCK_OF_WRITER, /* held by the one program that may change the file */
    LOCK_OF_PAGES,  /* shared by readers, and taken alone while pages are overwritten */
};

static inline struct flock lock_request(enum lock_range range, short type)
{
    return (struct flock){ .l_type = type,
                           .l_start = range == LOCK_OF_WRITER ? 0x40000001 : 0x40000002,
                           .l_len = range == LOCK_OF_WRITER ? 1 : 510 };
}

/* Never waits. False only if someone else holds the range: a file system may have no locks. */
bool file_try_lock(int fd, enum lock_range range, short type);
bool file_has_writer(int fd);

/* Both set errno on failure. Reading past the end of the file fails with ENODATA. */
bool file_read_at(int fd, void *data, size_t size, int64_t offset);
bool file_write_at(int fd, const void *data, size_t size, int64_t offset);

bool file_is_at(int fd, const char *path);

/* Where the file is now, which follows a rename. NULL once it has been deleted. */
char *file_current_path(int fd);
