/* The dump that a snapshot was imported from. Objects' values stay in that file, so whatever reads
 * them later must first make sure that the file is still the same one. */
#pragma once

#include "analyzer/import/input.h"
#include "analyzer/model/heap/terms.h"

/* Reads all of a loaded input to take its digest. The result's path belongs to the input. */
struct heap_file source_file_describe(const struct input *input);

/* Opens the dump at `path`, or if that is NULL where it was when it was imported. */
struct input *source_file_find(const struct heap_file *file, const char *path, GError **error);

/* Whether the input is the very file that was imported, and has not been written since. */
bool source_file_is_untouched(const struct heap_file *file, const struct input *input);

/* Fails if a loaded input has other contents than the dump had. A copy passes, gzipped or not, but
 * unless the caller knows it to be the original, it has to be read through. */
bool source_file_check(const struct heap_file *file, const struct input *input, bool is_known,
                       GError **error);
