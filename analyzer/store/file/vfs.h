/* Connects SQLite to our reader or writer, in place of its own code for files, locks and journals.
 * Its temporary files are still its own. */
#pragma once

#include <sqlite3.h>

#include "analyzer/store/file/reader.h"
#include "analyzer/store/file/writer.h"

/* As sqlite3_open_v2. The reader or writer must outlast the connection. A connection that reads
 * belongs to one thread at a time, and one that writes may be shared. */
int vfs_connect_reader(struct file_reader *reader, sqlite3 **db);
int vfs_connect_writer(struct file_writer *writer, sqlite3 **db);
int vfs_connect_memory(sqlite3 **db);

/* The errno of the last read or write that failed on a connection to a writer, or 0. */
int vfs_writer_errno(sqlite3 *db);
