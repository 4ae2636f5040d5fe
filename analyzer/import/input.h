/* An input file as one range of read-only memory. A plain file is mapped. A gzipped or piped one
 * is first unpacked into a temporary file that has no name. */
#pragma once

#include <stdint.h>
#include <string.h>
#include <sys/stat.h>

#include "analyzer/base/error.h"

#define INPUT_HEAD_BYTES 4096

struct input {
    char *name;          /* for messages */
    const uint8_t *data; /* not terminated: never read past `size` */
    size_t size;
    bool truncated; /* the gzip stream ended early; the import is marked incomplete for it */
    struct input_source *source;
    struct input *next; /* another file of the same log, which is closed with this one; or NULL */
};

/* "-" is standard input. Until input_load, `data` is only the first INPUT_HEAD_BYTES. */
struct input *input_open(const char *path, GError **error);
bool input_load(struct input *input, GError **error);
void input_close(struct input *input);

/* Instead of input_load: writes the unpacked content to a file, which lies in `folder`. */
bool input_copy_to(struct input *input, int fd, const char *folder, GError **error);

/* As the file was when it was opened; NULL for a pipe or standard input. */
const struct stat *input_status(const struct input *input);
/* The file's absolute path, without symbolic links; NULL likewise. */
const char *input_real_path(const struct input *input);
bool input_is_plain(const struct input *input); /* a file with a name, and not gzipped */
bool input_has_changed(const struct input *input);
bool input_has_grown(const struct input *input);
bool input_is_loaded(const struct input *input);

/* For a gzipped file that has a name: its descriptor, and once it is loaded, the index that was
 * made on the way. Other input gives -1 and NULL. */
int input_gzip_fd(const struct input *input);
struct gzip_index *input_gzip_index(const struct input *input);

/* By its byte order mark. Windows PowerShell's > and Out-File write that. */
static inline bool input_is_utf16(const uint8_t *head, size_t size)
{
    return size >= 2 && (memcmp(head, "\xff\xfe", 2) == 0 || memcmp(head, "\xfe\xff", 2) == 0);
}

/* Takes a range that has been read out of the resident set; it stays readable. Call it every few
 * megabytes, so that memory does not grow with the file. */
void input_release(const struct input *input, size_t offset, size_t size);

typedef struct input Input; /* for g_autoptr(Input) */
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Input, input_close)
