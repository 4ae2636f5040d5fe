#include "analyzer/import/core/mapped_files.h"

#include "analyzer/import/core/installation.h"

struct mapped_files {
    const struct core *core;
    const char *runtime_folder;
    char *dumped_runtime_folder;
    GHashTable *by_path; /* of GMappedFile, or NULL for one that was not found */
    GHashTable *needed;  /* the paths of the files in `missing` */
    GString *missing;
};

struct mapped_files *mapped_files_new(const struct core *core, const char *runtime_folder)
{
    struct mapped_files *files = g_new(struct mapped_files, 1);
    *files = (struct mapped_files){
        .core = core,
        .runtime_folder = runtime_folder,
        .dumped_runtime_folder = g_path_get_dirname(core_find_file(core, CLR_LIBRARY)->path),
        .by_path = g_hash_table_new(g_str_hash, g_str_equal),
        .needed = g_hash_table_new(g_str_hash, g_str_equal),
        .missing = g_string_new(NULL),
    };
    return files;
}

static GMappedFile *map_regular(const char *path)
{
    return g_file_test(path, G_FILE_TEST_IS_REGULAR) ? g_mapped_file_new(path, false, NULL) : NULL;
}

static GMappedFile *map_in(const char *folder, const char *name)
{
    g_autofree char *path = g_build_filename(folder, name, NULL);
    return map_regular(path);
}

/* Nothing in such a core identifies an assembly. But one that was replaced while the process ran,
 * or written after the core, is surely another, and its names would be the wrong ones. */
static bool may_be_unchanged(const struct core *core, const char *path)
{
    const struct stat *dump = input_status(core->input);
    struct stat status;
    return stat(path, &status) == 0 && (!dump || status.st_mtime <= dump->st_mtime);
}

static GMappedFile *find_assembly(const struct core *core, const char *path, const char *name)
{
    const char *core_path = input_real_path(core->input);
    g_autofree char *beside = core_path ? g_path_get_dirname(core_path) : NULL;
    GMappedFile *file = beside ? map_in(beside, name) : NULL;
    if (!file && g_str_has_suffix(path, name) && may_be_unchanged(core, path))
        file = map_regular(path);
    if (file && (g_mapped_file_get_length(file) < 2 ||
                 memcmp(g_mapped_file_get_contents(file), "MZ", 2) != 0))
        g_clear_pointer(&file, g_mapped_file_unref);
    return file;
}

static bool is_assembly(const char *name)
{
    return g_str_has_suffix(name, ".dll") || g_str_has_suffix(name, ".exe");
}

static GMappedFile *file_of(struct mapped_files *files, const struct core_mapping *mapping)
{
    void *file = NULL;
    if (g_hash_table_lookup_extended(files->by_path, mapping->path, NULL, &file))
        return file;

    g_autofree char *name = core_mapping_name(mapping);
    g_autofree char *folder = g_path_get_dirname(mapping->path);
    if (strcmp(folder, files->dumped_runtime_folder) == 0)
        file = map_in(files->runtime_folder, name);
    if (!file && is_assembly(name))
        file = find_assembly(files->core, mapping->path, name);
    g_hash_table_insert(files->by_path, (char *)mapping->path, file);
    return file;
}

void mapped_files_open_all(struct mapped_files *files)
{
    for (guint i = 0; i < files->core->mappings->len; i++)
        file_of(files, &g_array_index(files->core->mappings, struct core_mapping, i));
}

static void note_missing(struct mapped_files *files, const struct core_mapping *mapping)
{
    g_autofree char *name = core_mapping_name(mapping);
    if (is_assembly(name) && g_hash_table_add(files->needed, (char *)mapping->path))
        g_string_append_printf(files->missing, "%s%s", files->missing->len ? ", " : "", name);
}

static size_t read_file(struct mapped_files *files, uint64_t address, void *buffer, size_t bytes)
{
    const struct core_mapping *mapping = core_mapping_at(files->core, address);
    GMappedFile *file = mapping ? file_of(files, mapping) : NULL;
    if (mapping && !file)
        note_missing(files, mapping);
    if (!file)
        return 0;
    uint64_t into = address - mapping->address, offset = mapping->offset + into;
    size_t size = g_mapped_file_get_length(file);
    if (offset >= size)
        return 0;
    bytes = MIN(bytes, MIN(mapping->bytes - into, size - offset));
    memcpy(buffer, g_mapped_file_get_contents(file) + offset, bytes);
    return bytes;
}

/* A file can stand for what was cut off the core only if the process could not have changed it. */
static size_t read_piece(struct mapped_files *files, uint64_t address, void *buffer, size_t bytes)
{
    const struct core_range *range = core_range_from(files->core, address);
    if (range && range->address <= address && range->is_constant)
        return read_file(files, address, buffer,
                         MIN(bytes, range->address + range->bytes - address));
    if (range && range->address <= address)
        return core_copy(files->core, address, buffer,
                         MIN(bytes, range->address + range->bytes - address));
    return read_file(files, address, buffer, range ? MIN(bytes, range->address - address) : bytes);
}

size_t mapped_files_read(struct mapped_files *files, uint64_t address, void *buffer, size_t bytes)
{
    size_t done = 0;
    for (size_t count = 1; done < bytes && count > 0; done += count)
        count = read_piece(files, address + done, (uint8_t *)buffer + done, bytes - done);
    return done;
}

const char *mapped_files_missing(const struct mapped_files *files)
{
    return files->missing->len ? files->missing->str : NULL;
}
