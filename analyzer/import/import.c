#include "analyzer/import/import.h"

#include <string.h>
#include <unistd.h>

#include "analyzer/base/progress.h"
#include "analyzer/import/cache.h"
#include "analyzer/import/importer.h"
#include "analyzer/import/log_format.h"
#include "analyzer/import/value_reader.h"
#include "libgc/events/quantity.h"
#include "registry.h"

#define DEFAULT_CACHE_BYTES (UINT64_C(4) << 30)

struct format {
    const char *name;
    const struct importer *importer;
    const struct value_reader *values; /* NULL if the format has none */
    const struct log_format *log;      /* NULL if it is no log */
};

#define DECLARE(name)                                                           \
    extern const struct importer importer_##name;                               \
    extern const struct value_reader value_reader_##name __attribute__((weak)); \
    extern const struct log_format log_format_##name __attribute__((weak));
#define ENTRY(name) { #name, &importer_##name, &value_reader_##name, &log_format_##name },
EACH_IMPORTER(DECLARE)
static const struct format formats[] = { EACH_IMPORTER(ENTRY){ 0 } };

static bool wants_every_row;

void import_want_every_row(void)
{
    wants_every_row = true;
}

static bool reads_parts(const struct format *format)
{
    return format->log && format->log->reads_parts;
}

static const struct format *find_among(bool logs, const uint8_t *data, size_t size)
{
    for (const struct format *format = formats; format->name; format++)
        if ((format->log != NULL) == logs && format->importer->recognise(data, size))
            return format;
    return NULL;
}

/* Any file may have a line of a log in it, so logs come last. */
static const struct format *find_format(const uint8_t *head, size_t size)
{
    const struct format *format = find_among(false, head, size);
    return format ? format : find_among(true, head, size);
}

/* A file that was truncated while its program wrote on, as by logrotate, starts with zeros. */
static bool may_be_log(const struct input *input)
{
    size_t size = MIN(input->size, INPUT_HEAD_BYTES), zeros = 0;

    while (input_status(input) && zeros < size && input->data[zeros] == 0)
        zeros++;
    return input_is_utf16(input->data, size) || !memchr(input->data + zeros, 0, size - zeros);
}

const struct value_reader *import_value_reader(struct dump *dump)
{
    struct cursor head = dump_at(dump, 0, INPUT_HEAD_BYTES);
    const struct format *format = find_format(head.data, head.size);
    return format ? format->values : NULL;
}

/* What a dump is often sent in, or NULL. */
static const char *find_wrapping(const struct input *input)
{
    static const struct {
        size_t offset;
        const char *mark, *name;
    } wrappings[] = {
        { 0, "PK\3\4", "a zip archive" },
        { 0, "7z\xbc\xaf", "a 7z archive" },
        { 257, "ustar", "a tar archive" },
        { 0, "\3757zXZ", "packed with xz" },
        { 0, "\x28\xb5\x2f\xfd", "packed with zstd" },
        { 0, "BZh", "packed with bzip2" },
        { 0, "\x1f\x8b", "gzipped twice" },
    };
    for (size_t i = 0; i < G_N_ELEMENTS(wrappings); i++) {
        size_t offset = wrappings[i].offset, size = strlen(wrappings[i].mark);
        if (input->size >= offset + size && !memcmp(input->data + offset, wrappings[i].mark, size))
            return wrappings[i].name;
    }
    return NULL;
}

/* It starts as a .gcdump does, but its first object has another type. */
static bool is_netperf(const struct input *input)
{
    static const char signature[] = "\x14\0\0\0!FastSerialization.1";
    size_t head = MIN(input->size, 96);
    return head >= sizeof signature && memcmp(input->data, signature, sizeof signature - 1) == 0 &&
           (memmem(input->data, head, "Trace", strlen("Trace")) ||
            memmem(input->data, head, "EventPipeFile", strlen("EventPipeFile")));
}

static char *explain_text(const struct input *input)
{
    static const char pointer[] = "version https://git-lfs";
    char *why = NULL;

    if (input->size >= strlen(pointer) && memcmp(input->data, pointer, strlen(pointer)) == 0)
        return g_strdup("it is a Git LFS pointer; `git lfs pull` fetches the file itself");
    for (const struct format *format = formats; format->name && !why; format++)
        if (format->log && format->log->explain)
            why = format->log->explain(input->data, input->size);
    return why;
}

static bool refuse_unknown(const struct input *input, GError **error)
{
    const char *wrapping = find_wrapping(input);
    if (wrapping)
        return FAIL(error, "%s is %s; unpack it first, or pipe its content to gcscope as -",
                    input->name, wrapping);
    if (is_netperf(input))
        return FAIL(error,
                    "%s is a .netperf trace, the format of .NET Core 2 and before, which gcscope "
                    "does not read; record a .nettrace, on .NET Core 3.0 or later",
                    input->name);
    if (input_is_utf16(input->data, input->size))
        return FAIL(error,
                    "%s is UTF-16 text, and no V8 heap snapshot. Windows PowerShell's > turns a "
                    "binary dump into that, beyond repair; copy the original, or use cmd's >",
                    input->name);

    g_autofree char *why = may_be_log(input) ? explain_text(input) : NULL;
    if (why)
        return FAIL(error, "%s: %s", input->name, why);

    g_autoptr(GString) known = g_string_new("recording (.gcs)");
    for (const struct format *format = formats; format->name; format++)
        g_string_append_printf(known, ", %s", format->importer->description);
    return FAIL(error, "%s is not a file that gcscope knows. It reads these, plain or gzipped: %s",
                input->name, known->str);
}

bool import_recognises(const char *path)
{
    g_autoptr(Input) input = input_open(path, NULL);
    return input &&
           (store_recognise(input->data, input->size) || find_format(input->data, input->size));
}

/* Loads every part. A log may start with any amount of its program's own output. */
static const struct format *load_and_recognise(struct input *input, GError **error)
{
    const struct format *format = NULL;

    for (struct input *part = input; part && !format; part = part->next)
        format = find_format(part->data, part->size);
    for (struct input *part = input; part && (format || may_be_log(part)); part = part->next) {
        if (!input_load(part, error))
            return NULL;
        format = format ? format : find_among(true, part->data, part->size);
    }
    if (!format)
        refuse_unknown(input, error);
    else if (input->next && !reads_parts(format))
        FAIL(error, "%s is a %s, of which gcscope reads one file at a time", input->name,
             format->importer->description);
    else
        return format;
    return NULL;
}

static bool check_part(struct import *import, const struct input *part, const struct format *format,
                       bool is_source, GError **error)
{
    g_autofree char *base_name = g_path_get_basename(part->name);

    if (input_has_changed(part) && !(format->log && input_has_grown(part)))
        return FAIL(error, "%s changed while it was read; try again once it is whole", part->name);
    return (!is_source ||
            catalog_add_source(import->store, import->process, format->name, base_name, error)) &&
           (!part->truncated ||
            catalog_warn(import->store, import->process, true, error,
                         "the gzip stream is cut short, after %zu unpacked bytes", part->size));
}

static bool import_input(struct import *import, struct input *input, bool is_source, GError **error)
{
    if (store_recognise(input->data, input->size))
        return FAIL(error, "%s is a recording already", input->name);
    const struct format *format = load_and_recognise(input, error);
    if (!format ||
        !catalog_put_process(import->store, &(struct process_info){ 0 }, &import->process, error))
        return false;

    import->input = input;
    bool ok = format->importer->run(import, error);
    progress_end();
    if (!ok) {
        g_prefix_error(error, "%s: %s", input->name,
                       input->truncated ? "its gzip stream ends early, and " : "");
        return false;
    }
    for (const struct input *part = input; ok && part; part = part->next)
        ok = check_part(import, part, format, is_source, error);
    return ok;
}

static bool is_empty_file(const char *path)
{
    struct stat file;
    return stat(path, &file) == 0 && S_ISREG(file.st_mode) && file.st_size == 0;
}

size_t import_count_parts(char *const *paths)
{
    size_t count = 0;

    for (; paths[count] && g_file_test(paths[count], G_FILE_TEST_IS_REGULAR); count++) {
        g_autoptr(Input) input = input_open(paths[count], NULL);
        const struct format *format = input ? find_format(input->data, input->size) : NULL;
        bool is_part = format  ? reads_parts(format)
                       : input ? may_be_log(input)
                               : is_empty_file(paths[count]);
        if (!is_part)
            break;
    }
    return count;
}

/* A log that has just been rotated has an empty file. */
static struct input *open_parts(char *const *paths, GError **error)
{
    g_autoptr(Input) first = NULL;

    for (struct input **link = &first; *paths; paths++) {
        if (is_empty_file(*paths) && (first || paths[1]))
            continue;
        if (!(*link = input_open(*paths, error)))
            return NULL;
        link = &(*link)->next;
    }
    return g_steal_pointer(&first);
}

bool import_parts(struct store *store, char *const *paths, int64_t process, GError **error)
{
    struct import import = { .store = store, .process = process };
    g_autoptr(Input) input = open_parts(paths, error);
    return input && import_input(&import, input, true, error);
}

bool import_file(struct store *store, const char *path, int64_t process, bool keep_values,
                 GError **error)
{
    struct import import = { .store = store, .process = process, .keep_values = keep_values };
    g_autoptr(Input) input = input_open(path, error);
    return input && import_input(&import, input, true, error);
}

bool import_from_process(struct store *store, int fd, int64_t process, bool keep_values,
                         GError **error)
{
    return import_from_process_at(store, fd, process, keep_values, NULL, error);
}

bool import_from_process_at(struct store *store, int fd, int64_t process, bool keep_values,
                            const struct snapshot_occasion *occasion, GError **error)
{
    struct import import = {
        .store = store, .process = process, .keep_values = keep_values, .occasion = occasion
    };
    g_autofree char *path = g_strdup_printf("/proc/self/fd/%d", fd);
    g_autoptr(Input) input = input_open(path, error);
    return input && import_input(&import, input, false, error);
}

static struct store *import_and_open(struct input *input, const char *path, bool keep_values,
                                     GError **error)
{
    struct import import = {
        .store = store_create(path, STORE_BULK, true, error),
        .keep_values = keep_values,
        .may_keep_only_packs = !wants_every_row,
    };
    if (!import.store)
        return NULL;
    if (!import_input(&import, input, true, error)) {
        store_discard(import.store);
        return NULL;
    }
    struct store *store =
        store_finish(import.store, error) ? store_open(path, input->name, error) : NULL;
    if (import.is_provisional)
        unlink(path);
    return store;
}

/* The file loses its name as soon as it is open. */
static struct store *open_temporary(struct input *input, bool keep_values, GError **error)
{
    g_autofree char *path = NULL;
    int fd = g_file_open_tmp("gcscope-XXXXXX.gcs", &path, error);
    if (fd < 0)
        return NULL;

    struct store *store = NULL;
    store_mark_unfinished(path);
    if (!store_recognise(input->data, input->size)) {
        unlink(path);
        store = import_and_open(input, path, keep_values, error);
    } else if (input_copy_to(input, fd, g_get_tmp_dir(), error)) {
        if (input->truncated)
            FAIL(error, "%s is cut short", input->name);
        else
            store = store_open(path, input->name, error);
    }
    unlink(path);
    store_mark_unfinished(NULL);
    close(fd);
    return store;
}

static bool read_cache_bound(uint64_t *bytes, GError **error)
{
    const char *setting = g_getenv("GCSCOPE_CACHE_SIZE");
    *bytes = DEFAULT_CACHE_BYTES;
    return !setting || !*setting || quantity_parse_bytes(setting, bytes) ||
           FAIL(error, "GCSCOPE_CACHE_SIZE is \"%s\", which is not a size such as 2G", setting);
}

/* The store keeps the input, since values are read from it, and a pipe cannot be opened again. */
static struct store *with_origin(struct store *store, struct input **input)
{
    if (store) {
        store->origin = g_steal_pointer(input);
        store->close_origin = input_close;
    }
    return store;
}

static struct store *open_files(char *const *paths, bool keep_values, GError **error)
{
    g_autoptr(Input) input = open_parts(paths, error);
    uint64_t cache_bytes;
    if (!input || !read_cache_bound(&cache_bytes, error))
        return NULL;
    if (store_recognise(input->data, input->size))
        return input_is_plain(input) ? store_open(*paths, *paths, error)
                                     : open_temporary(input, false, error);
    if (!find_format(input->data, input->size) && !may_be_log(input)) {
        refuse_unknown(input, error);
        return NULL;
    }

    g_autofree char *folder = keep_values || cache_bytes == 0 ? NULL : cache_folder();
    g_autofree char *usual_entry = folder ? cache_entry(folder, input) : NULL;
    bool is_apart = usual_entry && wants_every_row && !find_among(false, input->data, input->size);
    g_autofree char *entry =
        is_apart ? g_strconcat(usual_entry, ".rows.gcs", NULL) : g_strdup(usual_entry);
    if (!entry)
        return with_origin(open_temporary(input, keep_values, error), &input);

    struct store *store = cache_open(entry, input->name);
    GError *failure = NULL;
    if (!store) {
        cache_trim(folder, entry, cache_bytes); /* in case this import is killed, like the last */
        store = import_and_open(input, entry, false, &failure);
        if (store) {
            cache_note_use(store, entry);
            cache_save_gzip_index(input, 0);
            cache_trim(folder, entry, cache_bytes);
        }
    }
    if (g_error_matches(failure, GCSCOPE_ERROR, ERROR_NO_ROOM)) {
        g_error_free(failure);
        g_autoptr(Input) again = open_parts(paths, error);
        return again ? with_origin(open_temporary(again, false, error), &again) : NULL;
    }
    if (failure)
        g_propagate_error(error, failure);
    return with_origin(store, &input);
}

struct store *import_open(const char *path, bool keep_values, GError **error)
{
    return open_files((char *[]){ (char *)path, NULL }, keep_values, error);
}

struct store *import_open_parts(char *const *paths, GError **error)
{
    return open_files(paths, false, error);
}

bool import_check_reads(const struct store *store, GError **error)
{
    g_autoptr(GError) failure = NULL;

    if (store_check_reads(store, &failure))
        return true;
    if (store->cache_entry && failure->code == ERROR_DAMAGED && unlink(store->cache_entry) == 0)
        return FAIL(error,
                    "the cached import of %s was damaged, and has been removed; run the command "
                    "again",
                    store->name);
    g_propagate_error(error, g_steal_pointer(&failure));
    return false;
}
