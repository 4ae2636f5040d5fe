/* A recording's file, open for reading. It shows one moment for as long as it is open, checks the
 * seal of each page that it gives out, and never writes. Any number of threads may use it. */
#pragma once

#include <stdint.h>

#include "analyzer/base/error.h"

/* `name` stands for the file in messages. */
struct file_reader *file_reader_open(const char *path, const char *name, GError **error);
struct file_reader *file_reader_ref(struct file_reader *reader);
void file_reader_unref(struct file_reader *reader);

int64_t file_reader_size(const struct file_reader *reader);
size_t file_reader_page_bytes(const struct file_reader *reader);

/* The range lies within one page. A failure is remembered, as by file_reader_note_failure. */
bool file_reader_read(struct file_reader *reader, void *data, size_t size, int64_t offset);

/* Reads every page. False if one is damaged, or if the file has no seals. */
bool file_reader_is_sealed_throughout(struct file_reader *reader);

/* Remembers the first failure, so that no answer is trusted after one, even if the code that met
 * it carried on. */
void file_reader_note_failure(struct file_reader *reader, const GError *failure);
bool file_reader_check(const struct file_reader *reader, GError **error);
