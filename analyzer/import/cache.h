/* The private folder of imports, $XDG_CACHE_HOME/gcscope.
 *
 * An entry's name stands for one state of one file and one build of gcscope, and an entry gets that
 * name only once it is whole. So an entry that is intact is right, whatever else is running. */
#pragma once

#include "analyzer/import/input.h"
#include "analyzer/store/store.h"

/* Creates the folder if need be. NULL if it cannot be written, or is not the user's own. */
char *cache_folder(void);

/* Where the input's import belongs; NULL for input that cannot be told again, as from a pipe. */
char *cache_entry(const char *folder, const struct input *input);

/* Opens an entry and notes its use. NULL if there is none, or it is damaged. `name` is the input's.
 */
struct store *cache_open(const char *entry, const char *name);

/* For an entry that has just been written and opened. */
void cache_note_use(struct store *store, const char *entry);

/* A large gzipped dump has a second file, by which its values are read without unpacking it all.
 * Saving takes a loaded input, and its digest if that is known. Loading gives NULL if there is no
 * such file. Both do nothing for other input, or if the cache is off. */
void cache_save_gzip_index(const struct input *input, uint64_t digest);
struct gzip_index *cache_load_gzip_index(const struct input *input);

/* Removes the least recently used entries, other than `kept`, until the folder fits its bound, and
 * whatever killed imports have left behind. */
void cache_trim(const char *folder, const char *kept, uint64_t bound_bytes);
