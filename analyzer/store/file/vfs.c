#include "analyzer/store/file/vfs.h"

#include <errno.h>
#include <pthread.h>
#include <string.h>

#define VFS_NAME "gcscope"

struct recording_file {
    sqlite3_file base;
    struct file_reader *reader; /* exactly one of these two is set */
    struct file_writer *writer;
    int last_errno;
};

/* sqlite3_open_v2 opens the file on the calling thread, and can pass it nothing but a name. */
static _Thread_local struct recording_file being_opened;
static sqlite3_vfs *system_vfs;

static int64_t size_of(const struct recording_file *file)
{
    return file->reader ? file_reader_size(file->reader) : file_writer_size(file->writer);
}

static int read_range(sqlite3_file *base, void *data, int size, sqlite3_int64 offset)
{
    struct recording_file *file = (struct recording_file *)base;

    if (offset + size > size_of(file)) {
        memset(data, 0, size);
        return SQLITE_IOERR_SHORT_READ;
    }
    if (file->reader)
        return file_reader_read(file->reader, data, size, offset) ? SQLITE_OK : SQLITE_IOERR_READ;
    if (file_writer_read(file->writer, data, size, offset))
        return SQLITE_OK;
    file->last_errno = errno;
    return SQLITE_IOERR_READ;
}

static int write_page(sqlite3_file *base, const void *page, int size, sqlite3_int64 offset)
{
    struct recording_file *file = (struct recording_file *)base;

    if (!file->writer)
        return SQLITE_READONLY;
    if (file_writer_write(file->writer, page, size, offset))
        return SQLITE_OK;
    file->last_errno = errno;
    return SQLITE_IOERR_WRITE;
}

static int truncate_file(sqlite3_file *base, sqlite3_int64 size)
{
    struct recording_file *file = (struct recording_file *)base;

    if (!file->writer)
        return SQLITE_READONLY;
    file_writer_truncate(file->writer, size);
    return SQLITE_OK;
}

static int give_size(sqlite3_file *base, sqlite3_int64 *size)
{
    *size = size_of((struct recording_file *)base);
    return SQLITE_OK;
}

/* SQLite keeps its cache, and looks for no journal, if it knows that a file cannot change. */
static int give_properties(sqlite3_file *base)
{
    return ((struct recording_file *)base)->reader ? SQLITE_IOCAP_IMMUTABLE
                                                   : SQLITE_IOCAP_POWERSAFE_OVERWRITE;
}

/* The reader and the writer lock the file themselves, and their owner closes them. Nothing waits
 * for the disk: a killed writer leaves its writes with the kernel, and a recorder that stalled
 * would lose events. */
static int skip_locking_or_sync(sqlite3_file *base G_GNUC_UNUSED, int level G_GNUC_UNUSED)
{
    return SQLITE_OK;
}

static int skip_closing(sqlite3_file *base G_GNUC_UNUSED)
{
    return SQLITE_OK;
}

static int deny_other_writer(sqlite3_file *base G_GNUC_UNUSED, int *has_writer)
{
    *has_writer = false;
    return SQLITE_OK;
}

static int refuse_control(sqlite3_file *base G_GNUC_UNUSED, int operation G_GNUC_UNUSED,
                          void *argument G_GNUC_UNUSED)
{
    return SQLITE_NOTFOUND;
}

static int open_file(sqlite3_vfs *vfs G_GNUC_UNUSED, const char *name, sqlite3_file *base,
                     int flags, int *opened_flags)
{
    static const sqlite3_io_methods methods = {
        .iVersion = 1,
        .xClose = skip_closing,
        .xRead = read_range,
        .xWrite = write_page,
        .xTruncate = truncate_file,
        .xSync = skip_locking_or_sync,
        .xFileSize = give_size,
        .xLock = skip_locking_or_sync,
        .xUnlock = skip_locking_or_sync,
        .xCheckReservedLock = deny_other_writer,
        .xFileControl = refuse_control,
        .xDeviceCharacteristics = give_properties,
    };
    if (!name)
        return system_vfs->xOpen(system_vfs, NULL, base, flags, opened_flags);
    base->pMethods = NULL;
    if (!being_opened.reader && !being_opened.writer)
        return SQLITE_CANTOPEN;
    *(struct recording_file *)base = being_opened;
    base->pMethods = &methods;
    if (opened_flags)
        *opened_flags = flags;
    return SQLITE_OK;
}

/* The name that SQLite knows is made up, so it must not look for files beside it. */
static int deny_access(sqlite3_vfs *vfs G_GNUC_UNUSED, const char *name G_GNUC_UNUSED,
                       int flags G_GNUC_UNUSED, int *exists)
{
    *exists = false;
    return SQLITE_OK;
}

static int skip_deleting(sqlite3_vfs *vfs G_GNUC_UNUSED, const char *name G_GNUC_UNUSED,
                         int sync G_GNUC_UNUSED)
{
    return SQLITE_OK;
}

static int keep_name(sqlite3_vfs *vfs G_GNUC_UNUSED, const char *name, int size, char *full_name)
{
    g_strlcpy(full_name, name, size);
    return SQLITE_OK;
}

static void set_up_sqlite(void)
{
    static sqlite3_vfs vfs;

    /* Counting its memory would put one lock around all of SQLite's allocations. A page cache that
     * is set aside at once would cost a small question more than its reading does. */
    sqlite3_config(SQLITE_CONFIG_MEMSTATUS, 0);
    sqlite3_config(SQLITE_CONFIG_PAGECACHE, NULL, 0, 0);

    system_vfs = sqlite3_vfs_find(NULL);
    if (!system_vfs)
        g_error("out of memory");
    vfs = *system_vfs;
    vfs.zName = VFS_NAME;
    vfs.szOsFile = MAX(vfs.szOsFile, (int)sizeof(struct recording_file));
    vfs.xOpen = open_file;
    vfs.xAccess = deny_access;
    vfs.xDelete = skip_deleting;
    vfs.xFullPathname = keep_name;
    sqlite3_vfs_register(&vfs, false);
}

static int connect_file(struct recording_file file, int flags, sqlite3 **db)
{
    static pthread_once_t once = PTHREAD_ONCE_INIT;
    pthread_once(&once, set_up_sqlite);

    being_opened = file;
    int code = sqlite3_open_v2("recording", db, flags, VFS_NAME);
    being_opened = (struct recording_file){ 0 };
    return code;
}

int vfs_connect_reader(struct file_reader *reader, sqlite3 **db)
{
    return connect_file((struct recording_file){ .reader = reader },
                        SQLITE_OPEN_READONLY | SQLITE_OPEN_NOMUTEX, db);
}

int vfs_connect_writer(struct file_writer *writer, sqlite3 **db)
{
    return connect_file((struct recording_file){ .writer = writer },
                        SQLITE_OPEN_READWRITE | SQLITE_OPEN_FULLMUTEX, db);
}

int vfs_connect_memory(sqlite3 **db)
{
    return connect_file((struct recording_file){ 0 },
                        SQLITE_OPEN_READWRITE | SQLITE_OPEN_MEMORY | SQLITE_OPEN_FULLMUTEX, db);
}

int vfs_writer_errno(sqlite3 *db)
{
    struct recording_file *file = NULL;
    sqlite3_file_control(db, "main", SQLITE_FCNTL_FILE_POINTER, (void *)&file);
    return file ? file->last_errno : 0;
}
