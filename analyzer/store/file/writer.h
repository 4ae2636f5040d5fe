/* A recording's file, open for writing. It seals each page, and shows readers only whole commits.
 *
 * What readers see is the published part: the pages that the header in the file counts. Pages
 * beyond it go straight to the file, since nobody looks there. New contents for published pages
 * wait in memory until file_writer_publish overwrites them, by way of a patch (see patch.h).
 *
 * Overwriting needs a moment without readers. If a reader stays, the writer leaves the file to it
 * and goes on in a copy (see successor.h). So no call here ever waits for a reader.
 *
 * The functions set errno on failure. One thread at a time may call them. */
#pragma once

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

/* Takes over the descriptor of a new, empty file. */
struct file_writer *file_writer_new(int fd, size_t page_bytes);

/* Whatever was not published is lost. */
void file_writer_free(struct file_writer *writer);

/* The file as its writer sees it. A range that is read lies within one page, and one that is
 * written is a whole page. */
int64_t file_writer_size(const struct file_writer *writer);
bool file_writer_read(struct file_writer *writer, void *data, size_t size, int64_t offset);
bool file_writer_write(struct file_writer *writer, const void *page, size_t size, int64_t offset);
void file_writer_truncate(struct file_writer *writer, int64_t size);

/* Makes what was written, which must be a whole commit, visible and safe from a kill. With a reader
 * in the way this succeeds but stays behind, and a later call catches up. */
bool file_writer_publish(struct file_writer *writer);
bool file_writer_is_behind(const struct file_writer *writer);

/* The same, but it never stays behind. Nothing may be written afterwards. */
bool file_writer_publish_last(struct file_writer *writer);

/* After that, tells others that the file has no writer any more. */
void file_writer_unlock(const struct file_writer *writer);

/* Where the file is now, or NULL if it has been deleted. */
char *file_writer_path(const struct file_writer *writer);
bool file_writer_is_at(const struct file_writer *writer, const char *path);
bool file_writer_is_deleted(const struct file_writer *writer);
