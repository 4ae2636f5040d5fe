/* Places in a gzip file from which unpacking can start, so that a part of a dump is read without
 * unpacking all before it. The stretch from one such place to the next is a span.
 *
 * To start in the middle, inflate needs the 32 KB that came before. That window is a piece of the
 * dump, which no cache may give away. So windows are encrypted, with a key that is a hash of bytes
 * from all over the gzip file and is never stored: only someone who has the dump can read them. */
#pragma once

#include <stdint.h>

#include "analyzer/base/error.h"

struct gzip_facts {
    uint64_t size;      /* unpacked */
    uint64_t digest;    /* as in struct heap_file; 0 until someone has worked it out */
    uint64_t truncated; /* whether the stream ends early */
};

/* Unpacks the file `fd` into `out_fd`, which lies in `folder`. The index goes on using `fd`. */
struct gzip_index *gzip_index_build(int fd, const char *name, int out_fd, const char *folder,
                                    GError **error);
void gzip_index_free(struct gzip_index *index);

struct gzip_facts *gzip_index_facts(struct gzip_index *index);

/* An index is only a help, so these two fail without a word. Loading then gives NULL. */
void gzip_index_save(const struct gzip_index *index, const char *path);
struct gzip_index *gzip_index_load(const char *path, int fd);

/* Makes sure that the unpacked bytes from `start` up to `end` are at their place in `out_fd`. */
bool gzip_index_unpack(struct gzip_index *index, uint64_t start, uint64_t end, int out_fd,
                       GError **error);

typedef struct gzip_index GzipIndex; /* for g_autoptr(GzipIndex) */
G_DEFINE_AUTOPTR_CLEANUP_FUNC(GzipIndex, gzip_index_free)
