/* A recording: one SQLite file.
 *
 * A store is either being written (store_create), always inside a transaction, or open for
 * reading (store_open), where the file is untrusted: none of its views or triggers run and
 * nothing can change it. Several threads may write one store; one at a time may read. */
#pragma once

#include <sqlite3.h>
#include <stdint.h>

#include "analyzer/base/error.h"

enum store_mode {
    /* Appears at once. If the writer is killed, it holds everything up to the last store_commit,
     * and says that it is unfinished. */
    STORE_LIVE,
    /* Written without a journal under another name; appears, whole, at store_finish. */
    STORE_BULK,
};

struct store {
    sqlite3 *db;
    char *name; /* for messages */
    struct store_writing *writing;
    GHashTable *statements;        /* of a reader: those that store_borrow has idle, by their SQL */
    struct store_sharing *sharing; /* see shared.h */
};

struct store *store_create(const char *path, enum store_mode mode, bool overwrite, GError **error);

/* A live store that has no file, and is lost when it is freed. */
struct store *store_create_in_memory(GError **error);
bool store_is_in_memory(const struct store *store);

/* Makes what was written so far last. While a reader holds the file it does nothing, and never
 * waits: a later call catches up. */
bool store_commit(struct store *store, GError **error);

/* Commits and frees the store, also on failure. */
bool store_finish(struct store *store, GError **error);

/* Frees a store that is being written, and removes its file. */
void store_discard(struct store *store);

/* `name` stands for the file in messages. */
struct store *store_open(const char *path, const char *name, GError **error);

/* Frees a store. Of one that is being written, only a live one's commits remain. */
void store_close(struct store *store);

/* Names a file for store_remove_unfinished, until NULL is given. A bulk store does so itself. */
void store_mark_unfinished(const char *path);

/* Safe in a signal handler. */
void store_remove_unfinished(void);

/* Whether a file's first bytes are those of a SQLite database. */
bool store_recognise(const uint8_t *head, size_t size);

/* Reports SQLite's last error, such as a full disk or a damaged file, and returns false. */
bool store_fail(struct store *store, GError **error);

typedef struct store Store; /* for g_autoptr(Store) */
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Store, store_close)
