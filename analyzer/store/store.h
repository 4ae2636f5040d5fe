/* A recording: one SQLite file.
 *
 * A store is either being written (store_create), always inside a transaction, or open for reading
 * (store_open). Several threads may write one store, but only one at a time may read it.
 *
 * A file that is read is untrusted: none of its views or triggers run, and nothing can change it.
 * The reader sees the file as it was at one moment, and holds up neither its recorder nor other
 * readers. analyzer/store/file/ has the means. */
#pragma once

#include <stdint.h>

#include "analyzer/base/error.h"

enum store_mode {
    /* Appears at once. If the writer is killed, it holds everything up to the last store_commit,
     * and says that it is unfinished. */
    STORE_LIVE,
    /* Written under another name; appears, whole, at store_finish. */
    STORE_BULK,
};

struct store {
    struct sqlite3 *db;            /* only for analyzer/store/, through query.h */
    char *name;                    /* for messages */
    char *cache_entry;             /* its path, if it is a cached import */
    struct store_writing *writing; /* NULL for a store that is open for reading */
    struct file_reader *file;      /* NULL for one that is being written */
    GHashTable *statements;        /* of a reader: those that store_borrow has idle, by their SQL */
    struct store_sharing *sharing; /* see shared.h */
    /* The dump that the user named, if this is its import. Values are read from it. */
    struct input *origin;
    void (*close_origin)(struct input *origin);
};

/* Frees a store. Of one that is being written, only a live one's commits remain. */
void store_close(struct store *store);

/* Reports SQLite's last error, such as a full disk or a damaged file, and returns false. */
bool store_fail(struct store *store, GError **error);

typedef struct store Store; /* for g_autoptr(Store) */
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Store, store_close)

/* ---- Writing ---- */

/* Even with `overwrite`, a recording that is still being written is never replaced. */
struct store *store_create(const char *path, enum store_mode mode, bool overwrite, GError **error);

/* Fails if some recorder is writing the file at `path`. Call it before replacing any file. */
bool store_check_not_live(const char *path, GError **error);

/* A live store that has no file, and is lost when it is freed. */
struct store *store_create_in_memory(GError **error);
bool store_is_in_memory(const struct store *store);

/* Makes what was written so far last. It never waits: if a reader is in the way, the store stays
 * behind, and catches up within a moment if this is called again and again. */
bool store_commit(struct store *store, GError **error);
bool store_is_behind(const struct store *store);

/* Whether a failed write has undone rows of a live store. It then takes no more commits, since
 * later rows would follow a gap. */
bool store_has_lost_rows(const struct store *store);

/* The present path of a live store that has been renamed, or else NULL. To be freed. */
char *store_new_path(const struct store *store);

/* Commits and frees the store, also on failure. */
bool store_finish(struct store *store, GError **error);

/* For a process that ends next, while other threads still write: commits a live store, removes a
 * bulk one, and blocks those threads for good. */
void store_abandon(struct store *store);

/* Frees a store that is being written, and removes its file. */
void store_discard(struct store *store);

/* Names a file for store_remove_unfinished, until NULL is given. A bulk store does so itself. */
void store_mark_unfinished(const char *path);

/* Safe in a signal handler. */
void store_remove_unfinished(void);

/* ---- Reading ---- */

/* Whether a file's first bytes are those of a SQLite database. */
bool store_recognise(const uint8_t *head, size_t size);

/* `name` stands for the file in messages. */
struct store *store_open(const char *path, const char *name, GError **error);

/* Fails if any connection to the file has met damage, a failing disk or a lack of memory. Some
 * callers take a failed query for an empty one, so an answer counts only if this passes after it.
 */
bool store_check_reads(const struct store *store, GError **error);

/* Reads the whole file. True if it is exactly as gcscope wrote it. */
bool store_is_intact(const struct store *store);
