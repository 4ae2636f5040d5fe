/* The dump that a snapshot was imported from. Objects' values stay in that file, so whatever reads
 * them later must first make sure that the file is still the same one. */
#pragma once

#include "analyzer/import/input.h"
#include "analyzer/model/heap/terms.h"

/* Reads all of a loaded input to take its digest. The result's path belongs to the input. */
struct heap_file source_file_describe(const struct input *input);

/* Opens and loads the dump, from `path`, or if that is NULL from where it was when it was imported.
 * It fails with a message that says so if the dump is gone or has other contents. A copy passes,
 * gzipped or not, but it has to be read through; the untouched original is known at once.
 *
 * The offsets of a V8 snapshot in UTF-16 count in its conversion to UTF-8. */
struct input *source_file_open(const struct heap_file *file, const char *path, GError **error);
